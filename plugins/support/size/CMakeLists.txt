mtlc_support(mtlc-size SOURCES read_shim.cpp size.c LIBRARIES mtlc-llvm)
