/* emit-arm64: AArch64 code for Linux. */
#include "emit.h"

static MtlcStatus emit_arm64_plan(const MtlcHost *host) {
    return emit_plan(host, "aarch64", "aarch64-unknown-linux-gnu");
}

static const MtlcOption options[] = {EMIT_OPTIONS, {0}};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-arm64",
    .summary = "Generates AArch64 code: an ELF object, or assembly",
    .form_in = "llvm",
    .form_out = "object",
    .options = options,
    .pure = true,
    .plan = emit_arm64_plan,
    .run = emit_run,
};
