#include <math.h>

template <class Combine> __device__ float across_block(float value, Combine combine) {
    __shared__ float of_warp[2];
    for (int step = 16; step > 0; step /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, step));
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return combine(of_warp[0], of_warp[1]);
}

/* A block of 64 takes each row of the square. */
__global__ void softmax(int n, const float *__restrict__ in, float *__restrict__ out) {
    size_t row = (size_t)blockIdx.x * n;
    float peak = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < n; i += 64)
        peak = fmaxf(peak, in[row + i]);
    peak = across_block(peak, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < n; i += 64)
        sum += expf(in[row + i] - peak);
    sum = across_block(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < n; i += 64)
        out[row + i] = expf(in[row + i] - peak) / sum;
}
