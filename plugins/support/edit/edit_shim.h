/* What LLVM's C API lacks for rewriting functions and reading C++ names. */
#ifndef MTLC_SUPPORT_EDIT_SHIM_H
#define MTLC_SUPPORT_EDIT_SHIM_H

#include <llvm-c/Core.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes one edge from `from` out of the block's phis. */
void shim_block_forget_edge(LLVMBasicBlockRef block, LLVMBasicBlockRef from);
void shim_function_drop_unreachable(LLVMValueRef function);
void shim_global_erase(LLVMValueRef global);
/* Leaves a declaration, with external linkage. */
void shim_function_drop_body(LLVMValueRef function);
/* A function of another type that takes over the name, body, attributes and uses. The caller gives
 * the old parameters' uses to the new ones, and deletes the old function. */
LLVMValueRef shim_function_retype(LLVMValueRef function, LLVMTypeRef type);
/* Such as "llvm.abs", without the types. */
const char *shim_intrinsic_base_name(unsigned id, size_t *length);
bool shim_instruction_is_dead(LLVMValueRef instruction);
bool shim_instruction_may_write(LLVMValueRef instruction);
/* Adds up the constant offsets that lead to a pointer, and returns what they start from. */
LLVMValueRef shim_pointer_base(LLVMModuleRef ir, LLVMValueRef pointer, int64_t *offset);

typedef enum { NAME_SCOPE, NAME_BASE, NAME_PARAMETERS } NamePart;
/* Part of a mangled function name, or NULL if it is none; free() it. */
char *shim_name_part(const char *symbol, NamePart part);

#ifdef __cplusplus
}
#endif

#endif
