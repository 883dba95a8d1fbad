// args: int n = 1 << 17; int count = 64; double4 places[n] = i / 4 % 50 + 40 * random(); int neighbours[count * n] = (i % n + 1 + int(500 * random())) % n; double forces[3 * n]
// launch: grid=n / 128; block=128
struct __align__(16) Place {
    double x, y, z, charge;
};

__global__ void lennard_jones(int n, int count, const Place *places, const int *neighbours,
                              double *forces) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    Place own = places[me];
    double x = 0, y = 0, z = 0;
    for (int j = 0; j < count; j++) {
        Place other = places[neighbours[j * n + me]];
        double dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        double square = dx * dx + dy * dy + dz * dz + 1;
        if (square < 1600) {
            double inverse = 1 / square, sixth = inverse * inverse * inverse;
            double strength = inverse * sixth * (1.5 * sixth - 2);
            x += dx * strength, y += dy * strength, z += dz * strength;
        }
    }
    forces[me] = x, forces[n + me] = y, forces[2 * n + me] = z;
}
