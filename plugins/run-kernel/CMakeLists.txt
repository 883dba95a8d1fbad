add_library(mtlc-launch-spec STATIC expression.c spec.c)
target_link_libraries(mtlc-launch-spec PUBLIC mtlc-base m)
set_target_properties(mtlc-launch-spec PROPERTIES C_VISIBILITY_PRESET hidden)

add_executable(mtlc-launch buffers.c cuda.c launch.c opencl.c)
target_link_libraries(mtlc-launch PRIVATE mtlc-launch-spec ${CMAKE_DL_LIBS})
set_target_properties(mtlc-launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS mtlc-launch DESTINATION bin)

mtlc_plugin(run-kernel SOURCES run_kernel.c LIBRARIES mtlc-launch-spec)
add_dependencies(run-kernel mtlc-launch)
