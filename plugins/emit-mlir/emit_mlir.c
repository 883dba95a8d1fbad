/* emit-mlir: writes MLIR as text or bytecode. */
#include "context.h"

static bool wants_bytecode(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (text_equals(format, "auto"))
        return output && text_ends_with(output, ".mlirbc");
    return text_equals(format, "bytecode");
}

static MtlcStatus emit_mlir_plan(const MtlcHost *host) {
    if (wants_bytecode(host))
        host->set_form_out(host, "binary");
    return MTLC_OK;
}

static MtlcStatus emit_mlir_run(const MtlcHost *host, MtlcModule *module) {
    unsigned style = wants_bytecode(host) ? MLIR_BYTECODE : 0;
    if (text_equals(host->option_string(host, "format"), "generic"))
        style |= MLIR_GENERIC;
    if (host->option_bool(host, "locations"))
        style |= MLIR_LOCATIONS;
    Buffer bytes = mlir_write((MlirModule){host->module_data(module)}, style);
    host->set_property(host, MTLC_PROPERTY_EXTENSION, wants_bytecode(host) ? ".mlirbc" : ".mlir");
    host->emit_saved(host, NULL, (MtlcBytes){bytes.data, bytes.size});
    free(bytes.data);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto text generic bytecode",
     .fallback = "auto",
     .help = "'auto' is bytecode if the output ends in .mlirbc, and text otherwise."},
    {.name = "locations",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Print each operation's source location."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage), .name = "emit-mlir",    .summary = "Writes MLIR, as text or bytecode",
    .form_in = "mlir",      .form_out = "text",     .options = options,
    .pure = true,           .plan = emit_mlir_plan, .run = emit_mlir_run,
};
