#include "speak.h"

#include <string.h>

#define MARK "mtlc-plain"

void plain_property(Editor *editor, PlainCall kind, LLVMValueRef condition, const char *class_name,
                    const char *description) {
    LLVMValueRef holds = LLVMConstNull(editor->i32);
    if (condition && LLVMTypeOf(condition) != editor->i1)
        condition = LLVMBuildIsNotNull(editor->builder, condition, "");
    if (condition)
        holds = LLVMBuildZExt(editor->builder, condition, editor->i32, "");
    LLVMValueRef class_text = edit_text(editor, class_name);
    edit_call(editor, kind == PLAIN_ASSERT ? "__mtlc_assert" : "__mtlc_check", editor->none,
              VALUES(holds, class_text, edit_text(editor, description)));
}

static void approximate(Editor *editor, const char *direction, const char *description) {
    LLVMValueRef direction_text = edit_text(editor, direction);
    edit_call(editor, "__mtlc_approximation", editor->none,
              VALUES(direction_text, edit_text(editor, description)));
}

void plain_conservative(Editor *editor, const char *description) {
    approximate(editor, "conservative", description);
}

void plain_unsound(Editor *editor, const char *description) {
    approximate(editor, "unsound", description);
}

static const struct {
    const char *type, *name;
} unknowns[] = {
    {"i8", "uchar"},    {"i16", "ushort"},  {"i32", "int"},       {"i64", "long"},
    {"ptr", "pointer"}, {"float", "float"}, {"double", "double"},
};

LLVMValueRef plain_unknown(Editor *editor, LLVMTypeRef type) {
    /* Some verifiers let an unknown bool be neither true nor false. */
    if (type == editor->i1)
        return LLVMBuildIsNotNull(editor->builder, plain_unknown(editor, editor->i32), "");
    const char *spelled = edit_type_name(editor, type);
    for (size_t i = 0; i < COUNT_OF(unknowns); i++) {
        if (!text_equals(spelled, unknowns[i].type))
            continue;
        const char *name = pool_printf(&editor->pool, "__VERIFIER_nondet_%s", unknowns[i].name);
        LLVMValueRef call = edit_call(editor, name, type, NULL, 0);
        if (type == editor->i8)
            edit_add_attribute(call, LLVMAttributeReturnIndex, "zeroext");
        return call;
    }
    LLVMValueRef slot = edit_alloca(editor, type, "unknown");
    plain_havoc(editor, slot,
                LLVMConstInt(editor->i64, LLVMABISizeOfType(editor->layout, type), false));
    return LLVMBuildLoad2(editor->builder, type, slot, "");
}

void plain_havoc(Editor *editor, LLVMValueRef pointer, LLVMValueRef size) {
    edit_call(editor, "__VERIFIER_nondet_memory", editor->none, VALUES(pointer, size));
}

void plain_resolve_aliases(Editor *editor) {
    for (LLVMValueRef alias; (alias = LLVMGetFirstGlobalAlias(editor->ir));) {
        LLVMValueRef target = LLVMAliasGetAliasee(alias);
        /* Other code may know it by the alias alone. */
        if (LLVMIsAGlobalObject(target) && ir_is_local(target) && !ir_is_local(alias)) {
            const char *name = pool_printf(&editor->pool, "%s", ir_name(alias));
            LLVMSetValueName2(alias, "", 0);
            LLVMSetValueName2(target, name, strlen(name));
            LLVMSetLinkage(target, LLVMGetLinkage(alias));
        }
        LLVMReplaceAllUsesWith(alias, target);
        shim_global_erase(alias);
    }
}

void plain_settle_offered(LLVMValueRef global, bool keep) {
    if (!keep && LLVMIsAFunction(global))
        shim_function_drop_body(global);
    else if (!keep)
        LLVMSetInitializer(global, NULL);
    LLVMSetLinkage(global, keep ? LLVMInternalLinkage : LLVMExternalLinkage);
}

LLVMValueRef plain_thread_starter(const Editor *editor) {
    static const char *const starters[] = {"pthread_create", "thrd_create", "clone",
                                           "__kmpc_fork_call"};
    for (size_t i = 0; i < COUNT_OF(starters); i++) {
        LLVMValueRef starter = edit_declared(editor, starters[i]);
        if (starter && LLVMGetFirstUse(starter))
            return starter;
    }
    return NULL;
}

void plain_mark_call(LLVMValueRef call) {
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(LLVMGetValueContext(call), MARK, strlen(MARK), "", 0));
}

bool plain_call_is_marked(LLVMValueRef call) {
    return LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, MARK, strlen(MARK));
}
