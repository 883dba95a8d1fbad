/* One call into a plugin, and the host table that the plugin sees during it. */
#ifndef MTLC_CALL_H
#define MTLC_CALL_H

#include "module.h"

typedef enum { CALL_PLAN, CALL_CHECK, CALL_RUN, CALL_FORM } CallKind;

typedef struct Call {
    MtlcHost host; /* first, so that the table leads back to its call */
    CallKind kind;
    Run *run;
    Step *step;
    size_t step_index;
    const char *module_id, *module_name; /* of the first module; they outlive it */
    MtlcModule *const *modules;
    size_t module_count;
    /* Takes each module that the stage emits. */
    void (*deliver)(struct Call *call, MtlcModule *module);
    void *deliver_context;
    Trace *trace; /* NULL if the call cannot be cached; an inner call adds to the outer one's */
    struct timespec began;
    Strings scratch_folders;
    MtlcModule *before; /* for validation; call_end destroys it */

    const char *blame; /* goes before each error message, if set */
    size_t emitted;
    bool failed;
    double child_cpu;
    Buffer report;
    Counts counts;
    Pool pool;
    struct Call *outer;
} Call;

/* Fills in the table and makes `call` this thread's current one. The caller has set its kind, run,
 * step and, for CALL_RUN, the fields up to `deliver_context`. */
void call_begin(Call *call);
/* Takes a callback's result into account. False if the call has failed. */
bool call_check(Call *call, MtlcStatus status);
void call_end(Call *call);

/* Makes `call` the current one of a thread that only helps with it. */
void call_assist(Call *call);
/* The host table's `parallel`. */
void call_parallel(const MtlcHost *host, size_t count, void (*task)(void *context, size_t index),
                   void *context);

/* The call that this thread is in, or NULL. Safe in a signal handler. */
const Call *call_current(void);
/* The same for a thread that a stage started itself: some call of a third party's stage that is
 * still going on, or NULL. The process must end next, since no call can end afterwards. */
const Call *call_suspect(void);

#endif
