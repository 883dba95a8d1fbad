mtlc_plugin(form-llvm SOURCES form_llvm.c save_shim.cpp)
