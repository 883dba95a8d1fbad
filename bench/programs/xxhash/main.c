/* Hashes short and long inputs with each of xxHash's functions. */
#define XXH_INLINE_ALL
#include <stdio.h>
#include <xxhash.h>

int main(void) {
    static unsigned char data[1 << 14];
    for (unsigned i = 0; i < sizeof(data); i++)
        data[i] = (unsigned char)(i * 2654435761U >> 24);
    XXH64_hash_t sum = 0;
    for (unsigned turn = 0; turn < 3000000; turn++) {
        size_t size = turn % 64 ? turn % 300 : turn % sizeof(data);
        sum += XXH32(data, size, turn) + XXH64(data, size, turn);
        sum += XXH3_64bits(data, size) + XXH3_128bits_withSeed(data, size, turn).low64;
    }
    printf("checksum %llu\n", (unsigned long long)sum);
    return 0;
}
