/* The tree's memory, names and errors, and questions about items. */
#include "cir.h"

#include <string.h>

Cir *cir_create(const char *text, size_t size) {
    Cir *cir = mem_alloc(1, sizeof(*cir));
    cir->text = text;
    cir->end = text + size;
    cir->name_capacity = 1024;
    cir->names = mem_alloc(cir->name_capacity, sizeof(*cir->names));
    cir->void_type = cir_alloc(cir, 1, sizeof(Type));
    cir->bool_type = cir_alloc(cir, 1, sizeof(Type));
    *cir->bool_type = (Type){.kind = TYPE_BOOL, .bits = 1};
    return cir;
}

void cir_destroy(Cir *cir) {
    pool_destroy(&cir->pool);
    pool_destroy(&cir->body_pool);
    free(cir->names);
    free(cir->error.data);
    free(cir);
}

enum { CHUNK = 1 << 17 };

static void *take(Pool *pool, Room *room, size_t count, size_t size) {
    size_t bytes = (count * size + 7) & ~(size_t)7;
    if (!room->next || (bytes > (size_t)(room->end - room->next) && bytes <= CHUNK / 8)) {
        room->next = pool_alloc(pool, CHUNK, 1);
        room->end = room->next + CHUNK;
    }
    if (bytes > CHUNK / 8)
        return pool_alloc(pool, count, size);
    room->next += bytes;
    return room->next - bytes;
}

void *cir_alloc(Cir *cir, size_t count, size_t size) {
    return take(&cir->pool, &cir->room, count, size);
}

void *cir_scratch(Cir *cir, size_t count, size_t size) {
    return cir->is_in_body ? take(&cir->body_pool, &cir->body_room, count, size)
                           : cir_alloc(cir, count, size);
}

void cir_drop_bodies(Cir *cir) {
    Pool *pool = &cir->body_pool;
    cir->is_in_body = false;
    if (!pool->count)
        return;
    char *first = pool->items[0];
    memset(first, 0, pool->count == 1 ? (size_t)(cir->body_room.next - first) : CHUNK);
    while (pool->count > 1)
        free(pool->items[--pool->count]);
    cir->body_room = (Room){first, first + CHUNK};
}

void *cir_grow(Cir *cir, const void *items, size_t *capacity, size_t size) {
    size_t used = *capacity;
    *capacity = 2 * used + 4;
    void *grown = cir_alloc(cir, *capacity, size);
    return used ? memcpy(grown, items, used * size) : grown;
}

/* Half of a C++ dump is long names, so this takes eight bytes a step where hash_bytes takes one. */
static uint64_t hash_name(const unsigned char *text, size_t length) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = length, word;
    for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    for (word = 0; length; length--)
        word = word << 8 | *text++;
    hash = (hash ^ word) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

static void grow_names(Cir *cir) {
    size_t capacity = 4 * cir->name_capacity;
    struct NameSlot *slots = mem_alloc(capacity, sizeof(*slots));
    for (size_t i = 0; i < cir->name_capacity; i++) {
        if (!cir->names[i].name)
            continue;
        size_t at = cir->names[i].hash;
        while (slots[at & (capacity - 1)].name)
            at++;
        slots[at & (capacity - 1)] = cir->names[i];
    }
    free(cir->names);
    cir->names = slots;
    cir->name_capacity = capacity;
}

Name *cir_name(Cir *cir, const void *text, size_t length) {
    uint64_t hash = hash_name(text, length);
    struct NameSlot *slot;
    for (size_t at = hash; (slot = &cir->names[at & (cir->name_capacity - 1)])->name; at++)
        if (slot->hash == hash && slot->name->length == length &&
            memcmp(slot->name->text, text, length) == 0)
            return slot->name;
    Name *name = cir_alloc(cir, 1, offsetof(Name, text) + length + 1);
    name->length = (uint32_t)length;
    memcpy(name->text, text, length);
    *slot = (struct NameSlot){name, hash};
    if (2 * ++cir->name_count > cir->name_capacity)
        grow_names(cir);
    return name;
}

void **cir_memo(Cir *cir, Memo table, const void *first, const void *second) {
    const uintptr_t key[] = {table, (uintptr_t)first, (uintptr_t)second};
    return &cir_name(cir, key, sizeof(key))->meaning;
}

Label *cir_label(Cir *cir, const Name *function, const Name *label) {
    void **known = cir_memo(cir, MEMO_LABEL, function, label);
    return *known ? *known : (*known = cir_alloc(cir, 1, sizeof(Label)));
}

void cir_fail(Cir *cir, const char *at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(&cir->error, format, args);
    va_end(args);
    cir->error_at = at;
    longjmp(cir->on_failure, 1);
}

/* Input may be binary, and a terminal would obey its control characters. */
static void add_printable(Buffer *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        buffer_add(out, (unsigned char)text[i] < ' ' || text[i] == 0x7f ? " " : &text[i], 1);
}

void cir_describe_error(const Cir *cir, const char *path, Buffer *out) {
    enum { CONTEXT = 60 };
    const char *at = cir->error_at, *start = cir->text;
    size_t line = 1;
    for (const char *end; (end = memchr(start, '\n', (size_t)(at - start))); start = end + 1)
        line++;
    buffer_printf(out, "%s:%zu:%zu: error: ", path, line, (size_t)(at - start) + 1);
    add_printable(out, cir->error.data, cir->error.size);
    int before = at - start < CONTEXT ? (int)(at - start) : CONTEXT, after = 0;
    while (after < CONTEXT && at[after] && at[after] != '\n' && at[after] != '\r')
        after++;
    buffer_add(out, "\n", 1);
    add_printable(out, at - before, (size_t)before + (size_t)after);
    buffer_printf(out, "\n%*s^\n", before, "");
}

bool item_is(const Item *item, ItemKind kind, const char *name) {
    return item && item->kind == kind && item->name->text[0] == name[0] &&
           strcmp(item->name->text, name) == 0;
}

const Item *item_find(const Item *list, const char *word) {
    FOR_EACH_ITEM (item, list) {
        if (item_is(item, ITEM_WORD, word))
            return item;
        if (item->kind == ITEM_DICTIONARY && !item->owner)
            FOR_EACH_ITEM (entry, item->first)
                if (item_is(entry, ITEM_WORD, word))
                    return entry;
    }
    return NULL;
}

const Item *item_of_kind(const Item *list, ItemKind kind) {
    while (list && list->kind != kind)
        list = list->next;
    return list;
}

size_t item_count(const Item *list) {
    size_t count = 0;
    FOR_EACH_ITEM (item, list)
        count++;
    return count;
}
