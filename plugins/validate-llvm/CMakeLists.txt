mtlc_plugin(validate-llvm SOURCES blame.c splice.c validate_llvm.c variables.c LIBRARIES mtlc-splice mtlc-verify)
