/* The device functions that clang's own headers leave to the toolkit. */
#pragma clang system_header

#define __MTLC_DEVICE static __device__ __forceinline__

#define __MTLC_INDEX(name)                                                                         \
    __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; }       \
    __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
__MTLC_INDEX(threadIdx)
__MTLC_INDEX(blockIdx)
__MTLC_INDEX(blockDim)
__MTLC_INDEX(gridDim)

/* The driver defines these. */
extern "C" {
__device__ int printf(const char *, ...);
__device__ int vprintf(const char *, const char *);
__device__ void *malloc(size_t) __attribute__((nothrow, malloc));
__device__ void free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);
__MTLC_DEVICE void __assert_fail(const char *what, const char *file, unsigned line,
                                 const char *function) {
    __assertfail(what, file, line, function, 1);
}
}

/* ---- min, max and the float forms of CUDA's own math ---- */

#define __MTLC_ORDER(Result, A, B)                                                                 \
    __MTLC_BOTH Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }                     \
    __MTLC_BOTH Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define __MTLC_UNSIGNED_ORDER(T)                                                                   \
    __MTLC_ORDER(unsigned T, unsigned T, unsigned T)                                               \
    __MTLC_ORDER(unsigned T, T, unsigned T)                                                        \
    __MTLC_ORDER(unsigned T, unsigned T, T)
#define __MTLC_FLOAT_ORDER(Result, suffix, A, B)                                                   \
    __MTLC_BOTH Result min(A a, B b) { return __builtin_fmin##suffix(a, b); }                      \
    __MTLC_BOTH Result max(A a, B b) { return __builtin_fmax##suffix(a, b); }
static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
__MTLC_ORDER(long, long, long)
__MTLC_ORDER(long long, long long, long long)
__MTLC_UNSIGNED_ORDER(int)
__MTLC_UNSIGNED_ORDER(long)
__MTLC_UNSIGNED_ORDER(long long)
__MTLC_FLOAT_ORDER(float, f, float, float)
__MTLC_FLOAT_ORDER(double, , double, double)
__MTLC_FLOAT_ORDER(double, , float, double)
__MTLC_FLOAT_ORDER(double, , double, float)

#define __MTLC_FLOAT_FORM(name)                                                                    \
    __MTLC_DEVICE float name(float x) { return name##f(x); }
__MTLC_FLOAT_FORM(cospi)
__MTLC_FLOAT_FORM(cyl_bessel_i0)
__MTLC_FLOAT_FORM(cyl_bessel_i1)
__MTLC_FLOAT_FORM(erfcinv)
__MTLC_FLOAT_FORM(erfcx)
__MTLC_FLOAT_FORM(erfinv)
__MTLC_FLOAT_FORM(exp10)
__MTLC_FLOAT_FORM(j0)
__MTLC_FLOAT_FORM(j1)
__MTLC_FLOAT_FORM(normcdf)
__MTLC_FLOAT_FORM(normcdfinv)
__MTLC_FLOAT_FORM(rcbrt)
__MTLC_FLOAT_FORM(rsqrt)
__MTLC_FLOAT_FORM(sinpi)
__MTLC_FLOAT_FORM(y0)
__MTLC_FLOAT_FORM(y1)
__MTLC_DEVICE float jn(int n, float x) { return jnf(n, x); }
__MTLC_DEVICE float yn(int n, float x) { return ynf(n, x); }
__MTLC_DEVICE void sincos(float x, float *s, float *c) { sincosf(x, s, c); }
__MTLC_DEVICE void sincospi(float x, float *s, float *c) { sincospif(x, s, c); }

/* ---- Atomics, which in CUDA order nothing else ---- */

/* LLVM gives these the scope of the device, so the _system forms are left to the toolkit. */
#define __MTLC_SCOPES(define, ...) define(, __VA_ARGS__) define(_block, __VA_ARGS__)
#define __MTLC_UPDATE(suffix, name, builtin, T)                                                    \
    __MTLC_DEVICE T name##suffix(T *at, T value) {                                                 \
        return __scoped_atomic_##builtin(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);      \
    }
#define __MTLC_SWAP(suffix, T)                                                                     \
    __MTLC_DEVICE T atomicCAS##suffix(T *at, T expected, T value) {                                \
        __scoped_atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED,          \
                                           __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);               \
        return expected;                                                                           \
    }
#define __MTLC_SWAP_FLOAT(suffix, T)                                                               \
    __MTLC_DEVICE T atomicExch##suffix(T *at, T value) {                                           \
        return __builtin_bit_cast(T, atomicExch##suffix((int *)at, __builtin_bit_cast(int, value)));\
    }
