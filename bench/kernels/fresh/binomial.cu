// args: int n = 4096; float spots[n] = 0.5 + random(); float prices[n]
// launch: grid=n; block=256
__global__ void binomial(int n, const float *spots, float *prices) {
    __shared__ float values[257];
    int me = threadIdx.x;
    for (int i = me; i <= 256; i += 256)
        values[i] = fmaxf(spots[blockIdx.x] * __expf(0.02f * (2 * i - 256)) - 1, 0);
    for (int left = 256; left > 0; left--) {
        __syncthreads();
        float next = me < left ? 0.497f * values[me + 1] + 0.502f * values[me] : 0;
        __syncthreads();
        values[me] = next;
    }
    if (!me)
        prices[blockIdx.x] = values[0];
}
