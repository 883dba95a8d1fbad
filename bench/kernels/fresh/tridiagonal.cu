// args: int n = 1 << 15; int length = 128; double sides[length * n] = random(); double scratch[length * n]; double x[length * n] = random()
// launch: grid=n / 64; block=64
__global__ void tridiagonal(int n, int length, const double *sides, double *scratch, double *x) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    double upper = 0, last = 0;
    for (int i = 0; i < length; i++) {
        double side = sides[i * n + me], pivot = 4 - side * upper;
        scratch[i * n + me] = upper = side / pivot;
        x[i * n + me] = last = (x[i * n + me] - side * last) / pivot;
    }
    for (int i = length - 2; i >= 0; i--)
        last = x[i * n + me] -= scratch[i * n + me] * last;
}
