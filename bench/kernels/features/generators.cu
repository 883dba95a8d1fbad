// args: uint bits[256 * 3]; float reals[256 * 3]
// launch: grid=2; block=128
#include <curand_kernel.h>

template <class State> __device__ void draw(unsigned *bits, float *reals) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    State state;
    curand_init(1234, me, 5, &state);
    bits[me] = curand(&state);
    reals[me] = curand_normal(&state);
}

__global__ void generators(unsigned *bits, float *reals) {
    draw<curandState>(bits, reals);
    draw<curandStatePhilox4_32_10_t>(bits + 256, reals + 256);
    draw<curandStateMRG32k3a>(bits + 512, reals + 512);
}
