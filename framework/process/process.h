/* What the commands share, and a library must leave to its caller: signals, the allocator and the
 * way out. */
#ifndef MTLC_PROCESS_H
#define MTLC_PROCESS_H

#include "run.h"

/* Reads a number of jobs that the user gave as `what`. False after an error. */
bool process_parse_jobs(const char *what, const char *value, size_t *jobs);
/* Reads NAME=VALUE, which the user gave as `what`, into the request. False after an error. */
bool process_parse_param(const char *what, const char *value, Pool *pool, Request *request);

/* Makes small links faster. Only for a process that does one run at a time. */
void process_embed_linker(void);

/* Between pipeline_read and plan_check. True if the run is over, with `code`: the cache had all of
 * it, and its output is written. */
bool process_recall(Run *run, ExitCode *code);
/* Schedules a checked run and prints its reports. False after an error. */
bool process_schedule(Run *run);
/* Writes the output if all went `ok`. */
ExitCode process_conclude(Run *run, bool ok);
/* For a run that signals_install made a replay, and that was `checked` without an error. */
ExitCode process_replay(Run *run, bool checked);
/* Ends the process at once if nothing is lost by that, or else gives main its result. */
int process_end(int code);

/* From here on, a crash ends in exit code 4, and no signal that can be caught leaves files or
 * children behind. Call it for each run of the process in turn; a forked child may call it again.
 * With `argv`, a crash starts the command afresh for a reproducer, and there the run that crashed
 * becomes a replay. */
void signals_install(Run *run, char **argv);
/* Has `hook` called before a signal or a crash ends the process. It must be safe in a handler. */
void signals_before_ending(void (*hook)(void));
/* Says that the coming exit is our own. */
void signals_expect_exit(void);

#endif
