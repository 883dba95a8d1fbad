mtlc_support(mtlc-llvm SOURCES analysis_shim.cpp blame.c debug.c emit.c flags.c ir.c shim.cpp skip_shim.cpp symbols.c target.c LIBRARIES mtlc-libllvm)
