/* Clang's C API cannot generate IR. */
#ifndef MTLC_COMPILE_SHIM_H
#define MTLC_COMPILE_SHIM_H

#include <llvm-c/Types.h>
#include <mtlc/stage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs `clang -cc1` with these words, which end with NULL, and tells the host of its diagnostics
 * and of what it read. NULL if the file did not compile. Several threads may compile at once. */
LLVMModuleRef shim_compile(const MtlcHost *host, const char *const *words, LLVMContextRef context,
                           bool fail_silently);

#ifdef __cplusplus
}
#endif

#endif
