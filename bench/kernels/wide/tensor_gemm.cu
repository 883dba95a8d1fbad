// args: int n = 2048; half a[n * n] = random(); half b[n * n] = random(); float c[n * n]
// launch: grid=n / 64; grid=n / 64; block=128
#include <mma.h>
using namespace nvcuda::wmma;

/* A warp takes 2 by 2 tiles. */
__global__ void tensor_gemm(int n, const half *a, const half *b, float *c) {
    int warp = threadIdx.x / 32;
    int row = blockIdx.y * 64 + warp / 2 * 32, column = blockIdx.x * 64 + warp % 2 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[2][2];
    for (auto &pair : sums)
        for (auto &sum : pair)
            fill_fragment(sum, 0);
    for (int k = 0; k < n; k += 16) {
        fragment<matrix_a, 16, 16, 16, half, row_major> left[2];
        fragment<matrix_b, 16, 16, 16, half, col_major> right[2];
        for (int i = 0; i < 2; i++) {
            load_matrix_sync(left[i], a + (row + 16 * i) * n + k, n);
            load_matrix_sync(right[i], b + (column + 16 * i) * n + k, n);
        }
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++)
                mma_sync(sums[i][j], left[i], right[j], sums[i][j]);
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            store_matrix_sync(c + (row + 16 * i) * n + column + 16 * j, sums[i][j], n, mem_row_major);
}
