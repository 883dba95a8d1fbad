mtlc_plugin(validate-llvm SOURCES blame.c splice.c validate_llvm.c LIBRARIES mtlc-splice mtlc-verify)
