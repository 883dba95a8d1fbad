/* Links library models into a program. Only what the program needs comes along, and it is private,
 * so that the output can still be linked with the real library. */
#include "plain.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

/* No call of these shows until exceptions are lowered. */
static const char *const exception_hooks[] = {"__mtlc_catches", "__mtlc_uncaught", NULL};

/* Makes every model lazy, and returns the names of those that the program does not define. */
static Strings offer_models(LLVMModuleRef ir, LLVMModuleRef models, Pool *pool) {
    Strings names = {0};
    Values globals = ir_globals(models);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef model = globals.items[i];
        if (LLVMIsDeclaration(model) || ir_is_local(model))
            continue;
        const char *name = ir_name(model);
        LLVMValueRef own = ir_find_global(ir, name, strlen(name));
        LLVMSetLinkage(model, LLVMLinkOnceAnyLinkage);
        if (!own && list_contains(exception_hooks, name))
            own = LLVMAddFunction(ir, name, LLVMGlobalGetValueType(model));
        if (!own || LLVMIsDeclaration(own))
            VEC_PUSH(names, pool_printf(pool, "%s", name));
    }
    free(globals.items);
    pool_adopt(pool, names.items);
    return names;
}

bool plain_link_models(const MtlcHost *host, LLVMModuleRef ir, MtlcBytes bitcode) {
    LLVMModuleRef models = ir_parse(host, LLVMGetModuleContext(ir), bitcode, "library models");
    if (!models)
        return false;
    LLVMSetTarget(models, LLVMGetTarget(ir));
    LLVMSetDataLayout(models, LLVMGetDataLayoutStr(ir));
    Pool pool = {0};
    Strings names = offer_models(ir, models, &pool);
    bool ok = !LLVMLinkModules2(ir, models);
    for (size_t i = 0; ok && i < names.count; i++) {
        LLVMValueRef model = ir_find_global(ir, names.items[i], strlen(names.items[i]));
        if (model && !list_contains(exception_hooks, names.items[i]))
            LLVMSetLinkage(model, LLVMInternalLinkage);
    }
    pool_destroy(&pool);
    return ok;
}
