/* Takes another object's sections in as they are, and joins its symbols to ours by name. The file
 * comes from LLVM in this process, so it is trusted. */
#include "object.h"

#include <string.h>

#define SHT_LLVM_ADDRSIG 0x6fff4c03 /* holds symbol numbers, which change; and it is optional */

typedef struct {
    Object *object;
    const Joiner *joiner;
    const char *file;
    Elf64_Shdr *headers;
    size_t count;
    const Elf64_Shdr *symbol_table, *long_sections;
    uint32_t *sections, *symbols; /* from the file's numbers to ours */
} Import;

static void read_entry(const Import *import, const Elf64_Shdr *table, size_t index, void *entry,
                       size_t size) {
    memcpy(entry, import->file + table->sh_offset + index * size, size);
}

static const char *symbol_name(const Import *import, const Elf64_Sym *symbol) {
    return import->file + import->headers[import->symbol_table->sh_link].sh_offset +
           symbol->st_name;
}

static void import_section(Import *import, size_t index, const char *names) {
    const Elf64_Shdr *header = &import->headers[index];
    const char *name = names + header->sh_name;
    Object *object = import->object;
    switch (header->sh_type) {
    case SHT_SYMTAB:
        import->symbol_table = header;
        return;
    case SHT_SYMTAB_SHNDX:
        import->long_sections = header;
        return;
    case SHT_STRTAB:
    case SHT_RELA:
    case SHT_GROUP:
    case SHT_LLVM_ADDRSIG:
        return;
    default:
        break;
    }
    if (text_equals(name, ".note.GNU-stack")) {
        import->sections[index] =
            object_shared_section(object, name, header->sh_type, header->sh_flags);
        return;
    }
    uint32_t section = object_add_section(object, "", name, header->sh_type, header->sh_flags, 0);
    section_append(object, section, import->file + header->sh_offset, header->sh_size,
                   header->sh_addralign ? header->sh_addralign : 1);
    object->sections.items[section].entry_size = header->sh_entsize;
    import->sections[index] = section;
}

static uint32_t section_of(const Import *import, const Elf64_Sym *symbol, size_t index) {
    uint32_t section = symbol->st_shndx;
    if (section == SHN_ABS || section == SHN_COMMON)
        return section == SHN_ABS ? SECTION_ABSOLUTE : SECTION_COMMON;
    if (section == SHN_XINDEX && import->long_sections)
        read_entry(import, import->long_sections, index, &section, sizeof(section));
    return import->sections[section];
}

static uint32_t import_symbol(Import *import, size_t index) {
    Object *object = import->object;
    Elf64_Sym entry;
    read_entry(import, import->symbol_table, index, &entry, sizeof(entry));
    const char *name = symbol_name(import, &entry);
    Symbol symbol = {.section = section_of(import, &entry, index),
                     .value = entry.st_value,
                     .size = entry.st_size,
                     .binding = ELF64_ST_BIND(entry.st_info),
                     .type = ELF64_ST_TYPE(entry.st_info),
                     .visibility = entry.st_other};
    if (symbol.type == STT_FILE || (symbol.binding == STB_LOCAL && !symbol.section))
        return 0;
    if (symbol.type == STT_SECTION)
        return section_symbol(object, symbol.section);
    /* Even a local one is joined, since assembly may define what the IR declares. */
    bool settled = false;
    uint32_t id = import->joiner->symbol(import->joiner->context, name, &settled);
    Symbol *own = &object->symbols.items[id];
    if (symbol.section) {
        own->section = symbol.section;
        own->value = symbol.value;
        own->size = symbol.size;
    }
    if (!settled && (symbol.section || !own->referenced)) {
        own->binding = symbol.binding;
        own->type = symbol.type;
        own->visibility = symbol.visibility;
    }
    return id;
}

static void import_group(Import *import, const Elf64_Shdr *header) {
    Elf64_Sym signature;
    read_entry(import, import->symbol_table, header->sh_info, &signature, sizeof(signature));
    uint32_t group =
        import->joiner->group(import->joiner->context, symbol_name(import, &signature));
    for (size_t i = 1; i < header->sh_size / sizeof(uint32_t); i++) {
        uint32_t member = 0;
        read_entry(import, header, i, &member, sizeof(member));
        import->object->sections.items[import->sections[member]].group = group;
    }
}

static void import_relocations(Import *import, const Elf64_Shdr *header) {
    for (size_t i = 0; i < header->sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;
        read_entry(import, header, i, &entry, sizeof(entry));
        section_relocate(import->object, import->sections[header->sh_info], entry.r_offset,
                         ELF64_R_TYPE(entry.r_info), import->symbols[ELF64_R_SYM(entry.r_info)],
                         entry.r_addend);
    }
}

void object_import(Object *object, MtlcBytes file, const Joiner *joiner) {
    Elf64_Ehdr head;
    Elf64_Shdr first;
    memcpy(&head, file.data, sizeof(head));
    memcpy(&first, file.data + head.e_shoff, sizeof(first));
    Import import = {.object = object, .joiner = joiner, .file = file.data};
    import.count = head.e_shnum ? head.e_shnum : first.sh_size;
    import.headers = memcpy(mem_alloc(import.count, sizeof(first)), file.data + head.e_shoff,
                            import.count * sizeof(first));
    import.sections = mem_alloc(import.count, sizeof(uint32_t));
    size_t names = head.e_shstrndx == SHN_XINDEX ? first.sh_link : head.e_shstrndx;
    for (size_t i = 1; i < import.count; i++)
        import_section(&import, i, file.data + import.headers[names].sh_offset);

    size_t symbols = import.symbol_table ? import.symbol_table->sh_size / sizeof(Elf64_Sym) : 0;
    import.symbols = mem_alloc(symbols, sizeof(uint32_t));
    for (size_t i = 1; i < symbols; i++)
        import.symbols[i] = import_symbol(&import, i);
    for (size_t i = 1; i < import.count && symbols; i++) {
        const Elf64_Shdr *header = &import.headers[i];
        if (header->sh_type == SHT_GROUP)
            import_group(&import, header);
        else if (header->sh_type == SHT_RELA)
            import_relocations(&import, header);
        else if (header->sh_flags & SHF_LINK_ORDER)
            object->sections.items[import.sections[i]].link = import.sections[header->sh_link];
    }
    free(import.headers);
    free(import.sections);
    free(import.symbols);
}
