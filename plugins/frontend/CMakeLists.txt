mtlc_plugin(frontend SOURCES frontend.c)
