add_executable(mtlc-cc arguments.c clang_shim.cpp jobs.c jobserver.c main.c runs.c steps.c)
target_link_libraries(mtlc-cc PRIVATE mtlc-process mtlc-clang)
set_target_properties(mtlc-cc PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  VISIBILITY_INLINES_HIDDEN ON
  INSTALL_RPATH "$ORIGIN/../${MTLC_LIBRARY_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
# The program looks at the name by which it was called.
add_custom_command(TARGET mtlc-cc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mtlc-cc ${PROJECT_BINARY_DIR}/bin/mtlc-c++)
install(TARGETS mtlc-cc DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/mtlc-c++ DESTINATION bin)
