// args: int n = 1 << 18; int count = 32; int width = 24; float points[n * width] = random(); float centres[count * width] = random(); float nearest[n]
// launch: grid=n / 256; block=256
__global__ void kmeans(int n, int count, int width, const float *points, const float *centres,
                       float *nearest) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    float best = 1e30f;
    for (int centre = 0; centre < count; centre++) {
        float distance = 0;
        for (int i = 0; i < width; i++) {
            float gap = points[i * n + me] - centres[centre * width + i];
            distance += gap * gap;
        }
        if (distance < best)
            best = distance;
    }
    nearest[me] = best;
}
