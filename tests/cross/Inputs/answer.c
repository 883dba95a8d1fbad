/* A GPU has no stdio.h. */
#define printf __builtin_printf

int main(void) {
    volatile int half = 21;
    int first = half;
    int total = first + half;
    printf("%d\n", total);
    return total - first - half;
}
