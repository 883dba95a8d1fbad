mtlc_support(mtlc-cc-tools SOURCES clang_shim.cpp LIBRARIES mtlc-clang)
target_link_options(mtlc-cc-tools PRIVATE LINKER:--no-as-needed)

add_executable(mtlc-cc arguments.c jobs.c jobserver.c main.c runs.c steps.c tools.c)
add_dependencies(mtlc-cc mtlc-cc-tools)
target_link_libraries(mtlc-cc PRIVATE mtlc-process mtlc-bisect)
target_include_directories(mtlc-cc SYSTEM PRIVATE ${MTLC_LLVM_INCLUDEDIR})
target_include_directories(mtlc-cc PRIVATE
  ${PROJECT_SOURCE_DIR}/plugins/support/clang ${PROJECT_SOURCE_DIR}/plugins/support/llvm)
set_target_properties(mtlc-cc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The program looks at the name by which it was called.
add_custom_command(TARGET mtlc-cc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mtlc-cc ${PROJECT_BINARY_DIR}/bin/mtlc-c++)
install(TARGETS mtlc-cc DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/mtlc-c++ DESTINATION bin)

# The input of a run that only links; see runs.c.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${MTLC_LIBRARY_DIR}/empty.a CONTENT "!<arch>\n")
install(FILES ${PROJECT_BINARY_DIR}/${MTLC_LIBRARY_DIR}/empty.a DESTINATION ${MTLC_LIBRARY_DIR})
