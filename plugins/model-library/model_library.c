/* model-library: gives the calls of libraries a form that a verifier can follow. */
#include "library.h"

static MtlcStatus model_library_run(const MtlcHost *host, MtlcModule *module) {
    Editor editor = editor_open(host, host->module_data(module));
    adopt_conventions(&editor);
    return editor_close(&editor);
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "model-library",
    .summary = "Replaces the C++ run time and library with models that a verifier can follow",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = model_library_run,
};
