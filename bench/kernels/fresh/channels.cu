// args: int n = 128; int depth = 32; float in[depth * (n + 2) * (n + 2)] = random(); float weights[64 * depth * 9] = random() - 0.4; float out[64 * n * n]
// launch: grid=n / 32; grid=n / 4; grid=64; block=32; block=4
/* A layer of a convolutional network. */
__global__ void channels(int n, int depth, const float *__restrict__ in,
                         const float *__restrict__ weights, float *__restrict__ out) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, filter = blockIdx.z;
    float sum = 0;
    for (int channel = 0; channel < depth; channel++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                sum += in[(channel * (n + 2) + y + row) * (n + 2) + x + column] *
                       weights[((filter * depth + channel) * 3 + row) * 3 + column];
    out[(filter * n + y) * n + x] = fmaxf(sum, 0);
}
