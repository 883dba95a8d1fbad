if(NOT TARGET mtlc-verify)
  add_subdirectory(../support/verify support-verify)
endif()
mtlc_plugin(validate-llvm SOURCES blame.c splice.c splice_shim.cpp validate_llvm.c LIBRARIES mtlc-verify)
