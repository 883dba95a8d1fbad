// args: int n = 1 << 24; half x[n] = 6 * random() - 3; half y[n]
// launch: grid=n / 8 / 256; block=256
#include <cuda_fp16.h>

__global__ void gelu(int n, const half *x, half *y) {
    int at = 8 * (blockIdx.x * blockDim.x + threadIdx.x);
    half own[8];
    *(int4 *)own = *(const int4 *)(x + at);
    for (half &value : own) {
        float v = value;
        value = 0.5f * v * (1 + tanhf(0.7978846f * (v + 0.044715f * v * v * v)));
    }
    *(int4 *)(y + at) = *(int4 *)own;
}
