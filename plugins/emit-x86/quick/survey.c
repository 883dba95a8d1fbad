/* What a module can ask for as a whole. Whatever is not listed as understood sends it to LLVM. */
#include "flags.h"
#include "unit.h"

#include <llvm-c/Comdat.h>
#include <string.h>

#define HARMLESS_FLAGS                                                                             \
    "wchar_size uwtable frame-pointer PIC_Level PIE_Level Dwarf_Version Debug_Info_Version "       \
    "debug-info-assignment-tracking openmp SemanticInterposition direct-access-external-data "     \
    "StrictVTablePointers StrictVTablePointersRequirement Virtual_Function_Elim "                  \
    "EnableSplitLTOUnit "                                                                          \
    "ThinLTO UnifiedLTO"
#define REFUSED_NAMED_METADATA                                                                     \
    "llvm.linker.options llvm.dependent-libraries llvm.commandline llvm.pseudo_probe_desc "        \
    "llvm.stats"

const char *metadata_refusal(Unit *unit, LLVMValueRef global) {
    static const char *const harmless[] = {
        "dbg", "prof", "type", "vcall_visibility", "srcloc", "callback", "section_prefix"};
    size_t count = 0, known = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    for (unsigned i = 0; i < count; i++)
        for (size_t j = 0; j < COUNT_OF(harmless); j++)
            known += LLVMValueMetadataEntriesGetKind(entries, i) ==
                     LLVMGetMDKindIDInContext(LLVMGetModuleContext(unit->ir), harmless[j],
                                              (unsigned)strlen(harmless[j]));
    LLVMDisposeValueMetadataEntries(entries);
    return known == count ? NULL : "metadata that is not understood";
}

static const char *flag_refusal(Unit *unit) {
    size_t count = 0, length = 0;
    LLVMModuleFlagEntry *flags = LLVMCopyModuleFlagsMetadata(unit->ir, &count);
    const char *refusal = NULL;
    for (unsigned i = 0; i < count && !refusal; i++) {
        const char *key = LLVMModuleFlagEntriesGetKey(flags, i, &length);
        char *word = pool_printf(&unit->pool, "%.*s", (int)length, key);
        for (char *space = word; (space = strchr(space, ' '));)
            *space = '_';
        if (!words_contain(HARMLESS_FLAGS, word))
            refusal = pool_printf(&unit->pool, "the module flag '%.*s'", (int)length, key);
    }
    LLVMDisposeModuleFlagsMetadata(flags);
    return refusal;
}

/* Newer releases of libstdc++ put a line such as ".globl _ZSt21ios_base_library_initv" in every
 * file that includes <iostream>. */
static bool adopt_assembly(Unit *unit) {
    size_t length = 0;
    const char *text = LLVMGetModuleInlineAsm(unit->ir, &length);
    const char **words =
        pool_split(&unit->pool, pool_printf(&unit->pool, "%.*s", (int)length, text), " \t\n");
    for (; *words; words += 2) {
        if (!text_equals(words[0], ".globl") || !words[1] || strpbrk(words[1], ",;\"#") ||
            ir_find_global(unit->ir, words[1], strlen(words[1])))
            return false;
        uint32_t symbol = unit_named_symbol(unit, words[1]);
        unit->object.symbols.items[symbol].referenced = true;
    }
    return true;
}

static const char *module_refusal(Unit *unit) {
    const MtlcHost *host = unit->host;
    const char *features = host->setting(host, MTLC_SETTING_FEATURES);
    if (unit->debug == DEBUG_MORE)
        return "debug information on variables or types";
    if (flags_switch(host, "-femulated-tls", "-fno-emulated-tls", false))
        return "-femulated-tls";
    if (flags_switch(host, "-fstack-size-section", "-fno-stack-size-section", false))
        return "-fstack-size-section";
    if (features && !features_allow_quick(pool_printf(&unit->pool, "%s,", features)))
        return "processor features that rule out its instructions";
    for (const char **name = pool_split(&unit->pool, REFUSED_NAMED_METADATA, " "); *name; name++)
        if (LLVMGetNamedMetadataNumOperands(unit->ir, *name))
            return pool_printf(&unit->pool, "the metadata '%s'", *name);
    return adopt_assembly(unit) ? flag_refusal(unit) : "top-level assembly";
}

static const char *global_refusal(Unit *unit, LLVMValueRef global) {
    if (shim_has_placement(global) || LLVMGetPointerAddressSpace(LLVMTypeOf(global)))
        return "a special placement";
    if (!LLVMIsAGlobalObject(global))
        return NULL;
    LLVMComdatRef comdat = LLVMGetComdat(global);
    if (comdat && LLVMGetComdatSelectionKind(comdat) != LLVMAnyComdatSelectionKind)
        return "an unusual kind of comdat";
    return LLVMIsAFunction(global) ? NULL : metadata_refusal(unit, global);
}

void unit_survey(Unit *unit) {
    unit->refusal = module_refusal(unit);
    for (size_t i = 0; i < unit->globals.count && !unit->refusal; i++) {
        const char *refusal = global_refusal(unit, unit->globals.items[i]);
        if (refusal)
            unit->refusal =
                pool_printf(&unit->pool, "%s on '%s'", refusal, ir_name(unit->globals.items[i]));
    }
}
