/* Sweeps: building each variant of a matrix, timing the programs, and writing the results. */
#ifndef MTLC_SWEEP_H
#define MTLC_SWEEP_H

#include "run.h"

/* What the command line adds to the request. */
typedef struct {
    Strings results, sbatch;
    const char *shard, *slurm, *timeout, *memory;
    bool jobs_given, time;
} SweepOptions;

/* False after an error. */
bool sweep_parse_timeout(const char *text, Location where, double *seconds);

/* After matrix_read: whether the run is a job for sweep_run. */
bool sweep_is_needed(const Run *run, const SweepOptions *options);
/* Does all the rest. A run that only checks adds its list of variants to `text`. */
ExitCode sweep_run(Run *run, const SweepOptions *options, Buffer *text);

/* An ordinary run is a sweep of one, if it measures anything or results are asked for. The first
 * follows plan_check; the second follows the run, which ended with `code`. */
bool sweep_check_one(Run *run, const SweepOptions *options);
ExitCode sweep_conclude_one(Run *run, const SweepOptions *options, ExitCode code);

/* Joins the JSON results of shards, which the request has as its pipeline and its inputs. */
ExitCode sweep_merge(const Request *request, const SweepOptions *options);

#endif
