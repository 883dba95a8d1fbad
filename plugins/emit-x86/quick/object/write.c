/* Writes an object as an ELF file. Its sections are the groups, then each of ours followed by its
 * relocations, then the symbols, their long section numbers, and all the strings. */
#include "object.h"

#include <string.h>

#define FILE_ALIGNMENT 16

typedef struct {
    Object *object;
    Buffer file;
    VEC(Elf64_Shdr) headers;
    uint32_t *section_numbers, *symbol_numbers;
    uint32_t symbol_table; /* its section number */
    VEC(Elf64_Sym) symbols;
    VEC(uint32_t) long_sections;
    uint32_t first_global;
} Writer;

static void add_section(Writer *writer, Elf64_Shdr header, const void *bytes) {
    static const char zeros[FILE_ALIGNMENT] = {0};
    buffer_add(&writer->file, zeros, -writer->file.size % FILE_ALIGNMENT);
    header.sh_offset = writer->file.size;
    if (header.sh_type != SHT_NOBITS)
        buffer_add(&writer->file, bytes, header.sh_size);
    VEC_PUSH(writer->headers, header);
}

static uint32_t add_name(Object *object, const char *name) {
    return object_add_string(object, "", name, strlen(name));
}

static void replace_nameless(Object *object, Section *section) {
    for (size_t i = 0; i < section->relocations.count; i++) {
        Elf64_Rela *relocation = &section->relocations.items[i];
        const Symbol *symbol = &object->symbols.items[ELF64_R_SYM(relocation->r_info)];
        if (!symbol->nameless)
            continue;
        relocation->r_addend += (int64_t)symbol->value;
        relocation->r_info =
            ELF64_R_INFO(section_symbol(object, symbol->section), ELF64_R_TYPE(relocation->r_info));
    }
}

static void number_sections(Writer *writer) {
    Object *object = writer->object;
    uint32_t next = (uint32_t)object->groups.count;
    writer->section_numbers = mem_alloc(object->sections.count, sizeof(uint32_t));
    for (size_t i = 1; i < object->sections.count; i++) {
        replace_nameless(object, &object->sections.items[i]);
        writer->section_numbers[i] = next;
        next += 1 + (object->sections.items[i].relocations.count > 0);
    }
    writer->symbol_table = next;
}

static void list_symbols(Writer *writer, bool local) {
    const Object *object = writer->object;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const Symbol *symbol = &object->symbols.items[i];
        if ((symbol->binding == STB_LOCAL) != local || symbol->nameless ||
            (i && !symbol->section && !symbol->referenced))
            continue;
        bool is_special = symbol->section >= SECTION_COMMON;
        uint32_t section = is_special ? 0 : writer->section_numbers[symbol->section];
        uint16_t short_section = section >= SHN_LORESERVE ? SHN_XINDEX : (uint16_t)section;
        if (is_special)
            short_section = symbol->section == SECTION_COMMON ? SHN_COMMON : SHN_ABS;
        writer->symbol_numbers[i] = (uint32_t)writer->symbols.count;
        VEC_PUSH(writer->symbols,
                 (Elf64_Sym){symbol->name, ELF64_ST_INFO(symbol->binding, symbol->type),
                             symbol->visibility, short_section, symbol->value, symbol->size});
        VEC_PUSH(writer->long_sections, short_section == SHN_XINDEX ? section : 0);
    }
}

static void write_groups(Writer *writer) {
    Object *object = writer->object;
    Buffer *members = mem_alloc(object->groups.count, sizeof(*members));
    for (size_t i = 1; i < object->groups.count; i++)
        buffer_add(&members[i], &object->groups.items[i].flags, sizeof(uint32_t));
    for (size_t i = 1; i < object->sections.count; i++) {
        const Section *section = &object->sections.items[i];
        uint32_t numbers[] = {writer->section_numbers[i], writer->section_numbers[i] + 1};
        if (section->group)
            buffer_add(&members[section->group], numbers, section->relocations.count ? 8 : 4);
    }
    uint32_t name = add_name(object, ".group");
    for (size_t i = 1; i < object->groups.count; i++) {
        add_section(
            writer,
            (Elf64_Shdr){.sh_name = name,
                         .sh_type = SHT_GROUP,
                         .sh_size = members[i].size,
                         .sh_link = writer->symbol_table,
                         .sh_info = writer->symbol_numbers[object->groups.items[i].signature],
                         .sh_addralign = 4,
                         .sh_entsize = 4},
            members[i].data);
        free(members[i].data);
    }
    free(members);
}

