/* A sweep, a shard or one variant, spelt as arguments for mtlc-run. */
#include "state.h"

static void add(Strings *words, const char *flag, const char *value) {
    if (value) {
        VEC_PUSH(*words, flag);
        VEC_PUSH(*words, value);
    }
}

static bool is_axis(const Matrix *matrix, const char *name) {
    for (size_t i = 0; i < matrix->axis_count; i++)
        if (text_equals(matrix->axes[i].name, name))
            return true;
    return false;
}

static void add_pipeline(const Sweep *sweep, Pool *pool, bool with_axes, Strings *words) {
    const Request *request = sweep->run->request;
    VEC_PUSH(*words, request->pipeline);
    for (size_t i = 0; i < request->inputs.count; i++)
        VEC_PUSH(*words, request->inputs.items[i]);
    for (size_t i = 0; i < request->params.count; i++) {
        const Pair *param = &request->params.items[i];
        if (with_axes || !is_axis(sweep->matrix, param->key))
            add(words, "--set", pool_printf(pool, "%s=%s", param->key, param->value));
    }
    if (request->verify_each)
        VEC_PUSH(*words, "--verify-each");
    if (sweep->matrix->has_output)
        add(words, "-o", request->output);
}

/* A part of the sweep must not replace the results of the whole. */
static void add_no_results(const Sweep *sweep, Strings *words) {
    if (sweep->matrix->results)
        add(words, "-o", "/dev/null");
}

static void add_flags(const Sweep *sweep, Strings *words) {
    const Strings *flags = &sweep->run->request->flags;
    if (flags->count)
        VEC_PUSH(*words, "--");
    for (size_t i = 0; i < flags->count; i++)
        VEC_PUSH(*words, flags->items[i]);
}

void command_of_sweep(Sweep *sweep, Strings *words) {
    add_pipeline(sweep, &sweep->pool, true, words);
    add_flags(sweep, words);
}

void command_of_variant(const Sweep *sweep, Pool *pool, size_t variant, Strings *words) {
    add_pipeline(sweep, pool, false, words);
    for (size_t i = 0; i < sweep->matrix->axis_count; i++) {
        const Axis *axis = &sweep->matrix->axes[i];
        const AxisValue *value = matrix_value(axis, variant);
        const char *text = value->undeclared ? value->node->text : value->label;
        add(words, "--set", pool_printf(pool, "%s=%s", axis->name, text));
    }
    add_no_results(sweep, words);
    add_flags(sweep, words);
}

void command_of_shard(Sweep *sweep, Strings *words) {
    const Request *request = sweep->run->request;
    add_pipeline(sweep, &sweep->pool, true, words);
    add_no_results(sweep, words);
    add(words, "--timeout", sweep->options->timeout);
    add(words, "--memory", sweep->options->memory);
    if (sweep->options->jobs_given)
        add(words, "-j", pool_printf(&sweep->pool, "%zu", request->jobs));
    if (!request->cache)
        VEC_PUSH(*words, "--no-cache");
    add_flags(sweep, words);
}
