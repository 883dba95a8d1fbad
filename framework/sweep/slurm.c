/* A sweep as a Slurm job array: submit, wait, merge. Slurm does the scheduling.
 *
 * The tasks write their results and logs to a folder in the current directory, which the nodes
 * must share. The folder stays unless every shard arrived, and the job outlives this process. */
#include "cleanup.h"
#include "output.h"
#include "state.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LOOK_NANOSECONDS 200000000L
#define MAX_SECONDS_BETWEEN_QUERIES 30.0
#define MAX_FAILED_QUERIES 20

/* The user's words are its arguments and never part of its text. */
static const char script[] = "#!/bin/sh\n"
                             "program=$1 count=$2 folder=$3 task=$SLURM_ARRAY_TASK_ID\n"
                             "shift 3\n"
                             "exec \"$program\" --shard \"$task/$count\" "
                             "--results \"$folder/$task.json\" \"$@\"\n";

/* Runs a command and frees its words. NULL if it failed, with what went wrong in `*why`. */
static const char *ask(Pool *pool, Strings words, const char **why) {
    Buffer printed = {0};
    double cpu = 0;
    VEC_PUSH(words, NULL);
    int status = cleanup_run_child(words.items, &printed, &cpu);
    *why = status < 0 ? pool_printf(pool, "cannot run '%s': %s; Debian has it in slurm-client",
                                    words.items[0], strerror(errno))
                      : buffer_text(&printed);
    pool_adopt(pool, printed.data);
    free(words.items);
    return status == 0 ? buffer_text(&printed) : NULL;
}

/* The job's id, or NULL after an error. */
static const char *submit(Sweep *sweep, const char *folder, size_t count) {
    Pool *pool = &sweep->pool;
    const char *path = path_resolve(pool, folder, "task.sh"), *why = NULL;
    const char *self = pool_adopt(pool, realpath("/proc/self/exe", NULL));
    if (!output_replace(path, (MtlcBytes){script, strlen(script)}, true))
        return NULL;
    Strings words = {0};
    VEC_PUSH(words, "sbatch");
    VEC_PUSH(words, "--parsable");
    VEC_PUSH(words, "--job-name=mtlc-sweep");
    VEC_PUSH(words, pool_printf(pool, "--array=1-%zu", count));
    VEC_PUSH(words, pool_printf(pool, "--output=%s/%%a.log", folder));
    if (sweep->options->jobs_given)
        VEC_PUSH(words, pool_printf(pool, "--cpus-per-task=%zu", sweep->request.jobs));
    if (sweep->runs_programs)
        VEC_PUSH(words, "--exclusive");
    for (size_t i = 0; i < sweep->options->sbatch.count; i++)
        VEC_PUSH(words, sweep->options->sbatch.items[i]);
    VEC_PUSH(words, path);
    VEC_PUSH(words, self ? self : "mtlc-run");
    VEC_PUSH(words, pool_printf(pool, "%zu", count));
    VEC_PUSH(words, folder);
    command_of_shard(sweep, &words);

    /* Among any warnings there is a line "ID" or "ID;CLUSTER". */
    const char *printed = ask(pool, words, &why);
    for (const char **line = pool_split(pool, printed ? printed : "", "\n"); *line; line++)
        if (isdigit((unsigned char)**line))
            return pool_printf(pool, "%.*s", (int)strspn(*line, "0123456789"), *line);
    diag_error(NOWHERE, "cannot submit the job: %s", why);
    return NULL;
}

/* Whether Slurm may still have a task of the job. */
static bool is_queued(const char *job, int *failures) {
    Pool pool = {0};
    Strings words = {0};
    const char *why = NULL;
    VEC_PUSH(words, "squeue");
    VEC_PUSH(words, "--noheader");
    VEC_PUSH(words, "--format=task %i");
    VEC_PUSH(words, pool_printf(&pool, "--jobs=%s", job));
    const char *printed = ask(&pool, words, &why);
    *failures = printed ? 0 : *failures + 1;
    bool queued = printed ? strstr(printed, "task ") != NULL : !strstr(why, "Invalid job id");
    if (*failures == MAX_FAILED_QUERIES)
        queued = diag_error(NOWHERE, "cannot follow job %s: %s", job, why);
    pool_destroy(&pool);
    return queued;
}

/* Files are cheap to look at. The controller is asked less and less often. */
static Strings await_shards(Sweep *sweep, const char *job, const char *folder, size_t count) {
    const char **paths = pool_alloc(&sweep->pool, count, sizeof(*paths));
    for (size_t i = 0; i < count; i++)
        paths[i] = pool_printf(&sweep->pool, "%s/%zu.json", folder, i + 1);
    Strings arrived = {0};
    Progress progress = progress_start(sweep, "finished", "shards", count);
    double asked = progress.start;
    int failures = 0;
    for (bool queued = true; queued && arrived.count < count;) {
        nanosleep(&(struct timespec){.tv_nsec = LOOK_NANOSECONDS}, NULL);
        double now = run_clock(sweep->run);
        if (now - asked > fmin(1 + (now - progress.start) / 4, MAX_SECONDS_BETWEEN_QUERIES)) {
            queued = is_queued(job, &failures);
            asked = now;
        }
        for (size_t i = 0; i < count; i++) {
            if (paths[i] && access(paths[i], R_OK) == 0) {
                VEC_PUSH(arrived, paths[i]);
                paths[i] = NULL;
            }
        }
        progress.done = arrived.count;
        progress_show(&progress, sweep);
    }
    diag_progress("");
    for (size_t i = 0; i < count; i++)
        if (paths[i])
            diag_error(NOWHERE, "shard %zu left no results; see %s/%zu.log", i + 1, folder, i + 1);
    return arrived;
}

ExitCode slurm_run(Sweep *sweep, size_t count) {
    char folder[] = "mtlc-slurm-XXXXXX";
    if (!mkdtemp(folder)) {
        diag_error(NOWHERE, "cannot create a folder for the shards here: %s", strerror(errno));
        return EXIT_FAILED;
    }
    const char *job = submit(sweep, folder, count);
    if (!job) {
        cleanup_remove_tree(folder);
        return EXIT_FAILED;
    }
    diag_relay(pool_printf(&sweep->pool,
                           "Submitted job %s, an array of %zu. It goes on if this command is "
                           "stopped; then use\n    mtlc-run --merge %s/*.json\n",
                           job, count, folder));
    Strings arrived = await_shards(sweep, job, folder, count);
    bool written = false;
    ExitCode code =
        arrived.count ? results_merge(&arrived, &sweep->destinations, &written) : EXIT_FAILED;
    if (written && arrived.count == count)
        cleanup_remove_tree(folder);
    free(arrived.items);
    return code;
}
