/* Says where in the user's source an instruction came from. Code from a library is blamed on
 * whatever called it. */
#include "edit.h"

#include <string.h>

#define MAX_CALLERS 64

const char *edit_source_name(Editor *editor, LLVMValueRef global) {
    return pool_adopt(&editor->pool, shim_demangle(ir_name(global), false));
}

const char *edit_type_name(Editor *editor, LLVMTypeRef type) {
    char *printed = LLVMPrintTypeToString(type);
    const char *name = pool_printf(&editor->pool, "%s", printed);
    LLVMDisposeMessage(printed);
    return name;
}

bool edit_is_from_library(LLVMValueRef function) {
    static const char *const folders[] = {"include/c++/", "-gnu/c++/", "<mtlc>"};
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(function, &length);
    for (size_t i = 0; length && i < COUNT_OF(folders); i++)
        if (memmem(file, length, folders[i], strlen(folders[i])))
            return true;
    return false;
}

/* An instruction that uses a value, maybe through constants and variables; or NULL. */
static LLVMValueRef some_user(LLVMValueRef value) {
    for (int depth = 0; depth < MAX_CALLERS && LLVMGetFirstUse(value); depth++) {
        value = LLVMGetUser(LLVMGetFirstUse(value));
        if (LLVMIsAInstruction(value))
            return value;
    }
    return NULL;
}

const char *edit_place(Editor *editor, LLVMValueRef where) {
    LLVMValueRef at = LLVMIsAInstruction(where) ? where : some_user(where);
    if (!at)
        return pool_printf(&editor->pool, "in '%s'", edit_source_name(editor, where));
    for (int depth = 0; depth < MAX_CALLERS && edit_is_from_library(ir_function_of(at)); depth++) {
        LLVMValueRef caller = some_user(ir_function_of(at));
        at = caller ? caller : at;
    }
    const char *function = edit_source_name(editor, ir_function_of(at));
    while (!LLVMGetDebugLocLine(at) && LLVMGetNextInstruction(at))
        at = LLVMGetNextInstruction(at);
    if (!LLVMGetDebugLocLine(at))
        return pool_printf(&editor->pool, "in function '%s'", function);
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(at, &length);
    return pool_printf(&editor->pool, "%.*s:%u: in function '%s'", (int)length, file,
                       LLVMGetDebugLocLine(at), function);
}

void edit_refuse(Editor *editor, LLVMValueRef where, const char *format, ...) {
    if (editor->failed)
        return;
    editor->failed = true;
    Buffer reason = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&reason, format, args);
    va_end(args);
    editor->host->error(editor->host, "%s: %s", edit_place(editor, where), reason.data);
    free(reason.data);
}
