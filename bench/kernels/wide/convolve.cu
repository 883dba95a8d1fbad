// args: int n = 4096; int radius = 3; float in[n * n] = random(); float mask[49] = random(); float out[n * n]
// launch: grid=n / 32; grid=n / 8; block=32; block=8
__global__ void convolve(int n, int radius, const float *in, const float *mask, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n)
                sum += in[(y + dy) * n + x + dx] * mask[(dy + radius) * (2 * radius + 1) + dx + radius];
    out[y * n + x] = sum;
}
