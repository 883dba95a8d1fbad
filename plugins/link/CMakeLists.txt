mtlc_plugin(link SOURCES link.c object_shim.cpp LIBRARIES mtlc-clang)
