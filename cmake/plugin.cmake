# mtlc_plugin(NAME SOURCES file... [LIBRARIES target...]) builds and installs a shipped plugin.
function(mtlc_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE mtlc-llvm mtlc-base ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MTLC_PLUGIN_DIR}
    INSTALL_RPATH "$ORIGIN/.."
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} DESTINATION ${MTLC_PLUGIN_DIR})
  set_property(GLOBAL APPEND PROPERTY MTLC_PLUGINS ${name})
endfunction()

# mtlc_support(NAME SOURCES file... [LIBRARIES target...]) is a library that plugins share.
function(mtlc_support name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} SHARED ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC mtlc-base ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET default
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MTLC_LIBRARY_DIR}
    INSTALL_RPATH "$ORIGIN"
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} DESTINATION ${MTLC_LIBRARY_DIR})
endfunction()

# mtlc_data(FILE PATH [OPTION...]) puts a file at PATH in the build tree and in an installation. The
# options are those of configure_file, and the default is COPYONLY.
function(mtlc_data file path)
  if(NOT ARGN)
    set(ARGN COPYONLY)
  endif()
  configure_file(${file} ${PROJECT_BINARY_DIR}/${path} ${ARGN})
  mtlc_install_built(${path})
endfunction()

# mtlc_install_built(PATH) installs a file of the build tree at the same path.
function(mtlc_install_built path)
  cmake_path(GET path PARENT_PATH folder)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()
