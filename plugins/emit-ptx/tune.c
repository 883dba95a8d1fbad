/* Two places where LLVM's PTX would do more work than nvcc's: it copies a float4 in halves, and it
 * unrolls less, so that fewer loads are in flight at once. */
#include "gpu_shim.h"
#include "ptx.h"

#define VECTOR_BYTES 16
#define MAX_COPY_BYTES 64
#define MAX_WHOLLY_UNROLLED 1500 /* instructions */
#define MAX_UNROLLED_BODY 100
#define UNROLL_COUNT 4

static int unroll_count(const ShimLoop *loop) {
    if (!loop->is_innermost || loop->is_convergent || !loop->is_countable || loop->trips == 1)
        return UNROLL_AS_IT_IS;
    if (loop->trips && loop->trips <= MAX_WHOLLY_UNROLLED / loop->size)
        return (int)loop->trips;
    return loop->size <= MAX_UNROLLED_BODY ? UNROLL_COUNT : UNROLL_AS_IT_IS;
}

static bool is_vector_aligned(LLVMValueRef call, unsigned argument) {
    LLVMAttributeRef alignment =
        LLVMGetCallSiteEnumAttribute(call, argument + 1, ir_attribute_kind("align"));
    return alignment && LLVMGetEnumAttributeValue(alignment) >= VECTOR_BYTES;
}

static void copy_as_vectors(LLVMBuilderRef builder, LLVMValueRef call) {
    LLVMValueRef length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    unsigned long long bytes = length ? LLVMConstIntGetZExtValue(length) : 0;
    if (!bytes || bytes % VECTOR_BYTES || bytes > MAX_COPY_BYTES || !is_vector_aligned(call, 0) ||
        !is_vector_aligned(call, 1) || !LLVMIsNull(LLVMGetOperand(call, 3)))
        return;
    LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetValueContext(call));
    LLVMTypeRef vector = LLVMVectorType(word, VECTOR_BYTES / sizeof(uint32_t));
    gpu_build_before(builder, call);
    for (unsigned i = 0; i < bytes / VECTOR_BYTES; i++) {
        LLVMValueRef index = LLVMConstInt(word, i, false);
        LLVMValueRef from = LLVMBuildGEP2(builder, vector, LLVMGetOperand(call, 1), &index, 1, "");
        LLVMValueRef to = LLVMBuildGEP2(builder, vector, LLVMGetOperand(call, 0), &index, 1, "");
        LLVMBuildStore(builder, LLVMBuildLoad2(builder, vector, from, ""), to);
    }
    LLVMInstructionEraseFromParent(call);
}

bool ptx_tune(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef callee = ir_callee(all.items[i]);
        if (callee && text_starts_with(ir_name(callee), "llvm.memcpy.p"))
            copy_as_vectors(builder, all.items[i]);
    }
    free(all.items);
    LLVMDisposeBuilder(builder);
    if (!shim_mark_loops(ir, unroll_count))
        return true;
    return target_run_passes(
        host, ir,
        "function(loop-unroll<O3;no-peeling>,sroa,instcombine<no-verify-fixpoint>,"
        "simplifycfg)");
}
