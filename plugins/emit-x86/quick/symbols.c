/* Globals as ELF symbols: their binding, how code reaches them, and their sections and groups. */
#include "unit.h"

#include <llvm-c/Comdat.h>
#include <string.h>

#define VERBATIM '\1' /* before a name that is to be used as it is, which on ELF all are */

bool is_defined_here(LLVMValueRef global) {
    return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

static LLVMThreadLocalMode thread_mode(LLVMValueRef global) {
    if (LLVMIsAGlobalAlias(global))
        return shim_is_thread_local(global) ? LLVMGeneralDynamicTLSModel : LLVMNotThreadLocal;
    return LLVMIsAGlobalVariable(global) ? LLVMGetThreadLocalMode(global) : LLVMNotThreadLocal;
}

static Reach reach_of(const Unit *unit, LLVMValueRef global, const Symbol *symbol) {
    /* In a library the linker lets others replace any visible symbol, whatever the IR says. */
    bool fixed = symbol->binding == STB_LOCAL || symbol->visibility != STV_DEFAULT ||
                 (unit->for_program && shim_is_dso_local(global));
    fixed &= LLVMGetLinkage(global) != LLVMExternalWeakLinkage;
    if (symbol->type != STT_TLS)
        return fixed ? REACH_DIRECT : REACH_GOT;
    LLVMThreadLocalMode mode = thread_mode(global);
    if (mode == LLVMLocalExecTLSModel || (unit->for_program && fixed))
        return REACH_TLS_LOCAL;
    return mode == LLVMInitialExecTLSModel || unit->for_program ? REACH_TLS_INITIAL
                                                                : REACH_TLS_DYNAMIC;
}

static uint8_t binding_of(LLVMLinkage linkage) {
    switch (linkage) {
    case LLVMInternalLinkage:
    case LLVMPrivateLinkage:
        return STB_LOCAL;
    case LLVMLinkOnceAnyLinkage:
    case LLVMLinkOnceODRLinkage:
    case LLVMWeakAnyLinkage:
    case LLVMWeakODRLinkage:
    case LLVMExternalWeakLinkage:
        return STB_WEAK;
    default:
        return STB_GLOBAL;
    }
}

static uint8_t type_of(LLVMValueRef global) {
    if (thread_mode(global) != LLVMNotThreadLocal)
        return STT_TLS;
    if (!is_defined_here(global))
        return STT_NOTYPE;
    if (LLVMIsAGlobalIFunc(global))
        return STT_GNU_IFUNC;
    return LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMFunctionTypeKind ? STT_FUNC
                                                                                   : STT_OBJECT;
}

static void add_symbol(Unit *unit, LLVMValueRef global) {
    static const uint8_t visibilities[] = {[LLVMDefaultVisibility] = STV_DEFAULT,
                                           [LLVMHiddenVisibility] = STV_HIDDEN,
                                           [LLVMProtectedVisibility] = STV_PROTECTED};
    size_t length = 0;
    const char *name = LLVMGetValueName2(global, &length);
    if (length && text_starts_with(name, "llvm."))
        return;
    LLVMLinkage linkage = LLVMGetLinkage(global);
    Symbol symbol = {.binding = binding_of(linkage),
                     .type = type_of(global),
                     .visibility = visibilities[LLVMGetVisibility(global)]};
    symbol.nameless = linkage == LLVMPrivateLinkage && symbol.type == STT_OBJECT &&
                      LLVMIsAGlobalVariable(global) && !LLVMGetComdat(global);
    if (!length) {
        name = pool_printf(&unit->pool, "__unnamed_%zu", unit->object.symbols.count);
        length = strlen(name);
    }
    bool verbatim = *name == VERBATIM;
    if (memchr(name, '\0', length) || (verbatim && ir_find_global(unit->ir, name + 1, length - 1)))
        unit->refusal = "a symbol with an unusual name";
    if (!symbol.nameless)
        symbol.name = object_add_string(&unit->object, "", name + verbatim, length - verbatim);
    uint32_t id = object_add_symbol(&unit->object, symbol);
    map_put(&unit->symbols, global, SYMBOL_ENTRY(id, reach_of(unit, global, &symbol)));
    if (verbatim && !symbol.nameless)
        names_put(&unit->object, &unit->other_symbols, symbol.name, id);
}

void unit_add_symbols(Unit *unit) {
    for (size_t i = 0; i < unit->globals.count; i++)
        add_symbol(unit, unit->globals.items[i]);
    LLVMValueRef used = LLVMGetNamedGlobal(unit->ir, "llvm.used");
    LLVMValueRef list = used ? LLVMGetInitializer(used) : NULL;
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++)
        map_put(&unit->retained, LLVMGetOperand(list, (unsigned)i), 1);
}

uint32_t unit_symbol(const Unit *unit, LLVMValueRef global) {
    size_t entry = map_get(&unit->symbols, global);
    return entry == MAP_ABSENT ? 0 : (uint32_t)entry;
}

