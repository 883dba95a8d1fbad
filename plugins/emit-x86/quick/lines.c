/* Debug information that gives each address its line and each function its name, as DWARF 4. The
 * whole module is one unit. Inlined code has its own lines, but no frames of its own. */
#include "machine/dwarf.h"
#include "unit.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define VERSION 4
#define ADDRESS_SIZE 8

enum {
    LINE_EXTENDED = 0,
    LINE_ADVANCE_ADDRESS = 2,
    LINE_ADVANCE_LINE = 3,
    LINE_SET_FILE = 4,
    LINE_SET_COLUMN = 5,
    LINE_PROLOGUE_END = 10,
    LINE_FIRST_SPECIAL = 13,
    EXTENDED_END_SEQUENCE = 1,
    EXTENDED_SET_ADDRESS = 2,
};

/* A special opcode adds a row, after a step in lines from among these. */
enum { LINE_BASE = -5, LINE_RANGE = 14 };

enum { ENTRY_UNIT = 1, ENTRY_FUNCTION = 2 };

// clang-format off
static const uint8_t abbreviations[] = {
    ENTRY_UNIT, 0x11, 1,     /* a compile unit, with children */
    0x25, 0x08,              /* producer: string */
    0x13, 0x05,              /* language: 2 bytes */
    0x03, 0x08,              /* name: string */
    0x1b, 0x08,              /* directory: string */
    0x10, 0x17,              /* line table: offset */
    0x11, 0x01,              /* base address */
    0x55, 0x17, 0, 0,        /* ranges: offset */
    ENTRY_FUNCTION, 0x2e, 0, /* a subprogram */
    0x03, 0x08,              /* name: string */
    0x6e, 0x08,              /* linkage name: string */
    0x11, 0x01,              /* address */
    0x12, 0x06, 0, 0,        /* size: 4 bytes */
    0};
// clang-format on

typedef struct {
    uint32_t offset, file, line, column;
} Row;

typedef struct {
    Unit *unit;
    uint32_t info, lines, ranges, abbreviations; /* sections */
    Map file_numbers;
    Buffer files; /* as the line table's header has them */
    Buffer program;
    VEC(Elf64_Rela) addresses; /* in the program */
    Row row;
} Writer;

static void add_bytes(Writer *writer, uint32_t section, const void *bytes, size_t size) {
    section_append(&writer->unit->object, section, bytes, size, 1);
}

static void add_number(Writer *writer, uint32_t section, uint64_t value, size_t size) {
    add_bytes(writer, section, &value, size);
}

static void add_text(Writer *writer, uint32_t section, const char *text) {
    add_bytes(writer, section, text, strlen(text) + 1);
}

/* An address of 8 bytes, or an offset of 4, of a place in the section `target`. */
static void add_reference(Writer *writer, uint32_t section, size_t size, uint32_t target,
                          uint64_t offset) {
    Object *object = &writer->unit->object;
    section_relocate(object, section, section_append(object, section, NULL, size, 1),
                     size == 8 ? R_X86_64_64 : R_X86_64_32, section_symbol(object, target),
                     (int64_t)offset);
}

/* Fills in the length that a section starts with. */
static void close_section(Writer *writer, uint32_t index) {
    const Section *section = &writer->unit->object.sections.items[index];
    memcpy(section->bytes.data, &(uint32_t){(uint32_t)section->size - 4}, 4);
}

static const char *file_text(Writer *writer, const char *(*get)(LLVMMetadataRef, unsigned *),
                             LLVMMetadataRef file) {
    unsigned length = 0;
    const char *text = file ? get(file, &length) : NULL;
    return pool_printf(&writer->unit->pool, "%.*s", (int)length, length ? text : "");
}

