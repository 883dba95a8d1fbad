file(GLOB_RECURSE quick_sources CONFIGURE_DEPENDS quick/*.c quick/*.cpp)
mtlc_plugin(emit-x86 SOURCES emit_x86.c ${quick_sources})
# Reading IR is a call into LLVM for each field.
target_compile_options(emit-x86 PRIVATE -fno-plt)
# Lowering an instruction crosses several files, in calls that do little each.
if(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_MODULE_LINKER_FLAGS MATCHES "-fuse-ld=lld"
   AND NOT MTLC_SANITIZE)
  target_compile_options(emit-x86 PRIVATE $<$<COMPILE_LANGUAGE:C>:-flto>)
  target_link_options(emit-x86 PRIVATE -flto -O2)
endif()

# What the `quick` pipeline includes for each of its levels.
file(GLOB levels CONFIGURE_DEPENDS levels/*.yaml)
foreach(level IN LISTS levels)
  cmake_path(GET level FILENAME name)
  configure_file(${level} ${PROJECT_BINARY_DIR}/${MTLC_PIPELINE_DIR}/quick/${name} COPYONLY)
endforeach()
install(FILES ${levels} DESTINATION ${MTLC_PIPELINE_DIR}/quick)
