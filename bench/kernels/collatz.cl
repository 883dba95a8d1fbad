ulong next(ulong value) {
    return value % 2 ? 3 * value + 1 : value / 2;
}

uint common_factor(uint a, uint b) {
    while (b) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Neighbours loop for very different times. */
kernel void collatz(int n, global uint *out) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint steps = 0;
    for (ulong value = i + 1; value != 1; value = next(value))
        steps++;
    out[i] = steps * common_factor(i + 1, steps);
}
