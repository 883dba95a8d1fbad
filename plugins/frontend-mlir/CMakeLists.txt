mtlc_plugin(frontend-mlir SOURCES frontend_mlir.c LIBRARIES mtlc-mlir)
