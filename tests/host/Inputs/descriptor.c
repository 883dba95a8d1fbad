/* A stage whose descriptor is wrong in the way that the macros say. */
#include <mtlc/stage.h>
#include <stdlib.h>

#ifndef ABI
#define ABI MTLC_ABI_MAJOR
#endif
#ifndef LLVM
#define LLVM MTLC_LLVM_MAJOR
#endif
#ifndef SIZE
#define SIZE sizeof(MtlcStage)
#endif
#ifndef FORM
#define FORM "llvm"
#endif

#ifdef CRASH_ON_LOAD
__attribute__((constructor)) static void on_load(void) {
    abort();
}
#endif

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    host->report(host, "saw %s\n", host->module_name(module));
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    .abi_major = ABI,
    .size = SIZE,
    .llvm_major = LLVM,
    .name = "probe",
    .form_in = "llvm",
    .form_out = FORM,
    .run = run,
};
