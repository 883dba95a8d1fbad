/* Counts words in a hash table, drops the rare ones, and sorts the rest. */
#include <stdio.h>
#include <uthash.h>
#include <utstring.h>

typedef struct {
    char word[16];
    int count;
    UT_hash_handle hh;
} Entry;

static int by_count(const Entry *a, const Entry *b) {
    return b->count - a->count;
}

int main(void) {
    static Entry entries[1 << 16];
    Entry *table = NULL, *entry = NULL, *next = NULL;
    unsigned state = 1, used = 0;
    for (int i = 0; i < 3000000; i++) {
        char word[sizeof(entry->word)];
        state = state * 1664525 + 1013904223;
        snprintf(word, sizeof(word), "w%x", state >> 16 & state >> 8 & 0xffff);
        HASH_FIND_STR(table, word, entry);
        if (!entry) {
            entry = &entries[used++];
            memcpy(entry->word, word, sizeof(word));
            HASH_ADD_STR(table, word, entry);
        }
        entry->count++;
    }
    HASH_ITER(hh, table, entry, next) {
        if (entry->count < 4000)
            HASH_DEL(table, entry);
    }
    HASH_SORT(table, by_count);
    UT_string *report = NULL;
    utstring_new(report);
    HASH_ITER(hh, table, entry, next) {
        utstring_printf(report, "%s %d\n", entry->word, entry->count);
    }
    fputs(utstring_body(report), stdout);
    utstring_free(report);
    HASH_CLEAR(hh, table);
    return 0;
}
