mtlc_plugin(internalize SOURCES internalize.c internalize_shim.cpp LIBRARIES mtlc-link mtlc-tuning)
