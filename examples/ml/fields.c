/* Fields that lie far into a struct, so that each access needs a long offset. */
struct Large {
    char padding[1000];
    int a, b, c, d;
};

int far_fields(struct Large *large, int n) {
    if (n > 3)
        large->a += large->b + large->c;
    else if (n > 1)
        large->c ^= large->d + large->a;
    return large->a + large->b * large->c - large->d;
}
