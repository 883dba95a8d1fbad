# MLIR's C API comes as static archives. They go whole into this one library, which every MLIR stage
# links, ours and a third party's alike.
option(MTLC_SHARED_MLIR "Use libMLIR.so, so that stages can use MLIR's C++ API" OFF)

find_library(MTLC_LIBMLIR MLIR PATHS ${MTLC_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)
file(GLOB c_api ${MTLC_LLVM_LIBDIR}/libMLIRCAPI*.a)
list(FILTER c_api EXCLUDE REGEX "ExecutionEngine") # libMLIR has no JIT

mtlc_support(mtlc-mlir SOURCES context.c diagnostics.c operations.c parse_shim.cpp passes.c
             LIBRARIES mtlc-llvm)
target_link_libraries(mtlc-mlir PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${c_api}>")
target_compile_definitions(mtlc-mlir PRIVATE MTLC_SHARED_MLIR=$<BOOL:${MTLC_SHARED_MLIR}>)

if(MTLC_SHARED_MLIR)
  target_link_libraries(mtlc-mlir PRIVATE ${MTLC_LIBMLIR})
  # Unlike libLLVM, libMLIR is not where the system's loader looks.
  set_property(TARGET mtlc-mlir APPEND PROPERTY BUILD_RPATH ${MTLC_LLVM_LIBDIR})
  set_property(TARGET mtlc-mlir APPEND PROPERTY INSTALL_RPATH ${MTLC_LLVM_LIBDIR})
else()
  # The loader takes 14 ms to bind libMLIR.so's symbols to each other, against 1.4 ms for a copy of
  # MLIR that exports only the C API. lld takes its archives in any order.
  file(GLOB archives ${MTLC_LLVM_LIBDIR}/libMLIR*.a)
  list(FILTER archives EXCLUDE REGEX "libMLIRCAPI")
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(mtlc-mlir PRIVATE ${archives})
  target_link_options(mtlc-mlir PRIVATE -B${MTLC_LLVM_BINDIR} -fuse-ld=lld
                      LINKER:--version-script=${exports},--gc-sections,-Bsymbolic-functions)
  set_property(TARGET mtlc-mlir APPEND PROPERTY LINK_DEPENDS ${exports})
endif()
