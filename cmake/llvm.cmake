# Finds LLVM through llvm-config, and defines mtlc-libllvm and mtlc-libclang for its shared libraries.
set(MTLC_LLVM_MAJOR 22)
find_program(MTLC_LLVM_CONFIG NAMES llvm-config-${MTLC_LLVM_MAJOR} llvm-config REQUIRED)
foreach(item version bindir includedir libdir)
  string(TOUPPER ${item} name)
  execute_process(COMMAND ${MTLC_LLVM_CONFIG} --${item} OUTPUT_VARIABLE MTLC_LLVM_${name}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT MTLC_LLVM_VERSION MATCHES "^${MTLC_LLVM_MAJOR}\\.")
  message(FATAL_ERROR "mtlc needs LLVM ${MTLC_LLVM_MAJOR}, but ${MTLC_LLVM_CONFIG} is ${MTLC_LLVM_VERSION}")
endif()

find_library(MTLC_LIBLLVM LLVM PATHS ${MTLC_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)
add_library(mtlc-libllvm INTERFACE)
target_include_directories(mtlc-libllvm SYSTEM INTERFACE ${MTLC_LLVM_INCLUDEDIR})
target_link_libraries(mtlc-libllvm INTERFACE ${MTLC_LIBLLVM})
target_compile_definitions(mtlc-libllvm INTERFACE MTLC_LLVM_BIN_DIR="${MTLC_LLVM_BINDIR}")

find_library(MTLC_LIBCLANG clang-cpp PATHS ${MTLC_LLVM_LIBDIR} NO_DEFAULT_PATH REQUIRED)
add_library(mtlc-libclang INTERFACE)
target_link_libraries(mtlc-libclang INTERFACE ${MTLC_LIBCLANG} mtlc-libllvm)
