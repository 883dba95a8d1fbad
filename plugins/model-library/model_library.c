/* model-library: gives the calls of the C++ run time and library a form that a verifier can follow.
 * Each library function ends up in one of four ways: a stub with unknown results, its own code from
 * the headers, a model from models/, or a guarded call of the real thing. */
#include "library.h"

#include "emit.h"
#include "flags.h"

#include <string.h>

PLAIN_EMBED(cxx_models, MODELS_BITCODE)

/* Named metadata: the stage has been here, and whatever it kept is to stay. */
#define DONE_MARK "mtlc.library"
#define THROW_FORMATTED "_ZSt24__throw_out_of_range_fmtPKcz"
/* As in models/objects.c. */
#define LARGE_REQUEST (1ULL << 30)

static bool is_cxx(Editor *editor) {
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir))) {
        const char *name = ir_name(global);
        if (text_starts_with(name, "_Z") || text_equals(name, "__gxx_personality_v0") ||
            (text_starts_with(name, "__cxa_") && !strstr(name, "atexit")))
            return true;
    }
    return false;
}

/* Once library code is inlined into the program's, no object can be opaque. */
static bool was_optimized(Editor *editor) {
    FOR_EACH_FUNCTION (function, editor->ir) {
        if (LLVMGetUnnamedAddress(function) == LLVMLocalUnnamedAddr)
            return true;
        if (function_is_library(function))
            continue;
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMInstructionGetDebugLoc(instruction) &&
                    LLVMDILocationGetInlinedAt(LLVMInstructionGetDebugLoc(instruction)))
                    return true;
    }
    return false;
}

static bool wants_stubs(Editor *editor) {
    const MtlcHost *host = editor->host;
    const char *choice = host->option_string(host, "externalize_std");
    if (text_equals(choice, "auto"))
        choice = host->setting(host, SETTING_EXTERNALIZE_STD);
    return !(choice && text_equals(choice, "false")) && !was_optimized(editor);
}

/* Streams need the real library anyway, so their calls stay as the source has them. */
static void settle_offered_bodies(Editor *editor, unsigned opaque) {
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir)))
        if (LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage)
            plain_settle_offered(
                global, LLVMIsAFunction(global) &&
                            (opaque & FAMILY_STREAMS || !symbol_is_about_streams(ir_name(global))));
    edit_run_passes(editor, NULL, "globaldce");
}

static void redirect(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef other = LLVMGetNamedFunction(editor->ir, name);
    if (!other)
        other = LLVMAddFunction(editor->ir, name, LLVMGetCalledFunctionType(call));
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, other);
}

static bool is_small_constant(LLVMValueRef size) {
    return LLVMIsAConstantInt(size) && LLVMConstIntGetZExtValue(size) < LARGE_REQUEST;
}

/* Takes `new` straight to malloc, unless the program has a say in it. */
static void shorten_allocations(Editor *editor) {
    if (edit_defined(editor, "_Znwm") || edit_defined(editor, "_Znam") ||
        edit_declared(editor, "_ZSt15set_new_handlerPFvvE"))
        return;
    static const char *const forms[] = {"_Znwm", "_Znam"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, forms[i])))
            if (LLVMGetNumArgOperands(call) && is_small_constant(LLVMGetOperand(call, 0)))
                redirect(editor, call, "__mtlc_new");
        const char *nothrow = pool_printf(&editor->pool, "%sRKSt9nothrow_t", forms[i]);
        FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, nothrow)))
            redirect(editor, call, "__mtlc_new_or_null");
    }
}

/* In the program rather than in the model, so that a failure has the program's line. */
static void check_terminations(Editor *editor) {
    for (const char **name = pool_split(&editor->pool, TERMINATORS, " "); *name; name++) {
        FOR_EACH_VALUE (call, edit_calls_of(editor, LLVMGetNamedFunction(editor->ir, *name))) {
            LLVMValueRef caller = ir_function_of(call);
            if (plain_call_is_marked(call) || words_contain(TERMINATORS, ir_name(caller)))
                continue;
            plain_mark_call(call);
            edit_before(editor, call);
            plain_property(editor, PLAIN_CHECK, NULL, "terminate", "std::terminate is not called");
        }
    }
}

