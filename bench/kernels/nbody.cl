/* A body is a position and a mass. n is a multiple of the group's size, 64. */
kernel void nbody(int n, global const float4 *bodies, global float4 *pulls) {
    local float4 tile[64];
    float3 me = bodies[get_global_id(0)].xyz, pull = 0;
    for (int start = 0; start < n; start += 64) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 64; k++) {
            float3 to = tile[k].xyz - me;
            float nearness = rsqrt(dot(to, to) + 0.01f);
            pull += to * (tile[k].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}
