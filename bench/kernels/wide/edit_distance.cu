// args: int n = 1 << 17; int length = 40; uchar texts[2 * length * n] = 4 * random(); int distances[n]
// launch: grid=n / 128; block=128
/* The row is indexed at run time, so it lives in local memory. */
__global__ void edit_distance(int n, int length, const char *texts, int *distances) {
    int me = blockIdx.x * blockDim.x + threadIdx.x, row[65];
    const char *a = texts + 2 * me * length, *b = a + length;
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 1; i <= length; i++) {
        int corner = row[0]++;
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, corner + (a[i - 1] != b[j - 1]));
            corner = above;
        }
    }
    distances[me] = row[length];
}
