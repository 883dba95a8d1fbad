__global__ void blend(int n, float share, const float *a, float *b) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        b[i] = a[i] + (b[i] - a[i]) * share;
}
