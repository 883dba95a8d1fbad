/* The many ways in which programs speak to a verifier become the few that plain.h names. */
#include "library.h"

#include <string.h>

static bool is_convention(const char *name) {
    return text_starts_with(name, "__VERIFIER_") || text_starts_with(name, "__CPROVER_") ||
           text_starts_with(name, "nondet_") || text_equals(name, "reach_error");
}

static void rename_to(Editor *editor, LLVMValueRef function, const char *name) {
    LLVMValueRef taken = LLVMGetNamedFunction(editor->ir, name);
    if (!taken) {
        LLVMSetValueName2(function, name, strlen(name));
    } else if (taken != function && LLVMIsDeclaration(taken)) {
        LLVMReplaceAllUsesWith(function, taken);
        LLVMDeleteFunction(function);
    }
}

/* C++ programs often declare these without `extern "C"`. */
static void give_plain_name(Editor *editor, LLVMValueRef function) {
    const char *name = edit_source_name(editor, function);
    if (!is_convention(name) || strpbrk(name, ":<"))
        return;
    if (text_starts_with(name, "nondet_"))
        name = pool_printf(&editor->pool, "__VERIFIER_%s", name);
    rename_to(editor, function, text_equals(name, "__CPROVER_assume") ? "__VERIFIER_assume" : name);
}

#define NONE (-1)

static const struct {
    const char *name;
    int condition, text; /* which arguments they are */
} assertions[] = {
    {"__assert_fail", NONE, 0},
    {"__CPROVER_assert", 0, 1},
    {"__VERIFIER_assert", 0, NONE},
    {"assert", 0, NONE},
};

static void lower_assertion(Editor *editor, LLVMValueRef call, int condition, int text) {
    int count = (int)LLVMGetNumArgOperands(call);
    if (count <= condition || count <= text || LLVMGetFirstUse(call))
        return;
    const char *description = text == NONE ? NULL : plain_text(LLVMGetOperand(call, text));
    edit_before(editor, call);
    plain_property(editor, PLAIN_ASSERT, condition == NONE ? NULL : LLVMGetOperand(call, condition),
                   "assertion", description ? description : "assertion");
    edit_remove_call(editor, call);
}

/* Programs often give reach_error a body that does nothing. The call itself is the fault. */
static void check_error_calls(Editor *editor, LLVMValueRef error) {
    FOR_EACH_VALUE (call, edit_instructions(editor, error))
        if (ir_callee(call) && plain_function_kind(ir_callee(call)) == PLAIN_ASSERT)
            return;
    FOR_EACH_VALUE (call, edit_calls_of(editor, error)) {
        if (plain_call_is_marked(call))
            continue;
        plain_mark_call(call);
        edit_before(editor, call);
        plain_property(editor, PLAIN_CHECK, NULL, "assertion", "the error is not reached");
    }
}

void adopt_conventions(Editor *editor) {
    FOR_EACH_VALUE (function, edit_functions(editor))
        if (LLVMIsDeclaration(function))
            give_plain_name(editor, function);
    for (size_t i = 0; i < COUNT_OF(assertions); i++)
        FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, assertions[i].name)))
            lower_assertion(editor, call, assertions[i].condition, assertions[i].text);
    static const char *const errors[] = {"reach_error", "_Z11reach_errorv", "__VERIFIER_error"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (edit_defined(editor, errors[i]))
            check_error_calls(editor, edit_defined(editor, errors[i]));
}
