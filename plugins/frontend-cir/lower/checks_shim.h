/* Checks that LLVM's C API lacks, for things that LLVM would otherwise take on trust. */
#ifndef MTLC_CIR_CHECKS_SHIM_H
#define MTLC_CIR_CHECKS_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Works out which types overload the intrinsic. NULL if it has no form of this function type. */
LLVMValueRef shim_declare_intrinsic(LLVMModuleRef module, unsigned id, LLVMTypeRef type);
/* Whether inline assembly with these constraints can have this function type. */
bool shim_constraints_fit(const char *constraints, LLVMTypeRef type);

#ifdef __cplusplus
}
#endif

#endif
