#include "lists.h"

#include <string.h>

void lists_close(Lists *lists, uint32_t key_count) {
    size_t count = lists->items.count;
    uint32_t *starts = mem_alloc((size_t)key_count + 1, sizeof(*starts));
    uint32_t *sorted = mem_alloc(count, sizeof(*sorted));
    for (size_t i = 0; i < count; i++)
        starts[lists->keys.items[i]]++;
    for (uint32_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (size_t i = count; i-- > 0;)
        sorted[--starts[lists->keys.items[i]]] = lists->items.items[i];
    lists_destroy(lists);
    *lists = (Lists){.items = {sorted, count, count}, .starts = starts};
}

void lists_destroy(Lists *lists) {
    free(lists->keys.items);
    free(lists->items.items);
    free(lists->starts);
    *lists = (Lists){0};
}

uint32_t *numbers_create(size_t count) {
    return memset(mem_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
