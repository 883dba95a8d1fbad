/* Doing one step on its modules: loading, the stage's callback, verification and dumps. */
#ifndef MTLC_WORK_H
#define MTLC_WORK_H

#include "module.h"

typedef struct Work {
    Run *run;
    size_t step;
    /* One module, or all that a many-to-one stage joins. work_do passes on or destroys each. */
    MtlcModule **modules;
    size_t count;
    /* Takes each module that leaves the step; `last` if the stage has returned by then. */
    void (*forward)(struct Work *work, MtlcModule *module, bool last);
    void *context;
    MtlcModule *held;
} Work;

/* Fills in `record`, except for its worker. False after an error. */
bool work_do(Work *work, Record *record);

#endif
