__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};

__global__ void stencil(int n, const float *__restrict__ in, float *__restrict__ out) {
    int2 at = make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
    if (at.x >= n || at.y >= n)
        return;
    auto inside = [n](int index) { return min(max(index, 0), n - 1); };
    float sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sum += weights[row] * weights[column] *
                   in[inside(at.y + row - 1) * n + inside(at.x + column - 1)];
    out[at.y * n + at.x] = sum;
}
