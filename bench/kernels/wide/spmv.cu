// args: int n = 500000; int starts[n + 1] = 24 * i + i * 7 % 16; int columns[25 * n] = n * random(); float values[25 * n] = random(); float x[n] = random(); float y[n]
// launch: grid=(n + 127) / 128; block=128
__global__ void spmv(int n, const int *__restrict__ starts, const int *__restrict__ columns,
                     const float *__restrict__ values, const float *__restrict__ x, float *y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n)
        return;
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; at++)
        sum += values[at] * x[columns[at]];
    y[row] = sum;
}
