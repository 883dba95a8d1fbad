// args: value int packed[12] = i * 37 - 100; char tiny = -3; short small = -300; uchar flag = 1; double real = 2.5; int4 four = {1, 2, 3, 4}; int in[128] = 1000 * random(); long out[128 * 24]
// launch: grid=2; block=64; shared=64 * 8
#include <assert.h>
#include <new>
#include <stdio.h>

struct Packed {
    char a;
    short b;
    int list[7];
    long long wide;
    unsigned low : 3, high : 20;
    bool last;
};
struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
struct Box : Square {
    using Square::Square;
    __device__ int area() const override { return 6 * Square::area(); }
};

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*steps[])(int) = {twice, negated};
__constant__ short table[2][3] = {{1, -2, 3}, {-4, 5, -6}};
__device__ int numbers[] = {7, 8, 9};
__device__ int *middle = numbers + 1;
__device__ const char *names[] = {"zero", "one", "two"};

__device__ __noinline__ Packed changed(Packed p, int x) {
    p.list[x % 7] += x;
    p.low = x;
    return p;
}
__device__ __noinline__ signed char narrowed(short x, bool up) { return x + up; }
__device__ __noinline__ long long first(const long long *anywhere) { return *anywhere; }
__device__ __noinline__ float3 turned(float3 v) { return {v.y, v.z, v.x}; }
__device__ int ackermann(int m, int n) {
    return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}
template <class... T> __device__ long long total(T... terms) { return (terms + ...); }

__global__ void objects(Packed packed, signed char tiny, short small, bool flag, double real,
                        int4 four, const int *in, long long *out) {
    extern __shared__ long long mirror[];
    int me = blockIdx.x * blockDim.x + threadIdx.x, x = in[me];
    assert(x >= 0);
    out += 24 * me;
    *out++ = total(packed.a, packed.b, packed.wide, +packed.low, +packed.high);
    *out++ = packed.list[x % 7];
    Packed other = changed(packed, x);
    *out++ = other.list[me % 7] + other.low + packed.list[x % 7];
    packed.list[me % 7] = 5;
    *out++ = packed.list[x % 7];
    *out++ = tiny * small * flag * real + four.w;
    *out++ = narrowed(x, flag);
    *out++ = steps[x & 1](x) + table[x & 1][x % 3] + middle[x % 3 - 1] + names[x % 3][1];
    Shape *shape = x & 2 ? new Box(x) : new Square(x);
    *out++ = shape->area();
    delete shape;
    *out++ = ackermann(1, x % 4);
    long long local[20];
    for (int i = 0; i < 20; i++)
        local[i] = i * x;
    mirror[threadIdx.x] = x;
    __syncthreads();
    long long found = first(x % 3 == 0 ? local + x % 20 : x % 3 == 1 ? mirror + x % 64 : out - 1);
    *out++ = found;
    *out++ = turned(make_float3(x, me, 1)).x;
    __int128 huge = (__int128)packed.wide * x * 0x123456789abcdef;
    *out++ = huge / (x + 3) >> 40;
    *out++ = huge % (0x7654321fedLL + x);
    char *bytes = (char *)malloc(40);
    memset(bytes, x, 40);
    memcpy(bytes + x % 5, local, 8 + x % 23);
    *out++ = bytes[x % 40] + bytes[13];
    free(bytes);
    switch (x % 9) {
    case 0: x += 4;
    case 1: x *= 3; break;
    case 2: case 5: x = [&](int by) { return x << by; }(me % 5); break;
    case 7: x = -x;
    }
    *out++ = x;
    if (me == 5)
        *out++ = printf("%d %5.2f %s %lld %c %hd %#x %e\n", x, 1.5f, names[1], packed.wide, 'q', small, me, real);
}