static void write_section(Writer *writer, size_t index) {
    Object *object = writer->object;
    const Section *section = &object->sections.items[index];
    uint64_t grouped = section->group ? SHF_GROUP : 0;
    add_section(writer,
                (Elf64_Shdr){.sh_name = section->name,
                             .sh_type = section->type,
                             .sh_flags = section->flags | grouped,
                             .sh_size = section->size,
                             .sh_link = writer->section_numbers[section->link],
                             .sh_addralign = section->alignment,
                             .sh_entsize = section->entry_size},
                section->bytes.data);
    if (!section->relocations.count)
        return;
    for (size_t i = 0; i < section->relocations.count; i++) {
        Elf64_Xword *info = &section->relocations.items[i].r_info;
        *info = ELF64_R_INFO(writer->symbol_numbers[ELF64_R_SYM(*info)], ELF64_R_TYPE(*info));
    }
    add_section(writer,
                (Elf64_Shdr){.sh_name = section->name - (uint32_t)strlen(RELA_PREFIX),
                             .sh_type = SHT_RELA,
                             .sh_flags = SHF_INFO_LINK | grouped,
                             .sh_size = section->relocations.count * sizeof(Elf64_Rela),
                             .sh_link = writer->symbol_table,
                             .sh_info = writer->section_numbers[index],
                             .sh_addralign = 8,
                             .sh_entsize = sizeof(Elf64_Rela)},
                section->relocations.items);
}

static void write_tables(Writer *writer) {
    Object *object = writer->object;
    bool has_many = writer->symbol_table >= SHN_LORESERVE;
    add_section(writer,
                (Elf64_Shdr){.sh_name = add_name(object, ".symtab"),
                             .sh_type = SHT_SYMTAB,
                             .sh_size = writer->symbols.count * sizeof(Elf64_Sym),
                             .sh_link = writer->symbol_table + 1 + has_many,
                             .sh_info = writer->first_global,
                             .sh_addralign = 8,
                             .sh_entsize = sizeof(Elf64_Sym)},
                writer->symbols.items);
    if (has_many)
        add_section(writer,
                    (Elf64_Shdr){.sh_name = add_name(object, ".symtab_shndx"),
                                 .sh_type = SHT_SYMTAB_SHNDX,
                                 .sh_size = writer->symbols.count * sizeof(uint32_t),
                                 .sh_link = writer->symbol_table,
                                 .sh_addralign = 4,
                                 .sh_entsize = 4},
                    writer->long_sections.items);
    Elf64_Shdr strings = {
        .sh_name = add_name(object, ".strtab"), .sh_type = SHT_STRTAB, .sh_addralign = 1};
    strings.sh_size = object->strings.size;
    add_section(writer, strings, object->strings.data);
}

/* Numbers that are too large for the file's header go in the first section header. */
static void write_headers(Writer *writer) {
    size_t count = writer->headers.count, strings = count - 1;
    Elf64_Shdr *first = &writer->headers.items[0];
    first->sh_size = count >= SHN_LORESERVE ? count : 0;
    first->sh_link = strings >= SHN_LORESERVE ? (uint32_t)strings : 0;
    buffer_add(&writer->file, &(uint64_t){0}, -writer->file.size % 8);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = writer->file.size,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = first->sh_size ? 0 : (uint16_t)count,
        .e_shstrndx = first->sh_link ? SHN_XINDEX : (uint16_t)strings,
    };
    /* GNU's tools honour these extensions only in files that say that they use them. */
    for (size_t i = 0; i < count; i++)
        if (writer->headers.items[i].sh_flags & SHF_GNU_RETAIN)
            header.e_ident[EI_OSABI] = ELFOSABI_GNU;
    for (size_t i = 0; i < writer->symbols.count; i++)
        if (ELF64_ST_TYPE(writer->symbols.items[i].st_info) == STT_GNU_IFUNC)
            header.e_ident[EI_OSABI] = ELFOSABI_GNU;
    buffer_add(&writer->file, writer->headers.items, count * sizeof(Elf64_Shdr));
    memcpy(writer->file.data, &header, sizeof(header));
}

/* Enough for most files, so that the bytes are copied once. */
static size_t estimate_size(const Object *object) {
    size_t size = object->strings.size + (object->symbols.count + 64) * sizeof(Elf64_Sym);
    for (size_t i = 0; i < object->sections.count; i++)
        size += object->sections.items[i].bytes.size + 4 * sizeof(Elf64_Shdr) +
                object->sections.items[i].relocations.count * sizeof(Elf64_Rela);
    return size;
}

Buffer object_write(Object *object) {
    Writer writer = {.object = object};
    for (size_t i = 1; i < object->groups.count; i++)
        object->symbols.items[object->groups.items[i].signature].referenced = true;
    number_sections(&writer);
    writer.symbol_numbers = mem_alloc(object->symbols.count, sizeof(uint32_t));
    list_symbols(&writer, true);
    writer.first_global = (uint32_t)writer.symbols.count;
    list_symbols(&writer, false);

    writer.file.data = mem_reserve(NULL, &writer.file.capacity, estimate_size(object), 1);
    buffer_add(&writer.file, &(Elf64_Ehdr){0}, sizeof(Elf64_Ehdr));
    VEC_PUSH(writer.headers, (Elf64_Shdr){0});
    write_groups(&writer);
    for (size_t i = 1; i < object->sections.count; i++)
        write_section(&writer, i);
    write_tables(&writer);
    write_headers(&writer);
    free(writer.headers.items);
    free(writer.section_numbers);
    free(writer.symbol_numbers);
    free(writer.symbols.items);
    free(writer.long_sections.items);
    return writer.file;
}
