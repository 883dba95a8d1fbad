find_library(MTLC_LIBJANSSON jansson REQUIRED)
mtlc_support(mtlc-model SOURCES weights.c LIBRARIES ${MTLC_LIBJANSSON} ${CMAKE_DL_LIBS} m)

set(MTLC_MODEL_DIR share/mtlc/models CACHE INTERNAL "")
file(RELATIVE_PATH from_library /${MTLC_LIBRARY_DIR} /${MTLC_MODEL_DIR})
target_compile_definitions(mtlc-model PRIVATE MODELS_FROM_LIBRARY="${from_library}")

# mtlc_model_files(file...) ships files of the current folder, where model_shipped() finds them.
function(mtlc_model_files)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${MTLC_MODEL_DIR}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${MTLC_MODEL_DIR})
endfunction()
