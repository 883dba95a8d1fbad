cmake_minimum_required(VERSION 3.25)
project(strength C)

find_package(mtlc REQUIRED)
mtlc_add_stage(strength strength.c)

# Beside pipeline.yaml, which names it, wherever the build folder is.
set_target_properties(strength PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR})
