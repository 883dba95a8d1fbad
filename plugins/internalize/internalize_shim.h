/* LLVM's C API has no internalizer, and does not tell which functions passes may call unasked. */
#ifndef MTLC_INTERNALIZE_SHIM_H
#define MTLC_INTERNALIZE_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes private each definition that `is_unseen`, unless it is marked `used`, shares a comdat with
 * one that stays, or is a library function that passes know. */
void shim_internalize(LLVMModuleRef module, bool (*is_unseen)(void *context, LLVMValueRef global),
                      void *context);

#ifdef __cplusplus
}
#endif

#endif
