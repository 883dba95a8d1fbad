mtlc_models(lower_startup.c SOURCES models/exit.c)
mtlc_plugin(lower-startup SOURCES lower_startup.c LIBRARIES mtlc-plain)
