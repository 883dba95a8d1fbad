#include "splice.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>
#include <string.h>

LLVMModuleRef splice_copy(const MtlcHost *host, LLVMContextRef context, LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    LLVMModuleRef copy = ir_parse(host, context, ir_buffer_bytes(bitcode), "");
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

LLVMValueRef splice_find_like(LLVMModuleRef module, LLVMValueRef global) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(global, &length);
    return length ? ir_find_global(module, name, length) : NULL;
}

bool splice_contains(const Values *kept, LLVMValueRef global) {
    for (size_t i = 0; i < kept->count; i++)
        if (kept->items[i] == global)
            return true;
    return false;
}

void splice_keep_only(LLVMModuleRef module, const Values *kept, bool constants) {
    Values globals = ir_globals(module);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        bool is_constant = LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global);
        if (LLVMGetLinkage(global) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(global);
        else if (splice_contains(kept, global) || (constants && is_constant))
            LLVMSetComdat(global, NULL);
        else if (!LLVMIsDeclaration(global))
            shim_make_declaration(global);
    }
    LLVMSetModuleInlineAsm2(module, "", 0);
    free(globals.items);
}

typedef struct {
    char *name;
    LLVMLinkage linkage;
    LLVMVisibility visibility;
    LLVMComdatRef comdat;
} Symbol;

static void link_by_name(LLVMModuleRef after, LLVMModuleRef old, const Values *bodies) {
    VEC(Symbol) symbols = {0};
    Values globals = ir_globals(after);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i], other = splice_find_like(old, global);
        bool replaced = other && splice_contains(bodies, other);
        if (!other || (!replaced && !ir_is_local(global)))
            continue;
        VEC_PUSH(symbols,
                 (Symbol){text_copy(ir_name(global)), LLVMGetLinkage(global),
                          LLVMGetVisibility(global), replaced ? LLVMGetComdat(global) : NULL});
        if (replaced)
            shim_make_declaration(global);
        LLVMSetLinkage(global, LLVMExternalLinkage);
        LLVMSetLinkage(other, LLVMExternalLinkage);
    }
    free(globals.items);
    LLVMLinkModules2(after, old);
    for (size_t i = 0; i < symbols.count; i++) {
        const Symbol *symbol = &symbols.items[i];
        LLVMValueRef global = ir_find_global(after, symbol->name, strlen(symbol->name));
        LLVMSetVisibility(global, symbol->visibility);
        LLVMSetLinkage(global, symbol->linkage);
        if (symbol->comdat)
            LLVMSetComdat(global, symbol->comdat);
        free(symbol->name);
    }
    free(symbols.items);
}

bool splice_definitions(const MtlcHost *host, LLVMModuleRef after, LLVMModuleRef before,
                        const Values *globals) {
    LLVMModuleRef old = splice_copy(host, LLVMGetModuleContext(after), before);
    if (!old)
        return false;
    Values bodies = {0};
    for (size_t i = 0; i < globals->count; i++)
        VEC_PUSH(bodies, splice_find_like(old, globals->items[i]));
    splice_keep_only(old, &bodies, false);
    link_by_name(after, old, &bodies);
    free(bodies.items);
    return true;
}
