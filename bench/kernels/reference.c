/* What each kernel must compute, for run-kernel's `reference`. The first argument is always n. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define N ((size_t)*(const int *)args[0])

void saxpy(void **args) {
    const float *a = args[1], *x = args[2];
    float *y = args[3];
    for (size_t i = 0; i < N; i++)
        y[i] += *a * x[i];
}

/* There is a group for every 4096 elements, and the groups take 256 at a time in turn. */
void reduce(void **args) {
    const float *x = args[1];
    float *sums = args[2];
    size_t groups = (N + 4095) / 4096;
    for (size_t i = 0; i < N; i++)
        sums[i / 256 % groups] += x[i];
}

void scan(void **args) {
    const int *x = args[1];
    int *sums = args[2];
    for (size_t i = 0; i < N; i++)
        sums[i] = x[i] + (i % 256 ? sums[i - 1] : 0);
}

void histogram(void **args) {
    const uint8_t *bytes = args[1];
    uint32_t *counts = args[2];
    for (size_t i = 0; i < N; i++)
        counts[bytes[i]]++;
}

void matmul(void **args) {
    const float *a = args[1], *b = args[2];
    float *c = args[3];
    size_t n = N;
    for (size_t row = 0; row < n; row++)
        for (size_t k = 0; k < n; k++)
            for (size_t column = 0; column < n; column++)
                c[row * n + column] += a[row * n + k] * b[k * n + column];
}

void transpose(void **args) {
    const float *in = args[1];
    float *out = args[2];
    for (size_t i = 0; i < N * N; i++)
        out[i] = in[i % N * N + i / N];
}

static size_t neighbour(size_t at, size_t side, size_t n) {
    return at + side == 0 || at + side > n ? at : at + side - 1;
}

void stencil(void **args) {
    const float *in = args[1];
    float *out = args[2];
    for (size_t i = 0; i < N * N; i++)
        for (size_t dy = 0; dy < 3; dy++)
            for (size_t dx = 0; dx < 3; dx++)
                out[i] += in[neighbour(i / N, dy, N) * N + neighbour(i % N, dx, N)] *
                          (float)((1 + dy % 2) * (1 + dx % 2)) / 16;
}

void nbody(void **args) {
    const float (*bodies)[4] = args[1];
    float (*pulls)[4] = args[2];
    for (size_t i = 0; i < N; i++) {
        double pull[3] = {0};
        for (size_t j = 0; j < N; j++) {
            double to[3], square = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                to[axis] = bodies[j][axis] - bodies[i][axis];
                square += to[axis] * to[axis];
            }
            for (int axis = 0; axis < 3; axis++)
                pull[axis] += to[axis] * bodies[j][3] / (square * sqrt(square));
        }
        for (int axis = 0; axis < 3; axis++)
            pulls[i][axis] = (float)pull[axis];
    }
}

void softmax(void **args) {
    const float *in = args[1];
    float *out = args[2];
    for (size_t row = 0; row < N * N; row += N) {
        double sum = 0;
        for (size_t i = row; i < row + N; i++)
            sum += expf(in[i]);
        for (size_t i = row; i < row + N; i++)
            out[i] = (float)(expf(in[i]) / sum);
    }
}

void collatz(void **args) {
    uint32_t *out = args[1];
    for (size_t i = 0; i < N; i++) {
        uint32_t steps = 0;
        for (uint64_t value = i + 1; value > 1; steps++)
            value = value & 1 ? value * 3 + 1 : value >> 1;
        uint32_t factor = steps;
        while (factor > 1 && (steps % factor || (i + 1) % factor))
            factor--;
        out[i] = steps * factor;
    }
}

void options(void **args) {
    const float (*terms)[2] = args[1];
    float *prices = args[2];
    for (size_t i = 0; i < N; i++) {
        double spot = terms[i][0], years = terms[i][1], spread = 0.3 * sqrt(years);
        double d = (log(spot) + 0.02 * years) / spread + spread / 2;
        prices[i] = (float)(spot * erfc(-d * M_SQRT1_2) / 2 -
                            exp(-0.02 * years) * erfc((spread - d) * M_SQRT1_2) / 2);
    }
}
