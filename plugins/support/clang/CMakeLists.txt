mtlc_support(mtlc-clang SOURCES driver.c driver_shim.cpp files_shim.cpp
  LIBRARIES mtlc-llvm mtlc-libclang)
