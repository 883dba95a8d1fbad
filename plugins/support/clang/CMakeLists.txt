mtlc_support(mtlc-clang SOURCES driver.c driver_shim.cpp files_shim.cpp packages.c
  LIBRARIES mtlc-llvm mtlc-libclang)
