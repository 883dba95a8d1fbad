mtlc_support(mtlc-edit SOURCES edit.c edit_shim.cpp place.c LIBRARIES mtlc-llvm)
