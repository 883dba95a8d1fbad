/* The same parser as a stage. With this on MTLC_PLUGIN_PATH, every pipeline reads .pebble files. */
#include "pebble.h"

#include <mtlc/stage.h>
#include <string.h>

static void relay(void *user_data, MtlcDiagSeverity severity, const char *message) {
    const MtlcHost *host = user_data;
    host->relay(host, message, severity == MTLC_DIAG_ERROR);
    host->relay(host, "\n", false);
}

static MtlcStatus read_pebble(const MtlcHost *host, MtlcModule *source) {
    bool lines = host->setting(host, MTLC_SETTING_LOCATIONS);
    for (const char *const *flag = host->flags(host); *flag; flag++)
        lines |= strcmp(*flag, "-g") == 0;
    void *ir = mtlc_module_release_ir(
        pebble_compile(host->module_name(source), lines, relay, (void *)host));
    if (!ir)
        return MTLC_FAILED;
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = MTLC_LLVM_MAJOR,
    .name = "frontend-pebble",
    .summary = "Reads the Pebble example language",
    .form_in = "source",
    .form_out = "llvm",
    .run = read_pebble,
};
