/* fallback: compiles a copy of each input as clang -Oz does, for `link` to compare with. */
#include "fallback.h"
#include "size.h"
#include "tuning.h"

static MtlcStatus fallback_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef copy = LLVMCloneModule(host->module_data(module));
    Tuning tuning;
    LLVMMemoryBufferRef object = NULL;
    if (tuning_open(host, copy, &tuning)) {
        ir_note_included_files(host, copy);
        tuning_run_oz(&tuning);
        object = spare_module_compile(tuning.machine, copy, false);
        if (!object)
            host->error(host, "LLVM cannot write an object for %s", LLVMGetTarget(copy));
        tuning_close(&tuning);
    }
    LLVMDisposeModule(copy);
    if (!object)
        return MTLC_FAILED;
    fallback_record(host, host->module_name(module), ir_buffer_bytes(object));
    LLVMDisposeMemoryBuffer(object);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "fallback",
    .summary = "Keeps what clang -Oz makes of each input, which link uses if that is smaller",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = fallback_run,
};
