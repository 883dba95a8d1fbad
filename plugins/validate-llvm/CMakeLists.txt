mtlc_plugin(validate-llvm SOURCES blame.c splice.c splice_shim.cpp validate_llvm.c LIBRARIES mtlc-verify)
