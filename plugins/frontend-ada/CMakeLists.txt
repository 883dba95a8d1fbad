# The stage is always built, so that it can explain what is missing. Its plugin for GNAT is built
# if GNAT 12 and GCC's plugin headers are there.
option(MTLC_ADA "Build the plugin for GNAT, if GNAT 12 and GCC's plugin headers are found" ON)
find_program(MTLC_GNAT_GCC gcc-12)
find_program(MTLC_GNAT_BINDER NAMES gnatbind-12 gnatbind)
set(compiler)
if(MTLC_ADA AND MTLC_GNAT_GCC AND MTLC_GNAT_BINDER)
  execute_process(COMMAND ${MTLC_GNAT_GCC} -print-file-name=gnat1 OUTPUT_VARIABLE compiler
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
cmake_path(GET compiler PARENT_PATH home)
# Installing the packages later makes the next build configure again.
file(GLOB ignored CONFIGURE_DEPENDS /usr/lib/gcc/*/12/gnat1 /usr/lib/gcc/*/12/plugin/include/gcc-plugin.h)

file(GLOB sources CONFIGURE_DEPENDS *.c driver/*.c lower/*.c)
mtlc_plugin(frontend-ada SOURCES ${sources} LIBRARIES mtlc-plain ${CMAKE_DL_LIBS})
mtlc_models(runtime.c SOURCES models/exceptions.c models/memory.c models/text_io.c HEADERS models/gnat.h)
target_include_directories(frontend-ada PRIVATE driver gcc lower)
# A row of a table ends at the last field that it needs.
target_compile_options(frontend-ada PRIVATE -Wno-missing-field-initializers)

if(EXISTS "${home}/plugin/include/gcc-plugin.h")
  # GCC names a plugin's arguments after its file, and stops at the first hyphen.
  add_library(mtlc_ada MODULE gcc/dump_shim.cpp)
  target_include_directories(mtlc_ada SYSTEM PRIVATE ${home}/plugin/include)
  target_compile_options(mtlc_ada PRIVATE -fno-rtti)
  target_link_options(mtlc_ada PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:--as-needed,--gc-sections,--exclude-libs=ALL)
  set_target_properties(mtlc_ada PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MTLC_LIBRARY_DIR})
  install(TARGETS mtlc_ada DESTINATION ${MTLC_LIBRARY_DIR})
  add_dependencies(frontend-ada mtlc_ada)
else()
  message(STATUS "GNAT 12 or GCC's plugin headers are missing, so Ada cannot be read")
  set(compiler)
endif()
target_compile_definitions(frontend-ada PRIVATE GNAT_COMPILER="${compiler}"
  GNAT_BINDER="${MTLC_GNAT_BINDER}" GNAT_LIBRARY="${home}/adalib" GNAT_SOURCES="${home}/adainclude")
