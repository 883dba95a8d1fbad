/* A caller's module: who owns its IR, and copies of it for stages that would use it up. */
#include "program.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>

MtlcModule *unit_from_program(MtlcBuilder *builder) {
    MtlcModule *module = calloc(1, sizeof(*module));
    LLVMModuleRef ir = module ? program_lower(builder, builder->uses_gpu) : NULL;
    if (!module)
        builder_out_of_memory(builder);
    if (!ir) {
        free(module);
        return NULL;
    }
    *module = (MtlcModule){.ir = ir,
                           .program = builder,
                           .built = true,
                           .for_gpu = builder->uses_gpu,
                           .portable = true};
    return module;
}

MtlcModule *mtlc_module_adopt_ir(void *ir_program) {
    MtlcModule *module = ir_program ? calloc(1, sizeof(*module)) : NULL;
    if (module)
        *module = (MtlcModule){.ir = ir_program,
                               .portable = !*LLVMGetTarget(ir_program),
                               .foreign = true,
                               .exposed = true};
    return module;
}

void *mtlc_module_ir(MtlcModule *module) {
    if (!module)
        return NULL;
    mtlc_builder_destroy(module->program);
    module->program = NULL;
    module->exposed = true;
    return module->ir;
}

void *mtlc_module_release_ir(MtlcModule *module) {
    LLVMModuleRef ir = NULL;
    if (module && unit_check(module) && unit_own_ir(module)) {
        ir = module->ir;
        module->ir = NULL;
    }
    mtlc_module_destroy(module);
    return ir;
}

size_t mtlc_module_function_count(const MtlcModule *module) {
    size_t count = 0, length = 0;
    for (LLVMValueRef function = module && module->ir ? LLVMGetFirstFunction(module->ir) : NULL;
         function; function = LLVMGetNextFunction(function))
        count += !LLVMIsDeclaration(function) &&
                 !text_starts_with(LLVMGetValueName2(function, &length), OWN_PREFIX);
    return count;
}

void unit_dispose_ir(LLVMModuleRef ir) {
    if (ir)
        LLVMContextDispose(LLVMGetModuleContext(ir));
}

void unit_replace_ir(MtlcModule *module, LLVMModuleRef ir) {
    if (module->foreign)
        LLVMDisposeModule(module->ir);
    else
        unit_dispose_ir(module->ir);
    module->ir = ir;
    module->foreign = module->exposed = module->jit_is_current = false;
}

void mtlc_module_destroy(MtlcModule *module) {
    if (!module)
        return;
    jit_destroy(module);
    unit_replace_ir(module, NULL);
    mtlc_builder_destroy(module->program);
    free(module);
}

bool unit_check_ir(const MtlcModule *module) {
    if (!module->ir)
        return diag_error(NOWHERE, "the module was lost when an earlier call failed");
    char *why = NULL;
    bool broken = module->exposed && LLVMVerifyModule(module->ir, LLVMReturnStatusAction, &why);
    if (broken)
        diag_error(NOWHERE, "the module's IR is invalid: %s", why);
    LLVMDisposeMessage(why);
    return !broken;
}

/* Without a handler, LLVM would end the process. */
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *unused) {
    (void)unused;
    char *text = LLVMGetDiagInfoDescription(info);
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        diag_error(NOWHERE, "cannot copy the module: %s", text);
    LLVMDisposeMessage(text);
}

LLVMModuleRef unit_copy_ir(const MtlcModule *module, bool untargeted) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, on_diagnostic, NULL);
    LLVMContextSetDiscardValueNames(
        context, LLVMContextShouldDiscardValueNames(LLVMGetModuleContext(module->ir)));
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module->ir);
    LLVMModuleRef copy = NULL;
    if (LLVMParseBitcodeInContext2(context, bitcode, &copy)) {
        LLVMContextDispose(context);
    } else if (untargeted && module->portable) {
        LLVMSetTarget(copy, "");
        LLVMSetDataLayout(copy, "");
    }
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

bool unit_own_ir(MtlcModule *module) {
    LLVMModuleRef copy = module->foreign ? unit_copy_ir(module, false) : NULL;
    if (copy)
        unit_replace_ir(module, copy);
    return !module->foreign;
}
