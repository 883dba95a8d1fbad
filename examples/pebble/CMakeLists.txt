cmake_minimum_required(VERSION 3.25)
project(pebble C)

find_package(mtlc REQUIRED)
add_executable(pebble main.c pebble.c)
target_link_libraries(pebble PRIVATE mtlc::mtlc)

mtlc_add_stage(frontend-pebble frontend_pebble.c pebble.c)
target_link_libraries(frontend-pebble PRIVATE mtlc::mtlc)
