#include "route.h"

#include "module.h"

static bool is_router(const Step *step) {
    return step->plugin->stage.shape == MTLC_ROUTER;
}

bool step_is_pure(const Step *step) {
    return step->plugin->stage.pure && !step->trace.impure;
}

/* A router does no work of its own, and sees a module only to dump it. */
size_t route_next(const Run *run, const MtlcForm *form, size_t input, size_t from) {
    for (; from < run->steps.count; from++) {
        const Step *step = run->steps.items[from];
        if (is_router(step) ? step->dump && form == step->form_out : step_takes(step, form, input))
            break;
    }
    return from;
}

/* Saving costs about as much as a light step, so our own pure steps follow each other without it.
 * A third party's stage is set apart, since it is the one that keeps changing. */
bool route_saves_after(const Run *run, size_t step, size_t input) {
    const Step *done = run->steps.items[step];
    size_t next = step;
    do
        next = route_next(run, done->form_out, input, next + 1);
    while (next < run->steps.count && is_router(run->steps.items[next]));
    if (next == run->steps.count || form_is_bytes(done->form_out))
        return run->cache != NULL;

    const Step *coming = run->steps.items[next];
    if (is_router(done) || run->request->shared || coming->joins)
        return !is_router(done);
    if (step_is_pure(done) != step_is_pure(coming))
        return true;
    return step_is_pure(done) && !(done->plugin->shipped && coming->plugin->shipped);
}
