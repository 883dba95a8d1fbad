/* The running sums within each block of 256. */
__global__ void scan(int n, const int *x, int *sums) {
    __shared__ int of_warp[8];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int sum = i < n ? x[i] : 0;
    for (int step = 1; step < 32; step *= 2) {
        int before = __shfl_up_sync(0xffffffff, sum, step);
        if (lane >= step)
            sum += before;
    }
    if (lane == 31)
        of_warp[warp] = sum;
    __syncthreads();
    for (int other = 0; other < warp; other++)
        sum += of_warp[other];
    if (i < n)
        sums[i] = sum;
}
