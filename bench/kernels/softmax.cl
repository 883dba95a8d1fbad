float across_group(float value, bool largest, local float *partial) {
    int me = get_local_id(0);
    partial[me] = value;
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            partial[me] = largest ? fmax(partial[me], partial[me + step])
                                  : partial[me] + partial[me + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return partial[0];
}

/* A group of 64 takes each row of the square. */
kernel void softmax(int n, global const float *in, global float *out) {
    local float peaks[64], sums[64];
    in += get_group_id(0) * n;
    out += get_group_id(0) * n;
    float peak = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < n; i += 64)
        peak = fmax(peak, in[i]);
    peak = across_group(peak, true, peaks);
    for (int i = get_local_id(0); i < n; i += 64)
        sum += exp(in[i] - peak);
    sum = across_group(sum, false, sums);
    for (int i = get_local_id(0); i < n; i += 64)
        out[i] = exp(in[i] - peak) / sum;
}
