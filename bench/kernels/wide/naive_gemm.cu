// args: int n = 1024; double a[n * n] = random(); double b[n * n] = random(); double c[n * n]
// launch: grid=n / 32; grid=n / 8; block=32; block=8
__global__ void naive_gemm(int n, const double *a, const double *b, double *c) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
