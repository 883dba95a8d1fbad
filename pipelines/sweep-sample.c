/* What the `sweep` pipeline measures when it is given no inputs: two checksums and a histogram of
 * random bytes. */
#include <stdio.h>

enum { LENGTH = 4096, ROUNDS = 400 };

static unsigned char bytes[LENGTH];
static unsigned counts[256];

static unsigned crc(unsigned sum, int length) {
    for (int i = 0; i < length; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320U : 0);
    }
    return sum;
}

static unsigned weighted(int length) {
    unsigned sum = 0;
    for (int i = 0; i < length; i++)
        sum += bytes[i] * (unsigned)i;
    return sum;
}

int main(void) {
    unsigned state = 1, total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int length = LENGTH - round;
        for (int i = 0; i < length; i++) {
            state = state * 1664525U + 1013904223U;
            bytes[i] = (unsigned char)(state >> 24);
            counts[bytes[i]]++;
        }
        total = crc(total, length) + weighted(length);
    }
    printf("%u %u\n", total, counts[0]);
    return 0;
}
