/* Taking modules apart, where LLVM's C API cannot. */
#ifndef MTLC_SPLICE_SHIM_H
#define MTLC_SPLICE_SHIM_H

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Drops the body, initializer or aliasee. An alias or ifunc is replaced, so the handle dies. */
void shim_make_declaration(LLVMValueRef global);
/* A copy of the module, in its context, with no bodies but the function's and its callees'. */
LLVMModuleRef shim_clone_around(LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
