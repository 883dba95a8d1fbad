// args: int in[256] = 2000 * random() - 1000; long out[256 * 32]
// launch: grid=1; block=256
__global__ void warps(const int *in, long long *out) {
    __shared__ int passed[256];
    int me = threadIdx.x, x = in[me], all;
    long long wide = x * 0x123456789LL;
    out += 32 * me;
    *out++ = __shfl_sync(~0u, x, x & 31);
    *out++ = __shfl_sync(~0u, wide, 11, 8);
    *out++ = __shfl_up_sync(~0u, x * 0.5, 3, 16) * 2;
    *out++ = __shfl_down_sync(~0u, (float)x, 5, 8);
    *out++ = __shfl_xor_sync(~0u, (unsigned long)wide, 6);
    *out++ = __shfl_xor_sync(~0u, (unsigned)x, 9, 4);
    *out++ = __ballot_sync(~0u, x > 0);
    *out++ = __any_sync(~0u, x > 950) + 2 * __all_sync(~0u, x > -950) + 4 * __uni_sync(~0u, x > 980);
    *out++ = __match_any_sync(~0u, x & 3);
    *out++ = __match_any_sync(~0u, wide >> 40);
    *out++ = __match_all_sync(~0u, me / 48, &all);
    *out++ = all;
    *out++ = __reduce_add_sync(~0u, x);
    *out++ = __reduce_min_sync(~0u, x);
    *out++ = __reduce_max_sync(~0u, (unsigned)x);
    *out++ = __reduce_xor_sync(~0u, x);
    *out++ = __syncthreads_count(x > 0);
    *out++ = !!__syncthreads_and(x > -2000) + 2 * !!__syncthreads_or(x > 2000);
    unsigned odd = __ballot_sync(~0u, x & 1);
    if (x & 1)
        *out++ = __shfl_sync(odd, x, __ffs(odd) - 1);
    else
        *out++ = __ballot_sync(~odd, x & 2);
    passed[me] = x;
    for (int step = 1; step < 32; step *= 2) {
        __syncwarp();
        int other = passed[me ^ step];
        __syncwarp();
        passed[me] += other * step;
    }
    *out++ = passed[me];
    /* Lanes leave this loop at different times, and vote on the way. */
    unsigned mask = ~0u, history = 0;
    for (int left = x & 7; mask = __ballot_sync(mask, left > 0), left > 0; left--)
        history = history * 31 + mask;
    *out++ = history;
}
