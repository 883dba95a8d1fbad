mtlc_support(mtlc-plain SOURCES link.c plain.c speak.c LIBRARIES mtlc-edit)

# mtlc_models(FILE SOURCES model.c... [HEADERS file...]) compiles library models to one bitcode file,
# and gives its path to the source FILE as MODELS_BITCODE. They are not optimized, so that they stay
# readable in the output.
function(mtlc_models embedder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HEADERS")
  set(parts)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM stem)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/model-${stem}.bc)
    add_custom_command(OUTPUT ${part}
      DEPENDS ${source} ${arg_HEADERS} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/model.h
      COMMAND ${MTLC_LLVM_BINDIR}/clang --target=x86_64-linux-gnu -std=gnu17 -O0 -g -ffreestanding
              -fexceptions -fno-discard-value-names -Xclang -disable-O0-optnone -Wall -Wextra -Werror
              -I${CMAKE_CURRENT_FUNCTION_LIST_DIR} -fdebug-compilation-dir=.
              -ffile-prefix-map=${PROJECT_SOURCE_DIR}/plugins=<mtlc>
              -c -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${part}
      VERBATIM)
    list(APPEND parts ${part})
  endforeach()
  cmake_path(GET embedder STEM stem)
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/models-of-${stem}.bc)
  add_custom_command(OUTPUT ${bitcode} DEPENDS ${parts}
    COMMAND ${MTLC_LLVM_BINDIR}/llvm-link ${parts} -o ${bitcode} VERBATIM)
  set_source_files_properties(${embedder} PROPERTIES
    OBJECT_DEPENDS ${bitcode} COMPILE_DEFINITIONS MODELS_BITCODE="${bitcode}")
endfunction()
