mtlc_plugin(frontend-clang SOURCES compile_shim.cpp frontend_clang.c LIBRARIES mtlc-clang)
