/* Functions without prototypes, and GNU extensions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
int f(), g();
struct e {};
struct z {
    int n;
    int a[0];
    int b;
};
struct anon {
    union {
        int a;
        struct {
            short l, h;
        };
    };
    enum { X = -1, Y } k : 2;
};
typedef int (*fp)(int);
static int inc(int x) {
    return x + 1;
}
static fp pick(int i) {
    static const fp t[] = {inc, abs};
    return t[i];
}
static int (*rows(void))[3] {
    static int m[2][3] = {{1, 2, 3}, {4, 5, 6}};
    return m;
}
int vm(int n, int m, int a[n][m]) {
    return a[n - 1][m - 1];
}
struct e ee(struct e x, int y) {
    printf("%d\n", y);
    return x;
}

static void clean(int *p) {
    printf("clean %d\n", *p);
}
union U {
    struct {
        char a;
        long b;
    } s;
    char c[16];
};
int main() {
    printf("%d %d\n", f(1, 2.5f), g('a'));
    struct anon s = {.l = 1, .h = 2, .k = X};
    struct e e;
    e = ee(e, 3);
    printf("%d %d %d %d %d\n", s.a, s.k, pick(1)(-4), rows()[1][2], vm(2, 3, rows()));
    for (int i = 0; i < 3; i++) {
        __attribute__((cleanup(clean))) int c = i;
        if (i == 1)
            continue;
        if (i == 2)
            break;
        puts("x");
    }
    int v = ({
        int t = 3;
        t *t;
    })
                ?: 7;
    const wchar_t *w = L"wide";
    void *p = &v;
    p += 0;
    switch (v) {
    case 1 ... 5:
        puts("lo");
        break;
    case 6 ... 1000:
        puts("hi");
    }
    union U a = {.c = "0123456789abcde"}, b;
    b = a;
    unsigned char uc = 200;
    signed char sc = -3;
    uc >>= 1;
    sc /= 2;
    uc *= 1.5;
    _Bool bb = 0.5;
    bb--;
    bb++;
    long double ld = 1e-4940L;
    volatile struct anon va = s;
    s = va;
    printf("%d %zu %s %d %d %d %Lg %s\n", v, wcslen(w), b.c, uc, sc, bb, ld, "abc" + 1);
    union {
        unsigned long words[2];
        long double value;
    } pseudo = {{1, 0x7fff}}, signals = {{0x8000000000000001, 0x7fff}};
    printf("%d %d\n", __builtin_issignaling(pseudo.value), __builtin_issignaling(signals.value));
    char *q = memchr(b.c, '5', 16);
    printf("%td %c\n", q - b.c, 2 ["xyz"]);
}
int f(a, b)
char a;
float b;
{
    return a + b;
}
int g(c) {
    return c + 1;
}
