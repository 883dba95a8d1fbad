/* --bisect and --reduce: from a failure to the step, module, pass and function that cause it. */
#ifndef MTLC_BISECT_H
#define MTLC_BISECT_H

#include "process.h"

typedef struct {
    bool wanted, reduce;
    const char *test; /* a command that fails on the result, or NULL */
    double timeout;   /* seconds of processor time for a build; 0 to derive it */
} BisectRequest;

/* Does the work, and adds the findings to `text`. Each trial is the process's own command line,
 * `argv`, started again, and comes back here to be told its part. `run` is not yet read. */
ExitCode bisect_run(Run *run, const BisectRequest *request, char **argv, Buffer *text);

/* For mtlc-cc, which a test may run to build a whole project. Whether it is in such a trial. */
bool bisect_join(void);
/* Plans one of its runs, with the trial's cut. `unit` tells the run from the project's others, and
 * `survey` has the pipeline's steps. False after an error. */
bool bisect_plan(Run *run, Request *request, const Run *survey, const char *unit);

#endif
