/* Library functions with neither a body nor a model. A verifier might take a call of one to do
 * nothing, so each call asserts that the real library is there. That holds in a run that was linked
 * with it, and no verifier can prove it.
 *
 * An exception that the real library throws passes every lowered handler by, and ends the program.
 * So a function that may throw is refused if the program could catch that. */
#include "library.h"

#include <string.h>

/* Every C++ run time has this, and it never gives null. */
#define PROBE "__cxa_get_globals"
#define STREAMS_START "_ZNSt8ios_base4InitC1Ev"
#define STREAMS_END "_ZNSt8ios_base4InitD1Ev"
/* lower-startup has these, and the last keeps no state. */
#define HARMLESS_ABI "__cxa_atexit __cxa_thread_atexit __cxa_finalize __cxa_demangle"

static const struct {
    const char *part, *reason;
} refusals[] = {
    {"exception_ptr", "it needs the real run time's exceptions"},
    {"__cxa_", "it needs the real run time's exceptions"},
    {"_Unwind_", "it needs the real run time's exceptions"},
    {"_M_start_thread", "C++ threads have none"},
    {"__thread_struct", "C++ threads have none"},
    {"__future_base", "C++ threads have none"},
};

static bool is_unmodelled(LLVMValueRef function) {
    const char *symbol = ir_name(function);
    return LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
           (symbol_is_library(symbol) || text_equals(symbol, "__cxa_demangle"));
}

static void refuse_by_name(Editor *editor, LLVMValueRef function) {
    const char *symbol = ir_name(function);
    if (!LLVMGetFirstUse(function) || words_contain(HARMLESS_ABI, symbol))
        return;
    if (symbol_is_about_streams(symbol) && strstr(symbol, "10exceptions") &&
        !text_ends_with(symbol, "Ev"))
        edit_refuse(editor, function, "a stream that throws exceptions has no model");
    LLVMValueRef call = *edit_calls_of(editor, function);
    if (!LLVMIsDeclaration(function) || (call && plain_call_is_marked(call)) ||
        (text_starts_with(symbol, "_Z") && !symbol_is_library(symbol)))
        return;
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (strstr(symbol, refusals[i].part))
            edit_refuse(editor, function, "'%s' has no model: %s",
                        edit_source_name(editor, function), refusals[i].reason);
}

/* Streams keep their failures to themselves, and the exception classes only allocate. */
static bool may_throw(LLVMValueRef function) {
    const char *symbol = ir_name(function);
    return !ir_has_attribute(function, "nounwind") && !symbol_is_about_streams(symbol) &&
           !symbol_is_about_errors(symbol) && !text_equals(symbol, "__cxa_demangle");
}

static void refuse_lost_exceptions(Editor *editor) {
    Values roots = {0};
    FOR_EACH_VALUE (call, tried_calls(editor))
        VEC_PUSH(roots, LLVMGetCalledValue(call));
    /* A handler for std::terminate sees every exception, and a pointer can lead anywhere. */
    bool sees_all = edit_defined(editor, "_ZSt13set_terminatePFvvE");
    bool has_handlers = roots.count;
    FOR_EACH_FUNCTION (function, editor->ir)
        if (sees_all ||
            (has_handlers && !LLVMIsDeclaration(function) && edit_address_is_taken(function) &&
             !text_starts_with(ir_name(function), "_GLOBAL__")))
            VEC_PUSH(roots, function);
    FOR_EACH_VALUE (function, functions_reached(editor, edit_list(editor, roots), NULL))
        if (is_unmodelled(function) && may_throw(function))
            edit_refuse(editor, function,
                        "'%s' has no body and no model, and the program could catch what it throws",
                        edit_source_name(editor, function));
}

/* Every file that includes <iostream> starts the streams, whether it uses them or not. */
static void drop_streams_start(Editor *editor) {
    FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, STREAMS_START)))
        edit_remove_call(editor, call);
    LLVMValueRef end = edit_declared(editor, STREAMS_END);
    FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, "__cxa_atexit")))
        if (LLVMGetOperand(call, 0) == end && !LLVMGetFirstUse(call))
            edit_remove_call(editor, call);
    FOR_EACH_VALUE (call, edit_calls_of(editor, end))
        edit_remove_call(editor, call);
}

