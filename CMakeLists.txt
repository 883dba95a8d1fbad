cmake_minimum_required(VERSION 3.25)
project(mtlc VERSION 1.0.0 DESCRIPTION "A compiler pipeline framework" LANGUAGES C CXX)

option(MTLC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MTLC_WERROR "Treat warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${MTLC_WERROR}>:-Werror>
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(MTLC_SANITIZE)
  # The shims inline LLVM's own code, whose allocators must match the library's uninstrumented ones.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-gline-tables-only;-O1;-fno-omit-frame-pointer>")
  add_link_options(${sanitizers})
endif()

# The build tree is laid out like an installation, and both can be moved.
set(MTLC_LIBRARY_DIR lib/mtlc)
set(MTLC_PLUGIN_DIR lib/mtlc/plugins)
set(MTLC_PIPELINE_DIR share/mtlc/pipelines)

include(cmake/llvm.cmake)
include(cmake/plugin.cmake)
add_subdirectory(framework)
add_subdirectory(plugins)
add_subdirectory(pipelines)
include(cmake/export.cmake)
include(cmake/manual.cmake)
include(cmake/package.cmake)
