/* Functions' names as words of a pipeline file. A symbol may hold any byte; a word may not. */
#include "tuning.h"

#include <ctype.h>

void name_print(Buffer *text, LLVMValueRef function) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        buffer_printf(text, c > ' ' && c <= '~' && c != '%' ? "%c" : "%%%02X", c);
    }
}

LLVMValueRef name_find(LLVMModuleRef ir, const char *word) {
    Buffer name = {0};
    for (const char *at = word; *at; at++) {
        char c = *at;
        if (c == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            c = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        buffer_add(&name, &c, 1);
    }
    LLVMValueRef function = LLVMGetNamedFunctionWithLength(ir, buffer_text(&name), name.size);
    free(name.data);
    return function && function_is_tunable(function) ? function : NULL;
}
