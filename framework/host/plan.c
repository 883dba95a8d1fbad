/* The whole-pipeline check. Once it passes, every step is loaded, configured and known to get
 * modules in a form that it takes, and the results fit the output. */
#include "cache/cache.h"
#include "matrix.h"
#include "validate.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_REQUIRE_DEPTH 16

bool step_takes(const Step *step, const MtlcForm *form, size_t input) {
    return words_contain(step->plugin->stage.form_in, form->name) &&
           (!step->observer || form == step->form_out) &&
           (!step->only_inputs || step->only_inputs[input]);
}

static size_t step_index(const Run *run, const Step *step) {
    size_t index = 0;
    while (run->steps.items[index] != step)
        index++;
    return index;
}

static bool step_call(Run *run, Step *step, CallKind kind) {
    const MtlcStage *stage = &step->plugin->stage;
    MtlcStatus (*callback)(const MtlcHost *) = kind == CALL_PLAN ? stage->plan : stage->check;
    if (!callback)
        return true;
    Call call = {.kind = kind, .run = run, .step = step, .trace = &step->trace};
    call_begin(&call);
    bool ok = call_check(&call, callback(&call.host));
    call_end(&call);
    return ok;
}

/* ---- Loading and planning ------------------------------------------------------------------- */

bool plan_require(Run *run, const Step *step, const char *stage, size_t input) {
    size_t at = step_index(run, step);
    Step *required = NULL;
    for (size_t i = at; i > 0 && run->steps.items[i - 1]->required_by == step; i--)
        if (text_equals(run->steps.items[i - 1]->required_as, stage))
            required = run->steps.items[i - 1];

    if (!required) {
        const char *path = loader_find_plugin(&run->pool, stage);
        if (!path)
            return false;
        required = pool_alloc(&run->pool, 1, sizeof(*required));
        *required = (Step){
            .where = step->where,
            .plugin_path = path,
            .verify = step->verify,
            .required_by = step,
            .required_as = pool_adopt(&run->pool, text_copy(stage)),
            .only_inputs = pool_alloc(&run->pool, run->input_count + 1, sizeof(bool)),
        };
        VEC_PUSH(run->steps, required);
        memmove(&run->steps.items[at + 1], &run->steps.items[at],
                (run->steps.count - 1 - at) * sizeof(Step *));
        run->steps.items[at] = required;
    }
    if (input == MTLC_EVERY_INPUT)
        required->only_inputs = step->only_inputs;
    else if (required->only_inputs && required->only_inputs != step->only_inputs &&
             input < run->input_count)
        required->only_inputs[input] = true;
    return true;
}

static void step_remove(Run *run, Step *step) {
    size_t at = step_index(run, step);
    free(step->include_ids.items);
    trace_destroy(&step->trace);
    memmove(&run->steps.items[at], &run->steps.items[at + 1],
            (--run->steps.count - at) * sizeof(Step *));
}

static bool step_plan(Run *run, Step *step) {
    int depth = 0;
    for (const Step *outer = step->required_by; outer; outer = outer->required_by)
        if (++depth > MAX_REQUIRE_DEPTH)
            return diag_error(step->where, "stage '%s' requires itself", step->required_as);
    step->plugin = loader_open_stage(&run->pool, step->plugin_path, step->where);
    if (!step->plugin || !options_bind(&run->pool, step))
        return false;
    if (run->request->input_form && text_equals(step->plugin->stage.form_in, "source")) {
        step_remove(run, step);
        return true;
    }
    if (step->plugin->form.name)
        VEC_PUSH(run->forms, &step->plugin->form);
    cache_watch_options(run, step);
    step->verify |= !step->plugin->shipped;
    step->form_out_name = step->plugin->stage.form_out;
    return step_call(run, step, CALL_PLAN);
}

/* Planning a step may put new steps in its place, which are planned next. */
static bool plan_steps(Run *run) {
    for (size_t i = 0; i < run->steps.count;) {
        if (run->steps.items[i]->plugin)
            i++;
        else if (!step_plan(run, run->steps.items[i]))
            return false;
    }
    return run->steps.count > 0 ||
           diag_error((Location){.file = run->pipeline_path}, "no step applies to this output");
}

/* ---- Ids ------------------------------------------------------------------------------------ */

