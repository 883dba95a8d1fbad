find_library(MTLC_LIBJANSSON jansson REQUIRED)
mtlc_plugin(emit-c SOURCES emit_c.c LIBRARIES mtlc-tree mtlc-plain ${MTLC_LIBJANSSON})
