file(GLOB sources CONFIGURE_DEPENDS *.c builder/*.c)
add_library(mtlc SHARED ${sources})
target_include_directories(mtlc PRIVATE . builder PUBLIC ../include)
target_compile_definitions(mtlc PRIVATE MTLC_VERSION="${PROJECT_VERSION}")
# Not mtlc-llvm: a caller's own `ir_parse` would then take the place of the one that stages use.
target_link_libraries(mtlc PRIVATE mtlc-host mtlc-libllvm)
target_compile_options(mtlc PRIVATE -fno-semantic-interposition)
# LLVM keeps a pointer to the handler in guard.c, so the library is never unloaded.
target_link_options(mtlc PRIVATE LINKER:-Bsymbolic LINKER:-z,now LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(mtlc PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mtlc DESTINATION lib)

file(GLOB pipelines CONFIGURE_DEPENDS pipelines/*.yaml)
foreach(pipeline IN LISTS pipelines)
  cmake_path(GET pipeline FILENAME name)
  configure_file(${pipeline} ${PROJECT_BINARY_DIR}/${MTLC_PIPELINE_DIR}/api/${name} COPYONLY)
endforeach()
install(FILES ${pipelines} DESTINATION ${MTLC_PIPELINE_DIR}/api)
