/* Each group of 256 leaves the sum of its share. */
kernel void reduce(int n, global const float *x, global float *sums) {
    local float partial[256];
    int me = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += x[i];
    partial[me] = sum;
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            partial[me] += partial[me + step];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
