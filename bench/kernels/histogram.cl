/* For groups of 256. */
kernel void histogram(int n, global const uchar *bytes, global uint *counts) {
    local uint own[256];
    size_t me = get_local_id(0);
    own[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[me], own[me]);
}