static Step *step_with_id(const Run *run, const char *id, const Step *except) {
    for (size_t i = 0; i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        if (step != except && text_equals(step->id, id))
            return step;
        for (size_t j = 0; step != except && j < step->include_ids.count; j++)
            if (text_equals(step->include_ids.items[j], id))
                return step;
    }
    return NULL;
}

static bool check_id_is_unique(const Run *run, const Step *step, const char *id) {
    const Step *other = step_with_id(run, id, step);
    return !other || diag_error(step->where, "the id '%s' is also that of the step at %s:%zu", id,
                                other->where.file, other->where.line);
}

/* A step without an id takes its stage's name, then NAME-2, NAME-3 and so on. */
static bool assign_ids(Run *run) {
    for (size_t i = run->steps.count; i-- > 0;) {
        const Step *step = run->steps.items[i];
        if (step->id && !check_id_is_unique(run, step, step->id))
            return false;
        for (size_t j = 0; j < step->include_ids.count; j++)
            if (!check_id_is_unique(run, step, step->include_ids.items[j]))
                return false;
    }
    for (size_t i = 0; i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        const char *name = step->plugin->stage.name;
        size_t number = 1;
        for (size_t j = 0; j < i; j++)
            number += text_equals(run->steps.items[j]->plugin->stage.name, name);
        for (; !step->id; number++) {
            const char *id = number == 1 ? name : pool_printf(&run->pool, "%s-%zu", name, number);
            if (!step_with_id(run, id, NULL))
                step->id = id;
        }
    }
    return true;
}

static bool mark_dumps(Run *run) {
    const Request *request = run->request;
    for (size_t i = 0; i < request->dump_after.count; i++) {
        const char *id = request->dump_after.items[i];
        Step *step = step_with_id(run, id, NULL);
        if (!step) {
            Strings known = {.count = run->steps.count};
            known.items = pool_alloc(&run->pool, known.count, sizeof(*known.items));
            for (size_t j = 0; j < known.count; j++)
                known.items[j] = run->steps.items[j]->id;
            return diag_unknown(NOWHERE, "step id", id, &known);
        }
        if (!request->dump_directory && !form_is_text(step->form_out))
            return diag_error(NOWHERE,
                              "step '%s' gives '%s' modules, which are not text; add --dump-dir",
                              id, step->form_out->name);
        step->dump = true;
    }
    return true;
}

/* ---- Forms ---------------------------------------------------------------------------------- */

static const MtlcForm *form_find(Run *run, const char *name, Location where) {
    const MtlcForm *form = form_builtin(name);
    for (size_t i = 0; !form && i < run->forms.count; i++)
        if (text_equals(run->forms.items[i]->name, name))
            form = run->forms.items[i];
    if (form)
        return form;

    const char *path = loader_find_plugin(&run->pool, pool_printf(&run->pool, "form-%s", name));
    const Plugin *plugin = path ? loader_open(&run->pool, path, where) : NULL;
    if (plugin && text_equals(plugin->form.name, name)) {
        VEC_PUSH(run->forms, &plugin->form);
        return &plugin->form;
    }
    if (plugin || !path)
        diag_error(where, "no plugin defines the form '%s'", name);
    return NULL;
}

/* The modules that descend from one input, as far as the check can know them. A router adds an
 * empty stream, so that the steps after it are checked whatever the inputs are. */
typedef struct {
    const MtlcForm *form;
    size_t input;
    size_t modules; /* 0, 1, or 2 for "perhaps more" */
} Stream;
typedef VEC(Stream) Streams;

static bool step_follow(Run *run, const Step *step, const Step *before, Streams *streams) {
    const MtlcStage *stage = &step->plugin->stage;
    if (stage->shape == MTLC_ROUTER) {
        VEC_PUSH(*streams, (Stream){step->form_out, run->input_count, 0});
        return true;
    }
    Stream *first = NULL;
    for (size_t i = 0; i < streams->count; i++) {
        Stream *stream = &streams->items[i];
        if (!step_takes(step, stream->form, stream->input))
            continue;
        stream->form = step->form_out;
        if (stage->shape == MTLC_ONE_TO_MANY && stream->modules)
            stream->modules = 2;
        if (stage->shape == MTLC_MANY_TO_ONE && stream->modules)
            stream->modules = first && first->modules ? 0 : 1;
        if (!first || !first->modules)
            first = stream;
    }
    if (first)
        return true;
    if (before)
        return diag_error(step->where, "'%s' takes the form '%s', but '%s' before it gives '%s'",
                          stage->name, stage->form_in, before->id, before->form_out->name);
    return diag_error(step->where, "'%s' takes the form '%s', but the inputs are '%s'%s",
                      stage->name, stage->form_in, run->input_form->name,
                      form_is_source(run->input_form) ? "; start with 'frontend'" : "");
}

