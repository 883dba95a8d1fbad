// args: int n = 1024; float in[9 * n * n] = 0.1 + random() / 50; float out[9 * n * n]
// launch: grid=n / 128; grid=n; block=128
/* One step of a lattice Boltzmann fluid. */
__global__ void lattice(int n, const float *in, float *out) {
    const int dx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    float flows[9], density = 0, u = 0, v = 0;
    for (int i = 0; i < 9; i++) {
        flows[i] = in[(i * n + (y - dy[i] + n) % n) * n + (x - dx[i] + n) % n];
        density += flows[i], u += dx[i] * flows[i], v += dy[i] * flows[i];
    }
    u /= density, v /= density;
    for (int i = 0; i < 9; i++) {
        float weight = i == 0 ? 4.0f / 9 : i < 5 ? 1.0f / 9 : 1.0f / 36, along = dx[i] * u + dy[i] * v;
        float settled = weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
        out[(i * n + y) * n + x] = flows[i] + 1.2f * (settled - flows[i]);
    }
}
