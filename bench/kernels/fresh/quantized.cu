// args: int n = 1024; int a[n * n / 4] = 2000000000 * random(); int b[n * n / 4] = 2000000000 * random(); int c[n * n]
// launch: grid=n / 32; grid=n / 32; block=32; block=8
/* A product of matrices of bytes, four rows to a thread. */
__global__ void quantized(int n, const int *a, const int *b, int *c) {
    __shared__ int left[32][33], right[32][33];
    int x = threadIdx.x, words = n / 4, sums[4] = {};
    for (int start = 0; start < words; start += 32) {
        for (int y = threadIdx.y; y < 32; y += 8) {
            left[y][x] = a[(blockIdx.y * 32 + y) * words + start + x];
            right[y][x] = b[(blockIdx.x * 32 + y) * words + start + x];
        }
        __syncthreads();
        for (int k = 0; k < 32; k++)
            for (int i = 0; i < 4; i++)
                sums[i] = __dp4a(left[threadIdx.y + 8 * i][k], right[x][k], sums[i]);
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        c[(blockIdx.y * 32 + threadIdx.y + 8 * i) * n + blockIdx.x * 32 + x] = sums[i];
}
