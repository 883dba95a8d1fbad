/* emit-x86: x86-64 code for Linux (ELF) or Windows (COFF). */
#include "emit.h"
#include "quick/quick.h"

static bool uses_quick(const MtlcHost *host) {
    return text_equals(host->option_string(host, "backend"), "quick");
}

static MtlcStatus emit_x86_plan(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    return emit_plan(host, *format ? NULL : "x86_64",
                     text_equals(format, "coff") ? "x86_64-w64-windows-gnu"
                                                 : "x86_64-pc-linux-gnu");
}

static MtlcStatus emit_x86_check(const MtlcHost *host) {
    if (uses_quick(host) && (host->option_bool(host, "assembly") ||
                             target_is_windows(host->setting(host, MTLC_SETTING_TARGET)))) {
        host->option_error(host, "backend", "the quick back end writes only ELF objects");
        return MTLC_FAILED;
    }
    return MTLC_OK;
}

static MtlcStatus emit_x86_run(const MtlcHost *host, MtlcModule *module) {
    return uses_quick(host) ? quick_run(host, module) : emit_run(host, module);
}

static const MtlcOption options[] = {
    {.name = "backend",
     .type = MTLC_OPTION_CHOICE,
     .choices = "llvm quick",
     .fallback = "llvm",
     .help = "LLVM's code generator, or mtlc's own, which leaves to LLVM what it cannot handle."},
    {.name = "fallback",
     .type = MTLC_OPTION_CHOICE,
     .choices = "count warn error",
     .fallback = "count",
     .help = "What to do about each function that the quick back end leaves to LLVM."},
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
    .check = emit_x86_check,
    .run = emit_x86_run,
};
