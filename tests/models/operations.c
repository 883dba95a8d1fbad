// Integer and floating-point built-ins, odd widths, vectors, computed gotos and variadic functions.
// RUN: %same %s
// RUN: %same --optimize %s
#include <emmintrin.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static uint64_t sum;

static void note(uint64_t value) {
    sum = (sum ^ value) * 0x100000001b3 + (sum >> 29);
}

static void show(const char *topic) {
    printf("%s %016llx\n", topic, (unsigned long long)sum);
    sum = 0;
}

static volatile int64_t integers[] = {0,
                                      1,
                                      -1,
                                      2,
                                      63,
                                      127,
                                      -128,
                                      255,
                                      0x7fffff,
                                      -0x800000,
                                      INT32_MAX,
                                      INT32_MIN,
                                      UINT32_MAX,
                                      3037000500,
                                      INT64_MAX,
                                      INT64_MIN,
                                      -77,
                                      1LL << 32,
                                      1LL << 62,
                                      -(1LL << 31) * 4,
                                      0x123456789abcdef};

#define CHECKED(T, a, b)                                                                           \
    do {                                                                                           \
        T x = (T)(a), y = (T)(b), result;                                                          \
        note(__builtin_add_overflow(x, y, &result)), note((uint64_t)result);                       \
        note(__builtin_sub_overflow(x, y, &result)), note((uint64_t)result);                       \
        note(__builtin_mul_overflow(x, y, &result)), note((uint64_t)result);                       \
        note((uint64_t)__builtin_elementwise_add_sat(x, y));                                       \
        note((uint64_t)__builtin_elementwise_sub_sat(x, y));                                       \
        note((uint64_t)__builtin_elementwise_max(x, y));                                           \
        note((uint64_t)__builtin_elementwise_min(x, y));                                           \
        note((uint64_t)__builtin_elementwise_popcount(x));                                         \
        note((uint64_t)__builtin_elementwise_bitreverse(x));                                       \
    } while (0)

static void checked(int64_t a, int64_t b) {
    CHECKED(int8_t, a, b);
    CHECKED(uint16_t, a, b);
    CHECKED(int32_t, a, b);
    CHECKED(uint32_t, a, b);
    CHECKED(int64_t, a, b);
    CHECKED(uint64_t, a, b);
    CHECKED(__int128, (__int128)a *INT64_MAX, b);
    CHECKED(_BitInt(24), a, b);
    CHECKED(unsigned _BitInt(47), a, b);
    long mixed;
    note(__builtin_mul_overflow((uint64_t)a, b, &mixed)), note(mixed);
    note(a ? __builtin_clzll(a) + 64 * __builtin_ctzll(a) : 0);
    note(__builtin_bswap16(a)), note(__builtin_bswap32(a)), note(__builtin_bswap64(a));
    note(__builtin_rotateleft32(a, b)), note(__builtin_rotateright64(a, b));
}

struct three {
    char a, b, c;
};
struct __attribute__((packed)) fields {
    int low : 3;
    long wide : 35;
    char after;
};

__attribute__((noinline)) static struct three turn(struct three t, _BitInt(7) by) {
    return (struct three){t.b, (char)(t.c + by), t.a};
}

static void odd(int64_t a, int64_t b) {
    _BitInt(37) x = a, y = b;
    unsigned _BitInt(37) u = a, v = b;
    note(u + v), note(u * v), note(u - v), note(x < y), note(u < v), note(x >> (b & 31));
    note(u << (b & 31)), note((uint64_t)(int64_t)(double)x);
    if (y && y != -1)
        note(x / y), note(x % y), note(u / v);
    struct three t = turn((struct three){(char)a, (char)b, 7}, b);
    note(t.a), note(t.b), note(t.c);
    volatile struct fields f = {.after = 9};
    f.wide = a, f.low = (int)b;
    note(f.wide), note(f.low), note(f.after);
}

