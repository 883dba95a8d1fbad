// args: int n = 2048; float a[n * n] = random(); float b[n * n] = random(); float c[n * n]
// launch: grid=n / 128; grid=n / 128; block=256
/* Each thread keeps 8 by 8 sums in registers. */
__global__ void __launch_bounds__(256) sgemm(int n, const float *a, const float *b, float *c) {
    __shared__ __align__(16) float left[8][128], right[8][128];
    int me = threadIdx.x, row = me / 16 * 8, column = me % 16 * 8;
    a += blockIdx.y * 128 * n;
    b += blockIdx.x * 128;
    c += blockIdx.y * 128 * n + blockIdx.x * 128;
    float sums[8][8] = {};
    for (int tile = 0; tile < n; tile += 8) {
        float4 v = *(const float4 *)&a[me / 2 * n + tile + me % 2 * 4];
        left[me % 2 * 4][me / 2] = v.x;
        left[me % 2 * 4 + 1][me / 2] = v.y;
        left[me % 2 * 4 + 2][me / 2] = v.z;
        left[me % 2 * 4 + 3][me / 2] = v.w;
        *(float4 *)&right[me / 32][me % 32 * 4] = *(const float4 *)&b[(tile + me / 32) * n + me % 32 * 4];
        __syncthreads();
        for (int k = 0; k < 8; k++) {
            float x[8], y[8];
            for (int i = 0; i < 8; i++)
                x[i] = left[k][row + i], y[i] = right[k][column + i];
            for (int i = 0; i < 8; i++)
                for (int j = 0; j < 8; j++)
                    sums[i][j] += x[i] * y[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++)
            c[(row + i) * n + column + j] = sums[i][j];
}
