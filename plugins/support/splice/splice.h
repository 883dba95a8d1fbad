/* Moving definitions between two versions of a module, for validation and bisection. Globals are
 * matched by name. LLVM's linker does the joining, once every shared symbol is public. */
#ifndef MTLC_SUPPORT_SPLICE_H
#define MTLC_SUPPORT_SPLICE_H

#include "ir.h"
#include "splice_shim.h"

/* NULL after an error. */
LLVMModuleRef splice_copy(const MtlcHost *host, LLVMContextRef context, LLVMModuleRef module);
/* The module's global of the same name as another module's, or NULL. */
LLVMValueRef splice_find_like(LLVMModuleRef module, LLVMValueRef global);
bool splice_contains(const Values *kept, LLVMValueRef global);
/* Leaves only the `kept` definitions, and with `constants` the constants too. */
void splice_keep_only(LLVMModuleRef module, const Values *kept, bool constants);
/* Puts the definitions of these globals of `before` into `after`, where handles to those that they
 * replace go stale. The caller knows that they fit. False after an error. */
bool splice_definitions(const MtlcHost *host, LLVMModuleRef after, LLVMModuleRef before,
                        const Values *globals);

#endif
