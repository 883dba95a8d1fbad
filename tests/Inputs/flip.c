/* A wrong stage, whose work shows in what a program prints: x + 1000 becomes x - 1000. With
 * `crash`, it crashes on such an addition instead. */
#include <llvm-c/Core.h>
#include <mtlc/stage.h>
#include <stdlib.h>

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    for (LLVMValueRef f = LLVMGetFirstFunction(ir); f; f = LLVMGetNextFunction(f)) {
        for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b; b = LLVMGetNextBasicBlock(b)) {
            for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i)) {
                if (LLVMGetInstructionOpcode(i) != LLVMAdd ||
                    LLVMGetOperand(i, 1) != LLVMConstInt(LLVMTypeOf(i), 1000, 0))
                    continue;
                if (host->option_bool(host, "crash"))
                    abort();
                LLVMSetOperand(i, 1, LLVMConstNeg(LLVMGetOperand(i, 1)));
            }
        }
    }
    return MTLC_OK;
}

static const MtlcOption options[] = {{.name = "crash", .type = MTLC_OPTION_BOOL}, {0}};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = MTLC_LLVM_MAJOR,
    .name = "flip",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .run = run,
};
