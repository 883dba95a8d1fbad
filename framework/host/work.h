/* Doing one step on its modules: loading, the stage's callback, verification and dumps. */
#ifndef MTLC_WORK_H
#define MTLC_WORK_H

#include "cache/segment.h"

typedef struct Work {
    Run *run;
    size_t step;
    /* One module, or all that a many-to-one stage joins. work_do passes on or destroys each. */
    MtlcModule **modules;
    size_t count;
    /* Takes each module that leaves the step; `last` if the stage has returned by then. */
    void (*forward)(struct Work *work, MtlcModule *module, bool last);
    void *context;
    /* The segment that the module is in the middle of, or NULL; work_do updates it. */
    Segment *segment;
    MtlcModule *held;
} Work;

/* Adds a record, without its worker, for the step and for any after it that the cache answered.
 * False after an error. */
bool work_do(Work *work, Records *records);

#endif
