// args: int n = 2048; int limit = 200; int out[n * n]
// launch: grid=n / 16; grid=n / 16; block=16; block=16
/* The products are rounded by hand, since a fused one would move the set's edge. */
__global__ void mandelbrot(int n, int limit, int *out) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y, steps = 0;
    float re = 3.0f * column / n - 2, im = 2.0f * row / n - 1, x = 0, y = 0;
    while (steps < limit && fmaf(x, x, __fmul_rn(y, y)) < 4) {
        float next = fmaf(x, x, fmaf(-y, y, re));
        y = fmaf(2 * x, y, im);
        x = next;
        steps++;
    }
    out[row * n + column] = steps;
}
