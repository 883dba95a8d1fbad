mtlc_plugin(form-llvm SOURCES form_llvm.c)