static bool uses_real_streams(Editor *editor) {
    FOR_EACH_VALUE (global, edit_list(editor, ir_globals(editor->ir))) {
        const char *symbol = ir_name(global);
        if (LLVMIsDeclaration(global) && LLVMGetFirstUse(global) && symbol_is_library(symbol) &&
            !words_contain(STREAMS_START " " STREAMS_END, symbol) &&
            (symbol_is_about_streams(symbol) || text_starts_with(symbol, "_ZSt")))
            return true;
    }
    return false;
}

/* Gives the uses that are no calls to a function that makes one. */
static void call_through_wrapper(Editor *editor, LLVMValueRef function) {
    LLVMValueRef *calls = edit_calls_of(editor, function);
    LLVMValueRef wrapper =
        edit_define(editor, pool_printf(&editor->pool, "%s.checked", ir_name(function)),
                    LLVMGlobalGetValueType(function));
    LLVMReplaceAllUsesWith(function, wrapper);
    FOR_EACH_VALUE (call, calls)
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, function);
    unsigned count = LLVMCountParams(wrapper);
    LLVMValueRef call =
        edit_call_function(editor, function, edit_parameters(editor, wrapper), count);
    for (unsigned i = 0; i <= count; i++) {
        edit_copy_attributes(function, i, wrapper, i);
        edit_copy_attributes(function, i, call, i);
    }
    LLVMBuildRet(editor->builder, LLVMTypeOf(call) == editor->none ? NULL : call);
}

/* Returns whether any call was new. */
static bool guard(Editor *editor, LLVMValueRef function) {
    if (edit_address_is_taken(function) && !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        call_through_wrapper(editor, function);
    const char *description =
        pool_printf(&editor->pool, "%s has no body here, and needs the real library",
                    edit_source_name(editor, function));
    bool is_new = false;
    FOR_EACH_VALUE (call, edit_calls_of(editor, function)) {
        if (plain_call_is_marked(call))
            continue;
        is_new = true;
        edit_before(editor, call);
        LLVMValueRef present = edit_call(editor, PROBE, editor->pointer, NULL, 0);
        plain_mark_call(present);
        plain_mark_call(call);
        plain_property(editor, PLAIN_ASSERT, present, "no-body", description);
    }
    return is_new;
}

/* The program's own, from a file that is not part of this run. */
static void mark_outside_calls(Editor *editor, LLVMValueRef function) {
    FOR_EACH_VALUE (call, edit_calls_of(editor, function)) {
        if (plain_call_is_marked(call))
            continue;
        plain_mark_call(call);
        edit_before(editor, call);
        plain_unsound(editor, pool_printf(&editor->pool, "%s has no body here, and throws nothing",
                                          edit_source_name(editor, function)));
    }
}

void guard_unmodelled(Editor *editor) {
    if (!uses_real_streams(editor))
        drop_streams_start(editor);
    FOR_EACH_FUNCTION (function, editor->ir)
        refuse_by_name(editor, function);
    refuse_lost_exceptions(editor);
    if (editor->failed)
        return;
    size_t count = 0;
    LLVMValueRef example = NULL;
    FOR_EACH_VALUE (function, edit_functions(editor)) {
        if (is_unmodelled(function) && guard(editor, function)) {
            count++;
            if (!example || strstr(ir_name(example), "8ios_base4Init"))
                example = function;
        } else if (LLVMIsDeclaration(function) && text_starts_with(ir_name(function), "_Z") &&
                   !ir_has_attribute(function, "nounwind")) {
            mark_outside_calls(editor, function);
        }
    }
    if (example)
        editor->host->warning(editor->host,
                              "%s: '%s' has no model (%zu in all), so a run needs the real C++ "
                              "library, and no proof can get past such a call",
                              edit_place(editor, example), edit_source_name(editor, example),
                              count);
}
