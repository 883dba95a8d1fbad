find_library(MTLC_LIBJANSSON jansson REQUIRED)
mtlc_plugin(measure SOURCES measure.c LIBRARIES mtlc-size ${MTLC_LIBJANSSON})
