/* The optimizer writes IR that LLVM's SPIR-V back end cannot take, or takes wrongly. These bring a
 * module down to what it handles. */
#ifndef MTLC_EMIT_SPIRV_H
#define MTLC_EMIT_SPIRV_H

#include "gpu.h"

/* Runs the rest, and refuses whatever is left that SPIR-V cannot express. */
bool spirv_legalize(const MtlcHost *host, LLVMModuleRef ir);
bool spirv_computes_in_half(LLVMModuleRef ir);

/* A phi of `type` in the builder's place, of what `map` makes of each of the old one's values at
 * the end of its block. Leaves the builder after the phis. */
LLVMValueRef spirv_map_phi(LLVMBuilderRef builder, LLVMValueRef old, LLVMTypeRef type,
                           LLVMValueRef (*map)(LLVMBuilderRef, LLVMValueRef, void *),
                           void *context);

/* Returns whether there were any. */
bool spirv_split_aggregates(LLVMBuilderRef builder, LLVMModuleRef ir);
/* Spells out the intrinsics and instructions that the back end lacks. */
void spirv_rewrite(LLVMBuilderRef builder, LLVMModuleRef ir);
void spirv_recompute_indices(LLVMBuilderRef builder, LLVMModuleRef ir);
/* Computes integers of odd widths in those that SPIR-V has. */
void spirv_widen_integers(LLVMBuilderRef builder, LLVMModuleRef ir);
bool type_is_odd_integer(LLVMTypeRef type);

/* free() the items of both arrays. */
typedef struct {
    VEC(uint32_t) words;
    Strings imports;      /* ends with NULL, and points into the bytes that were repaired */
    bool needs_extension; /* to OpenCL 1.2 */
} Binary;

/* Puts right what the back end is known to write wrongly. */
Binary spirv_repair(MtlcBytes bytes, bool computes_in_half);

#endif
