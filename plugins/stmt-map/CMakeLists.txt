find_library(MTLC_LIBJANSSON jansson REQUIRED)
mtlc_plugin(stmt-map SOURCES induction.c map_shim.cpp map.c show.c sources.c statements.c stmt_map.c
  LIBRARIES ${MTLC_LIBJANSSON})
set_source_files_properties(show.c PROPERTIES
  OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/page.html
  COMPILE_DEFINITIONS PAGE="${CMAKE_CURRENT_SOURCE_DIR}/page.html")
