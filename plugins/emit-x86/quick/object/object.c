/* Building up an object. */
#include "object.h"

#include <string.h>

#define TRAP 0xcc /* pads code */

void object_create(Object *object) {
    *object = (Object){0};
    buffer_add(&object->strings, "", 1);
    VEC_PUSH(object->sections, (Section){0});
    VEC_PUSH(object->symbols, (Symbol){0});
    VEC_PUSH(object->groups, (Group){0});
}

void object_destroy(Object *object) {
    for (size_t i = 0; i < object->sections.count; i++) {
        free(object->sections.items[i].bytes.data);
        free(object->sections.items[i].relocations.items);
    }
    free(object->sections.items);
    free(object->symbols.items);
    free(object->groups.items);
    free(object->strings.data);
    free(object->section_names.by_hash.slots);
}

uint32_t object_add_string(Object *object, const char *prefix, const char *text, size_t length) {
    uint32_t offset = (uint32_t)object->strings.size;
    if (*prefix)
        buffer_add(&object->strings, prefix, strlen(prefix));
    buffer_add(&object->strings, text, length);
    object->strings.size++; /* keeps the NUL that the buffer ends with */
    return offset;
}

/* The key under which the name is, or would be. Names with one hash take the keys after it. */
static const void *names_find(const Object *object, const Names *names, const char *name,
                              uint32_t *number) {
    for (uint64_t hash = hash_bytes(0, name, strlen(name)) | 1;; hash += 2) {
        const void *key = (const void *)hash; // NOLINT(performance-no-int-to-ptr)
        size_t entry = map_get(&names->by_hash, key);
        *number = entry == MAP_ABSENT ? 0 : (uint32_t)entry;
        if (entry == MAP_ABSENT || text_equals(object->strings.data + (entry >> 32), name))
            return key;
    }
}

uint32_t names_get(const Object *object, const Names *names, const char *name) {
    uint32_t number = 0;
    names_find(object, names, name, &number);
    return number;
}

void names_put(const Object *object, Names *names, uint32_t name, uint32_t number) {
    uint32_t old = 0;
    map_put(&names->by_hash, names_find(object, names, object->strings.data + name, &old),
            (size_t)name << 32 | number);
}

uint32_t object_add_symbol(Object *object, Symbol symbol) {
    VEC_PUSH(object->symbols, symbol);
    return (uint32_t)object->symbols.count - 1;
}

uint32_t object_add_section(Object *object, const char *prefix, const char *name, uint32_t type,
                            uint64_t flags, uint32_t group) {
    buffer_add(&object->strings, RELA_PREFIX, strlen(RELA_PREFIX));
    uint32_t added = object_add_string(object, prefix, name, strlen(name));
    VEC_PUSH(
        object->sections,
        (Section){.name = added, .type = type, .flags = flags, .alignment = 1, .group = group});
    return (uint32_t)object->sections.count - 1;
}

uint32_t object_shared_section(Object *object, const char *name, uint32_t type, uint64_t flags) {
    uint32_t section = names_get(object, &object->section_names, name);
    if (!section) {
        section = object_add_section(object, "", name, type, flags, 0);
        names_put(object, &object->section_names, object->sections.items[section].name, section);
    }
    object->sections.items[section].flags |= flags;
    return section;
}

uint32_t section_symbol(Object *object, uint32_t section) {
    if (!object->sections.items[section].symbol)
        object->sections.items[section].symbol =
            object_add_symbol(object, (Symbol){.section = section, .type = STT_SECTION});
    return object->sections.items[section].symbol;
}

uint64_t section_append(Object *object, uint32_t index, const void *bytes, uint64_t size,
                        uint64_t alignment) {
    Section *section = &object->sections.items[index];
    uint64_t offset = (section->size + alignment - 1) & -alignment;
    section->alignment = alignment > section->alignment ? alignment : section->alignment;
    section->size = offset + size;
    if (section->type == SHT_NOBITS)
        return offset;
    Buffer *buffer = &section->bytes;
    buffer->data = mem_reserve(buffer->data, &buffer->capacity, section->size, 1);
    memset(buffer->data + buffer->size, section->flags & SHF_EXECINSTR ? TRAP : 0,
           offset - buffer->size);
    if (bytes)
        memcpy(buffer->data + offset, bytes, size);
    else
        memset(buffer->data + offset, 0, size);
    buffer->size = section->size;
    return offset;
}

void section_relocate(Object *object, uint32_t section, uint64_t offset, uint32_t type,
                      uint32_t symbol, int64_t addend) {
    object->symbols.items[symbol].referenced = true;
    VEC_PUSH(object->sections.items[section].relocations,
             (Elf64_Rela){offset, ELF64_R_INFO(symbol, type), addend});
}
