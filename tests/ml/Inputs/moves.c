/* A function for each kind of move, and a main that prints what they do. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

struct Large {
    char padding[1000];
    int a, b, c, d;
};

int first, second;
static long total;

KEEP void note(long value) {
    total = (long)((unsigned long)total * 31 + (unsigned long)value);
}

KEEP int far_fields(struct Large *large, int n) {
    if (n > 3)
        large->a += large->b + large->c;
    else if (n > 1)
        large->c ^= large->d + large->a;
    if (n & 1)
        large->d -= large->b;
    return large->a + large->b * large->c - large->d;
}

KEEP void one_global(int n) {
    if (n == 1)
        first++;
    else if (n > 40)
        first ^= 9;
    else if (n > 20)
        first |= n;
    else if (n > 9)
        first -= n;
    else if (n > 5)
        first &= n;
    else
        first <<= 1;
}

KEEP void one_callee(long n) {
    if (n < 0)
        return;
    note(1), note(2), note(3), note(4), note(5), note(6), note(7), note(8), note(9), note(10);
    second++;
}

KEEP int conditions(int *p, int a, int b, int c) {
    if (((a > 3) & (b < 9) & (c != 5)) | (a == c)) {
        *p = b;
        return 1;
    }
    return 0;
}

KEEP int passes_zero(int (*step)(int), int n) {
    int status = step(n);
    if (status == 0)
        return 0;
    return step(3) + 7;
}

KEEP void strides(const struct Large *all, const char (*names)[12], long count) {
    for (long i = 0; i != count; i++) {
        note(all[i].a);
        note(names[i][0] + i);
    }
}

KEEP int halve(int n) {
    return n / 2;
}

/* These two must go on jumping to each other, or the stack overflows. */
KEEP void pong(long n, long step);
KEEP void ping(long n, long step) {
    note(n);
    if (n > step)
        pong(n - step, step);
    else
        note(step);
}

KEEP void pong(long n, long step) {
    note(step);
    if (n > step)
        ping(n - step, step);
    else
        note(n);
}

KEEP void epilogues(long a, long b, long c) {
    note(a);
    if (b > 3) {
        note(b);
        note(c + a);
    } else if (c > 5) {
        second += halve((int)(a + b + c));
        one_global((int)b);
    } else {
        first += (int)(a - b + c);
    }
}

int main(void) {
    struct Large large = {.a = 1, .b = 2, .c = 3, .d = 4};
    for (int n = 0; n < 50; n++) {
        int value = 0;
        note(far_fields(&large, n % 7));
        large.a %= 100, large.c %= 100;
        first %= 1000;
        first = abs(first);
        one_global(n);
        one_callee(n - 3);
        note(conditions(&value, n % 6, n % 11, n % 7) + value);
        note(passes_zero(halve, n % 5));
        strides(&large, (const char[][12]){"first"}, n & 1);
        epilogues(n, n % 6, n % 9);
    }
    ping(20000000, 1);
    printf("%ld %d %d\n", total, first, second);
    return 0;
}
