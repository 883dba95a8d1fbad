# cmake -B build
# cmake --build build
# mtlc-run pipeline.yaml && ./kernel
cmake_minimum_required(VERSION 3.25)
project(loop-report LANGUAGES C)

find_package(mtlc REQUIRED)
mtlc_add_stage(loop-report loop_report.c)
target_link_libraries(loop-report PRIVATE mtlc::mlir)
