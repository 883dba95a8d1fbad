// args: int n = 4096; half in[n * n] = 4 * random(); half gain[n] = random(); half out[n * n]
// launch: grid=n; block=256
#include <cuda_fp16.h>

__device__ float block_sum(float value) {
    __shared__ float of_warp[32];
    for (int step = 16; step; step >>= 1)
        value += __shfl_xor_sync(~0u, value, step);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = 0;
    for (int warp = 0; warp < blockDim.x / 32; warp++)
        value += of_warp[warp];
    return value;
}

__global__ void layernorm(int n, const half *in, const half *gain, half *out) {
    in += (size_t)blockIdx.x * n;
    out += (size_t)blockIdx.x * n;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        sum += __half2float(in[i]);
    float mean = block_sum(sum) / n;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        squares += (__half2float(in[i]) - mean) * (__half2float(in[i]) - mean);
    float scale = rsqrtf(block_sum(squares) / n + 1e-5f);
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        out[i] = __float2half((__half2float(in[i]) - mean) * scale) * gain[i];
}
