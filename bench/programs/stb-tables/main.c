/* Formats numbers, and counts the strings in a hash table. */
#include <stdio.h>
#define STB_DS_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_ds.h>
#include <stb/stb_sprintf.h>

typedef struct {
    char *key;
    int value;
} Entry;

int main(void) {
    Entry *table = NULL;
    sh_new_arena(table);
    unsigned state = 1;
    for (int i = 0; i < 3000000; i++) {
        char key[64];
        state = state * 1664525 + 1013904223;
        stbsp_snprintf(key, sizeof(key), "%x-%.3f", state >> 26, (double)(state >> 8 & 127) / 7);
        int count = shget(table, key);
        shput(table, key, count + 1);
    }
    printf("%td keys, the first seen %d times\n", shlen(table), table[0].value);
    shfree(table);
    return 0;
}
