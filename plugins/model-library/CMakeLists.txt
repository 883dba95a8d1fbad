mtlc_models(model_library.c HEADERS models/cxx.h models/errors.h
  SOURCES models/errors.c models/hashes.c models/lists.c models/objects.c models/raise.c
          models/throw.c models/trees.c models/types.c)
mtlc_models(c_library.c SOURCES models/libc.c)
mtlc_plugin(model-library LIBRARIES mtlc-plain
  SOURCES c_library.c conventions.c externalize.c model_library.c names.c reach.c shortcuts.c
          signatures.c stubs.c unmodelled.c virtual.c)
