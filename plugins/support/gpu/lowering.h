/* The steps of gpu_lower, in the order in which it runs them. Those that return false have
 * reported why. */
#ifndef MTLC_SUPPORT_LOWERING_H
#define MTLC_SUPPORT_LOWERING_H

#include "gpu.h"

#define LIBCLC "/usr/lib/clc/nvptx64--.bc"
#define LIBCLC_HINT LIBCLC ", from the package libclc-22"
#define KEPT_POINTER_RULE "only a pointer into a buffer can be kept in memory"

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef ir;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    Pool pool;
    bool ptx;              /* or else SPIR-V */
    const char *libdevice; /* NULL for SPIR-V, and without a CUDA toolkit */
    /* Set if pointers in `vague_space` must be given the space that they really point into. */
    bool has_vague_pointers;
    unsigned vague_space;
} Lowering;

bool entries_create(Lowering *lowering);
bool indices_lower(Lowering *lowering);
bool printf_lower(Lowering *lowering);
void atomics_define_opencl(Lowering *lowering);
/* Spells each math function as the target's library does. True if anything changed. */
bool math_lower(Lowering *lowering);
bool libraries_link(Lowering *lowering);
bool device_check(Lowering *lowering);
void atomics_lower(Lowering *lowering);
void steer_optimizer(Lowering *lowering);
bool spaces_resolve(Lowering *lowering);
bool variables_move(Lowering *lowering);

void function_make_private(const Lowering *lowering, LLVMValueRef function);
/* OpenCL gives the host no way to reach a variable, so one that no kernel writes is a constant. */
void variables_make_private(LLVMModuleRef ir);
void function_force_inline(LLVMValueRef function);
bool type_points_into(LLVMTypeRef type, unsigned space);
/* The calls of a function. free() the items. */
Values function_calls(LLVMValueRef function);
/* The text of a constant string, or NULL. */
const char *constant_text(LLVMValueRef pointer);

#endif
