/* Links library models into a program. Only what the program needs comes along, and it is private,
 * so that the output can still be linked with the real library. */
#include "speak.h"

#include <llvm-c/Linker.h>
#include <string.h>

/* No call of these shows until exceptions are lowered. */
static const char *const exception_hooks[] = {"__mtlc_catches", "__mtlc_uncaught", NULL};

static void forget_processor(LLVMValueRef function) {
    static const char *const keys[] = {"target-cpu", "target-features", "tune-cpu"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, keys[i],
                                         strlen(keys[i]));
}

/* A model takes the place for a result as an ordinary parameter. It also has debug information, so
 * its calls need a location. */
static void fit_calls(Editor *editor, LLVMValueRef model) {
    FOR_EACH_VALUE (call, edit_calls_of(editor, model)) {
        if (!edit_attribute(model, 1, "sret"))
            edit_remove_attributes(call, 1, "sret");
        edit_before(editor, call);
        LLVMInstructionSetDebugLoc(call, LLVMGetCurrentDebugLocation2(editor->builder));
    }
}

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
        if (LLVMIsAFunction(model))
            forget_processor(model);
        if (!own && list_contains(exception_hooks, name))
            own = LLVMAddFunction(ir, name, LLVMGlobalGetValueType(model));
        if (!own || LLVMIsDeclaration(own))
            VEC_PUSH(names, pool_printf(pool, "%s", name));
    }
    free(globals.items);
    pool_adopt(pool, names.items);
    return names;
}

void plain_link_module(Editor *editor, LLVMModuleRef models) {
    LLVMModuleRef ir = editor->ir;
    if (!editor->failed && LLVMPointerSize(editor->layout) != sizeof(uint64_t)) {
        editor->host->error(editor->host, "the library models are for 64-bit targets, not for %s",
                            LLVMGetTarget(ir));
        editor->failed = true;
    }
    if (editor->failed) {
        LLVMDisposeModule(models);
        return;
    }
    LLVMSetTarget(models, LLVMGetTarget(ir));
    LLVMSetDataLayout(models, LLVMGetDataLayoutStr(ir));
    Strings names = offer_models(ir, models, &editor->pool);
    editor->failed = LLVMLinkModules2(ir, models);
    for (size_t i = 0; !editor->failed && i < names.count; i++) {
        LLVMValueRef model = ir_find_global(ir, names.items[i], strlen(names.items[i]));
        if (model && !list_contains(exception_hooks, names.items[i]))
            LLVMSetLinkage(model, LLVMInternalLinkage);
        else if (model)
            LLVMSetLinkage(model, LLVMExternalLinkage);
        if (model && LLVMIsAFunction(model))
            fit_calls(editor, model);
    }
}

bool plain_link_models(const MtlcHost *host, LLVMModuleRef ir, MtlcBytes bitcode) {
    LLVMModuleRef models = ir_parse(host, LLVMGetModuleContext(ir), bitcode, "library models");
    if (!models)
        return false;
    Editor editor = editor_open(host, ir);
    plain_link_module(&editor, models);
    return editor_close(&editor) == MTLC_OK;
}
