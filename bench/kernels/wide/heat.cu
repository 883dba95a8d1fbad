// args: int n = 256; double in[n * n * n] = random(); double out[n * n * n]
// launch: grid=n / 32; grid=n / 4; block=32; block=4
/* Each thread marches up a column of the cube. */
__global__ void heat(int n, const double *__restrict__ in, double *__restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1)
        return;
    for (int z = 1; z < n - 1; z++) {
        int at = (z * n + y) * n + x;
        out[at] = 0.4 * in[at] + 0.1 * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] +
                                        in[at - n * n] + in[at + n * n]);
    }
}
