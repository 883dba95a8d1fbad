/* emit-tac: writes three-address code. */
#include "program.h"

static MtlcStatus emit_tac_run(const MtlcHost *host, MtlcModule *module) {
    const MtlcTac *tac = host->module_data(module);
    Buffer text = {0};
    tac_print(&text, tac, host->option_bool(host, "lines"));
    /* This falls off the end too, and does not look like a failure to write. */
    if (tac->count == 0)
        buffer_printf(&text, "entry:\n");
    return tac_emit_text(host, &text, ".ir");
}

static const MtlcOption options[] = {
    {.name = "lines",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Give each statement's source line in a comment."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage), .name = "emit-tac",  .summary = "Writes three-address code",
    .form_in = "tac",      .form_out = "text",  .options = options,
    .pure = true,          .run = emit_tac_run,
};
