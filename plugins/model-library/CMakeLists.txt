mtlc_plugin(model-library SOURCES conventions.c model_library.c LIBRARIES mtlc-plain)
