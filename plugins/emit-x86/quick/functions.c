/* Puts a finished function into the object, with its constants and its unwind tables. */
#include "machine/dwarf.h"
#include "unit.h"

#include <string.h>

#define CONSTANT_ALIGNMENT 16
#define RECORD_ALIGNMENT 8

static const uint8_t *bytes_of(const Job *job, Span span) {
    return job->output->bytes.items + span.start;
}

/* Makes four bytes point, from where they are, at a pointer to the symbol. The tables are
 * read-only, and the symbol may be in another library. */
static void point_through_slot(Unit *unit, uint32_t section, uint64_t offset, uint32_t symbol) {
    Object *object = &unit->object;
    uint32_t slots = unit_standard_section(unit, RELRO);
    const void *key = (const void *)(uintptr_t)symbol; // NOLINT(performance-no-int-to-ptr)
    if (map_get(&unit->pointers, key) == MAP_ABSENT) {
        map_put(&unit->pointers, key, section_append(object, slots, NULL, 8, 8));
        section_relocate(object, slots, map_get(&unit->pointers, key), R_X86_64_64, symbol, 0);
    }
    section_relocate(object, section, offset, R_X86_64_PC32, section_symbol(object, slots),
                     (int64_t)map_get(&unit->pointers, key));
}

static uint32_t frames_section(Unit *unit) {
    if (!unit->frames)
        unit->frames =
            object_shared_section(&unit->object, ".eh_frame", SHT_X86_64_UNWIND, SHF_ALLOC);
    return unit->frames;
}

/* Adds a record of .eh_frame, whose first four bytes are left for its length. */
static uint64_t add_record(Unit *unit, const void *head, size_t head_size, const void *rules,
                           size_t rules_size) {
    Object *object = &unit->object;
    uint32_t frames = frames_section(unit);
    size_t size = (head_size + rules_size + RECORD_ALIGNMENT - 1) & -(size_t)RECORD_ALIGNMENT;
    uint64_t offset = section_append(object, frames, NULL, size, RECORD_ALIGNMENT);
    char *record = object->sections.items[frames].bytes.data + offset;
    memcpy(record, head, head_size);
    memcpy(record + head_size, rules, rules_size);
    memcpy(record, &(uint32_t){(uint32_t)size - 4}, 4);
    return offset;
}

/* The record that frames with this personality, or with none, have in common. */
static uint64_t common_record(Unit *unit, LLVMValueRef personality) {
    /* A length, the mark of a common record, the version, and what extras there are. Then code
     * offsets count in bytes and stack offsets in steps of -8. */
    // clang-format off
    static const uint8_t plain[] = {
        0, 0, 0, 0,  0, 0, 0, 0,  1,  'z', 'R', 0,  1, 0x78, DWARF_RETURN_ADDRESS,
        1, POINTER_RELATIVE};
    static const uint8_t catching[] = {
        0, 0, 0, 0,  0, 0, 0, 0,  1,  'z', 'P', 'L', 'R', 0,  1, 0x78, DWARF_RETURN_ADDRESS,
        7, POINTER_INDIRECT, 0, 0, 0, 0, POINTER_RELATIVE, POINTER_RELATIVE};
    // clang-format on
    static const uint8_t on_entry[] = {CFA_DEFINE, DWARF_RSP, 8, CFA_OFFSET | DWARF_RETURN_ADDRESS,
                                       1};
    const void *key = personality ? (const void *)personality : plain;
    if (map_get(&unit->frame_headers, key) == MAP_ABSENT) {
        uint64_t offset =
            add_record(unit, personality ? catching : plain,
                       personality ? sizeof(catching) : sizeof(plain), on_entry, sizeof(on_entry));
        if (personality)
            point_through_slot(unit, unit->frames, offset + sizeof(catching) - 6,
                               unit_symbol(unit, personality));
        map_put(&unit->frame_headers, key, offset);
    }
    return map_get(&unit->frame_headers, key);
}

static void add_unwind_tables(Unit *unit, const Job *job, uint32_t text, uint64_t start) {
    Object *object = &unit->object;
    const Assembled *done = &job->assembled;
    bool catches = done->exceptions.count > 0;
    uint64_t common = common_record(unit, catches ? LLVMGetPersonalityFn(job->function) : NULL);
    struct __attribute__((packed)) {
        uint32_t length, back_to_common, start, size;
        uint8_t extra_size;
        uint32_t exceptions;
    } head = {.back_to_common = (uint32_t)(object->sections.items[unit->frames].size + 4 - common),
              .size = done->code.count,
              .extra_size = catches ? 4 : 0};
    uint64_t record = add_record(unit, &head, sizeof(head) - (catches ? 0 : 4),
                                 bytes_of(job, done->frame_rules), done->frame_rules.count);
    section_relocate(object, unit->frames, record + 8, R_X86_64_PC32, section_symbol(object, text),
                     (int64_t)start);
    if (!catches)
        return;
    uint32_t tables = object_shared_section(object, ".gcc_except_table", SHT_PROGBITS, SHF_ALLOC);
    uint64_t table =
        section_append(object, tables, bytes_of(job, done->exceptions), done->exceptions.count, 4);
    section_relocate(object, unit->frames, record + sizeof(head) - 4, R_X86_64_PC32,
                     section_symbol(object, tables), (int64_t)table);
    for (uint32_t i = 0; i < done->types.count; i++) {
        uint32_t type = job->output->numbers.items[done->types.start + i];
        if (type)
            point_through_slot(unit, tables, table + done->types_at + 4 * i, type);
    }
}

void unit_place_function(Unit *unit, const Job *job) {
    Object *object = &unit->object;
    const Assembled *done = &job->assembled;
    uint32_t asked = LLVMGetAlignment(job->function);
    const Symbol placed =
        *unit_place(unit, job->function, TEXT, bytes_of(job, done->code), done->code.count,
                    asked > done->alignment ? asked : done->alignment);
    uint32_t rodata = done->constants.count ? unit_standard_section(unit, RODATA) : 0;
    uint64_t constants = rodata ? section_append(object, rodata, bytes_of(job, done->constants),
                                                 done->constants.count, CONSTANT_ALIGNMENT)
                                : 0;
    for (uint32_t i = 0; i < done->fixups.count; i++) {
        const Fixup *fixup = &job->output->fixups.items[done->fixups.start + i];
        uint32_t symbol = fixup->symbol;
        int64_t addend = fixup->addend;
        if (symbol == SYMBOL_NAMED) {
            symbol = unit_named_symbol(unit, fixup->name);
        } else if (symbol == SYMBOL_CONSTANTS) {
            symbol = section_symbol(object, rodata);
            addend += (int64_t)constants;
        }
        section_relocate(object, placed.section, placed.value + fixup->offset, fixup->type, symbol,
                         addend);
    }
    add_unwind_tables(unit, job, placed.section, placed.value);
}
