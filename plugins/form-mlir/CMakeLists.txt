mtlc_plugin(form-mlir SOURCES form_mlir.c LIBRARIES mtlc-mlir)
