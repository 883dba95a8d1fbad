cmake_minimum_required(VERSION 3.25)
project(count-calls C)

find_package(mtlc REQUIRED)
mtlc_add_stage(count-calls count_calls.c)

# Beside pipeline.yaml, which names it, wherever the build folder is.
set_target_properties(count-calls PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR})
