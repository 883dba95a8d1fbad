mtlc_plugin(link SOURCES link.c LIBRARIES mtlc-link mtlc-size)
