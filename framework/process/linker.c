/* lld spends most of a small link on loading LLVM, which this process has loaded already. So a fork
 * runs it as a library. It stays a process of its own, since lld exits and keeps global state. */
#include "call.h"
#include "cleanup.h"
#include "process.h"

#include <dlfcn.h>
#include <unistd.h>

static bool takes(const char *const *argv) {
    /* During a join no other stage runs, so no thread can hold a lock that the fork needs. */
    const Call *call = call_current();
    if (!call || call->step->plugin->stage.shape != MTLC_MANY_TO_ONE ||
        !text_equals(argv[0], MTLC_LLVM_BIN_DIR "/ld.lld"))
        return false;
    /* The emulation is what makes ld.lld act as a linker for MinGW. */
    for (; argv[1]; argv++)
        if (text_equals(argv[0], "-m") && !text_starts_with(argv[1], "elf") &&
            !text_starts_with(argv[1], "aarch64"))
            return false;
    return true;
}

static int lld_main(const char *const *argv) {
    void *library = dlopen("$ORIGIN/../" MTLC_LIBRARY_DIR "/libmtlc-lld.so", RTLD_LAZY);
    int (*entry)(const char *const *, size_t) = library ? dlsym(library, "shim_lld_main") : NULL;
    size_t count = 1;
    while (argv[count])
        count++;
    if (entry)
        return entry(argv, count);
    execv(argv[0], (char *const *)argv);
    diag_error(NOWHERE, "cannot run '%s'", argv[0]);
    return EXIT_FAILURE;
}

void process_embed_linker(void) {
    static const StandIn linker = {takes, lld_main};
    cleanup_use_stand_in(&linker);
}
