/* emit-llvm: writes LLVM IR as text or bitcode. */
#include "ir.h"

static bool wants_text(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (text_equals(format, "auto"))
        return !output || !text_ends_with(output, ".bc");
    return text_equals(format, "text");
}

static MtlcStatus emit_llvm_plan(const MtlcHost *host) {
    if (!wants_text(host))
        host->set_form_out(host, "binary");
    return MTLC_OK;
}

static MtlcStatus emit_llvm_run(const MtlcHost *host, MtlcModule *module) {
    host->set_property(host, MTLC_PROPERTY_EXTENSION, wants_text(host) ? ".ll" : ".bc");
    ir_emit_saved(host, NULL, host->module_data(module), wants_text(host));
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto text bitcode",
     .fallback = "auto",
     .help = "'auto' is bitcode if the output ends in .bc, and text otherwise."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage), .name = "emit-llvm",    .summary = "Writes LLVM IR, as text or bitcode",
    .form_in = "llvm",      .form_out = "text",     .options = options,
    .pure = true,           .plan = emit_llvm_plan, .run = emit_llvm_run,
};
