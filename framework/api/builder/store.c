#include "store.h"

#include <limits.h>
#include <string.h>

#define CHUNK_BYTES ((size_t)8 << 10)
#define WORD sizeof(void *)

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = (count * size + WORD - 1) / WORD * WORD;
    if (bytes > arena->left || !arena->next) {
        size_t room = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        void **chunk = calloc(1, WORD + room);
        if (!chunk)
            return NULL;
        *chunk = arena->last_chunk;
        *arena = (Arena){chunk, (char *)(chunk + 1), room};
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = size < SIZE_MAX ? arena_alloc(arena, size + 1, 1) : NULL;
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void arena_destroy(Arena *arena) {
    while (arena->last_chunk) {
        void **chunk = arena->last_chunk;
        arena->last_chunk = *chunk;
        free(chunk);
    }
}

bool store_grow(void *items_address, size_t *capacity, size_t size) {
    size_t wanted = 2 * *capacity + 16;
    void *items = NULL;
    memcpy(&items, items_address, sizeof(items));
    items = wanted <= INT_MAX ? reallocarray(items, wanted, size) : NULL;
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof(items));
    *capacity = wanted;
    return true;
}

/* Open addressing over a power of two of slots, never more than half full. */
static Name *names_slot(const Names *names, const Name *key) {
    for (size_t at = key->hash;; at++) {
        Name *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->text || (slot->hash == key->hash && slot->size == key->size &&
                            memcmp(slot->text, key->text, key->size) == 0))
            return slot;
    }
}

static bool names_grow(Names *names) {
    Names grown = {.count = names->count, .capacity = names->capacity ? 2 * names->capacity : 16};
    grown.slots = calloc(grown.capacity, sizeof(Name));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].text)
            *names_slot(&grown, &names->slots[i]) = names->slots[i];
    free(names->slots);
    *names = grown;
    return true;
}

Name *names_enter(Names *names, Arena *arena, const void *bytes, size_t size) {
    if (2 * (names->count + 1) > names->capacity && !names_grow(names))
        return NULL;
    Name key = {bytes, size, (uint32_t)hash_bytes(0, bytes, size), NO_INDEX};
    Name *slot = names_slot(names, &key);
    if (slot->text)
        return slot;
    key.text = arena_copy(arena, bytes, size);
    if (!key.text)
        return NULL;
    names->count++;
    *slot = key;
    return slot;
}
