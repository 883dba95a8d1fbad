#include "guard.h"

#include "call.h"

#include <llvm-c/ErrorHandling.h>
#include <setjmp.h>
#include <stdio.h>

/* Stands in for a step's plugin. */
typedef struct {
    Plugin plugin;
    const MtlcStage *real;
} Guarded;

typedef struct {
    jmp_buf place;
    bool armed;
} Escape;

static _Thread_local Escape escape;

static void on_fatal_error(const char *reason) {
    if (!escape.armed) {
        fprintf(stderr, "LLVM fatal error: %s\n", reason);
        abort();
    }
    diag_error(NOWHERE, "%s: LLVM fatal error: %s", call_current()->step->plugin->stage.name,
               reason);
    longjmp(escape.place, 1);
}

/* False if the work was abandoned. */
static bool attempt(void (*work)(void *context, size_t index), void *context, size_t index) {
    Escape outer = escape;
    if (setjmp(escape.place)) {
        escape = outer;
        return false;
    }
    escape.armed = true;
    work(context, index);
    escape = outer;
    return true;
}

typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    atomic_bool abandoned;
} Loop;

static void do_task(void *context, size_t index) {
    Loop *loop = context;
    if (!loop->abandoned && !attempt(loop->task, loop->context, index))
        loop->abandoned = true;
}

/* The stage is abandoned only once its other threads have stopped. */
static void guarded_parallel(const MtlcHost *host, size_t count,
                             void (*task)(void *context, size_t index), void *context) {
    Loop loop = {task, context, false};
    call_parallel(host, count, do_task, &loop);
    if (loop.abandoned)
        longjmp(escape.place, 1);
}

typedef struct {
    Call *call;
    MtlcModule *const *modules;
    MtlcStatus status;
} Invocation;

static void invoke(void *context, size_t count) {
    Invocation *invocation = context;
    const MtlcHost *host = &invocation->call->host;
    const MtlcStage *real = ((const Guarded *)invocation->call->step->plugin)->real;
    invocation->status = real->shape == MTLC_MANY_TO_ONE
                             ? real->join(host, invocation->modules, count)
                             : real->run(host, invocation->modules[0]);
}

static MtlcStatus guarded_join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    Invocation invocation = {(Call *)host, modules, MTLC_FAILED};
    invocation.call->host.parallel = guarded_parallel;
    bool finished = attempt(invoke, &invocation, count);
    invocation.call->host.parallel = call_parallel;
    if (!finished) {
        call_assist(invocation.call);
        invocation.call->failed = true;
        for (size_t i = 0; i < count; i++)
            modules[i]->data = NULL;
    }
    return invocation.status;
}

static MtlcStatus guarded_run(const MtlcHost *host, MtlcModule *module) {
    return guarded_join(host, &module, 1);
}

void guard_run(Run *run) {
    for (size_t i = 0; i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        Guarded *guarded = pool_alloc(&run->pool, 1, sizeof(*guarded));
        *guarded = (Guarded){*step->plugin, &step->plugin->stage};
        guarded->plugin.stage.run = guarded_run;
        guarded->plugin.stage.join = guarded_join;
        step->plugin = &guarded->plugin;
    }
    /* Loading the plugins may have installed another. */
    LLVMInstallFatalErrorHandler(on_fatal_error);
}
