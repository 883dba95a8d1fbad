/* Arithmetic, order of evaluation, control flow, constants and names. */
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void arithmetic(volatile int one) {
    uint16_t big = (uint16_t)(65534 + one);
    int8_t small = (int8_t)(126 + one);
    unsigned wraps = UINT_MAX;
    int most = INT_MAX;
    small++;
    printf("%u %d %u %d\n", (unsigned)big * big, small, wraps + one, (int)((unsigned)most + one));
    printf("%d %d %d %ld\n", (int)((unsigned)one << 31), -7 >> one, -one < 1U, -(-one) - -1L);
    printf("%d %d %ld %lu\n", INT_MIN / (one + 1), one - INT_MAX, LONG_MIN + one, ~0UL >> one);
    unsigned __int128 wide = ((unsigned __int128)0xfedcba9876543210 << 64 | 5) * (one + 2);
    _BitInt(17) odd = (_BitInt(17))(-60000 * one);
    unsigned _BitInt(70) longer = (unsigned _BitInt(70))wide;
    printf("%lx %lx %d %lx\n", (long)(wide >> 64), (long)((__int128)wide / -7), (int)(odd / 7),
           (long)(longer >> 10));
    float third = (float)one / 3;
    printf("%a %a %a\n", third * 0.1, third * 0.1F, (double)third * third);
}

static const double doubles[] = {0.1,         1e300,    -0.0, 0x1p-1074,
                                 123456789.0, INFINITY, -NAN, __builtin_nan("0x123")};
static const float floats[] = {0.1F, 16777216.0F, 0x1p-149F, 3e38F};

static void constants(volatile double zero) {
    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++) {
        uint64_t bits;
        memcpy(&bits, &doubles[i], sizeof bits);
        printf("%lx %a ", bits, floats[i % 4]);
    }
    double nan = zero / zero;
    printf("%La %d%d%d%d\n", 0.1L, !(nan < 1), nan != nan, islessgreater(nan, 1),
           isunordered(1, nan));
    fputs("a\"b\\c ?\?/ */ \x01"
          "1 \xc3\xa9\n",
          stdout);
    char exact[3] = "abc", nul[] = "x\0y";
    printf("%c%c\n", exact[2], nul[2]);
}

static int counter;
static int next(void) {
    return ++counter;
}

static void order(void) {
    int list[8] = {0}, i = 0, *p = list;
    int first = next();
    list[i++] = first;
    list[i++] += next();
    *++p += 10;
    counter += 10;
    i = next() > 0 && (first = next()) > 100 ? first : -first;
    printf("%d %d %d %d\n", list[0], list[1], i, counter);
    /* The source leaves this order open, and the C must keep the one that clang chose. */
    printf("%d %d %d\n", next(), counter, next() - next() * counter);
}

static int duff(int count) {
    int sum = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0:
        do {
            sum += 1;
        case 3:
            sum += 10;
        case 2:
            sum += 100;
        case 1:
            sum += 1000;
        } while (--rounds > 0);
    }
    return sum;
}

static int irreducible(int n) {
    int sum = 0;
    if (n & 1)
        goto second;
first:
    sum += 3;
second:
    sum *= 2;
    if (--n > 0)
        goto first;
    return sum;
}

static int computed(const char *program) {
    static void *const targets[] = {&&add, &&twice, &&stop};
    int value = 0;
add:
    value++;
    goto *targets[*program++ - '0'];
twice:
    value *= 2;
    goto *targets[*program++ - '0'];
stop:
    return value;
}

static long arrays(int rounds) {
    long sum = 0;
    for (int i = 0; i < rounds; i++) {
        int length = 1000 + i % 7, row[length], grid[2][length];
        row[length - 1] = grid[1][length - 1] = i;
        if (i % 3 == 0)
            continue;
        sum += row[length - 1] + grid[1][length - 1] + (long)sizeof row;
    }
    return sum;
}

static int swaps(int n) {
    int a = 1, b = 2, c = 3;
    do {
        int old = a;
        a = b;
        b = c;
        c = old + (n & 1);
        do {
            if (n == 4)
                break;
            c++;
        } while (0);
    } while (--n);
    return a * 100 + b * 10 + c;
}

static jmp_buf escape;
static int jumps(void) {
    volatile int tries = 0;
    if (setjmp(escape) < 3)
        longjmp(escape, ++tries);
    return tries;
}

static _Atomic int shared;
static _Thread_local int own = 5;
static void *work(void *unused) {
    for (int i = 0; i < 1000; i++)
        shared += own;
    own = 0;
    return unused;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    int expected = 1;
    int swapped = atomic_compare_exchange_strong(&shared, &expected, 2);
    printf("%d %d %d %d\n", swapped, expected, atomic_exchange(&shared, 0), own);
}

extern int absent(void) __attribute__((weak));
extern size_t measure(const char *) __asm__("strlen");
int original(void) {
    return 4;
}
int other_name(void) __attribute__((alias("original")));
static int bool = 1, true = 2, any_int = 3, t1 = 4, price$ = 5;
static int malloc(int größe) {
    return größe + 1;
}

static int names(int va_list) {
    int sum = t1;
    {
        int t1 = sum + counter;
        {
            extern int original(void);
            int counter = t1 + original();
            sum += counter;
        }
    }
    return sum + va_list + bool + true + any_int + price$ + malloc(1) + other_name() + !absent +
           (int)measure("ab");
}

int main(void) {
    arithmetic(1);
    constants(0);
    order();
    printf("%d %d %d %d ", duff(7), irreducible(3), irreducible(4), computed("10112"));
    printf("%ld %d %d %d\n", arrays(5000), swaps(6), jumps(), names(1));
    threads();
}
