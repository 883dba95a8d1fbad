mtlc_plugin(frontend-clang SOURCES compile_shim.cpp device.c frontend_clang.c
            LIBRARIES mtlc-clang mtlc-gpu)

# frontend_clang.c finds this folder from the plugin's own path.
file(COPY source-like DESTINATION ${PROJECT_BINARY_DIR}/share/mtlc)
install(DIRECTORY source-like DESTINATION share/mtlc)
