/* LLVM's C API cannot look inside archives, or edit an object. */
#ifndef MTLC_OBJECT_SHIM_H
#define MTLC_OBJECT_SHIM_H

#include <llvm-c/Error.h>
#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Visits the symbols that an object, or the objects in an archive, use but do not define. Any
 * other kind of file has none. */
void shim_each_undefined(const char *path,
                         void (*visit)(void *context, const char *name, size_t length),
                         void *context);

/* Copies an ELF object. Each defined symbol for which `kept_length` is not 0 becomes local, and
 * its name is cut to that length. If there is no such symbol, `result` is left alone. */
LLVMErrorRef shim_demote(const char *bytes, size_t size,
                         size_t (*kept_length)(const char *name, size_t length),
                         LLVMMemoryBufferRef *result);

#ifdef __cplusplus
}
#endif

#endif
