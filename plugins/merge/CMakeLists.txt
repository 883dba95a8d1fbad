mtlc_plugin(merge SOURCES merge.c)
