// args: int n = 4096; uchar in[n * n] = 256 * random(); uchar out[n * n]
// launch: grid=n / 32; grid=n / 8; block=32; block=8
__global__ void median(int n, const unsigned char *in, unsigned char *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned char window[9];
    for (int i = 0; i < 9; i++)
        window[i] = in[min(max(y + i / 3 - 1, 0), n - 1) * n + min(max(x + i % 3 - 1, 0), n - 1)];
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                unsigned char kept = window[i];
                window[i] = window[j];
                window[j] = kept;
            }
        }
    }
    out[y * n + x] = window[4];
}