static uint32_t file_number(Writer *writer, LLVMMetadataRef scope) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    const void *key = file ? (const void *)file : writer;
    if (map_get(&writer->file_numbers, key) == MAP_ABSENT) {
        const char *directory = file_text(writer, LLVMDIFileGetDirectory, file);
        const char *name = file_text(writer, LLVMDIFileGetFilename, file);
        bool joins = *directory && *name != '/';
        buffer_printf(&writer->files, "%s%s%s", joins ? directory : "", joins ? "/" : "",
                      *name ? name : "<unknown>");
        buffer_add(&writer->files, "\0\0\0", 4); /* its end, and no directory, time or size */
        map_put(&writer->file_numbers, key, writer->file_numbers.count + 1);
    }
    return (uint32_t)map_get(&writer->file_numbers, key);
}

static void add_step(Writer *writer, uint8_t opcode, int64_t operand) {
    buffer_add(&writer->program, &opcode, 1);
    leb_add(&writer->program, operand, opcode == LINE_ADVANCE_LINE);
}

static void add_row(Writer *writer, Row row) {
    int64_t lines = (int64_t)row.line - writer->row.line, bytes = row.offset - writer->row.offset;
    if (row.file != writer->row.file)
        add_step(writer, LINE_SET_FILE, row.file);
    if (row.column != writer->row.column)
        add_step(writer, LINE_SET_COLUMN, row.column);
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        add_step(writer, LINE_ADVANCE_LINE, lines);
        lines = 0;
    }
    if (LINE_FIRST_SPECIAL + LINE_RANGE * (bytes + 1) > UINT8_MAX) {
        add_step(writer, LINE_ADVANCE_ADDRESS, bytes);
        bytes = 0;
    }
    buffer_add(&writer->program,
               &(uint8_t){(uint8_t)(LINE_FIRST_SPECIAL + LINE_RANGE * bytes + lines - LINE_BASE)},
               1);
    writer->row = row;
}

static void add_sequence(Writer *writer, const Job *job, const Symbol *symbol, unsigned line) {
    const Assembled *done = &job->assembled;
    Buffer *program = &writer->program;
    buffer_add(program, (uint8_t[]){LINE_EXTENDED, 1 + ADDRESS_SIZE, EXTENDED_SET_ADDRESS}, 3);
    VEC_PUSH(writer->addresses,
             (Elf64_Rela){program->size, section_symbol(&writer->unit->object, symbol->section),
                          (int64_t)symbol->value});
    buffer_add(program, &(uint64_t){0}, ADDRESS_SIZE);
    writer->row = (Row){.file = 1, .line = 1};
    add_row(writer,
            (Row){.file = file_number(writer, LLVMGetSubprogram(job->function)), .line = line});
    const void *previous = NULL;
    for (uint32_t i = 0; i < done->places.count; i++) {
        const SourcePlace *place = &job->output->places.items[done->places.start + i];
        uint32_t end = i + 1 < done->places.count ? place[1].from : done->code.count;
        if (place->from == end || place->location == previous)
            continue;
        if (!previous)
            buffer_add(program, &(uint8_t){LINE_PROLOGUE_END}, 1);
        previous = place->location;
        add_row(writer,
                (Row){place->from, file_number(writer, LLVMDILocationGetScope(place->location)),
                      LLVMDILocationGetLine(place->location),
                      LLVMDILocationGetColumn(place->location)});
    }
    add_step(writer, LINE_ADVANCE_ADDRESS, done->code.count - writer->row.offset);
    buffer_add(program, (uint8_t[]){LINE_EXTENDED, 1, EXTENDED_END_SEQUENCE}, 3);
}

