mtlc_plugin(reduce-llvm SOURCES reduce_llvm.c)
