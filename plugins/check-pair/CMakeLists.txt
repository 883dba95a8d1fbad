if(NOT TARGET mtlc-verify)
  add_subdirectory(../support/verify support-verify)
endif()
mtlc_plugin(check-pair SOURCES check_pair.c LIBRARIES mtlc-verify)
