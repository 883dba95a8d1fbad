/* The JIT: the object that mtlc_emit_object would write, linked into this process by LLVM's ORC. */
#include "api.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

static bool succeeded(LLVMErrorRef error) {
    if (!error)
        return true;
    char *why = LLVMGetErrorMessage(error);
    diag_error(NOWHERE, "JIT: %s", why);
    LLVMDisposeErrorMessage(why);
    return false;
}

static void on_error(void *unused, LLVMErrorRef error) {
    (void)unused;
    succeeded(error);
}

/* ORC wants a target machine, even for code that is made already. */
static void initialize(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
}

static bool add_definitions(const Job *job, const MtlcModule *module, LLVMOrcLLJITRef jit) {
    bool ok = true;
    for (size_t i = 0; ok && i < job->context->definitions.count; i++) {
        const Definition *given = &job->context->definitions.items[i];
        LLVMValueRef used = LLVMGetNamedFunction(module->ir, given->name);
        used = used ? used : LLVMGetNamedGlobal(module->ir, given->name);
        if (used && !LLVMIsDeclaration(used))
            continue;
        LLVMOrcCSymbolMapPair symbol = {
            LLVMOrcLLJITMangleAndIntern(jit, given->name),
            {(uintptr_t)given->address, {LLVMJITSymbolGenericFlagsExported, 0}}};
        ok = succeeded(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                                             LLVMOrcAbsoluteSymbols(&symbol, 1)));
    }
    return ok;
}

static bool load(Job *job, MtlcModule *module) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (LLVMGetNamedGlobal(module->ir, "llvm.global_ctors"))
        return diag_error(NOWHERE, "the JIT does not run a module's global constructors");
    MtlcBytes *object = pipeline_make_object(job, module);
    LLVMOrcLLJITRef jit = NULL;
    bool ok =
        object && pthread_once(&once, initialize) == 0 && succeeded(LLVMOrcCreateLLJIT(&jit, NULL));
    if (ok) {
        VEC_PUSH(module->jits, jit);
        LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), on_error,
                                                NULL);
        ok = add_definitions(job, module, jit) &&
             succeeded(LLVMOrcLLJITAddObjectFile(
                 jit, LLVMOrcLLJITGetMainJITDylib(jit),
                 LLVMCreateMemoryBufferWithMemoryRangeCopy(object->data, object->size, "module")));
    }
    free(object);
    return ok;
}

/* 0 after an error. */
static LLVMOrcExecutorAddress find(Job *job, MtlcModule *module, const char *name,
                                   bool is_function) {
    bool was_current = module && module->ir && module->jit_is_current;
    if (!was_current && !unit_check(module))
        return 0;
    LLVMValueRef global = !name         ? NULL
                          : is_function ? LLVMGetNamedFunction(module->ir, name)
                                        : LLVMGetNamedGlobal(module->ir, name);
    LLVMLinkage linkage = global ? LLVMGetLinkage(global) : LLVMPrivateLinkage;
    if (linkage == LLVMPrivateLinkage || linkage == LLVMInternalLinkage ||
        LLVMIsDeclaration(global))
        return diag_error(NOWHERE, "the module defines no public %s '%s'",
                          is_function ? "function" : "global", name ? name : "");

    LLVMOrcExecutorAddress address = 0;
    bool ok =
        (was_current || load(job, module)) &&
        succeeded(LLVMOrcLLJITLookup(module->jits.items[module->jits.count - 1], &address, name));
    /* Linking happens at the first lookup. After a failure, the caller may define what is missing.
     */
    module->jit_is_current = was_current || ok;
    return ok ? address : 0;
}

static uintptr_t look_up(MtlcContext *ctx, MtlcModule *module, const char *name, bool is_function) {
    Job job;
    job_begin(&job, ctx);
    LLVMOrcExecutorAddress address = find(&job, module, name, is_function);
    job_end(&job, address != 0);
    return address;
}

// NOLINTBEGIN(performance-no-int-to-ptr): ORC gives addresses as integers.
MtlcCode mtlc_jit_function(MtlcContext *ctx, MtlcModule *module, const char *name) {
    return (MtlcCode)look_up(ctx, module, name, true);
}

void *mtlc_jit_global(MtlcContext *ctx, MtlcModule *module, const char *name) {
    return (void *)look_up(ctx, module, name, false);
}
// NOLINTEND(performance-no-int-to-ptr)

void jit_destroy(MtlcModule *module) {
    for (size_t i = 0; i < module->jits.count; i++)
        succeeded(LLVMOrcDisposeLLJIT(module->jits.items[i]));
    free(module->jits.items);
}
