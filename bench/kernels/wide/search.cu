// args: int n = 1 << 22; int sorted[n] = 3 * i; int wanted[n] = 3 * n * random(); int found[n]
// launch: grid=n / 256; block=256
__global__ void search(int n, const int *sorted, const int *wanted, int *found) {
    int me = blockIdx.x * blockDim.x + threadIdx.x, low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < wanted[me])
            low = middle + 1;
        else
            high = middle;
    }
    found[me] = low;
}
