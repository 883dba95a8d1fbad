// args: int n = 4096; int from = 1500; uchar4 in[from * from] = 256 * random(); uchar4 out[n * n]
// launch: grid=n / 32; grid=n / 8; block=32; block=8
__device__ uchar4 blend(uchar4 a, uchar4 b, int share) {
    auto mix = [=](int first, int second) { return (first * (256 - share) + second * share) >> 8; };
    return make_uchar4(mix(a.x, b.x), mix(a.y, b.y), mix(a.z, b.z), mix(a.w, b.w));
}

__global__ void resize(int n, int from, const uchar4 *in, uchar4 *out) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    int x = column * (from - 1) * 256 / n, y = row * (from - 1) * 256 / n;
    const uchar4 *at = in + (y >> 8) * from + (x >> 8);
    out[row * n + column] =
        blend(blend(at[0], at[1], x & 255), blend(at[from], at[from + 1], x & 255), y & 255);
}
