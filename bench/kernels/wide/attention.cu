// args: int n = 1024; float q[16 * n * 32] = random(); float k[16 * n * 32] = random(); float v[16 * n * 32] = random(); float out[16 * n * 32]
// launch: grid=n / 64; grid=16; block=64
constexpr int WIDTH = 32, TILE = 64;

/* A thread takes one query, with a running softmax. */
__global__ void attention(int n, const float *q, const float *k, const float *v, float *out) {
    __shared__ float keys[TILE][WIDTH], values[TILE][WIDTH];
    int head = blockIdx.y * n * WIDTH, mine = head + (blockIdx.x * TILE + threadIdx.x) * WIDTH;
    float query[WIDTH], sums[WIDTH] = {}, peak = -1e30f, total = 0;
    for (int d = 0; d < WIDTH; d++)
        query[d] = q[mine + d];
    for (int start = 0; start < n; start += TILE) {
        for (int i = threadIdx.x; i < TILE * WIDTH; i += TILE) {
            keys[i / WIDTH][i % WIDTH] = k[head + start * WIDTH + i];
            values[i / WIDTH][i % WIDTH] = v[head + start * WIDTH + i];
        }
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            float score = 0;
            for (int d = 0; d < WIDTH; d++)
                score += query[d] * keys[j][d];
            float higher = fmaxf(peak, score), fade = __expf(peak - higher), weight = __expf(score - higher);
            total = total * fade + weight;
            for (int d = 0; d < WIDTH; d++)
                sums[d] = sums[d] * fade + weight * values[j][d];
            peak = higher;
        }
        __syncthreads();
    }
    for (int d = 0; d < WIDTH; d++)
        out[mine + d] = sums[d] / total;
}
