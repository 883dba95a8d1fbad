// args: int n = 4096; float a[n * n] = random(); float x[n] = random(); float y[n]
// launch: grid=n / 8; block=32; block=8
/* A warp takes each row. */
__global__ void gemv(int n, const float *a, const float *x, float *y) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += 32)
        sum += a[(size_t)row * n + i] * x[i];
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (!threadIdx.x)
        y[row] = sum;
}
