// args: int n = 2048; int count = 48; float4 balls[count] = random(); float shade[n * n]
// launch: grid=n / 16; grid=n / 16; block=16; block=16; tolerance=0.02
struct Vector {
    float x, y, z;
    __device__ Vector operator-(Vector b) const { return {x - b.x, y - b.y, z - b.z}; }
    __device__ Vector operator*(float k) const { return {x * k, y * k, z * k}; }
    __device__ float dot(Vector b) const { return x * b.x + y * b.y + z * b.z; }
};
struct Ball {
    Vector centre;
    float radius;
};

/* How much of the balls a ray passes through. */
__global__ void spheres(int n, int count, const Ball *balls, float *shade) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    Vector eye = {0.5f, 0.5f, -2}, ray = Vector{(float)column / n, (float)row / n, 0} - eye;
    ray = ray * (1 / sqrtf(ray.dot(ray)));
    float depth = 0;
    for (int i = 0; i < count; i++) {
        Ball ball = balls[i];
        Vector to = ball.centre - eye;
        float along = to.dot(ray), inside = ball.radius * ball.radius / 9 - to.dot(to) + along * along;
        if (inside > 0)
            depth += sqrtf(inside) / along;
    }
    shade[row * n + column] = expf(-depth);
}
