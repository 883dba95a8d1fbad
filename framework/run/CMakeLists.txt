add_library(mtlc-catalog STATIC catalog.c flags.c)
target_link_libraries(mtlc-catalog PUBLIC mtlc-host)

add_executable(mtlc-run command.c complete.c describe.c main.c schema.c)
target_link_libraries(mtlc-run PRIVATE mtlc-catalog mtlc-process mtlc-sweep mtlc-bisect)
set_target_properties(mtlc-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS mtlc-run DESTINATION bin)

# One folder down, like the others, since it finds the stages from its own path.
add_executable(mtlc-manual manual.c)
target_link_libraries(mtlc-manual PRIVATE mtlc-catalog)
set_target_properties(mtlc-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

mtlc_data(completions/mtlc-run.bash share/bash-completion/completions/mtlc-run)
mtlc_data(completions/mtlc-run.zsh share/zsh/vendor-completions/_mtlc-run)
mtlc_data(completions/mtlc-run.fish share/fish/vendor_completions.d/mtlc-run.fish)
