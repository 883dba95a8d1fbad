/* Making ireps from the table of shapes, and writing them as JSON. A table is hundreds of times the
 * size of its source, so it is written a symbol at a time, and never held as a JSON document. */
#include "irep.h"

#include <assert.h>
#include <jansson.h>
#include <string.h>

#define PIECE_SIZE (1 << 16)
#define BYTES(literal) {literal, sizeof(literal) - 1}
#define ADD(out, literal) add(out, (MtlcBytes)BYTES(literal))

static const struct {
    MtlcBytes id, statement;
    int operands;
    unsigned traits;
    const char *fields[MAX_FIELDS + 1];
} shapes[] = {
#define X(name, id, statement, operands, traits, ...)                                              \
    {BYTES("\"id\":\"" id "\""),                                                                   \
     BYTES("\"statement\":{\"id\":\"" statement "\"}"),                                            \
     operands,                                                                                     \
     traits,                                                                                       \
     {__VA_ARGS__}},
    SHAPES(X)
#undef X
};

static void *arena_alloc(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size > PIECE_SIZE / 4)
        return pool_alloc(&arena->pool, size, 1);
    if (size > arena->spare_size) {
        arena->spare = pool_alloc(&arena->pool, PIECE_SIZE, 1);
        arena->spare_size = PIECE_SIZE;
    }
    arena->spare_size -= size;
    return arena->spare + arena->spare_size;
}

static MtlcBytes arena_copy(Arena *arena, const Buffer *text) {
    return (MtlcBytes){memcpy(arena_alloc(arena, text->size), text->data, text->size), text->size};
}

static size_t part_count(Shape shape, size_t operands) {
    for (const char *const *name = shapes[shape].fields; *name; name++)
        operands++;
    return operands;
}

static struct Irep *new_node(Arena *arena, Shape shape, size_t count) {
    size_t parts = part_count(shape, count);
    struct Irep *irep = arena_alloc(arena, sizeof(*irep) + parts * sizeof(Irep *));
    irep->shape = shape;
    irep->count = (uint32_t)count;
    irep->weight = 1;
    return irep;
}

struct Irep *irep_make(Ireps *ireps, Shape shape, Irep *type, Irep *const *parts, size_t count,
                       size_t field_count) {
    assert(shapes[shape].operands == MANY || (size_t)shapes[shape].operands == count);
    assert(!field_count || shapes[shape].fields[field_count - 1]);
    struct Irep *irep = new_node(&ireps->passing, shape, count);
    irep->type = type;
    irep->has_effects = shapes[shape].traits & EFFECT;
    if (shapes[shape].traits & LOCATED)
        irep->location = ireps->locate(ireps->context);
    for (size_t i = 0; i < count + field_count; i++)
        irep->parts[i] = parts[i];
    for (size_t i = 0; i < count; i++) {
        irep->has_effects |= parts[i]->has_effects;
        irep->weight = irep->weight > UINT16_MAX ? irep->weight : irep->weight + parts[i]->weight;
    }
    return irep;
}

struct Irep *irep_fixed(Ireps *ireps, Shape shape, Irep *type, Irep *const *parts, size_t count) {
    size_t operands = (size_t)shapes[shape].operands;
    assert(operands <= count);
    return irep_make(ireps, shape, type, parts, operands, count - operands);
}

/* buffer_add, inline and without its final NUL. */
static inline void add(Buffer *out, MtlcBytes bytes) {
    if (out->size + bytes.size >= out->capacity)
        out->data = mem_reserve(out->data, &out->capacity, out->size + bytes.size + 1, 1);
    memcpy(out->data + out->size, bytes.data, bytes.size);
    out->size += bytes.size;
}

static int add_dumped(const char *bytes, size_t size, void *out) {
    add(out, (MtlcBytes){bytes, size});
    return 0;
}

void json_add_text(Buffer *out, const char *text) {
    size_t size = 0;
    while (text[size] >= ' ' && text[size] <= '~' && text[size] != '"' && text[size] != '\\')
        size++;
    if (!text[size]) {
        ADD(out, "\"");
        add(out, (MtlcBytes){text, size});
        ADD(out, "\"");
        return;
    }
    json_t *string = json_string(text);
    if (!string) {
        char *ascii = text_copy(text);
        for (char *at = ascii; *at; at++)
            if ((unsigned char)*at > 0x7f)
                *at = '?';
        string = json_string(ascii);
        free(ascii);
    }
    json_dump_callback(string, add_dumped, out, JSON_ENCODE_ANY);
    json_decref(string);
}