static void begin_unit(Writer *writer, const Subprogram *first) {
    Object *object = &writer->unit->object;
    writer->info = object_shared_section(object, ".debug_info", SHT_PROGBITS, 0);
    writer->abbreviations = object_shared_section(object, ".debug_abbrev", SHT_PROGBITS, 0);
    writer->lines = object_shared_section(object, ".debug_line", SHT_PROGBITS, 0);
    writer->ranges = object_shared_section(object, ".debug_ranges", SHT_PROGBITS, 0);
    add_bytes(writer, writer->abbreviations, abbreviations, sizeof(abbreviations));
    uint32_t info = writer->info;
    add_number(writer, info, 0, 4);
    add_number(writer, info, VERSION, 2);
    add_reference(writer, info, 4, writer->abbreviations, 0);
    add_number(writer, info, ADDRESS_SIZE, 1);
    add_number(writer, info, ENTRY_UNIT, 1);
    add_text(writer, info, first->producer);
    add_number(writer, info, first->language, 2);
    add_text(writer, info, file_text(writer, LLVMDIFileGetFilename, first->unit_file));
    add_text(writer, info, file_text(writer, LLVMDIFileGetDirectory, first->unit_file));
    add_reference(writer, info, 4, writer->lines, 0);
    add_number(writer, info, 0, ADDRESS_SIZE);
    add_reference(writer, info, 4, writer->ranges, 0);
}

static void add_function(Writer *writer, const Job *job, const Subprogram *subprogram) {
    const Object *object = &writer->unit->object;
    const Symbol symbol = object->symbols.items[unit_symbol(writer->unit, job->function)];
    add_number(writer, writer->info, ENTRY_FUNCTION, 1);
    add_text(writer, writer->info, subprogram->name);
    add_text(writer, writer->info, object->strings.data + symbol.name);
    add_reference(writer, writer->info, ADDRESS_SIZE, symbol.section, symbol.value);
    add_number(writer, writer->info, symbol.size, 4);
    add_reference(writer, writer->ranges, ADDRESS_SIZE, symbol.section, symbol.value);
    add_reference(writer, writer->ranges, ADDRESS_SIZE, symbol.section, symbol.value + symbol.size);
    add_sequence(writer, job, &symbol, subprogram->line);
}

static void end_unit(Writer *writer) {
    /* Instructions of any length, rows that are statements, the special opcodes, how many operands
     * the standard ones have, and no directories. */
    // clang-format off
    static const uint8_t settings[] = {
        1, 1,  1,  (uint8_t)LINE_BASE, LINE_RANGE, LINE_FIRST_SPECIAL,
        0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1,  0};
    // clang-format on
    Object *object = &writer->unit->object;
    add_number(writer, writer->info, 0, 1);
    add_bytes(writer, writer->ranges, NULL, 2 * ADDRESS_SIZE);
    add_number(writer, writer->lines, 0, 4);
    add_number(writer, writer->lines, VERSION, 2);
    add_number(writer, writer->lines, sizeof(settings) + writer->files.size + 1, 4);
    add_bytes(writer, writer->lines, settings, sizeof(settings));
    add_bytes(writer, writer->lines, writer->files.data, writer->files.size + 1);
    uint64_t start =
        section_append(object, writer->lines, writer->program.data, writer->program.size, 1);
    for (size_t i = 0; i < writer->addresses.count; i++) {
        const Elf64_Rela *address = &writer->addresses.items[i];
        section_relocate(object, writer->lines, start + address->r_offset, R_X86_64_64,
                         (uint32_t)address->r_info, address->r_addend);
    }
    close_section(writer, writer->info);
    close_section(writer, writer->lines);
}

void unit_write_lines(Unit *unit) {
    Writer writer = {.unit = unit};
    for (size_t i = 0; i < unit->jobs.count; i++) {
        const Job *job = &unit->jobs.items[i];
        Subprogram subprogram;
        if (!job->output || !shim_subprogram(job->function, &subprogram))
            continue;
        if (!writer.info)
            begin_unit(&writer, &subprogram);
        add_function(&writer, job, &subprogram);
    }
    if (writer.info)
        end_unit(&writer);
    free(writer.file_numbers.slots);
    free(writer.files.data);
    free(writer.program.data);
    free(writer.addresses.items);
}
