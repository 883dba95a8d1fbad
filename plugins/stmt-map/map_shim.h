/* What the C API lacks: quick printing, and the repair of text. */
#ifndef MTLC_STMT_MAP_SHIM_H
#define MTLC_STMT_MAP_SHIM_H

#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints these functions of one module, and none of its metadata. free() the text. */
char *shim_print_functions(const LLVMValueRef *functions, size_t count);
/* For text that is not UTF-8: a copy with U+FFFD for each bad byte. free() it. */
char *shim_repair_utf8(const char *text);

#ifdef __cplusplus
}
#endif

#endif
