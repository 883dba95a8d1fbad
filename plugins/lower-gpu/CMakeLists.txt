mtlc_plugin(lower-gpu SOURCES lower_gpu.c LIBRARIES mtlc-gpu)