uint32_t unit_named_symbol(Unit *unit, const char *name) {
    Object *object = &unit->object;
    uint32_t id = names_get(object, &unit->other_symbols, name);
    if (id)
        return id;
    LLVMValueRef global = ir_find_global(unit->ir, name, strlen(name));
    if (global && LLVMGetLinkage(global) != LLVMPrivateLinkage && unit_symbol(unit, global))
        return unit_symbol(unit, global);
    Symbol symbol = {.name = object_add_string(object, "", name, strlen(name)),
                     .binding = STB_GLOBAL};
    id = object_add_symbol(object, symbol);
    names_put(object, &unit->other_symbols, symbol.name, id);
    return id;
}

static uint32_t add_group(Unit *unit, uint32_t signature) {
    VEC_PUSH(unit->object.groups, (Group){signature, GRP_COMDAT});
    return (uint32_t)unit->object.groups.count - 1;
}

/* A group is known by a symbol's name, so one that is named after no global gets a symbol. */
uint32_t unit_named_group(Unit *unit, const char *name) {
    Object *object = &unit->object;
    LLVMValueRef global = ir_find_global(unit->ir, name, strlen(name));
    uint32_t symbol = global ? unit_symbol(unit, global) : 0;
    if (symbol && !object->symbols.items[symbol].nameless) {
        if (map_get(&unit->groups, global) == MAP_ABSENT)
            map_put(&unit->groups, global, add_group(unit, symbol));
        return (uint32_t)map_get(&unit->groups, global);
    }
    uint32_t group = names_get(object, &unit->other_groups, name);
    if (!group) {
        Symbol signature = {.name = object_add_string(object, "", name, strlen(name)),
                            .section = SECTION_ABSOLUTE};
        group = add_group(unit, object_add_symbol(object, signature));
        names_put(object, &unit->other_groups, signature.name, group);
    }
    return group;
}

static uint32_t unit_group(Unit *unit, LLVMValueRef global) {
    LLVMComdatRef comdat = LLVMIsAGlobalObject(global) ? LLVMGetComdat(global) : NULL;
    return comdat ? unit_named_group(unit, shim_comdat_name(comdat)) : 0;
}

static const struct {
    const char *name, *prefix;
    uint32_t type;
    uint64_t flags;
} kinds[] = {
    [TEXT] = {".text", ".text.", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [RODATA] = {".rodata", ".rodata.", SHT_PROGBITS, SHF_ALLOC},
    [RELRO] = {".data.rel.ro", ".data.rel.ro.", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    [DATA] = {".data", ".data.", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    [BSS] = {".bss", ".bss.", SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    [TDATA] = {".tdata", ".tdata.", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    [TBSS] = {".tbss", ".tbss.", SHT_NOBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
};

uint32_t unit_standard_section(Unit *unit, SectionKind kind) {
    if (!unit->standard_sections[kind])
        unit->standard_sections[kind] = object_shared_section(&unit->object, kinds[kind].name,
                                                              kinds[kind].type, kinds[kind].flags);
    return unit->standard_sections[kind];
}

/* A section that the program names gets its type from that name. */
static uint32_t named_section_type(Unit *unit, const char *name) {
    static const struct {
        const char *prefix;
        uint32_t type;
    } types[] = {
        {".init_array", SHT_INIT_ARRAY},
        {".fini_array", SHT_FINI_ARRAY},
        {".preinit_array", SHT_PREINIT_ARRAY},
        {".note", SHT_NOTE},
        {".bss", SHT_NULL},
        {".sbss", SHT_NULL},
        {".lbss", SHT_NULL},
        {".tbss", SHT_NULL},
        {".tdata", SHT_NULL},
        {".llvm", SHT_NULL},
        {".gnu.linkonce", SHT_NULL},
        {".eh_frame", SHT_NULL},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!text_starts_with(name, types[i].prefix))
            continue;
        if (types[i].type == SHT_NULL)
            unit->refusal = pool_printf(&unit->pool, "the section '%s'", name);
        return types[i].type;
    }
    return SHT_PROGBITS;
}

static uint32_t section_for(Unit *unit, LLVMValueRef global, SectionKind kind) {
    Object *object = &unit->object;
    uint32_t group = unit_group(unit, global);
    bool retained = map_get(&unit->retained, global) != MAP_ABSENT;
    uint64_t flags = kinds[kind].flags | (retained ? SHF_GNU_RETAIN : 0);
    const char *name = LLVMGetSection(global);
    if (name && *name) {
        uint32_t type = named_section_type(unit, name);
        return group ? object_add_section(object, "", name, type, flags, group)
                     : object_shared_section(object, name, type, flags);
    }
    if (!group && !retained && !(kind == TEXT ? unit->function_sections : unit->data_sections))
        return unit_standard_section(unit, kind);
    name = ir_name(global);
    name += *name == VERBATIM;
    return object_add_section(object, kinds[kind].prefix, name, kinds[kind].type, flags, group);
}

const Symbol *unit_place(Unit *unit, LLVMValueRef global, SectionKind kind, const void *bytes,
                         uint64_t size, uint64_t alignment) {
    uint32_t section = section_for(unit, global, kind);
    Symbol *symbol = &unit->object.symbols.items[unit_symbol(unit, global)];
    symbol->section = section;
    symbol->size = size;
    symbol->value = section_append(&unit->object, section, bytes, size, alignment);
    return symbol;
}
