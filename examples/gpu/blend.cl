kernel void blend(int n, float share, global const float *a, global float *b) {
    int i = get_global_id(0);
    if (i < n)
        b[i] = mix(a[i], b[i], share);
}
