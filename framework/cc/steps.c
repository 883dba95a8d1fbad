/* One pipeline serves every goal, so each run takes the stretch of it that it needs. The stretches
 * end at the emitter, which turns IR into objects, and at the linker, which joins objects. */
#include "cc.h"

#include <string.h>

#define ABSENT SIZE_MAX

static void set_option(Pool *pool, Step *step, const char *name, const char *value) {
    const Node *old = step->with;
    size_t room = old ? old->count + 1 : 1;
    Node *with = pool_alloc(pool, 1, sizeof(*with));
    *with = (Node){.kind = NODE_MAP,
                   .where = step->where,
                   .keys = pool_alloc(pool, room, sizeof(const Node *)),
                   .items = pool_alloc(pool, room, sizeof(const Node *)),
                   .count = 1};
    with->keys[0] = node_create_text(pool, name, step->where);
    with->items[0] = node_create_text(pool, value, step->where);
    for (size_t i = 0; old && i < old->count; i++) {
        if (!text_equals(old->keys[i]->text, name)) {
            with->keys[with->count] = old->keys[i];
            with->items[with->count++] = old->items[i];
        }
    }
    step->with = with;
}

/* NULL after an error. */
static Step *append(Run *run, const char *stage) {
    Step *step = pool_alloc(&run->pool, 1, sizeof(*step));
    step->where = (Location){.file = run->pipeline_path};
    step->plugin_path = loader_find_plugin(&run->pool, stage);
    if (!step->plugin_path) {
        loader_refuse_name(&run->pool, stage, step->where);
        return NULL;
    }
    VEC_PUSH(run->steps, step);
    return step;
}

static void drop(Run *run, size_t first, size_t end) {
    Step **steps = run->steps.items;
    for (size_t i = first; i < end; i++)
        pool_adopt(&run->pool, steps[i]->include_ids.items);
    memmove(steps + first, steps + end, (run->steps.count - end) * sizeof(Step *));
    run->steps.count -= end - first;
}

typedef struct {
    size_t emitter, linker;
    const Step *rewriter; /* of objects, between the two */
} Landmarks;

static bool find_landmarks(Run *run, Landmarks *found) {
    *found = (Landmarks){ABSENT, ABSENT, NULL};
    for (size_t i = 0; i < run->steps.count && found->linker == ABSENT; i++) {
        const Step *step = run->steps.items[i];
        const Plugin *plugin = loader_open_stage(&run->pool, step->plugin_path, step->where);
        if (!plugin)
            return false;
        const MtlcStage *stage = &plugin->stage;
        if (stage->shape == MTLC_MANY_TO_ONE && words_contain(stage->form_in, "object"))
            found->linker = i;
        else if (found->emitter == ABSENT && text_equals(stage->form_out, "object"))
            found->emitter = i;
        else if (found->emitter != ABSENT && !text_equals(stage->form_out, MTLC_FORM_SAME))
            found->rewriter = step;
    }
    if (found->emitter == ABSENT)
        return diag_error((Location){.file = run->pipeline_path},
                          "a C compiler makes objects, and this pipeline has no step that does; "
                          "end it with 'emit-x86' and 'link'");
    if (found->linker != ABSENT)
        return true;
    found->linker = run->steps.count;
    return append(run, "link") != NULL;
}

/* Parts cannot be joined as text, so they are joined as IR. */
static bool end_in_text(Run *run, const Landmarks *found, Goal goal) {
    if (goal == GOAL_ASSEMBLY && found->rewriter)
        return diag_error(found->rewriter->where,
                          "-S would leave out this step, which takes objects");
    Step emitter = *run->steps.items[found->emitter];
    drop(run, found->emitter, run->steps.count);
    Step *last = append(run, "merge") ? append(run, "emit-llvm") : NULL;
    if (last && goal == GOAL_ASSEMBLY) {
        *last = emitter;
        last->include_ids = (Strings){0};
        set_option(&run->pool, last, "assembly", "true");
        /* The quick back end has no text to give, and leaves to LLVM what it cannot do. */
        const Node *backend = node_get(last->with, "backend");
        if (backend && text_equals(backend->text, "quick"))
            set_option(&run->pool, last, "backend", "llvm");
    } else if (last) {
        set_option(&run->pool, last, "format", goal == GOAL_IR ? "text" : "bitcode");
    }
    return last != NULL;
}

bool steps_fit(Run *run, Goal goal, bool has_sources) {
    Landmarks found;
    if (!find_landmarks(run, &found))
        return false;
    if (goal == GOAL_OBJECT)
        drop(run, found.linker + 1, run->steps.count);
    else if (goal != GOAL_LINK)
        return end_in_text(run, &found, goal);
    else if (!has_sources)
        drop(run, 0, found.linker);
    return true;
}