Irep *irep_text(Ireps *ireps, const char *text) {
    Buffer *json = &ireps->scratch;
    json->size = 0;
    ADD(json, "{\"id\":");
    json_add_text(json, text);
    ADD(json, "}");
    struct Irep *irep = new_node(&ireps->passing, IREP_TEXT, 0);
    irep->json = arena_copy(&ireps->passing, json);
    return irep;
}

Irep *irep_decimal(Ireps *ireps, uint64_t number) {
    char digits[24] = "";
    char *first = digits + sizeof(digits) - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return irep_text(ireps, first);
}

Irep *irep_keep(Ireps *ireps, Irep *irep) {
    if (irep->is_kept)
        return irep;
    Buffer *json = &ireps->scratch;
    json->size = 0;
    irep_write(json, irep);
    uint64_t hash = hash_bytes(0, json->data, json->size);
    for (size_t found; (found = map_get(&ireps->kept, map_key_of(hash))) != MAP_ABSENT; hash += 2) {
        Irep *known = (Irep *)found; // NOLINT(performance-no-int-to-ptr)
        if (known->json.size == json->size && memcmp(known->json.data, json->data, json->size) == 0)
            return known;
    }
    struct Irep *copy = new_node(&ireps->lasting, irep->shape, irep->count);
    copy->is_kept = true;
    copy->weight = irep->weight;
    copy->bits = irep->bits;
    copy->type = irep->type;
    copy->json = arena_copy(&ireps->lasting, json);
    map_put(&ireps->kept, map_key_of(hash), (size_t)copy);
    for (size_t i = 0; i < part_count(irep->shape, irep->count); i++)
        copy->parts[i] = irep->parts[i] ? irep_keep(ireps, irep->parts[i]) : NULL;
    return copy;
}

/* Every member is written with a comma after it. This turns the last into the closing bracket. */
static void close_with(Buffer *out, char bracket) {
    out->size -= out->data[out->size - 1] == ',';
    add(out, (MtlcBytes){&bracket, 1});
}

static void write_member(Buffer *out, Irep *irep) {
    irep_write(out, irep);
    ADD(out, ",");
}

void irep_write(Buffer *out, Irep *irep) {
    if (irep->json.data) {
        add(out, irep->json);
        return;
    }
    const typeof(shapes[0]) *shape = &shapes[irep->shape];
    ADD(out, "{");
    if (shape->id.size > shapes[IREP_TEXT].id.size) {
        add(out, shape->id);
        ADD(out, ",");
    }
    if (irep->count) {
        ADD(out, "\"sub\":[");
        for (size_t i = 0; i < irep->count; i++)
            write_member(out, irep->parts[i]);
        close_with(out, ']');
        ADD(out, ",");
    }

    size_t before = out->size;
    ADD(out, "\"namedSub\":{");
    size_t opened = out->size;
    if (shape->statement.size > shapes[IREP_TEXT].statement.size) {
        add(out, shape->statement);
        ADD(out, ",");
    }
    for (size_t i = 0; shape->fields[i]; i++) {
        if (!irep->parts[irep->count + i])
            continue;
        ADD(out, "\"");
        add(out, (MtlcBytes){shape->fields[i], strlen(shape->fields[i])});
        ADD(out, "\":");
        write_member(out, irep->parts[irep->count + i]);
    }
    if (irep->type) {
        ADD(out, "\"type\":");
        write_member(out, irep->type);
    }
    if (irep->location) {
        ADD(out, "\"#source_location\":");
        write_member(out, irep->location);
    }
    if (out->size == opened)
        out->size = before;
    else
        close_with(out, '}');
    close_with(out, '}');
}

void ireps_recycle(Ireps *ireps) {
    pool_destroy(&ireps->passing.pool);
    ireps->passing = (Arena){0};
}

void ireps_destroy(Ireps *ireps) {
    ireps_recycle(ireps);
    pool_destroy(&ireps->lasting.pool);
    free(ireps->kept.slots);
    free(ireps->scratch.data);
}
