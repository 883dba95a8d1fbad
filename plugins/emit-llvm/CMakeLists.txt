mtlc_plugin(emit-llvm SOURCES emit_llvm.c)