static bool is_offered(LLVMModuleRef models, LLVMValueRef global) {
    LLVMValueRef model = ir_find_global(models, ir_name(global), strlen(ir_name(global)));
    return model && !LLVMIsDeclaration(model);
}

static bool needs_model(Editor *editor, LLVMModuleRef models) {
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir)))
        if (LLVMIsDeclaration(global) && is_offered(models, global) &&
            !symbol_is_about_errors(ir_name(global)))
            return true;
    return false;
}

static void withdraw_models(Editor *editor, LLVMModuleRef models, unsigned opaque) {
    bool needs_real_errors = false;
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir)))
        needs_real_errors |= LLVMIsDeclaration(global) && symbol_is_about_errors(ir_name(global)) &&
                             !strstr(ir_name(global), "__throw_") && !is_offered(models, global);
    bool has_threads = plain_thread_starter(editor);
    FOR_EACH_VALUE (model, edit_list(editor, ir_globals(models))) {
        const char *symbol = ir_name(model);
        if (needs_real_errors && symbol_is_about_errors(symbol))
            plain_settle_offered(model, false);
        if (has_threads && text_equals(symbol, "__cxa_guard_acquire") &&
            edit_declared(editor, symbol))
            edit_refuse(
                editor, edit_declared(editor, symbol),
                "a static local with an initializer has no model in a program with threads");
    }
    if (opaque & FAMILY_STRINGS)
        LLVMReplaceAllUsesWith(LLVMGetNamedFunction(models, "__mtlc_string_text"),
                               LLVMGetNamedFunction(models, "__mtlc_unknown_text"));
}

static void model_cxx(Editor *editor) {
    if (edit_defined(editor, "__mtlc_catches") && edit_declared(editor, "__cxa_throw")) {
        edit_refuse(editor, edit_declared(editor, "__cxa_throw"),
                    "the exceptions of two languages in one program have no model");
        return;
    }
    LLVMModuleRef models = ir_parse(editor->host, editor->context, cxx_models(), "library models");
    if (!models) {
        editor->failed = true;
        return;
    }
    bool is_first_time = !LLVMGetNamedMetadata(editor->ir, DONE_MARK, strlen(DONE_MARK));
    LLVMGetOrInsertNamedMetadata(editor->ir, DONE_MARK, strlen(DONE_MARK));
    if (!is_first_time && !needs_model(editor, models)) {
        LLVMDisposeModule(models);
        guard_unmodelled(editor);
        return;
    }
    plain_resolve_aliases(editor);
    unsigned opaque = is_first_time && wants_stubs(editor) ? externalize(editor, models) : 0;
    settle_offered_bodies(editor, opaque);
    wrap_virtual_calls(editor);
    shorten_allocations(editor);
    if (editor->host->setting(editor->host, SETTING_VERIFY_ONLY))
        FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, THROW_FORMATTED)))
            redirect(editor, call, "__mtlc_throw_unformatted");
    check_terminations(editor);
    withdraw_models(editor, models, opaque);
    plain_link_module(editor, models);
    edit_run_passes(editor, NULL, "globaldce");
    if (editor->failed)
        return;
    shorten_type_tests(editor);
    guard_unmodelled(editor);
}

static MtlcStatus model_library_run(const MtlcHost *host, MtlcModule *module) {
    /* The leftovers are coroutines and matrices. */
    if (!target_adopt(host, host->module_data(module)) ||
        !emit_lower_leftovers(host, host->module_data(module)))
        return MTLC_FAILED;
    Editor editor = editor_open(host, host->module_data(module));
    adopt_conventions(&editor);
    if (is_cxx(&editor))
        model_cxx(&editor);
    if (!editor.failed && host->setting(host, SETTING_VERIFY_ONLY))
        model_c_library(&editor);
    return editor_close(&editor);
}

static MtlcStatus model_library_plan(const MtlcHost *host) {
    return host->settle(host, SETTING_SOURCE_LIKE, "yes");
}

static const MtlcOption options[] = {
    {.name = "externalize_std",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto true false",
     .fallback = "auto",
     .help = "Turn calls of std:: functions into unknown values and havoc. `auto` follows the "
             "emitter's option of this name, and is otherwise true"},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "model-library",
    .summary = "Replaces the C++ run time and library with models that a verifier can follow",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = model_library_plan,
    .run = model_library_run,
};
