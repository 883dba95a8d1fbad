// args: float in[1024] = int(16 * random()) - 8; float out[5 * 256]
// launch: grid=1; block=32
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;

template <class In, class Stored, class Sum, int M, int N, int K, class Layout>
__device__ void multiply(const float *in, float *out) {
    __shared__ __align__(32) char a_room[512 * sizeof(Stored)], sum_room[256 * sizeof(Sum)];
    Stored *a = (Stored *)a_room;
    Sum *sums = (Sum *)sum_room;
    for (int i = threadIdx.x; i < 512; i += 32)
        a[i] = in[i];
    __syncwarp();
    fragment<matrix_a, M, N, K, In, Layout> left;
    fragment<matrix_b, M, N, K, In, col_major> right;
    fragment<accumulator, M, N, K, Sum> sum;
    fill_fragment(sum, 1);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, a + 256, 16);
    mma_sync(sum, left, right, sum);
    for (int i = 0; i < sum.num_elements; i++)
        sum.x[i] += sum.x[i];
    store_matrix_sync(sums, sum, N, mem_col_major);
    __syncwarp();
    for (int i = threadIdx.x; i < M * N; i += 32)
        out[i] = sums[i];
}

__global__ void tensor_cores(const float *in, float *out) {
    multiply<half, half, half, 16, 16, 16, row_major>(in, out);
    multiply<__nv_bfloat16, __nv_bfloat16, float, 16, 16, 16, col_major>(in, out + 256);
    multiply<signed char, signed char, int, 16, 16, 16, row_major>(in, out + 512);
    multiply<precision::tf32, float, float, 16, 16, 8, row_major>(in, out + 768);
    multiply<double, double, double, 8, 8, 4, row_major>(in, out + 1024);

    __shared__ __align__(16) half tile[256];
    for (int i = threadIdx.x; i < 256; i += 32)
        tile[i] = in[i];
    __syncwarp();
    unsigned a[4], at = __cvta_generic_to_shared(tile + threadIdx.x * 8);
    float c[4] = {};
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(at) : "memory");
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                 "{%4, %5, %6, %7}, {%5, %4}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
    for (int i = 0; i < 4; i++)
        out[1088 + 4 * threadIdx.x + i] = c[i];
}
