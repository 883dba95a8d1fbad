__device__ void attract(float4 me, float4 other, float4 &pull) {
    float3 to = {other.x - me.x, other.y - me.y, other.z - me.z};
    float nearness = rsqrtf(to.x * to.x + to.y * to.y + to.z * to.z + 0.01f);
    float strength = other.w * nearness * nearness * nearness;
    pull.x += to.x * strength;
    pull.y += to.y * strength;
    pull.z += to.z * strength;
}

/* A body is a position and a mass. n is a multiple of the block's size, 64. */
__global__ void nbody(int n, const float4 *bodies, float4 *pulls) {
    __shared__ float4 tile[64];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = bodies[i], pull = {};
    for (int start = 0; start < n; start += 64) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (const float4 &other : tile)
            attract(me, other, pull);
        __syncthreads();
    }
    pulls[i] = pull;
}
