mtlc_plugin(frontend-llvm SOURCES frontend_llvm.c triple_shim.cpp)
