/* A stage that waits until `company` of its calls are going on at once, and reports the most that
 * it saw. With `crash`, it crashes then. */
#include <mtlc/stage.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int inside, most;

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    (void)module;
    const int now = ++inside;
    for (int seen = most; seen < now && !atomic_compare_exchange_weak(&most, &seen, now);)
        continue;
    do
        usleep(5000);
    while (most < host->option_int(host, "company"));
    if (host->option_bool(host, "crash"))
        abort();
    host->report(host, "%d\n", (int)most);
    inside--;
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "company", .type = MTLC_OPTION_INT}, {.name = "crash", .type = MTLC_OPTION_BOOL}, {0}};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .name = "meet",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .run = run,
};
