/* frontend-llvm: reads LLVM IR, as text or bitcode, and verifies it. */
#include "target.h"

static MtlcStatus frontend_llvm_run(const MtlcHost *host, MtlcModule *module) {
    Buffer file = {0};
    MtlcBytes text;
    LLVMModuleRef ir = source_read(host, module, SIZE_MAX, &file, &text)
                           ? ir_load(host, text, host->module_name(module))
                           : NULL;
    free(file.data);
    if (!ir)
        return MTLC_FAILED;
    if (!ir_verify(host, ir, "") || !target_adopt(host, ir)) {
        ir_destroy(ir);
        return MTLC_FAILED;
    }
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-llvm",
    .summary = "Reads LLVM IR, as text (.ll) or bitcode (.bc)",
    .form_in = "source",
    .form_out = "llvm",
    .pure = true,
    .run = frontend_llvm_run,
};
