# A library of its own, so that the fuzzer in tests/ can link it without compiling C++ again.
add_library(mtlc-cir-shim STATIC lower/checks_shim.cpp)
target_link_libraries(mtlc-cir-shim PRIVATE mtlc-libllvm)
set_target_properties(mtlc-cir-shim PROPERTIES CXX_VISIBILITY_PRESET hidden)

file(GLOB sources CONFIGURE_DEPENDS *.c read/*.c lower/*.c ops/*.c)
mtlc_plugin(frontend-cir SOURCES ${sources} LIBRARIES mtlc-cir-shim)
target_include_directories(frontend-cir PRIVATE read lower ops)
# A row in a table of operations ends at the last field that it needs.
target_compile_options(frontend-cir PRIVATE -Wno-missing-field-initializers)
