/* lower-mlir: MLIR in the upstream dialects to LLVM IR, ready for any emitter and for `link`. */
#include "lower.h"

#include "debug.h"
#include "passes.h"
#include "target.h"

#include <llvm-c/Target.h>
#include <mlir-c/Target/LLVMIR.h>
#include <string.h>

static MtlcStatus lower_mlir_check(const MtlcHost *host) {
    const char *const *inputs = host->inputs(host);
    if (host->setting(host, SETTING_PROGRAM) && inputs[0] && !inputs[1])
        return host->settle(host, SETTING_SOLE_INPUT, "yes");
    return MTLC_OK;
}

/* Several upstream conversions ignore a module's choice, and would mix two widths. */
static bool check_index_width(const Lowering *lowering, LLVMModuleRef probe) {
    Operations unconverted = op_find(lowering->top, "func.func memref. index.");
    Buffer layout = {0};
    if (op_has_attribute(lowering->top, "dlti.dl_spec"))
        mlirAttributePrint(op_attribute(lowering->top, "dlti.dl_spec"), mlir_append, &layout);
    const char *width = strstr(buffer_text(&layout), "index = ");
    bool ok = !unconverted.count || ((!width || text_starts_with(width, "index = 64 ")) &&
                                     LLVMPointerSize(LLVMGetModuleDataLayout(probe)) == 8);
    if (!ok)
        mlir_error(lowering->top,
                   "the default lowering needs 64-bit pointers and a 64-bit 'index'; "
                   "lower this module to the llvm dialect with 'mlir-opt' first");
    free(layout.data);
    free(unconverted.items);
    return ok;
}

/* Sizes and alignments are fixed during the lowering, so the target comes first. As with clang, it
 * is this machine unless the pipeline or the module names one. */
static bool settle_target(const Lowering *lowering, LLVMContextRef context) {
    const MtlcHost *host = lowering->host;
    const char *layout = op_text(lowering->top, "llvm.data_layout");
    LLVMModuleRef probe = LLVMModuleCreateWithNameInContext("", context);
    LLVMSetTarget(probe, op_text(lowering->top, "llvm.target_triple"));
    LLVMSetDataLayout(probe, layout);
    bool ok = target_adopt(host, probe);
    if (!*LLVMGetTarget(probe)) {
        char *native = LLVMGetDefaultTargetTriple();
        LLVMSetTarget(probe, native);
        LLVMDisposeMessage(native);
    }
    LLVMTargetMachineRef machine = NULL;
    if (!*LLVMGetDataLayoutStr(probe) &&
        (machine = target_machine_acquire(host, probe, LLVMCodeGenLevelDefault))) {
        LLVMTargetDataRef data = LLVMCreateTargetDataLayout(machine);
        LLVMSetModuleDataLayout(probe, data);
        LLVMDisposeTargetData(data);
        target_machine_release(machine);
    }
    op_set_text(lowering->top, "llvm.target_triple", LLVMGetTarget(probe));
    op_set_text(lowering->top, "llvm.data_layout", LLVMGetDataLayoutStr(probe));
    ok = ok && check_index_width(lowering, probe);
    LLVMDisposeModule(probe);
    return ok;
}

static bool add_line_tables(const Lowering *lowering) {
    const MtlcHost *host = lowering->host;
    if (debug_wanted(host) != LLVMDWARFEmissionNone)
        return mlir_passes_run(lowering->top,
                               "ensure-debug-info-scope-on-llvm-func{emission-kind=Full}", false);
    return !host->setting(host, MTLC_SETTING_LOCATIONS) ||
           mlir_passes_run(lowering->top,
                           "ensure-debug-info-scope-on-llvm-func{emission-kind=None}", false);
}

/* C reads a whole byte of a bool, where LLVM defines one bit. Only the giving side is marked: a
 * result here, or an argument to a function elsewhere. */
static void extend_booleans(LLVMModuleRef ir) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMTypeRef boolean = LLVMInt1TypeInContext(context);
    unsigned signed_kind = ir_attribute_kind("signext");
    LLVMAttributeRef extend = LLVMCreateEnumAttribute(context, ir_attribute_kind("zeroext"), 0);
    FOR_EACH_FUNCTION (function, ir) {
        bool declared = LLVMIsDeclaration(function);
        unsigned last = declared && !LLVMGetIntrinsicID(function) ? LLVMCountParams(function) : 0;
        for (unsigned index = declared; index <= last; index++) {
            LLVMTypeRef type = index ? LLVMTypeOf(LLVMGetParam(function, index - 1))
                                     : LLVMGetReturnType(LLVMGlobalGetValueType(function));
            if (type == boolean && !LLVMGetEnumAttributeAtIndex(function, index, signed_kind))
                LLVMAddAttributeAtIndex(function, index, extend);
        }
    }
}

static bool finish(const Lowering *lowering, LLVMModuleRef ir, const char *path,
                   const char *entry) {
    LLVMSetModuleIdentifier(ir, path, strlen(path));
    LLVMSetSourceFileName(ir, path, strlen(path));
    for (size_t i = 0; i < lowering->private_functions.count; i++) {
        LLVMValueRef function = LLVMGetNamedFunction(ir, lowering->private_functions.items[i]);
        if (function && !LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    for (size_t i = 0; i < lowering->marks.count; i++) {
        Mark mark = lowering->marks.items[i];
        unsigned kind = ir_attribute_kind(mark.attribute);
        LLVMAddAttributeAtIndex(LLVMGetNamedFunction(ir, mark.function), mark.index,
                                LLVMCreateEnumAttribute(LLVMGetModuleContext(ir), kind, 0));
    }
    if (*entry)
        entry_adapt(ir, entry);
    extend_booleans(ir);
    return runtime_link(lowering->host, ir);
}

static MtlcStatus lower_mlir_run(const MtlcHost *host, MtlcModule *module) {
    MlirModule source = {host->module_data(module)};
    Lowering lowering = {.host = host,
                         .context = mlirModuleGetContext(source),
                         .top = mlirModuleGetOperation(source)};
    LLVMContextRef context = ir_context_create(host);
    LLVMContextSetDiscardValueNames(context, true);
    LLVMModuleRef ir = NULL;
    const char *entry = "";
    if (settle_target(&lowering, context) && entry_find(&lowering, &entry) &&
        steps_run(&lowering) && add_line_tables(&lowering)) {
        ir = mlirTranslateModuleToLLVMIR(lowering.top, context);
        if (!ir)
            host->error(host, "the module does not translate to valid LLVM IR");
    }
    bool ok = ir && finish(&lowering, ir, host->module_name(module), entry);
    if (ok)
        host->emit(host, NULL, ir);
    else if (ir)
        ir_destroy(ir);
    else
        LLVMContextDispose(context);
    free(lowering.marks.items);
    free(lowering.private_functions.items);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "entry", .help = "The function that the program starts in, if not 'main'."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-mlir",
    .summary = "Lowers MLIR's upstream dialects to LLVM IR",
    .form_in = "mlir",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .check = lower_mlir_check,
    .run = lower_mlir_run,
};
