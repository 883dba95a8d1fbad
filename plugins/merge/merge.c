/* merge: links LLVM modules into one, and makes private again what `split` had to share.
 *
 * Some files link as objects but not as IR. If they hold a fallback, that is no error. */
#include "fallback.h"
#include "target.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <string.h>

/* The linker renames a private symbol whose name is taken, but cannot rename it inside assembly,
 * which would then reach the other symbol. */
static bool check_asm_names(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                            size_t own, Buffer *why) {
    Values named = ir_named_in_asm(host->module_data(modules[own]));
    bool ok = true;
    for (size_t i = 0; ok && i < named.count; i++) {
        const char *name = ir_name(named.items[i]);
        for (size_t other = 0; ok && other < count && ir_is_local(named.items[i]); other++) {
            ok = other == own ||
                 !ir_find_global(host->module_data(modules[other]), name, strlen(name));
            if (!ok)
                buffer_printf(why,
                              "assembly in %s names its private symbol '%s', but %s has a "
                              "symbol of that name too; rename one of them",
                              host->module_name(modules[own]), name,
                              host->module_name(modules[other]));
        }
    }
    free(named.items);
    return ok;
}

static bool check_targets(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    const MtlcModule *first = NULL;
    const char *triple = "";
    for (size_t i = 0; i < count; i++) {
        const char *own = LLVMGetTarget(host->module_data(modules[i]));
        if (*own && first && !target_matches(triple, own)) {
            host->error(host, "%s was made for %s, but %s for %s", host->module_name(first), triple,
                        host->module_name(modules[i]), own);
            return false;
        }
        if (*own && !first) {
            first = modules[i];
            triple = own;
        }
    }
    return true;
}

/* Takes a module over and brings it into `context`. NULL after an error. */
static LLVMModuleRef module_move(const MtlcHost *host, MtlcModule *module, LLVMContextRef context) {
    LLVMModuleRef ir = host->module_take(module);
    if (LLVMGetModuleContext(ir) == context)
        return ir;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(ir);
    ir_destroy(ir);
    ir = ir_parse(host, context, ir_buffer_bytes(bitcode), host->module_name(module));
    LLVMDisposeMemoryBuffer(bitcode);
    return ir;
}

/* Links by halves, since each link costs as much as its destination is large. A module that is
 * left behind after an error goes with the context. */
static LLVMModuleRef link_range(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                                LLVMContextRef context) {
    if (count == 1)
        return module_move(host, modules[0], context);
    LLVMModuleRef left = link_range(host, modules, count / 2, context);
    LLVMModuleRef right =
        left ? link_range(host, modules + count / 2, count - count / 2, context) : NULL;
    return right && !LLVMLinkModules2(left, right) ? left : NULL;
}

static void demote_symbols(LLVMModuleRef ir) {
    Values globals = ir_globals(ir);
    Pool pool = {0};
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        const char *name = ir_name(global);
        size_t length = ir_promoted_length(name, strlen(name));
        if (!length || LLVMIsDeclaration(global) || LLVMGetLinkage(global) != LLVMExternalLinkage)
            continue;
        LLVMSetLinkage(global, LLVMInternalLinkage);
        LLVMSetValueName2(global, pool_printf(&pool, "%s", name), length);
    }
    pool_destroy(&pool);
    free(globals.items);
}

/* NULL after an error, or with a `why` that is still to be reported. */
static LLVMModuleRef link_all(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                              bool has_fallback, Buffer *why) {
    for (size_t i = 0; i < count; i++)
        if (!check_asm_names(host, modules, count, i, why))
            return NULL;
    LLVMContextRef context = LLVMGetModuleContext(host->module_data(modules[0]));
    if (has_fallback)
        fallback_catch_errors(context, why);
    LLVMModuleRef ir = link_range(host, modules, count, context);
    ir_context_attach(context, host);
    if (!ir)
        LLVMContextDispose(context);
    return ir;
}

static MtlcStatus merge_join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    if (count == 1)
        return MTLC_OK;
    if (!check_targets(host, modules, count))
        return MTLC_FAILED;
    bool has_fallback = fallback_is_held(host, modules, count);
    Buffer why = {0};
    LLVMModuleRef ir = link_all(host, modules, count, has_fallback, &why);
    if (!ir && why.size && has_fallback) {
        fallback_force(host, why.data);
        ir = LLVMModuleCreateWithNameInContext("", ir_context_create(host));
    } else if (!ir && why.size) {
        host->error(host, "%s", why.data);
    }
    free(why.data);
    if (!ir)
        return MTLC_FAILED;
    demote_symbols(ir);
    size_t length = 0;
    const char *source = LLVMGetSourceFileName(ir, &length);
    host->set_property(host, PROPERTY_MERGED, "yes");
    host->emit(host, length ? source : NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage), .shape = MTLC_MANY_TO_ONE,
    .name = "merge",        .summary = "Links LLVM modules into one",
    .form_in = "llvm",      .form_out = "llvm",
    .pure = true,           .join = merge_join,
};
