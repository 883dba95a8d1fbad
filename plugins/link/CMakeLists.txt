mtlc_plugin(link SOURCES depend.c link.c object_shim.cpp LIBRARIES mtlc-clang)
