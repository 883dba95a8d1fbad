/* Aliasing, alignment, bit-fields, initialisers and the calling convention. */
#include <complex.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

typedef uint32_t __attribute__((may_alias)) word;
typedef int64_t __attribute__((aligned(1), may_alias)) loose;

APART static float through_alias(float *f, word *w) {
    *f = 1.0F;
    *w += 0x800000;
    return *f;
}

union pun {
    float f;
    uint32_t u;
    unsigned char bytes[4];
    bool truth;
    struct {
        uint16_t low, high;
    } halves;
};

APART static unsigned through_union(union pun *p) {
    p->f = 2.5F;
    p->halves.low = 7;
    p->bytes[0] += 2;
    return p->u + p->bytes[0];
}

struct __attribute__((packed)) wire {
    char tag;
    int value;
    short list[2];
    long long wide : 40;
};
struct __attribute__((packed)) even {
    int a, b;
};
#pragma pack(2)
struct halfway {
    char c;
    double d;
};
#pragma pack()
struct spaced {
    char c;
    _Alignas(32) int i;
};

APART static int misaligned(char *bytes) {
    struct even *e = (struct even *)(bytes + 1);
    e->a = 5;
    e->b = e->a + 1;
    *(loose *)(bytes + 11) = -3;
    return e->b + (int)*(loose *)(bytes + 11);
}

struct bits {
    unsigned a : 3;
    int b : 5;
    bool c : 1;
    unsigned : 0;
    unsigned long d : 33;
    long e : 31;
    unsigned char f : 8;
    unsigned g : 24;
};
struct bits some_bits = {5, -7, true, 0x1ffffffffUL, -9, 200, 0xabcdef};

static void bit_fields(void) {
    struct bits s = some_bits;
    s.a += 6;
    s.b = s.b * 3;
    s.c = !s.c;
    s.g++;
    int chained = s.b = 100;
    printf("%d %d %d %lu %ld %d %x %d\n", s.a - 5, s.b, s.c, s.d + 1UL, (long)s.e, s.f, s.g,
           chained);
    printf("%d %lu\n", s.a - 8 < 0, (unsigned long)s.d << 20);
}

struct __attribute__((packed)) long_run {
    unsigned a : 29;
    int b : 31;
    unsigned long c : 63;
    bool d : 1;
    int e : 20;
    unsigned f : 27;
    int g : 9;
} run = {1, -2, 3, true, -5, 6, -7};

static void packed_bit_fields(int n) {
    int b = run.b = n << 29;
    unsigned a = run.a = -n;
    run.c -= n + 1;
    run.d = n < 0;
    run.e++;
    run.g = -200;
    printf("%x %d %x %d %lx %d %d %d %d\n", a, b, run.a, run.b, (long)run.c, run.d, run.e, run.f,
           run.g);
}

struct list {
    int count;
    short items[];
} filled = {3, {4, 5, 6}};
union mixed {
    long number;
    const char *text;
    double real[2];
} choices[] = {{.text = "two"}, {.real = {0, -0.0}}, {.number = -1}};
static char sparse[1 << 20] = {[3] = 1};
static int table[3][3] = {{1}, {0, 2}, {0, 0, 3}};
int *inner[] = {&table[1][1], table[2] + 3, (int *)((char *)table + 4)};
long address_as_number = (long)&table + 4;

struct small {
    char a, b, c;
};
struct floats {
    float x, y, z;
};
struct both {
    double d;
    int i;
};
struct large {
    long v[5];
};
struct extended {
    long double x;
};

APART static struct small next_small(struct small s) {
    return (struct small){s.b, s.c, s.a};
}
APART static struct floats next_floats(struct floats f) {
    return (struct floats){f.y, f.z, f.x};
}
APART static struct both crowded(long a, long b, long c, long d, long e, long f, struct both x) {
    x.i += (int)(a + b + c + d + e + f);
    return x;
}
APART static struct large reversed(struct large l) {
    struct large r;
    for (int i = 0; i < 5; i++)
        r.v[i] = l.v[4 - i];
    return r;
}
APART static struct extended halved(struct extended e) {
    e.x /= 2;
    return e;
}

static double total(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    double sum = va_arg(again, int);
    for (; *kinds; kinds++) {
        if (*kinds == 'i')
            sum += va_arg(list, int);
        else if (*kinds == 'b')
            sum += va_arg(list, struct both).d;
        else if (*kinds == 'l')
            sum += (double)va_arg(list, struct large).v[1];
        else
            sum += (double)va_arg(list, long double);
    }
    va_end(again);
    va_end(list);
    return sum;
}

static void passing(void) {
    struct small (*indirect)(struct small) = next_small;
    struct small s = indirect(next_small((struct small){1, 2, 3}));
    struct floats f = next_floats((struct floats){1, 2, 3});
    struct both b = crowded(1, 2, 3, 4, 5, 6, (struct both){0.5, 1});
    struct large l = {{1, 2, 3, 4, 5}};
    l = reversed(l);
    ldiv_t q = ldiv(17, 5);
    div_t r = div(-17, 5);
    printf("%d %g %d %ld %Lg %ld %d\n", s.a, f.x, b.i, l.v[4], halved((struct extended){3}).x,
           q.rem, r.quot);
    printf("%g\n", total("iblD", 1, b, l, 0.25L));
}

static void complex_numbers(volatile double two) {
    double complex z = (1 + two * I) * (3 - I);
    float complex w = (float complex)z / (1 + I);
    long double complex v = (long double complex)z * z;
    printf("%g %g %Lg\n", cimag(z), crealf(w), creall(v));
}

int main(void) {
    float f;
    union pun p;
    char bytes[24] = {0};
    printf("%g %x %d\n", through_alias(&f, (word *)&f), through_union(&p), misaligned(bytes));

    struct wire wires[2] = {{'a', 1, {2, 3}, -4}, {'b', 5, {6, 7}, 8}};
    struct halfway h[2] = {{1, 2}, {3, 4}};
    static struct spaced aligned = {1, 2};
    wires[1].value += wires[0].list[1];
    wires[1].wide -= 20;
    printf("%d %lld %g %d\n", wires[1].value, (long long)wires[1].wide, h[1].d,
           (int)((uintptr_t)&aligned.i % 32));
    bit_fields();

    struct list *list = &filled;
    int flat = 0;
    for (int i = 0; i < 9; i++)
        flat += ((int *)table)[i] * i;
    printf("%d %s %g %d %d %d %d %d\n", list->items[2], choices[0].text, choices[1].real[1],
           sparse[3], *inner[0] + inner[1][-1] + *inner[2], flat,
           address_as_number == (long)&table[0][1], (int)(inner[1] - inner[0]));
#ifndef OPTIMIZED /* which makes one very wide integer of them */
    packed_bit_fields(3);
#endif
    passing();
    complex_numbers(2);
    return 3;
}
