__device__ unsigned steps_to_one(unsigned long long value) {
    unsigned steps = 0;
    for (; value != 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

__device__ __noinline__ unsigned common_factor(unsigned a, unsigned b) {
    return b ? common_factor(b, a % b) : a;
}

/* Neighbours loop for very different times. */
__global__ void collatz(int n, unsigned *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        unsigned steps = steps_to_one(i + 1);
        out[i] = steps * common_factor(i + 1, steps);
    }
}
