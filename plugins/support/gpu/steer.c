/* Steers the optimizer towards code that suits the target. */
#include "gpu_shim.h"
#include "lowering.h"

/* Keeps out of SPIR-V two things that OpenCL 1.2 lacks: the generic space, through which clang
 * makes every null pointer, and the tables in global memory that the optimizer makes of switches.
 */
static void keep_to_opencl_1_2(Lowering *lowering) {
    LLVMValueRef null =
        LLVMConstNull(LLVMPointerTypeInContext(lowering->context, SPACE_SPIRV_GENERIC));
    for (unsigned space = 0; space < SPACE_SPIRV_GENERIC; space++) {
        LLVMTypeRef type = LLVMPointerTypeInContext(lowering->context, space);
        LLVMValueRef cast = LLVMConstAddrSpaceCast(null, type);
        if (LLVMIsAConstantExpr(cast))
            LLVMReplaceAllUsesWith(cast, LLVMConstNull(type));
    }
    variables_make_private(lowering->ir);
    FOR_EACH_FUNCTION (function, lowering->ir)
        if (!LLVMIsDeclaration(function))
            LLVMAddTargetDependentFunctionAttr(function, "no-jump-tables", "true");
}

/* emit-ptx unrolls such loops itself, and could not tell which of them had been unrolled before. */
static int leave_to_emitter(const ShimLoop *loop) {
    (void)loop;
    return UNROLL_NOT_AT_RUN_TIME;
}

/* A driver for CPUs saves each thread's values at every barrier, so copies of one cost it dearly.
 */
static int leave_barriers_to_driver(const ShimLoop *loop) {
    return loop->is_convergent ? UNROLL_NEVER : UNROLL_AS_IT_IS;
}

/* SPIR-V cannot say that a signed sum does not wrap, so a driver would check for that in each row
 * of a[row + x]. The sum is made in 64 bits instead. */
static void widen_index_sums(Lowering *lowering) {
    LLVMBuilderRef builder = lowering->builder;
    Values all = gpu_instructions(lowering->ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef address = LLVMIsAGetElementPtrInst(all.items[i]);
        int last = address ? LLVMGetNumOperands(address) - 1 : 0;
        LLVMValueRef index = last ? LLVMIsASExtInst(LLVMGetOperand(address, last)) : NULL;
        LLVMValueRef sum = index ? LLVMIsABinaryOperator(LLVMGetOperand(index, 0)) : NULL;
        if (!sum || LLVMGetInstructionOpcode(sum) != LLVMAdd || !LLVMGetNSW(sum))
            continue;
        gpu_build_before(builder, address);
        LLVMValueRef a = LLVMBuildSExt(builder, LLVMGetOperand(sum, 0), LLVMTypeOf(index), "");
        LLVMValueRef b = LLVMBuildSExt(builder, LLVMGetOperand(sum, 1), LLVMTypeOf(index), "");
        LLVMSetOperand(address, last, LLVMBuildNSWAdd(builder, a, b, ""));
    }
    free(all.items);
}

void steer_optimizer(Lowering *lowering) {
    shim_mark_loops(lowering->ir, lowering->ptx ? leave_to_emitter : leave_barriers_to_driver);
    if (lowering->ptx)
        return;
    keep_to_opencl_1_2(lowering);
    widen_index_sums(lowering);
}
