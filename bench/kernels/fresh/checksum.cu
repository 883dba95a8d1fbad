// args: int n = 1 << 17; int length = 128; uchar bytes[length * n] = 256 * random(); uint sums[n]
// launch: grid=n / 256; block=256
__global__ void checksum(int n, int length, const unsigned char *bytes, unsigned *sums) {
    __shared__ unsigned table[256];
    unsigned entry = threadIdx.x, me = blockIdx.x * blockDim.x + threadIdx.x, sum = ~0u;
    for (int bit = 0; bit < 8; bit++)
        entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
    table[threadIdx.x] = entry;
    __syncthreads();
    for (int i = 0; i < length; i++)
        sum = table[(sum ^ bytes[i * n + me]) & 255] ^ sum >> 8;
    sums[me] = ~sum;
}
