mtlc_plugin(emit-mlir SOURCES emit_mlir.c LIBRARIES mtlc-mlir)
