// args: int n = 1 << 16; int length = 256; int scores[length * n] = 1000000 * random(); int best[8 * n]
// launch: grid=n / 128; block=128
template <int COUNT> struct Best {
    int items[COUNT] = {};
    __device__ void offer(int value) {
        for (int &item : items) {
            int lower = min(item, value);
            item = max(item, value);
            value = lower;
        }
    }
};

__global__ void best_few(int n, int length, const int *scores, int *best) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    Best<8> kept;
    for (int i = 0; i < length; i++)
        if (int score = scores[i * n + me]; score > kept.items[7])
            kept.offer(score);
    for (int i = 0; i < 8; i++)
        best[i * n + me] = kept.items[i];
}
