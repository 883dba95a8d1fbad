/* Clang's C API cannot generate IR. */
#ifndef MTLC_COMPILE_SHIM_H
#define MTLC_COMPILE_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs `clang -cc1` with these words, which end with NULL, and then hands over its diagnostics.
 * NULL if the file did not compile. Several threads may compile at once. */
LLVMModuleRef shim_compile(const char *const *words, LLVMContextRef context,
                           void (*on_diagnostics)(const void *data, const char *text, bool failed),
                           const void *data);

#ifdef __cplusplus
}
#endif

#endif
