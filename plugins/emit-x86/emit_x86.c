/* emit-x86: x86-64 code for Linux (ELF) or Windows (COFF). */
#include "emit.h"
#include "quick/quick.h"

static bool uses(const MtlcHost *host, const char *backend) {
    return text_equals(host->option_string(host, "backend"), backend);
}

static MtlcStatus emit_x86_plan(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    return emit_plan(host, *format ? NULL : "x86_64",
                     text_equals(format, "coff") ? "x86_64-w64-windows-gnu"
                                                 : "x86_64-pc-linux-gnu");
}

static MtlcStatus emit_x86_check(const MtlcHost *host) {
    if (uses(host, "quick") && (host->option_bool(host, "assembly") ||
                                target_is_windows(host->setting(host, MTLC_SETTING_TARGET)))) {
        host->option_error(host, "backend", "the quick back end writes only ELF objects");
        return MTLC_FAILED;
    }
    return MTLC_OK;
}

static MtlcStatus emit_x86_run(const MtlcHost *host, MtlcModule *module) {
    return uses(host, "llvm") ? emit_run(host, module)
                              : quick_run(host, module, uses(host, "mixed"));
}

static const MtlcOption options[] = {
    {.name = "backend",
     .type = MTLC_OPTION_CHOICE,
     .choices = "llvm quick mixed",
     .fallback = "llvm",
     .help = "LLVM's code generator; mtlc's own, which leaves to LLVM what it cannot handle; or "
             "each for the functions where it pays."},
    {.name = "mix_from",
     .type = MTLC_OPTION_INT,
     .fallback = "2000",
     .max = 1000000000,
     .help = "The mixed back end gives LLVM all of a module that has loops and fewer machine "
             "instructions than this."},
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
