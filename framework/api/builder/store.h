/* Memory and names for the builder and the types. Unlike base.h, these return a failure when there
 * is no memory, as the API promises. */
#ifndef MTLC_API_STORE_H
#define MTLC_API_STORE_H

#include "base.h"

/* Memory that never moves, and is all freed together. Start it at {0}. */
typedef struct {
    void *last_chunk;
    char *next;
    size_t left;
} Arena;

/* Zeroed, or NULL. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);
void arena_destroy(Arena *arena);

/* Makes room for one more item in a VEC. False if it cannot, or if an int could not index it. */
#define VEC_HAS_ROOM(vec)                                                                          \
    ((vec).count < (vec).capacity ||                                                               \
     store_grow(&(vec).items, &(vec).capacity, sizeof(*(vec).items)))
bool store_grow(void *items_address, size_t *capacity, size_t size);

/* Counts an item that was put in place, and gives its index. */
static inline int store_count(size_t *count) {
    return (int)(*count)++;
}

#define NO_INDEX (-1)

typedef struct {
    const char *text;
    size_t size;
    uint32_t hash;
    int index;
} Name;

/* From bytes to indices. Start it at {0} and free() its slots. */
typedef struct {
    Name *slots;
    size_t count, capacity;
} Names;

/* The entry for these bytes, valid until the next call; or NULL. A new one has NO_INDEX, and a copy
 * of the bytes in `arena`. */
Name *names_enter(Names *names, Arena *arena, const void *bytes, size_t size);

#endif
