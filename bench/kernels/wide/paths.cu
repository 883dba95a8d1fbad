// args: int n = 1 << 18; int steps = 100; double prices[n]
// launch: grid=n / 128; block=128
__device__ double uniform(unsigned long long &state) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return ((state >> 11) + 1) * 0x1p-53;
}

__global__ void paths(int n, int steps, double *prices) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long state = (me + 1) * 0x9e3779b97f4a7c15;
    double price = 1, total = 0;
    for (int step = 0; step < steps; step++) {
        double size = sqrt(-2 * log(uniform(state)));
        price *= exp(0.0001 + 0.01 * size * cos(6.283185307179586 * uniform(state)));
        total += price;
    }
    prices[me] = total / steps;
}
