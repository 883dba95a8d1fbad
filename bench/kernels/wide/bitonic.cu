// args: int n = 1 << 23; uint keys[n] = 1000000000 * random()
// launch: grid=n / 512; block=512
__global__ void bitonic(int n, unsigned *keys) {
    __shared__ unsigned own[512];
    unsigned me = threadIdx.x;
    own[me] = keys[blockIdx.x * 512 + me];
    __syncthreads();
    for (unsigned size = 2; size <= 512; size *= 2) {
        for (unsigned gap = size / 2; gap; gap /= 2) {
            unsigned other = me ^ gap;
            if (other > me && (own[me] > own[other]) == !(me & size)) {
                unsigned kept = own[me];
                own[me] = own[other];
                own[other] = kept;
            }
            __syncthreads();
        }
    }
    keys[blockIdx.x * 512 + me] = own[me];
}
