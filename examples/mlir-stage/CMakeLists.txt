# cmake -B build -DCMAKE_PREFIX_PATH=WHERE-MTLC-IS-INSTALLED
# cmake --build build
# mtlc-run pipeline.yaml && ./kernel
cmake_minimum_required(VERSION 3.25)
project(loop-report LANGUAGES C)

find_package(mtlc REQUIRED)
mtlc_add_stage(loop-report loop_report.c)
target_link_libraries(loop-report PRIVATE mtlc::mlir)
