// args: int n = 1 << 23; float2 data[n] = random() - 0.5
// launch: grid=n / 512; block=256
__global__ void fourier(int n, float2 *data) {
    __shared__ float2 own[512];
    data += blockIdx.x * 512;
    for (int i = threadIdx.x; i < 512; i += 256)
        own[__brev(i) >> 23] = data[i];
    for (int gap = 1; gap < 512; gap *= 2) {
        __syncthreads();
        int phase = threadIdx.x % gap, at = threadIdx.x / gap * 2 * gap + phase;
        float sine, cosine;
        sincosf(-3.14159265f * phase / gap, &sine, &cosine);
        float2 a = own[at], b = own[at + gap];
        b = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
        own[at] = {a.x + b.x, a.y + b.y};
        own[at + gap] = {a.x - b.x, a.y - b.y};
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 512; i += 256)
        data[i] = own[i];
}
