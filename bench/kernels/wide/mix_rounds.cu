// args: int n = 1 << 20; uint words[16 * n] = 4000000000 * random(); uint digests[n]
// launch: grid=n / 128; block=128
__device__ unsigned rotate(unsigned x, int by) {
    return x >> by | x << (32 - by);
}

/* The shape of SHA-256's compression, with other constants. */
__global__ void mix_rounds(int n, const unsigned *words, unsigned *digests) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned w[64], s[8];
    for (int i = 0; i < 16; i++)
        w[i] = words[i * n + me];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 8; i++)
        s[i] = 0x9e3779b9u * (i + 1);
#pragma unroll
    for (int i = 0; i < 64; i++) {
        unsigned first = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) +
                         ((s[4] & s[5]) ^ (~s[4] & s[6])) + 0x85ebca6bu * i + w[i];
        unsigned second = (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) +
                          ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
        for (int j = 7; j > 0; j--)
            s[j] = s[j - 1];
        s[4] += first;
        s[0] = first + second;
    }
    digests[me] = s[0] ^ s[1] ^ s[2] ^ s[3] ^ s[4] ^ s[5] ^ s[6] ^ s[7];
}
