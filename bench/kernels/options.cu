#include <cstdio>
#include <cuda_runtime.h>

__device__ float below(float x) {
    return erfcf(x * -0.70710678f) / 2;
}

/* Black and Scholes' price of a call, struck at 1, with a rate of 0.02 and a volatility of 0.3. */
__global__ void options(int n, const float2 *__restrict__ terms, float *__restrict__ prices) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        auto [spot, years] = terms[i];
        float spread = 0.3f * sqrtf(years), d = (logf(spot) + 0.065f * years) / spread;
        prices[i] = spot * below(d) - expf(-0.02f * years) * below(d - spread);
    }
}

int main() {
    float2 *terms;
    float *price;
    if (cudaMallocManaged(&terms, sizeof(*terms)) || cudaMallocManaged(&price, sizeof(*price)))
        return 1;
    *terms = {1.1f, 2};
    options<<<1, 1>>>(1, terms, price);
    cudaDeviceSynchronize();
    printf("%f\n", *price);
}
