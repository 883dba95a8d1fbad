mtlc_support(mtlc-gpu
  SOURCES atomics.c check.c entries.c gpu_shim.cpp indices.c libraries.c loops_shim.cpp lower.c math.c nvcc.c place.c
          printf.c spaces.c steer.c toolkit.c variables.c
  LIBRARIES mtlc-llvm)

# toolkit.c finds this folder from the library's own path.
set(data share/mtlc/gpu)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.ll *.cuh)
foreach(file ${files})
  configure_file(${file} ${PROJECT_BINARY_DIR}/${data}/${file} COPYONLY)
endforeach()
# Every .cu file starts with prelude.cuh, so the toolkit's names for its parts have nothing to add.
foreach(header builtin_types cuda cuda_runtime cuda_runtime_api device_atomic_functions
               device_functions device_launch_parameters device_types driver_types host_defines
               math_functions vector_functions vector_types)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${data}/cuda/${header}.h
       CONTENT "/* See prelude.cuh. */\n")
endforeach()
# Clang's own header includes this one.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${data}/cuda/crt/sm_70_rt.hpp
     CONTENT "/* See prelude.cuh. */\n")

# The flags are those of frontend-clang's device.c, or else clang will not take the result.
list(TRANSFORM files PREPEND ${PROJECT_BINARY_DIR}/${data}/)
foreach(arch sm_75 sm_80 sm_86 sm_89 sm_90)
  set(output ${PROJECT_BINARY_DIR}/${data}/${arch}.pch)
  list(APPEND precompiled ${output})
  add_custom_command(OUTPUT ${output} DEPENDS ${files} ${MTLC_LLVM_BINDIR}/clang
    COMMAND ${MTLC_LLVM_BINDIR}/clang -x cuda -O2 -S -w --cuda-device-only --offload-arch=${arch}
            --cuda-feature=+ptx80 --cuda-path=/dev/null -nocudalib -nocudainc -fuse-cuid=none
            -Xclang -emit-pch -Xclang -fmodules-embed-all-files -Xclang -fno-pch-timestamp
            -fpch-instantiate-templates -isystem ${PROJECT_BINARY_DIR}/${data}/cuda
            ${PROJECT_BINARY_DIR}/${data}/cuda/precompiled.cuh -o ${output}
    VERBATIM)
endforeach()
add_custom_target(cuda-precompiled ALL DEPENDS ${precompiled})
install(DIRECTORY ${PROJECT_BINARY_DIR}/${data}/ DESTINATION ${data})
