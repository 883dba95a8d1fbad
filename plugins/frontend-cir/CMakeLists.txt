file(GLOB sources CONFIGURE_DEPENDS *.c read/*.c lower/*.c lower/*.cpp ops/*.c)
mtlc_plugin(frontend-cir SOURCES ${sources})
target_include_directories(frontend-cir PRIVATE read lower ops)
# A row in a table of operations ends at the last field that it needs.
target_compile_options(frontend-cir PRIVATE -Wno-missing-field-initializers)
