/* A stage with a planted bug: it changes the initial value of `limits`, an array of two ints. */
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <mtlc/stage.h>

static MtlcStatus bump_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(ir));
    LLVMValueRef items[] = {LLVMConstInt(type, 3, false), LLVMConstInt(type, 8, false)};
    LLVMSetInitializer(LLVMGetNamedGlobal(ir, "limits"), LLVMConstArray2(type, items, 2));
    return MTLC_OK;
}

MTLC_EXPORT const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = LLVM_VERSION_MAJOR,
    .name = "bump",
    .summary = "Changes an initial value",
    .form_in = "llvm",
    .form_out = "llvm",
    .run = bump_run,
};
