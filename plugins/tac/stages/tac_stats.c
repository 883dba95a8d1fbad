/* tac-stats: the counts of a program as it was read, and as it is now. */
#include "program.h"

static MtlcStatus tac_stats_run(const MtlcHost *host, MtlcModule *module) {
    const char *before = host->module_property(module, PROPERTY_TAC_COUNTS);
    Buffer text = {0};
    buffer_printf(&text, "{\"before\":%s,\"after\":", before ? before : "null");
    tac_print_counts(&text, host->module_data(module));
    buffer_printf(&text, "}\n");
    return tac_emit_text(host, &text, ".json");
}

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage),
    .name = "tac-stats",
    .summary = "Counts three-address code as it was read and as it is now, in JSON",
    .form_in = "tac",
    .form_out = "text",
    .pure = true,
    .run = tac_stats_run,
};
