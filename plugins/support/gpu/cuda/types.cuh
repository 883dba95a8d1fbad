/* CUDA's vector types, with the sizes and alignments that its programming guide gives. */
#pragma clang system_header

/* The toolkit's other headers, such as cuda_fp16.h, are to use these and not their own. */
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __BUILTIN_TYPES_H__
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END

#define __MTLC_BOTH static __host__ __device__ __forceinline__
#define __MTLC_VECTORS(name, T)                                                                    \
    struct name##1 { T x; };                                                                       \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                           \
    struct name##3 { T x, y, z; };                                                                 \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                \
    __MTLC_BOTH name##1 make_##name##1(T x) { return {x}; }                                        \
    __MTLC_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                                \
    __MTLC_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                        \
    __MTLC_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__MTLC_VECTORS(char, signed char)
__MTLC_VECTORS(uchar, unsigned char)
__MTLC_VECTORS(short, short)
__MTLC_VECTORS(ushort, unsigned short)
__MTLC_VECTORS(int, int)
__MTLC_VECTORS(uint, unsigned)
__MTLC_VECTORS(long, long)
__MTLC_VECTORS(ulong, unsigned long)
__MTLC_VECTORS(longlong, long long)
__MTLC_VECTORS(ulonglong, unsigned long long)
__MTLC_VECTORS(float, float)
__MTLC_VECTORS(double, double)

#define __MTLC_ALIGNED(name, T, bytes)                                                             \
    struct __align__(bytes) name##4_##bytes##a { T x, y, z, w; };                                  \
    __MTLC_BOTH name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w) {                 \
        return {x, y, z, w};                                                                       \
    }
#define __MTLC_WIDE_VECTORS(name, T) __MTLC_ALIGNED(name, T, 16) __MTLC_ALIGNED(name, T, 32)

__MTLC_WIDE_VECTORS(long, long)
__MTLC_WIDE_VECTORS(ulong, unsigned long)
__MTLC_WIDE_VECTORS(longlong, long long)
__MTLC_WIDE_VECTORS(ulonglong, unsigned long long)
__MTLC_WIDE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
        : x(x), y(y), z(z) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
};

typedef unsigned cuuint32_t;
typedef unsigned long cuuint64_t;
