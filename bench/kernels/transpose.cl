/* For groups of 16 by 16. */
kernel void transpose(int n, global const float *in, global float *out) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < n && top + y < n)
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < n && left + y < n)
        out[(left + y) * n + top + x] = tile[x][y];
}
