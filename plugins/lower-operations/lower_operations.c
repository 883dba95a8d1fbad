/* lower-operations: leaves only the operations that C has, and refuses those with no such form.
 * plain.h says what is left. Nothing here approximates, except that a program which starts no
 * thread loses its atomicity. */
#include "operations.h"

#include <string.h>

static void resolve_symbols(Editor *editor) {
    size_t length = 0;
    const char *assembly = LLVMGetModuleInlineAsm(editor->ir, &length);
    /* The C++ library's headers only name a symbol there. */
    if (length && !text_equals(assembly, ".globl _ZSt21ios_base_library_initv\n")) {
        editor->host->error(editor->host, "top-level assembly has no model");
        editor->failed = true;
    }
    LLVMSetModuleInlineAsm2(editor->ir, "", 0);
    LLVMValueRef chosen = LLVMGetFirstGlobalIFunc(editor->ir);
    if (chosen)
        edit_refuse(editor, chosen, "'%s' is an ifunc, which the dynamic linker chooses",
                    edit_source_name(editor, chosen));
    plain_resolve_aliases(editor);
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir))) {
        if (LLVMIsAGlobalVariable(global) && text_starts_with(ir_name(global), "llvm.global_") &&
            !text_equals(ir_name(global), "llvm.global.annotations"))
            edit_refuse(editor, global, "constructors are left; run lower-startup first");
        else if (LLVMIsAGlobalVariable(global) && text_starts_with(ir_name(global), "llvm."))
            LLVMDeleteGlobal(global);
        else if (LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage)
            plain_settle_offered(global, LLVMIsAFunction(global));
    }
    edit_run_passes(editor, NULL, "globaldce");
}

/* Assembly with no instruction only hides values from the optimizer. */
static void lower_assembly(Editor *editor, LLVMValueRef call) {
    size_t length = 0;
    LLVMValueRef assembly = LLVMGetCalledValue(call), result = NULL;
    const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
    text = pool_printf(&editor->pool, "%.*s", (int)length, text);
    bool is_idle = true;
    for (const char **word = pool_split(&editor->pool, text, " \t\n;"); *word; word++)
        is_idle &= words_contain("nop pause", *word);

    const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
    const char **constraint = pool_split(
        &editor->pool, pool_printf(&editor->pool, "%.*s", (int)length, constraints), ",");
    for (unsigned operand = 0; *constraint && **constraint != '~'; constraint++) {
        if (text_equals(*constraint, "0") &&
            LLVMTypeOf(LLVMGetOperand(call, operand)) == LLVMTypeOf(call))
            result = LLVMGetOperand(call, operand);
        operand += **constraint != '=' || strchr(*constraint, '*');
    }
    if (is_idle && LLVMIsACallInst(call) && (result || !LLVMGetFirstUse(call)))
        edit_replace(call, result);
    else
        edit_refuse(editor, call, "inline assembly has no model");
}

static bool is_atomic(LLVMValueRef instruction) {
    return LLVMIsAFenceInst(instruction) || LLVMIsAtomic(instruction);
}

static void lower_instructions(Editor *editor, LLVMValueRef function, bool is_alone) {
    bool has_atomics = false;
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function)) {
        has_atomics |= is_atomic(instruction);
        if (LLVMIsALandingPadInst(instruction) || LLVMIsAFuncletPadInst(instruction))
            edit_refuse(editor, instruction, "exceptions are left; run lower-exceptions first");
        else if (LLVMGetInstructionOpcode(instruction) == LLVMCallBr ||
                 (ir_is_call(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))))
            lower_assembly(editor, instruction);
    }
    if (!has_atomics || !is_alone)
        return;
    if (!edit_defined(editor, "main")) {
        edit_at_start(editor, function);
        plain_unsound(editor, "atomic operations are plain ones, as if there were one thread");
    }
    edit_run_passes(editor, function, "lower-atomic");
}

static void lower_remainders(Editor *editor, LLVMValueRef function) {
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function))
        if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
            lower_remainder(editor, instruction);
}

/* With another thread, another process or a signal handler. */
static bool shares_memory(Editor *editor) {
    const char *names = "mmap mmap64 shmat signal __sysv_signal sigaction";
    for (const char **name = pool_split(&editor->pool, names, " "); *name; name++)
        if (edit_declared(editor, *name))
            return true;
    return plain_thread_starter(editor);
}

static MtlcStatus lower_operations_run(const MtlcHost *host, MtlcModule *module) {
    if (!target_adopt(host, host->module_data(module)))
        return MTLC_FAILED;
    Editor editor = editor_open(host, host->module_data(module));
    bool is_alone = !shares_memory(&editor);
    resolve_symbols(&editor);
    lower_relative_tables(&editor);
    FOR_EACH_VALUE (function, edit_functions(&editor)) {
        if (editor.failed || LLVMIsDeclaration(function))
            continue;
        lower_instructions(&editor, function, is_alone);
        lower_computed_gotos(&editor, function);
        lower_vectors(&editor, function);
        lower_remainders(&editor, function);
        lower_bit_fields(&editor, function);
    }
    if (!editor.failed) {
        lower_variadic_functions(&editor);
        lower_intrinsics(&editor);
        lower_signature_widths(&editor);
    }
    FOR_EACH_FUNCTION (function, editor.ir)
        if (!editor.failed)
            lower_widths(&editor, function);
    edit_run_passes(&editor, NULL, "globaldce");
    return editor_close(&editor);
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-operations",
    .summary =
        "Turns vectors, odd integers, intrinsics and computed gotos into operations that C has",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = lower_operations_run,
};
