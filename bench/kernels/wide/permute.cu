// args: long n = 1 << 24; value long sizes[4] = {64, 32, 128, 64}; float in[n] = i % 9973; float out[n]
// launch: grid=4096; block=256
struct Shape {
    long sizes[4];
};

/* Swaps the middle axes, with the 64-bit division that tensor libraries use. */
__global__ void permute(long n, Shape shape, const float *in, float *out) {
    for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        long at[4], rest = i;
        for (int axis = 3; axis >= 0; axis--) {
            at[axis] = rest % shape.sizes[axis];
            rest /= shape.sizes[axis];
        }
        out[((at[0] * shape.sizes[2] + at[2]) * shape.sizes[1] + at[1]) * shape.sizes[3] + at[3]] = in[i];
    }
}
