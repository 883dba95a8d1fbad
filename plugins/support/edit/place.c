/* Says where in the user's source an instruction came from. Code from a library is blamed on
 * whatever called it. */
#include "blame.h"
#include "edit.h"

#include <string.h>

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

const char *edit_place(Editor *editor, LLVMValueRef where) {
    return blame_place(&editor->pool, where, "include/c++/ <mtlc>", NULL);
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
