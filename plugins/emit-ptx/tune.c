/* Where LLVM's PTX would do more work than nvcc's: it copies a float4 in pieces, and it unrolls
 * less, so that fewer loads are in flight at once. ptxas unrolls further, but only a loop that is
 * not marked as done and that ends in one conditional jump back. */
#include "gpu_shim.h"
#include "ptx.h"

#define VECTOR_BYTES 16
#define MAX_COPY_BYTES 64
#define UNROLL_COUNT 4
/* In instructions. Without loads to overlap, unrolling saves only the loop's own few. */
#define MAX_WHOLLY_UNROLLED 1500
#define MAX_BODY_WITH_LOADS 100
#define MAX_BODY_WITHOUT 40
/* The second is for the loops that the first leaves over. */
#define UNROLL_PASSES                                                                              \
    "function(loop-unroll<O3;no-peeling>,loop-unroll<O3;no-peeling;no-partial;no-runtime>)"

static int unroll_count(const ShimLoop *loop) {
    if (loop->trips > 1 && loop->trips <= MAX_WHOLLY_UNROLLED / loop->size)
        return (int)loop->trips;
    if (!loop->is_innermost || loop->is_convergent || !loop->is_countable || loop->trips == 1)
        return UNROLL_AS_IT_IS;
    unsigned limit = loop->reads_memory ? MAX_BODY_WITH_LOADS : MAX_BODY_WITHOUT;
    return loop->size <= limit ? UNROLL_COUNT : UNROLL_AS_IT_IS;
}

static void copy_as_vectors(LLVMBuilderRef builder, LLVMValueRef call) {
    LLVMValueRef length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    unsigned long long bytes = length ? LLVMConstIntGetZExtValue(length) : 0;
    unsigned alignments[] = {gpu_argument_alignment(call, 0), gpu_argument_alignment(call, 1)};
    if (!bytes || bytes % VECTOR_BYTES || bytes > MAX_COPY_BYTES ||
        (alignments[0] < VECTOR_BYTES && alignments[1] < VECTOR_BYTES) ||
        !LLVMIsNull(LLVMGetOperand(call, 3)))
        return;
    LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetValueContext(call));
    LLVMTypeRef vector = LLVMVectorType(word, VECTOR_BYTES / sizeof(uint32_t));
    gpu_build_before(builder, call);
    for (unsigned i = 0; i < bytes / VECTOR_BYTES; i++) {
        LLVMValueRef index = LLVMConstInt(word, i, false);
        LLVMValueRef from = LLVMBuildGEP2(builder, vector, LLVMGetOperand(call, 1), &index, 1, "");
        LLVMValueRef to = LLVMBuildGEP2(builder, vector, LLVMGetOperand(call, 0), &index, 1, "");
        LLVMValueRef load = LLVMBuildLoad2(builder, vector, from, "");
        LLVMValueRef accesses[] = {LLVMBuildStore(builder, load, to), load};
        for (size_t side = 0; side < COUNT_OF(accesses); side++)
            if (alignments[side] < VECTOR_BYTES)
                LLVMSetAlignment(accesses[side], alignments[side]);
    }
    LLVMInstructionEraseFromParent(call);
}

static bool is_in_loop_of_one_block(LLVMValueRef instruction) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (LLVMGetSuccessor(end, i) == block)
            return true;
    return false;
}

/* LLVM splits no loop with a convergent call, since lanes could end up in different parts. But if
 * every round has a matrix instruction, all lanes make as many rounds. */
static void mark_matrix_calls(LLVMModuleRef ir, bool for_unrolling) {
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++)
        if (cuda_is_matrix_call(all.items[i]))
            gpu_mark_call(all.items[i], "convergent",
                          !for_unrolling || !is_in_loop_of_one_block(all.items[i]));
    free(all.items);
}

static bool unroll(const MtlcHost *host, LLVMModuleRef ir) {
    mark_matrix_calls(ir, true);
    bool needed = shim_mark_loops(ir, unroll_count);
    bool ok = !needed || target_run_passes(host, ir, UNROLL_PASSES);
    mark_matrix_calls(ir, false);
    return ok &&
           (!needed || target_run_passes(
                           host, ir, "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg)"));
}

bool ptx_tune(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++)
        if (LLVMIsAMemCpyInst(all.items[i]))
            copy_as_vectors(builder, all.items[i]);
    free(all.items);
    LLVMDisposeBuilder(builder);
    if (!unroll(host, ir))
        return false;
    ptx_narrow_pointers(ir);
    ptx_guard_slow_work(ir);
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            shim_repeat_on_true(function);
    return true;
}
