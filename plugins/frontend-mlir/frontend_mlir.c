/* frontend-mlir: reads MLIR, as text or bytecode, and verifies it. */
#include "context.h"
#include "target.h"

static MtlcStatus frontend_mlir_check(const MtlcHost *host) {
    return target_check_texts(host, ".mlir", "module ", "llvm.target_triple")
               ? source_check_endings(host, ".mlir .mlirbc", "MLIR")
               : MTLC_FAILED;
}

static MtlcStatus frontend_mlir_run(const MtlcHost *host, MtlcModule *module) {
    Buffer file = {0};
    MtlcBytes text;
    MlirModule read = {NULL};
    if (source_read(host, module, INPUT_MAX_BYTES, &file, &text))
        read = mlir_load(host, text, host->module_name(module),
                         host->option_bool(host, "allow_unregistered"));
    free(file.data);
    if (mlirModuleIsNull(read))
        return MTLC_FAILED;
    host->emit(host, NULL, (void *)read.ptr);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "allow_unregistered",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Accept operations of unknown dialects, in generic syntax, for a later stage."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-mlir",
    .summary = "Reads MLIR in the upstream dialects, as text (.mlir) or bytecode (.mlirbc)",
    .form_in = "source",
    .form_out = "mlir",
    .options = options,
    .pure = true,
    .check = frontend_mlir_check,
    .run = frontend_mlir_run,
};
