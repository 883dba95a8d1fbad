/* Checked allocation and pools. */
#include "base.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("mtlc: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *mem_alloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *mem_reserve(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    *capacity = needed > 2 * *capacity ? needed + 8 : 2 * *capacity + 8;
    return checked(reallocarray(items, *capacity, size));
}

char *text_copy(const char *text) {
    return checked(strdup(text));
}

void *pool_adopt(Pool *pool, void *memory) {
    VEC_PUSH(*pool, memory);
    return memory;
}

void *pool_alloc(Pool *pool, size_t count, size_t size) {
    return pool_adopt(pool, mem_alloc(count, size));
}

char *pool_printf(Pool *pool, const char *format, ...) {
    Buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    return pool_adopt(pool, text.data);
}

Strings pool_split_strings(Pool *pool, const char *text, const char *separators) {
    Strings pieces = {0};
    char *rest = NULL;
    char *copy = pool_adopt(pool, text_copy(text));
    for (char *piece = strtok_r(copy, separators, &rest); piece;
         piece = strtok_r(NULL, separators, &rest))
        VEC_PUSH(pieces, piece);
    VEC_PUSH(pieces, NULL);
    pieces.count--;
    pool_adopt(pool, pieces.items);
    return pieces;
}

const char **pool_split(Pool *pool, const char *text, const char *separators) {
    return pool_split_strings(pool, text, separators).items;
}

void pool_destroy(Pool *pool) {
    for (size_t i = 0; i < pool->count; i++)
        free(pool->items[i]);
    free(pool->items);
    *pool = (Pool){0};
}
