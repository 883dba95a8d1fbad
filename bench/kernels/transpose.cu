/* For blocks of 16 by 16. */
__global__ void transpose(int n, const float *__restrict__ in, float *__restrict__ out) {
    __shared__ float tile[16][17];
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (column < n && row < n)
        tile[threadIdx.y][threadIdx.x] = in[row * n + column];
    __syncthreads();
    column = blockIdx.y * 16 + threadIdx.x;
    row = blockIdx.x * 16 + threadIdx.y;
    if (column < n && row < n)
        out[row * n + column] = tile[threadIdx.x][threadIdx.y];
}