#define CLASSES(x)                                                                                 \
    note(__builtin_isfpclass(x, 0x001) | __builtin_isfpclass(x, 0x002) << 1 |                      \
         __builtin_isfpclass(x, 0x020) << 2 | __builtin_isfpclass(x, 0x0c0) << 3 |                 \
         __builtin_isfpclass(x, 0x090) << 4 | __builtin_isfpclass(x, 0x155) << 5 |                 \
         __builtin_isfpclass(x, 0x2aa) << 6 | __builtin_isfpclass(x, 0x3fc) << 7 |                 \
         isnormal(x) << 8 | isfinite(x) << 9 | !!isinf(x) << 10 | !!signbit(x) << 11 |             \
         fpclassify(x) << 12)

static void floats(void) {
    static volatile double values[] = {0,      -0.0,    1.5,     -2.5,     DBL_MIN,   1e-310,
                                       -1e-40, FLT_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < COUNT(values); i++) {
        double d = values[i];
        float f = (float)d;
        long double l = d;
        CLASSES(d), CLASSES(f), CLASSES(l);
        printf("%g %g %Lg %g %g\n", floor(d), copysign(1, d), fabsl(l), fmax(d, 1),
               __builtin_powi(d, 3));
    }
}

typedef int Ints __attribute__((vector_size(16)));
typedef unsigned char Bytes __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));

__attribute__((noinline)) static Ints mix(Ints a, Ints b) {
    return __builtin_shufflevector(a, b, 7, 0, 5, 2) ^ (a > b);
}

static void vectors(int64_t a, int64_t b) {
    Ints x = {(int)a, (int)b, 3, -4}, y = mix(x, x >> 1);
    Bytes bytes = (Bytes)y + (Bytes)x;
    y[b & 3] = bytes[a & 15];
    note(__builtin_reduce_xor(y)), note(__builtin_reduce_max(bytes));
    note((uint64_t)(__int128)bytes), note(_mm_movemask_epi8((__m128i)bytes));
    Floats f = _mm_min_ps(__builtin_convertvector(y, Floats), (Floats){1, 2, 3, 4});
    note(((Ints)f)[1]);
}

static int interpret(const unsigned char *code) {
    static const void *const operations[] = {&&add, &&twice, &&stop};
    int value = 1;
    goto *operations[*code++];
add:
    value += 3;
    goto *operations[*code++];
twice:
    value *= 2;
    goto *operations[*code++];
stop:
    return value;
}

struct pair {
    double x, y;
};
struct large {
    long values[5];
};
struct __attribute__((aligned(16))) aligned {
    long a, b;
};

static void print(const char *format, ...) {
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    printf("%d: ", va_arg(again, int));
    vprintf(format, args);
    va_end(again);
    va_end(args);
}

static long gather(int first, ...) {
    va_list args;
    va_start(args, first);
    long total = first + (long)va_arg(args, struct pair).y;
    total += va_arg(args, struct large).values[4] + 0;
    total += (long)va_arg(args, long double);
    va_end(args);
    return total;
}

static long realign(int first, ...) {
    va_list args;
    va_start(args, first);
    long total = va_arg(args, int);
    total += va_arg(args, struct aligned).b;
    va_end(args);
    return total;
}

int main(void) {
    static void (*const tests[])(int64_t, int64_t) = {checked, odd, vectors};
    for (size_t test = 0; test < COUNT(tests); test++) {
        for (size_t i = 0; i < COUNT(integers); i++)
            for (size_t j = 0; j < COUNT(integers); j++)
                tests[test](integers[i], integers[j]);
        show("pairs");
    }
    floats();
    show("classes");
    print("%d %s %g %Lg %ld\n", interpret((const unsigned char[]){0, 1, 1, 0, 2}), "text", 0.5,
          2.5L, gather(1, (struct pair){2, 30}, (struct large){{[4] = 400}}, 5000.0L));
    atomic_int shared = 5;
    int expected = 12;
    atomic_fetch_add(&shared, 7);
    __asm__ volatile("" : "+r"(expected) : : "memory");
    printf("%d %ld\n", atomic_compare_exchange_strong(&shared, &expected, 1),
           realign(0, 1, (struct aligned){20, 300}));
    return shared;
}
