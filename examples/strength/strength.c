/* A stage that turns division by a power of two into a shift. It has a bug, on purpose, for
 * `validate: true` to find: see docs/validation.md. */
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <mtlc/stage.h>

/* The power of two that a division is by, or 0. */
static unsigned shift_for(LLVMValueRef division) {
    LLVMValueRef divisor = LLVMIsAConstantInt(LLVMGetOperand(division, 1));
    if (!divisor || LLVMGetIntTypeWidth(LLVMTypeOf(division)) > 64)
        return 0;
    long long value = LLVMConstIntGetSExtValue(divisor);
    return value > 1 && !(value & (value - 1)) ? (unsigned)__builtin_ctzll(value) : 0;
}

static void reduce(LLVMBuilderRef builder, LLVMValueRef at) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
    if ((opcode != LLVMUDiv && opcode != LLVMSDiv) || !shift_for(at))
        return;
    /* The bug: sdiv rounds toward zero, but ashr rounds down. */
    LLVMOpcode shift = opcode == LLVMUDiv ? LLVMLShr : LLVMAShr;
    LLVMValueRef amount = LLVMConstInt(LLVMTypeOf(at), shift_for(at), 0);
    LLVMPositionBuilderBefore(builder, at);
    LLVMReplaceAllUsesWith(at, LLVMBuildBinOp(builder, shift, LLVMGetOperand(at, 0), amount, ""));
    LLVMInstructionEraseFromParent(at);
}

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    for (LLVMValueRef function = LLVMGetFirstFunction(ir); function;
         function = LLVMGetNextFunction(function)) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block)) {
            for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
                next = LLVMGetNextInstruction(at);
                reduce(builder, at);
            }
        }
    }
    LLVMDisposeBuilder(builder);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = LLVM_VERSION_MAJOR,
    .name = "strength",
    .summary = "Turns division by a power of two into a shift, wrongly",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = run,
    .isolated = true,
};
