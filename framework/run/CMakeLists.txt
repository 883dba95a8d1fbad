add_executable(mtlc-run command.c describe.c main.c)
target_link_libraries(mtlc-run PRIVATE mtlc-process mtlc-sweep mtlc-bisect)
set_target_properties(mtlc-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS mtlc-run DESTINATION bin)
