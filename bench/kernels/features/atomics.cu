// args: int in[1024] = 2000 * random() - 1000; int words[32]; ulong longs[16]; float floats[4]; double doubles[2]; half halves[4]
// launch: grid=4; block=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ int lock, arrived;
__device__ unsigned short narrow[2];

/* Every result is the same in any order of threads. */
__global__ void atomics(const int *in, int *words, unsigned long long *longs, float *floats,
                        double *doubles, half *halves) {
    __shared__ int own[4];
    __shared__ float own_float;
    __shared__ unsigned long long own_long;
    int me = blockIdx.x * blockDim.x + threadIdx.x, x = in[me];
    unsigned *bits = (unsigned *)words;
    if (threadIdx.x < 4)
        own[threadIdx.x] = own_float = own_long = 0;
    __syncthreads();
    atomicAdd(words, x), atomicSub(words + 1, x), atomicMin(words + 2, x), atomicMax(words + 3, x);
    atomicMax(bits + 4, x), atomicOr(bits + 5, 1 << me % 29), atomicXor(words + 6, x);
    atomicInc(bits + 7, 99), atomicDec(bits + 8, 77), atomicAnd(words + 9, x);
    atomicAdd(words + 10, atomicExch(words + 11, 1));
    atomicAdd(longs, x * 0x100000001LL), atomicMax(longs + 1, x), atomicXor(longs + 2, x);
    atomicMin((long long *)longs + 3, x * 0x100000001LL);
    for (unsigned long long old = 0, seen; (seen = atomicCAS(longs + 4, old, old + x)) != old;)
        old = seen;
    for (unsigned short old = 0, seen; (seen = atomicCAS(narrow + me % 2, old, (unsigned short)(old + 3))) != old;)
        old = seen;
    atomicAdd(floats, x), atomicAdd(doubles, x / 8.0), atomicExch(floats + 1, 2.5f);
    atomicAdd(halves + 1, __int2half_rn(1)), atomicAdd((half2 *)halves + 1, __floats2half2_rn(1, -1));
    atomicAdd_block(own, x), atomicMin(own + 1, x), atomicInc((unsigned *)own + 2, 9);
    atomicAdd(&own_float, x), atomicAdd(&own_long, x);
    /* A pointer that may be into either memory. */
    atomicAdd(x & 1 ? own + 3 : words + 12, 1);
    if (me % 16 == 0) {
        while (atomicCAS(&lock, 0, 1))
            ;
        __threadfence();
        *(volatile int *)(words + 13) = *(volatile int *)(words + 13) + x;
        __threadfence();
        atomicExch(&lock, 0);
    }
    __threadfence();
    __syncthreads();
    if (threadIdx.x)
        return;
    for (int i = 0; i < 4; i++)
        words[16 + 4 * blockIdx.x + i] = own[i];
    atomicAdd(floats + 2, own_float), atomicAdd(longs + 5, own_long);
    if (atomicAdd(&arrived, 1) == gridDim.x - 1) {
        volatile unsigned short *counts = narrow;
        words[14] = counts[0] * 65536 + counts[1];
        counts[0] = counts[1] = arrived = 0;
    }
}
