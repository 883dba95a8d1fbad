/* The questions and edits that only ml-rewrite needs, and that LLVM's C API lacks. The decisions
 * stay in C. */
#ifndef MTLC_REWRITE_IR_SHIM_H
#define MTLC_REWRITE_IR_SHIM_H

#include "analysis_shim.h"

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The pointer that this is a constant number of bytes from. */
LLVMValueRef shim_strip_offsets(LLVMValueRef pointer, LLVMModuleRef module, int64_t *offset);
/* The constant in every lane, or NULL. */
LLVMValueRef shim_splat(LLVMValueRef constant);
/* Whether it may be undef, in whole or in part. */
bool shim_has_undef(LLVMValueRef value);
bool shim_is_dso_local(LLVMValueRef global);
bool shim_is_swift_error(LLVMValueRef value);
bool shim_has_side_effects(LLVMValueRef instruction);

/* Hears of each argument, instruction and constant, with what stands for it in the copy. */
typedef void CopyVisitor(void *context, LLVMValueRef original, LLVMValueRef copy);
/* A copy in another module of the same context, which gets declarations of all that it names. It
 * has no debug information, and compiles to the same instructions. */
LLVMValueRef shim_copy_function(LLVMValueRef function, LLVMModuleRef into, const char *name,
                                CopyVisitor *visit, void *context);

/* Deletes those of the values that nothing needs, and then their operands likewise. */
void shim_delete_dead(LLVMValueRef *values, size_t count);
void shim_move_before(LLVMValueRef instruction, LLVMValueRef before);
/* Takes away the attributes and metadata by which an instruction could give poison. */
void shim_forget_promises(LLVMValueRef instruction);
/* Puts on a call what it would otherwise learn from its callee. */
void shim_adopt_callee_attributes(LLVMValueRef call);

/* Hears of each machine instruction. `jump` is how far away it may branch to, or 0. */
typedef void CodeVisitor(void *context, uint64_t offset, int64_t jump, double cycles);
/* False if the code cannot be read. The target's disassembler must have been registered. */
bool shim_each_machine_instruction(LLVMTargetMachineRef machine, const char *code, size_t size,
                                   CodeVisitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
