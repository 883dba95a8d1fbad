/* frontend-tac: reads three-address code. */
#include "program.h"
#include "source.h"

static MtlcStatus frontend_tac_check(const MtlcHost *host) {
    return source_check_endings(host, ".ir", "three-address code");
}

static MtlcStatus frontend_tac_run(const MtlcHost *host, MtlcModule *module) {
    Buffer file = {0}, error = {0}, counts = {0};
    MtlcBytes text;
    MtlcTac *tac = NULL;
    if (source_read(host, module, TAC_MAX_BYTES, &file, &text))
        tac = tac_read(host->module_name(module), text, false, &error);
    if (tac) {
        tac_print_counts(&counts, tac);
        host->set_property(host, PROPERTY_TAC_COUNTS, counts.data);
        host->emit(host, NULL, tac);
    } else {
        host->relay(host, buffer_text(&error), true);
    }
    free(file.data);
    free(error.data);
    free(counts.data);
    return tac ? MTLC_OK : MTLC_FAILED;
}

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage),
    .name = "frontend-tac",
    .summary = "Reads three-address code (.ir)",
    .form_in = "source",
    .form_out = "tac",
    .pure = true,
    .check = frontend_tac_check,
    .run = frontend_tac_run,
};
