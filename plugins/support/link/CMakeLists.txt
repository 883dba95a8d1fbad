# Apart, so that a stage that only looks for a fallback does not load clang.
mtlc_support(mtlc-fallback SOURCES fallback.c LIBRARIES mtlc-llvm)
mtlc_support(mtlc-link SOURCES depend.c linker.c object_shim.cpp side_files.c
  LIBRARIES mtlc-clang mtlc-fallback)
