constant float weights[3] = {0.25f, 0.5f, 0.25f};

kernel void stencil(int n, global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n)
        return;
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += weights[dy + 1] * weights[dx + 1] *
                   in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum;
}
