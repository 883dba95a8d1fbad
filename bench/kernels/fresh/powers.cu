// args: int n = 1 << 19; ulong modulus = 4294967291; ulong bases[n] = 4000000000 * random()
// launch: grid=n / 256; block=256
__global__ void powers(int n, unsigned long long modulus, unsigned long long *bases) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long base = bases[me], result = 1;
    for (unsigned long long exponent = modulus - 2; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    bases[me] = result;
}
