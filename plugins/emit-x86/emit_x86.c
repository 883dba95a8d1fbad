/* emit-x86: x86-64 code for Linux (ELF) or Windows (COFF). */
#include "emit.h"

static MtlcStatus emit_x86_plan(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    return emit_plan(host, *format ? NULL : "x86_64",
                     text_equals(format, "coff") ? "x86_64-w64-windows-gnu"
                                                 : "x86_64-pc-linux-gnu");
}

static const MtlcOption options[] = {
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "elf coff",
     .help = "ELF for Linux or COFF for Windows. The default is the pipeline's target, or ELF."},
    EMIT_OPTIONS,
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-x86",
    .summary = "Generates x86-64 code: an ELF or COFF object, or assembly",
    .form_in = "llvm",
    .form_out = "object",
    .options = options,
    .pure = true,
    .plan = emit_x86_plan,
    .run = emit_run,
};