#define __MTLC_BITS_AND_ORDER(T)                                                                   \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicAnd, fetch_and, T)                                          \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicOr, fetch_or, T)                                            \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicXor, fetch_xor, T)                                          \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicMin, fetch_min, T)                                          \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicMax, fetch_max, T)
#define __MTLC_INTEGER_ATOMICS(T)                                                                  \
    __MTLC_BITS_AND_ORDER(T)                                                                       \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicAdd, fetch_add, T)                                          \
    __MTLC_SCOPES(__MTLC_UPDATE, atomicExch, exchange_n, T)                                        \
    __MTLC_SCOPES(__MTLC_SWAP, T)
__MTLC_INTEGER_ATOMICS(int)
__MTLC_INTEGER_ATOMICS(unsigned)
__MTLC_INTEGER_ATOMICS(unsigned long long)
__MTLC_BITS_AND_ORDER(long long)
__MTLC_SCOPES(__MTLC_UPDATE, atomicSub, fetch_sub, int)
__MTLC_SCOPES(__MTLC_UPDATE, atomicSub, fetch_sub, unsigned)
__MTLC_SCOPES(__MTLC_UPDATE, atomicInc, fetch_uinc, unsigned)
__MTLC_SCOPES(__MTLC_UPDATE, atomicDec, fetch_udec, unsigned)
__MTLC_SCOPES(__MTLC_UPDATE, atomicAdd, fetch_add, float)
__MTLC_SCOPES(__MTLC_UPDATE, atomicAdd, fetch_add, double)
__MTLC_SCOPES(__MTLC_SWAP_FLOAT, float)
__MTLC_SWAP(, unsigned short)

/* ---- Warps, memory spaces and dot products ---- */

#if __CUDA_ARCH__ >= 700
#define __MTLC_MATCH(T, bits, Bits)                                                                \
    __MTLC_DEVICE unsigned __match_any_sync(unsigned mask, T value) {                              \
        return __match##bits##_any_sync(mask, __builtin_bit_cast(Bits, value));                    \
    }                                                                                              \
    __MTLC_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *all) {                    \
        return __match##bits##_all_sync(mask, __builtin_bit_cast(Bits, value), all);               \
    }
__MTLC_MATCH(int, 32, unsigned)
__MTLC_MATCH(unsigned, 32, unsigned)
__MTLC_MATCH(float, 32, unsigned)
__MTLC_MATCH(long, 64, unsigned long long)
__MTLC_MATCH(unsigned long, 64, unsigned long long)
__MTLC_MATCH(long long, 64, unsigned long long)
__MTLC_MATCH(unsigned long long, 64, unsigned long long)
__MTLC_MATCH(double, 64, unsigned long long)
__MTLC_DEVICE void __nanosleep(unsigned time) { __nvvm_nanosleep(time); }
#endif

#define __MTLC_SPACE(Name, name, short_name)                                                       \
    __MTLC_DEVICE unsigned __is##Name(const void *at) { return __nvvm_isspacep_##short_name(at); } \
    __MTLC_DEVICE size_t __cvta_generic_to_##name(const void *at) {                                \
        return __nv_cvta_generic_to_##name##_impl(at);                                             \
    }                                                                                              \
    __MTLC_DEVICE void *__cvta_##name##_to_generic(size_t at) {                                    \
        return __nv_cvta_##name##_to_generic_impl(at);                                             \
    }
__MTLC_SPACE(Global, global, global)
__MTLC_SPACE(Shared, shared, shared)
__MTLC_SPACE(Constant, constant, const)
__MTLC_SPACE(Local, local, local)

#define __MTLC_DOT(name, instruction, Sum, A, B)                                                   \
    __MTLC_DEVICE Sum name(A a, B b, Sum sum) {                                                    \
        asm(instruction " %0, %1, %2, %0;"                                                         \
            : "+r"(sum)                                                                            \
            : "r"(__builtin_bit_cast(int, a)), "r"(__builtin_bit_cast(int, b)));                   \
        return sum;                                                                                \
    }
#define __MTLC_DOTS(name, instruction, Pair)                                                       \
    __MTLC_DOT(name, instruction ".s32.s32", int, int, int)                                        \
    __MTLC_DOT(name, instruction ".u32.u32", unsigned, unsigned, unsigned)                         \
    __MTLC_DOT(name, instruction ".s32.s32", int, Pair, char4)                                     \
    __MTLC_DOT(name, instruction ".u32.u32", unsigned, u##Pair, uchar4)
__MTLC_DOTS(__dp4a, "dp4a", char4)
__MTLC_DOTS(__dp2a_lo, "dp2a.lo", short2)
__MTLC_DOTS(__dp2a_hi, "dp2a.hi", short2)
