/* What the parts of a sweep share, in the order in which they act.
 *
 *     crew_work      checks and then builds variants in worker processes, which make the rows
 *     race_run       runs and times the programs, and compares each row with its control
 *     results_write  the table, CSV, JSON and the report
 *
 * The sweep's own process runs no stage and starts no thread, so it can fork at any time, and no
 * variant can bring it down. */
#ifndef MTLC_SWEEP_STATE_H
#define MTLC_SWEEP_STATE_H

#include "results.h"
#include "sweep.h"

#include <sys/types.h>

typedef struct {
    Run *run;
    const SweepOptions *options;
    const Matrix *matrix;
    Pool pool;
    Request request; /* for each variant */
    Strings destinations;
    double timeout;
    uint64_t memory;
    size_t shard, shard_count; /* 0 without --shard */
    size_t first, end;         /* the variants of this shard */
    const char *folder;        /* private, and absolute */
    int marker, quiet;         /* locked files, or -1 */
    bool runs_programs;
    Results results;
} Sweep;

/* ---- command.c: the sweep as a command line. Add the words after the program's name. --------- */

/* All that decides the variants. */
void command_of_sweep(Sweep *sweep, Strings *words);
/* Builds one variant as an ordinary run. */
void command_of_variant(const Sweep *sweep, Pool *pool, size_t variant, Strings *words);
/* Does a shard, once --shard and --results are put in front. */
void command_of_shard(Sweep *sweep, Strings *words);

/* ---- row.c ----------------------------------------------------------------------------------- */

/* A row that says only which variant it is and how to run it. */
json_t *row_create(const Sweep *sweep, size_t variant);
/* Adds what a run that ended with `code` did, and keeps its program for race_run. With
 * `reports`, what the run would have printed goes in the row. */
void row_add_run(json_t *row, const Sweep *sweep, Run *run, ExitCode code, bool reports);
const char *row_program_path(const Sweep *sweep, Pool *pool, const json_t *row);
json_t *header_create(Sweep *sweep);

/* ---- log.c ----------------------------------------------------------------------------------- */

/* Start it at {0}. */
typedef struct {
    Buffer text, error;
} Log;

/* It may change `bytes`. */
void log_add(Log *log, char *bytes, size_t size);
/* The line that says what went wrong first, or "". */
const char *log_error(Log *log);
void log_destroy(Log *log);

/* ---- worker.c and crew.c --------------------------------------------------------------------- */

typedef enum {
    JOB_CHECK,
    JOB_BUILD,
    JOB_BUILD_CONTROL, /* for comparison only: the row and the output are another shard's */
} JobKind;

typedef struct {
    JobKind kind;
    size_t variant, threads;
} Job;
typedef VEC(Job) Jobs;

/* Reads Jobs from `socket`, and answers each with a line of JSON: the `row`, the shipped `plugins`
 * that it has loaded, whether the variant `runs` a program, and whether the worker is `spent` and
 * will now exit. */
_Noreturn void worker_main(const Sweep *sweep, int socket);

/* Does the jobs on up to -j workers. A row that is built goes in the results. A check that fails
 * is reported, ends the work and gives the exit code. */
ExitCode crew_work(Sweep *sweep, const Jobs *jobs);

/* ---- trial.c and race.c ---------------------------------------------------------------------- */

typedef enum { STREAM_OUTPUT, STREAM_ERRORS, STREAM_COUNT } Stream;

/* One run of a program. */
typedef struct {
    Status status;     /* STATUS_OK if it exited by itself, with whatever code */
    char message[512]; /* otherwise */
    int exit_code;
    double seconds, cpu_seconds;
    double instructions; /* 0 where the machine does not count them */
} Trial;

/* Runs `program` as a MTLC_PROPERTY_RUN `request` says, for up to `limit` seconds. What it prints
 * replaces the two files of `streams`. */
Trial trial_run(const Sweep *sweep, const char *program, const json_t *request, double limit,
                const char *const *streams);

void race_run(Sweep *sweep);

/* ---- journal.c: the timed runs of a sweep that was interrupted ------------------------------- */

typedef struct {
    const char *path;
    int fd;
    json_t *earlier; /* from keys to lists of samples */
} Journal;

/* Without a cache there is nowhere to keep one, and it stays empty. */
void journal_open(Journal *journal, Sweep *sweep);
void journal_add(Journal *journal, const char *key, const json_t *sample);
/* The sweep is complete, so the next one measures afresh. */
void journal_remove(Journal *journal);

/* ---- machine.c: processes, locks and progress ------------------------------------------------ */

/* Makes the sweep's folder. From here until machine_leave, a signal removes it and ends the
 * children. False after an error. */
bool machine_enter(Sweep *sweep);
void machine_leave(Sweep *sweep);
/* Has a signal end this child, or this process group if negative, until it is forgotten. */
void machine_watch(pid_t child);
void machine_forget(pid_t child);
/* Asks a child to end, makes it if it does not, and gives its wait status. */
int machine_stop(pid_t child);

uint64_t machine_memory(void);
uint64_t machine_resident_bytes(pid_t process);
json_t *machine_describe(void);
const char *machine_name(void);

/* Sweeps on one machine may build together, but one that times does so `alone`. */
void quiet_take(Sweep *sweep, bool alone);

typedef struct {
    const char *verb, *things;
    size_t done, total, failed;
    double start, shown;
    const Job *slowest; /* of those that are going on, or NULL */
    double slowest_seconds;
} Progress;

Progress progress_start(const Sweep *sweep, const char *verb, const char *things, size_t total);
void progress_show(Progress *progress, const Sweep *sweep);

/* ---- slurm.c --------------------------------------------------------------------------------- */

/* Runs the sweep as an array of `count` shards, waits, and merges them. */
ExitCode slurm_run(Sweep *sweep, size_t count);

#endif
