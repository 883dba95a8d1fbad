# The runtime is built into the plugin as bitcode that belongs to no target.
set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime)
add_custom_command(OUTPUT ${runtime}.bc DEPENDS runtime/runtime.c runtime/portable.cmake
  COMMAND ${MTLC_LLVM_BINDIR}/clang --target=x86_64-linux-gnu -Oz -ffreestanding -Wall -Wextra
          -S -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/runtime/runtime.c -o ${runtime}.ll
  COMMAND ${CMAKE_COMMAND} -DFILE=${runtime}.ll -P ${CMAKE_CURRENT_SOURCE_DIR}/runtime/portable.cmake
  COMMAND ${MTLC_LLVM_BINDIR}/llvm-as ${runtime}.ll -o ${runtime}.bc
  VERBATIM)
set_source_files_properties(link_runtime.c PROPERTIES
  OBJECT_DEPENDS ${runtime}.bc COMPILE_DEFINITIONS RUNTIME_BITCODE="${runtime}.bc")

mtlc_plugin(lower-mlir LIBRARIES mtlc-mlir
  SOURCES buffers.c entry.c flatten.c kernels.c link_runtime.c lower_mlir.c ownership.c
          rewrites.c steps.c tensors.c)
