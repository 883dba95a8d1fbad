find_library(MTLC_LIBJANSSON jansson REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c results/*.c)
add_library(mtlc-sweep STATIC ${sources})
target_include_directories(mtlc-sweep PUBLIC . PRIVATE results)
target_link_libraries(mtlc-sweep PUBLIC mtlc-process ${MTLC_LIBJANSSON} m)

# document.c takes in the report's parts with .incbin.
file(GLOB report_parts CONFIGURE_DEPENDS report/*)
set_source_files_properties(results/document.c PROPERTIES
  OBJECT_DEPENDS "${report_parts}"
  COMPILE_DEFINITIONS REPORT_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/report")
