// args: int n = 1 << 22; int step = 9; float weights[n] = random(); float gradients[n] = random() - 0.5; float means[n] = random(); float squares[n] = random()
// launch: grid=n / 256; block=256
__global__ void adam(int n, int step, float *weights, const float *gradients, float *means,
                     float *squares) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    means[i] = 0.9f * means[i] + 0.1f * gradients[i];
    squares[i] = 0.999f * squares[i] + 0.001f * gradients[i] * gradients[i];
    float mean = means[i] / (1 - powf(0.9f, step)), square = squares[i] / (1 - powf(0.999f, step));
    weights[i] -= 0.001f * (mean / (sqrtf(square) + 1e-8f) + 0.01f * weights[i]);
}
