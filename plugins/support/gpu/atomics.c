/* Atomics. OpenCL 1.2's functions become LLVM's instructions: libclc has none for 64 bits, and the
 * SPIR-V back end would make them atomic only within a group. */
#include "gpu_shim.h"
#include "lowering.h"

#include <llvm-c/Target.h>
#include <string.h>

static const struct Atomic {
    const char *name;
    LLVMAtomicRMWBinOp when_signed, when_unsigned;
} atomics[] = {
    {"add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"inc", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"dec", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
    {"or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
    {"xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
    {"min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
    {"max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax},
    {"xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
    {"cmpxchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
};

static unsigned device_scope(const Lowering *lowering) {
    return LLVMGetSyncScopeID(lowering->context, "device", strlen("device"));
}

static void define_atomic(Lowering *lowering, LLVMValueRef function, const struct Atomic *atomic) {
    const LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    LLVMBuilderRef builder = lowering->builder;
    LLVMPositionBuilderAtEnd(builder,
                             LLVMAppendBasicBlockInContext(lowering->context, function, ""));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef address = LLVMGetParam(function, 0), old;
    LLVMValueRef value =
        LLVMCountParams(function) > 1
            ? LLVMGetParam(function, 1)
            : LLVMConstInt(LLVMGetReturnType(LLVMGlobalGetValueType(function)), 1, 0);
    if (LLVMCountParams(function) == 3) {
        old = LLVMBuildAtomicCmpXchgSyncScope(builder, address, value, LLVMGetParam(function, 2),
                                              relaxed, relaxed, device_scope(lowering));
        old = LLVMBuildExtractValue(builder, old, 0, "");
    } else {
        bool is_unsigned =
            text_ends_with(ir_name(function), "j") || text_ends_with(ir_name(function), "m");
        old = LLVMBuildAtomicRMWSyncScope(builder,
                                          is_unsigned ? atomic->when_unsigned : atomic->when_signed,
                                          address, value, relaxed, device_scope(lowering));
    }
    LLVMBuildRet(builder, old);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    function_force_inline(function);
}

void atomics_define_opencl(Lowering *lowering) {
    FOR_EACH_FUNCTION (function, lowering->ir) {
        if (!LLVMIsDeclaration(function) || !strstr(ir_name(function), "PU3AS"))
            continue;
        const char *name = gpu_source_name(&lowering->pool, function);
        if (!text_starts_with(name, "atom_") && !text_starts_with(name, "atomic_"))
            continue;
        for (size_t i = 0; i < COUNT_OF(atomics); i++)
            if (text_equals(strchr(name, '_') + 1, atomics[i].name))
                define_atomic(lowering, function, &atomics[i]);
    }
}

/* OpenCL 1.2 can only swap floats, so any other update retries until its swap holds. */
static void update_by_swapping(Lowering *lowering, LLVMValueRef update) {
    LLVMBuilderRef builder = lowering->builder;
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(update);
    LLVMValueRef address = LLVMGetOperand(update, 0),
                 operands[] = {NULL, LLVMGetOperand(update, 1)};
    LLVMTypeRef type = LLVMTypeOf(update);
    LLVMTypeRef bits = LLVMIntTypeInContext(
        lowering->context, LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(lowering->ir), type));
    LLVMBasicBlockRef before = LLVMGetInstructionParent(update), after = shim_split_block(update);
    LLVMBasicBlockRef retry = LLVMInsertBasicBlockInContext(lowering->context, after, "");
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, retry);

    gpu_build_before(builder, LLVMGetBasicBlockTerminator(before));
    LLVMValueRef guess = LLVMBuildLoad2(builder, bits, address, "");
    LLVMSetVolatile(guess, true);
    LLVMPositionBuilderAtEnd(builder, retry);
    LLVMValueRef expected = LLVMBuildPhi(builder, bits, ""), value;
    operands[0] = LLVMBuildBitCast(builder, expected, type, "");
    if (operation == LLVMAtomicRMWBinOpFAdd || operation == LLVMAtomicRMWBinOpFSub)
        value = LLVMBuildBinOp(builder, operation == LLVMAtomicRMWBinOpFAdd ? LLVMFAdd : LLVMFSub,
                               operands[0], operands[1], "");
    else
        value = gpu_call_opencl(builder, operation == LLVMAtomicRMWBinOpFMax ? "fmax" : "fmin",
                                type, operands, 2);
    LLVMValueRef swap = LLVMBuildAtomicCmpXchgSyncScope(
        builder, address, expected, LLVMBuildBitCast(builder, value, bits, ""),
        LLVMGetOrdering(update), LLVMAtomicOrderingMonotonic, device_scope(lowering));
    LLVMValueRef found = LLVMBuildExtractValue(builder, swap, 0, "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, found, expected, ""), after, retry);
    LLVMAddIncoming(expected, (LLVMValueRef[]){guess, found}, (LLVMBasicBlockRef[]){before, retry},
                    2);
    gpu_replace(update, operands[0]);
}

/* Clang's header makes CUDA's atomicCAS fence the whole system, where nvcc's fences nothing. */
static void relax_cuda_swap(const Lowering *lowering, LLVMValueRef swap) {
    LLVMValueRef function = ir_function_of(swap);
    if (strstr(ir_name(function), "AtomicCASP") || strstr(ir_name(function), "atomicCASP")) {
        LLVMSetCmpXchgSuccessOrdering(swap, LLVMAtomicOrderingMonotonic);
        LLVMSetCmpXchgFailureOrdering(swap, LLVMAtomicOrderingMonotonic);
        LLVMSetAtomicSyncScopeID(swap, device_scope(lowering));
    }
}

void atomics_lower(Lowering *lowering) {
    Values all = gpu_instructions(lowering->ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        if (lowering->ptx && LLVMIsAAtomicCmpXchgInst(instruction))
            relax_cuda_swap(lowering, instruction);
        if (lowering->ptx || !LLVMIsAtomic(instruction))
            continue;
        /* LLVM's default is the whole system, which OpenCL 1.2 cannot promise. */
        LLVMSetAtomicSyncScopeID(instruction, device_scope(lowering));
        if (LLVMIsAAtomicRMWInst(instruction) &&
            LLVMGetAtomicRMWBinOp(instruction) >= LLVMAtomicRMWBinOpFAdd &&
            LLVMGetAtomicRMWBinOp(instruction) <= LLVMAtomicRMWBinOpFMin)
            update_by_swapping(lowering, instruction);
    }
    free(all.items);
}
