/* Whole-program mode: nothing outside the module refers to its symbols, except as `keep` says. */
#include "opt.h"

#include <llvm-c/Comdat.h>
#include <string.h>

/* The C library and the code generator call these by name, so a program's own version must stay. */
#define CALLED_FROM_OUTSIDE                                                                        \
    "malloc calloc realloc free aligned_alloc memalign posix_memalign valloc pvalloc "             \
    "malloc_usable_size memcpy memmove memset memcmp bcmp strlen puts putchar"

static bool is_allocation_operator(const char *name) {
    return text_starts_with(name, "_Znw") || text_starts_with(name, "_Zna") ||
           text_starts_with(name, "_Zdl") || text_starts_with(name, "_Zda");
}

/* A library may hold its own copy of a C++ inline variable or of type information, and the two
 * must stay one object. */
static bool may_be_shared(LLVMValueRef global) {
    return LLVMIsAGlobalVariable(global) && LLVMGetComdat(global) &&
           (!LLVMIsGlobalConstant(global) || text_starts_with(ir_name(global), "_ZT")) &&
           LLVMGetUnnamedAddress(global) != LLVMGlobalUnnamedAddr;
}

static bool can_internalize(LLVMValueRef global) {
    const char *name = ir_name(global);
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return !LLVMIsDeclaration(global) && linkage != LLVMAvailableExternallyLinkage &&
           linkage != LLVMAppendingLinkage &&
           LLVMGetDLLStorageClass(global) != LLVMDLLExportStorageClass &&
           !words_contain(CALLED_FROM_OUTSIDE, name) && !is_allocation_operator(name) &&
           !text_starts_with(name, "__") && !may_be_shared(global);
}

static bool find_roots(const MtlcHost *host, LLVMModuleRef ir, Values *roots) {
    LLVMValueRef entry = LLVMGetNamedFunction(ir, "main");
    const char *const *keep = host->option_list(host, "keep");
    if (entry)
        VEC_PUSH(*roots, entry);
    if (!*keep && (!entry || LLVMIsDeclaration(entry))) {
        host->error(host, "'whole_program' needs a 'main', or entry points listed in 'keep'");
        return false;
    }
    for (; *keep; keep++) {
        LLVMValueRef global = ir_find_global(ir, *keep, strlen(*keep));
        if (!global) {
            host->option_error(host, "keep", "the program has no symbol '%s'", *keep);
            return false;
        }
        VEC_PUSH(*roots, global);
    }
    return true;
}

static LLVMComdatRef comdat_of(LLVMValueRef global) {
    return LLVMIsAGlobalObject(global) ? LLVMGetComdat(global) : NULL;
}

bool whole_program_internalize(const MtlcHost *host, LLVMModuleRef ir) {
    Values roots = ir_named_in_asm(ir), globals = ir_globals(ir);
    bool ok = find_roots(host, ir, &roots);
    for (size_t i = 0; i < globals.count; i++)
        if (!can_internalize(globals.items[i]) && !ir_is_local(globals.items[i]))
            VEC_PUSH(roots, globals.items[i]);

    /* The members of a comdat stay or go together. */
    Map kept = {0};
    for (size_t i = 0; i < roots.count; i++) {
        map_put(&kept, roots.items[i], 0);
        if (comdat_of(roots.items[i]))
            map_put(&kept, comdat_of(roots.items[i]), 0);
    }
    for (size_t i = 0; ok && i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        LLVMComdatRef comdat = comdat_of(global);
        if (map_get(&kept, global) != MAP_ABSENT ||
            (comdat && map_get(&kept, comdat) != MAP_ABSENT))
            continue;
        if (comdat)
            LLVMSetComdat(global, NULL);
        if (!ir_is_local(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    free(kept.slots);
    free(roots.items);
    free(globals.items);
    return ok;
}
