add_subdirectory(support/llvm)
add_subdirectory(support/clang)
add_subdirectory(support/mlir)

file(GLOB plugins CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(plugin ${plugins})
  cmake_path(GET plugin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
