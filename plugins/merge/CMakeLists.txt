mtlc_plugin(merge SOURCES merge.c LIBRARIES mtlc-fallback)
