#include "process.h"

#include "cache/shortcut.h"
#include "validate.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_JOBS 4096

/* jemalloc's settings, where it is linked. Each module reuses the memory of the one before it, so
 * handing pages back to the system would only mean faulting them in again. */
MTLC_EXPORT const char *malloc_conf = "dirty_decay_ms:-1,oversize_threshold:0";

static bool stage_loaded_foreign;

bool process_parse_jobs(const char *what, const char *value, size_t *jobs) {
    char *end = NULL;
    long number = strtol(value, &end, 10);
    *jobs = (size_t)number;
    return (!*end && number >= 1 && number <= MAX_JOBS) ||
           diag_error(NOWHERE, "%s takes a number from 1 to %d, not '%s'", what, MAX_JOBS, value);
}

bool process_parse_param(const char *what, const char *value, Pool *pool, Request *request) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value)
        return diag_error(NOWHERE, "%s takes NAME=VALUE, not '%s'", what, value);
    const char *name = pool_printf(pool, "%.*s", (int)(equals - value), value);
    VEC_PUSH(request->params, (Pair){name, equals + 1});
    return true;
}

bool process_recall(Run *run, ExitCode *code) {
    *code = EXIT_USAGE;
    if (!cache_open(run))
        return true;
    if (!shortcut_take(run))
        return false;
    if (output_check(run, run->results.count > 1))
        *code = process_conclude(run, trace_repeat(&run->cache->whole) && reports_write(run));
    return true;
}

bool process_schedule(Run *run) {
    stage_loaded_foreign |= pairs_get(&run->settings, MTLC_SETTING_FOREIGN) != NULL;
    bool ok = schedule_run(run);
    ok &= reports_write(run);
    validate_summarize(run);
    return ok;
}

ExitCode process_conclude(Run *run, bool ok) {
    ok = ok && output_write(run);
    return run->refuted ? EXIT_REFUTED : ok ? EXIT_DONE : EXIT_FAILED;
}

ExitCode process_replay(Run *run, bool checked) {
    static const char missed[] =
        "note: no reproducer was written: a second run did not get as far\n";
    if (checked && run->replay.step < run->steps.count)
        schedule_run(run);
    if (!run->replay.reached)
        fd_write_all(STDERR_FILENO, missed, sizeof(missed) - 1);
    return EXIT_CRASHED;
}

int process_end(int code) {
    signals_expect_exit();
    if (fflush(stdout) != 0 && code == EXIT_DONE) {
        diag_error(NOWHERE, "cannot write to standard output: %s", strerror(errno));
        code = EXIT_FAILED;
    }
#ifndef MTLC_SANITIZE
    /* LLVM's destructors take a tenth of a small compilation. A third party's may have work to do.
     */
    if (!loader_opened_foreign() && !stage_loaded_foreign && fflush(NULL) == 0)
        _exit(code);
#endif
    return code;
}
