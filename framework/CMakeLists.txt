find_package(Threads REQUIRED)
find_library(MTLC_LIBYAML yaml REQUIRED)
find_library(MTLC_LIBXXHASH xxhash REQUIRED)

file(GLOB base_sources CONFIGURE_DEPENDS base/*.c)
add_library(mtlc-base STATIC ${base_sources})
target_include_directories(mtlc-base PUBLIC base include)
set_target_properties(mtlc-base PROPERTIES C_VISIBILITY_PRESET hidden)

file(GLOB host_sources CONFIGURE_DEPENDS host/*.c host/cache/*.c)
add_library(mtlc-host STATIC ${host_sources})
target_include_directories(mtlc-host PUBLIC host)
target_compile_definitions(mtlc-host PRIVATE
  MTLC_PLUGIN_DIR="${MTLC_PLUGIN_DIR}" MTLC_PIPELINE_DIR="${MTLC_PIPELINE_DIR}")
target_link_libraries(mtlc-host PUBLIC mtlc-base ${MTLC_LIBYAML} ${MTLC_LIBXXHASH}
  Threads::Threads ${CMAKE_DL_LIBS})

# Each folder with a CMakeLists.txt is a way to use the host.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
