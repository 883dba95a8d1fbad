/* Open addressing over a power of two of slots, never more than half full. */
#include "base.h"

static struct MapSlot *map_slot(const Map *map, const void *key) {
    size_t at = (size_t)(((uintptr_t)key * 0x9e3779b97f4a7c15U) >> 24);
    for (;; at++) {
        struct MapSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || slot->key == key)
            return slot;
    }
}

size_t map_get(const Map *map, const void *key) {
    const struct MapSlot *slot = map->capacity ? map_slot(map, key) : NULL;
    return slot && slot->key ? slot->value : MAP_ABSENT;
}

void map_put(Map *map, const void *key, size_t value) {
    if (2 * (map->count + 1) > map->capacity) {
        Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 64};
        grown.slots = mem_alloc(grown.capacity, sizeof(*grown.slots));
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *map_slot(&grown, map->slots[i].key) = map->slots[i];
        free(map->slots);
        *map = grown;
    }
    struct MapSlot *slot = map_slot(map, key);
    map->count += !slot->key;
    *slot = (struct MapSlot){key, value};
}
