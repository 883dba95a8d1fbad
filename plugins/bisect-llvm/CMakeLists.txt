mtlc_plugin(bisect-llvm SOURCES bisect_llvm.c LIBRARIES mtlc-splice mtlc-verify)