/* A stage requires what turns earlier forms into its own. Modules may be past those already. */
static bool is_needless(const Step *step, const Streams *streams) {
    for (size_t i = 0; step->required_by && i < streams->count; i++)
        if (words_contain(step->plugin->stage.form_in, streams->items[i].form->name))
            return false;
    return step->required_by != NULL;
}

static bool follow_forms(Run *run, bool *several) {
    const Node *named = run->input_form_name;
    if (run->request->input_form)
        run->input_form = form_find(run, run->request->input_form, NOWHERE);
    else
        run->input_form =
            named ? form_find(run, named->text, named->where) : form_builtin("source");
    Streams streams = {0};
    for (size_t i = 0; i < run->input_count || i == 0; i++)
        VEC_PUSH(streams, (Stream){run->input_form, i, i < run->input_count});

    bool ok = run->input_form != NULL;
    const Step *before = NULL;
    for (size_t i = 0; ok && i < run->steps.count; before = run->steps.items[i++]) {
        while (is_needless(run->steps.items[i], &streams))
            step_remove(run, run->steps.items[i]);
        Step *step = run->steps.items[i];
        step->observer = text_equals(step->form_out_name, MTLC_FORM_SAME);
        if (step->observer)
            step->form_out = before ? before->form_out : run->input_form;
        else
            step->form_out = form_find(run, step->form_out_name, step->where);
        ok = step->form_out && step_follow(run, step, before, &streams);
        if (ok && form_is_source(step->form_out))
            ok = diag_error(step->where, "a stage cannot give the form 'source'");
        run->output_form = step->form_out;
    }

    bool has_several = run->input_count > 1;
    for (size_t i = 0; ok && i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        step->joins = has_several && step->plugin->stage.shape == MTLC_MANY_TO_ONE;
        has_several |= step->plugin->stage.shape == MTLC_ONE_TO_MANY;
    }

    size_t modules = 0;
    for (size_t i = 0; ok && i < streams.count; i++) {
        const Stream *stream = &streams.items[i];
        modules += stream->modules;
        if (stream->modules && stream->form != run->output_form)
            ok = diag_error((Location){.file = run->pipeline_path},
                            "the pipeline ends in the form '%s', but no step takes '%s' on from "
                            "the form '%s'",
                            run->output_form->name, run->inputs[stream->input], stream->form->name);
    }
    *several = modules > 1;
    free(streams.items);
    return ok;
}

/* A missing input is a file that did not compile, not a mistake in the pipeline. */
bool plan_check_inputs(const Run *run) {
    bool ok = true;
    for (const char **input = run->inputs; *input; input++) {
        struct stat file;
        if (stat(*input, &file) != 0 || access(*input, R_OK) != 0)
            ok = diag_error(NOWHERE, "cannot read '%s': %s", *input, strerror(errno));
        else if (S_ISDIR(file.st_mode))
            ok = diag_error(NOWHERE, "cannot read '%s': %s", *input, strerror(EISDIR));
        else if (!S_ISREG(file.st_mode) && file_is_endless(*input))
            ok = diag_error(NOWHERE, "cannot read '%s': " ENDLESS_REFUSAL, *input);
        else if (S_ISFIFO(file.st_mode) && run->variant && run->matrix->count > 1)
            ok = diag_error(NOWHERE, "each variant reads '%s', so it cannot be a pipe", *input);
    }
    return ok;
}

bool plan_check(Run *run) {
    bool several = false;
    if (!cache_open(run) || !plan_steps(run) || !assign_ids(run) || !follow_forms(run, &several) ||
        !mark_dumps(run) || !validate_plan(run))
        return false;
    for (size_t i = 0; i < run->steps.count; i++)
        if (!step_call(run, run->steps.items[i], CALL_CHECK))
            return false;
    if (run->input_count == 0 && !run->request->check_only)
        return diag_error(NOWHERE, "no inputs: name them after the pipeline, or in its 'inputs'");
    cache_plan(run);
    return output_check(run, several);
}
