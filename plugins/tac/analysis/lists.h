/* A list of numbers for each key, all in one array. Start it at {0}, add to it, and then close it.
 */
#ifndef MTLC_TAC_LISTS_H
#define MTLC_TAC_LISTS_H

#include "base.h"

typedef VEC(uint32_t) Numbers;

typedef struct {
    Numbers keys, items;
    uint32_t *starts; /* key k has the items from starts[k] up to starts[k + 1] */
} Lists;

static inline void lists_add(Lists *lists, uint32_t key, uint32_t item) {
    VEC_PUSH(lists->keys, key);
    VEC_PUSH(lists->items, item);
}

static inline uint32_t lists_count(const Lists *lists, uint32_t key) {
    return lists->starts[key + 1] - lists->starts[key];
}

/* Each list keeps the order in which it was added to. */
void lists_close(Lists *lists, uint32_t key_count);
void lists_destroy(Lists *lists);

/* An array in which every number is NONE. free() it. */
uint32_t *numbers_create(size_t count);

#define FOR_EACH_LISTED(item, lists, key)                                                          \
    for (const uint32_t *(item) = (lists)->items.items + (lists)->starts[key];                     \
         (item) < (lists)->items.items + (lists)->starts[(key) + 1]; (item)++)

#endif
