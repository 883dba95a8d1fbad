/* frontend-llvm: reads LLVM IR, as text or bitcode, and verifies it. */
#include "target.h"
#include "triple_shim.h"

static MtlcStatus frontend_llvm_check(const MtlcHost *host) {
    bool ok = target_check_texts(host, ".ll", "target", "target triple");
    for (const char *const *input = host->inputs(host); ok && *input; input++) {
        if (!text_ends_with(*input, ".bc") || !file_is_regular(*input))
            continue;
        char *triple = shim_bitcode_triple(*input);
        ok = !triple || target_check_input(host, *input, triple);
        free(triple);
    }
    return ok ? source_check_endings(host, ".ll .bc .ir .o", "LLVM IR") : MTLC_FAILED;
}

static MtlcStatus frontend_llvm_run(const MtlcHost *host, MtlcModule *module) {
    Buffer file = {0};
    MtlcBytes text;
    LLVMModuleRef ir = source_read(host, module, INPUT_MAX_BYTES, &file, &text)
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
    .check = frontend_llvm_check,
    .run = frontend_llvm_run,
};
