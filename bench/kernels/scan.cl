/* The running sums within each group of 256. */
kernel void scan(int n, global const int *x, global int *sums) {
    local int rows[2][256];
    int me = get_local_id(0), i = get_global_id(0), from = 0;
    rows[0][me] = i < n ? x[i] : 0;
    for (int step = 1; step < 256; step *= 2, from = 1 - from) {
        barrier(CLK_LOCAL_MEM_FENCE);
        rows[1 - from][me] = rows[from][me] + (me >= step ? rows[from][me - step] : 0);
    }
    if (i < n)
        sums[i] = rows[from][me];
}
