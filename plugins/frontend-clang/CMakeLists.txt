mtlc_plugin(frontend-clang SOURCES compile_shim.cpp device.c frontend_clang.c
            LIBRARIES mtlc-clang mtlc-gpu)
