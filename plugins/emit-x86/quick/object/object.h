/* A relocatable ELF object in memory. Sections, symbols and groups are known by their indices here,
 * where 0 is none; the file's own numbering is settled when it is written. */
#ifndef MTLC_QUICK_OBJECT_H
#define MTLC_QUICK_OBJECT_H

#include "base.h"

#include <elf.h>
#include <mtlc/stage.h>

#define RELA_PREFIX ".rela" /* stands before each section's name in the strings */
#define SECTION_ABSOLUTE UINT32_MAX
#define SECTION_COMMON (UINT32_MAX - 1)

typedef struct {
    uint32_t name; /* in the object's strings */
    uint32_t type;
    uint64_t flags, alignment, entry_size;
    uint64_t size;
    Buffer bytes; /* empty for SHT_NOBITS */
    VEC(Elf64_Rela) relocations;
    uint32_t group, symbol, link;
} Section;

typedef struct {
    uint32_t name, section;
    uint64_t value, size;
    uint8_t binding, type, visibility;
    bool referenced; /* an undefined symbol is written only if it is */
    bool nameless;   /* it is not written: relocations use its section's symbol */
} Symbol;

typedef struct {
    uint32_t signature; /* a symbol */
    uint32_t flags;
} Group;

/* From names in the object's strings to numbers. */
typedef struct {
    Map by_hash;
} Names;

typedef struct {
    VEC(Section) sections;
    VEC(Symbol) symbols;
    VEC(Group) groups;
    Buffer strings;
    Names section_names;
} Object;

void object_create(Object *object);
void object_destroy(Object *object);

uint32_t object_add_string(Object *object, const char *prefix, const char *text, size_t length);
/* 0 if it is absent. */
uint32_t names_get(const Object *object, const Names *names, const char *name);
void names_put(const Object *object, Names *names, uint32_t name, uint32_t number);

uint32_t object_add_symbol(Object *object, Symbol symbol);
uint32_t object_add_section(Object *object, const char *prefix, const char *name, uint32_t type,
                            uint64_t flags, uint32_t group);
/* The one section of this name outside any group, which gains these flags. */
uint32_t object_shared_section(Object *object, const char *name, uint32_t type, uint64_t flags);
uint32_t section_symbol(Object *object, uint32_t section);
/* Gives the offset. NULL bytes are zeros. */
uint64_t section_append(Object *object, uint32_t section, const void *bytes, uint64_t size,
                        uint64_t alignment);
void section_relocate(Object *object, uint32_t section, uint64_t offset, uint32_t type,
                      uint32_t symbol, int64_t addend);

/* The file. free() its data. */
Buffer object_write(Object *object);

/* How an imported object's names are joined to this one's. */
typedef struct {
    /* The symbol with this name, which is made if there is none. Sets `settled` if it already has
     * its binding and visibility. */
    uint32_t (*symbol)(void *context, const char *name, bool *settled);
    uint32_t (*group)(void *context, const char *signature);
    void *context;
} Joiner;

/* Adds the sections and symbols of an object that LLVM has just written. */
void object_import(Object *object, MtlcBytes file, const Joiner *joiner);

#endif
