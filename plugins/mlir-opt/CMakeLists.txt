mtlc_plugin(mlir-opt SOURCES mlir_opt.c LIBRARIES mtlc-mlir)
