/* What LLVM's C API lacks for device code. */
#ifndef MTLC_GPU_SHIM_H
#define MTLC_GPU_SHIM_H

#include "analysis_shim.h"

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes a value's type in place. The caller makes its users agree. */
void shim_retype(LLVMValueRef value, LLVMTypeRef type);
/* Turns each constant expression that an instruction uses into instructions. */
void shim_expand_constants(LLVMModuleRef module);
typedef struct {
    unsigned size;     /* in instructions, once the loops inside it are unrolled */
    unsigned trips;    /* 0 unless constant */
    bool is_countable; /* before it starts */
    bool is_innermost;
    bool is_convergent; /* with a barrier or a shuffle in it */
    bool reads_memory;
} ShimLoop;

enum { UNROLL_AS_IT_IS = 0, UNROLL_NEVER = 1, UNROLL_NOT_AT_RUN_TIME = -1 };

/* Marks each loop that has no pragma with what `choose` gives: one of the above, or how many times
 * to unroll it. Returns whether any got such a count. */
bool shim_mark_loops(LLVMModuleRef module, int (*choose)(const ShimLoop *loop));
/* Makes each test at the end of a loop one that goes round again if it is true. */
void shim_repeat_on_true(LLVMValueRef function);
/* The variable or argument that a pointer is into on every path, or some other value. */
LLVMValueRef shim_sole_object(LLVMValueRef pointer);
/* Puts an empty block before an instruction, to be run if `condition` is `when`, and returns it. */
LLVMBasicBlockRef shim_insert_if(LLVMValueRef before, LLVMValueRef condition, bool when);
/* LLVM's own way to choose a machine's pointer sizes is a switch for the whole process. */
void shim_machine_take_layout(LLVMTargetMachineRef machine, LLVMModuleRef module);
/* Gives `to` a copy of the subprogram of `from`, and returns it; NULL if there is none. */
LLVMMetadataRef shim_subprogram_copy(LLVMValueRef from, LLVMValueRef to);

#ifdef __cplusplus
}
#endif

#endif
