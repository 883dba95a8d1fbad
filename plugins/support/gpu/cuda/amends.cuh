/* What clang's CUDA gets wrong with either prelude, mtlc's or the toolkit's. It follows both. */
#pragma clang system_header

/* Clang would drop these attributes. nvcc.c gives the annotations their meaning. */
#undef __cluster_dims__
#undef __maxnreg__
#undef __managed__
#undef __block_size__
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim", ##__VA_ARGS__)))
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))
#define __managed__ __attribute__((device, annotate("nvvm.managed")))
#define __block_size__(...) _Pragma("GCC error \"__block_size__ is not supported\"")

/* Clang's sets of overloads lack these. */
#if __CUDA_ARCH__ >= 800
__device__ inline int __reduce_add_sync(unsigned mask, int value) {
    return __nvvm_redux_sync_add(value, mask);
}
#endif
#define __MTLC_LOAD(name)                                                                          \
    __device__ inline unsigned long name(const unsigned long *at) {                                \
        return name((const unsigned long long *)at);                                               \
    }
__MTLC_LOAD(__ldcg)
__MTLC_LOAD(__ldcs)
__MTLC_LOAD(__ldcv)
__device__ inline void __stwt(long *at, long value) { __stwt((long long *)at, value); }
__device__ inline void __stwt(unsigned long *at, unsigned long value) {
    __stwt((unsigned long long *)at, value);
}

/* Clang's gives 32 bits. The attribute makes this one the better match. */
__device__ inline long clock() __attribute__((enable_if(true, ""))) { return clock64(); }
