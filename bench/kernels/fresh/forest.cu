// args: int n = 1 << 18; int trees = 32; float samples[16 * n] = random(); uchar features[trees * 256] = 16 * random(); float limits[trees * 256] = random(); float votes[n]
// launch: grid=n / 256; block=256
__global__ void forest(int n, int trees, const float *samples, const unsigned char *features,
                       const float *limits, float *votes) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        int node = 1;
        for (int depth = 0; depth < 7; depth++)
            node = 2 * node + (samples[features[tree * 256 + node] * n + me] > limits[tree * 256 + node]);
        sum += limits[tree * 256 + node];
    }
    votes[me] = sum;
}
