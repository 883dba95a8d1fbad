#include <stdio.h>

static int square(int n) {
    return n * n;
}

int main(void) {
    printf("%d\n", square(3) + square(4));
    return 0;
}
