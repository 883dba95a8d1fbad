add_library(mtlc-process STATIC linker.c process.c signals.c)
target_include_directories(mtlc-process PUBLIC .)
target_compile_definitions(mtlc-process PUBLIC MTLC_VERSION="${PROJECT_VERSION}")
target_compile_definitions(mtlc-process PUBLIC
  MTLC_LLVM_BIN_DIR="${MTLC_LLVM_BINDIR}" MTLC_LIBRARY_DIR="${MTLC_LIBRARY_DIR}")
target_link_libraries(mtlc-process PUBLIC mtlc-host)
if(MTLC_SANITIZE)
  target_compile_definitions(mtlc-process PUBLIC MTLC_SANITIZE)
  # Z3 throws exceptions, and ASan can follow them only if the C++ library is there from the start.
  target_link_libraries(mtlc-process PUBLIC -Wl,--no-as-needed stdc++)
else()
  find_library(MTLC_LIBJEMALLOC jemalloc REQUIRED)
  target_link_libraries(mtlc-process PUBLIC ${MTLC_LIBJEMALLOC})
endif()

# Without lld's libraries, linking only takes longer.
find_library(MTLC_LIBLLD_ELF lldELF PATHS ${MTLC_LLVM_LIBDIR} NO_DEFAULT_PATH)
find_library(MTLC_LIBLLD_COMMON lldCommon PATHS ${MTLC_LLVM_LIBDIR} NO_DEFAULT_PATH)
if(MTLC_LIBLLD_ELF AND MTLC_LIBLLD_COMMON AND NOT MTLC_SANITIZE)
  add_library(mtlc-lld MODULE linker_shim.cpp)
  target_link_libraries(mtlc-lld PRIVATE
    ${MTLC_LIBLLD_ELF} ${MTLC_LIBLLD_COMMON} mtlc-libllvm z zstd)
  target_link_options(mtlc-lld PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,-z,defs)
  set_target_properties(mtlc-lld PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MTLC_LIBRARY_DIR}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS mtlc-lld DESTINATION ${MTLC_LIBRARY_DIR})
  add_dependencies(mtlc-process mtlc-lld)
endif()
