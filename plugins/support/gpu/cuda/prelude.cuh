/* What nvcc puts before every .cu file, with no need of a toolkit. It parses in a fraction of the
 * time that the toolkit's headers take. frontend-clang falls back on those for a file that needs
 * more, so a name may be missing here; but a set of overloads must be whole, or a call would
 * silently take the wrong one. */
#pragma clang system_header

#define __CUDACC__
#define CUDA_VERSION 12090
#define CUDART_VERSION CUDA_VERSION

/* The toolkit's own would undo amends.cuh. */
#define __HOST_DEFINES_H__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

/* These must come first, or libstdc++'s constexpr math would count as device code. */
#include <__clang_cuda_math_forward_declares.h>

/* Host code may use these without including them. The C++ halves of these headers are slow to
 * parse, and the device's math stands in for most of that. */
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#include <stdlib.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <limits.h>
#include <string.h>
#undef fpclassify
#undef isfinite
#undef isgreater
#undef isgreaterequal
#undef isinf
#undef isless
#undef islessequal
#undef islessgreater
#undef isnan
#undef isnormal
#undef isunordered
#undef signbit

#include "types.cuh"

static __device__ inline unsigned __isShared(const void *);
static __device__ inline size_t __cvta_generic_to_shared(const void *);

#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_cmath.h>
#include <__clang_cuda_intrinsics.h>

#include "amends.cuh"
#include "device.cuh"
#include "runtime.cuh"
