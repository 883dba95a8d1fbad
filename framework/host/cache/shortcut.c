#include "shortcut.h"

#include "route.h"

#include <unistd.h>

/* A path in an option is relative to the file that it stands in. */
static void put_node(Buffer *fields, const Node *node) {
    fields_put_number(fields, node ? node->kind + 1 : 0);
    if (!node)
        return;
    fields_put_text(fields, node->where.file);
    fields_put_text(fields, node->kind == NODE_TEXT ? node->text : NULL);
    fields_put_number(fields, node->count);
    for (size_t i = 0; i < node->count; i++) {
        put_node(fields, node->kind == NODE_MAP ? node->keys[i] : NULL);
        put_node(fields, node->items[i]);
    }
}

static void put_step(Buffer *fields, const Step *step) {
    fields_put_text(fields, step->plugin_path);
    fields_put_text(fields, step->id);
    for (size_t i = 0; i < step->include_ids.count; i++)
        fields_put_text(fields, step->include_ids.items[i]);
    fields_put_text(fields, step->where.file);
    fields_put_number(fields, step->where.line);
    fields_put_number(fields, step->verify);
    put_node(fields, step->with);
}

static Digest run_key(const Run *run) {
    Buffer fields = {0};
    cache_put_basis(&fields);
    cache_put_working_folder(&fields);
    fields_put_texts(&fields, run->inputs);
    fields_put_texts(&fields, run->flags);
    put_node(&fields, run->input_form_name);
    fields_put_number(&fields, run->settings.count);
    for (size_t i = 0; i < run->settings.count; i++) {
        fields_put_text(&fields, run->settings.items[i].key);
        fields_put_text(&fields, run->settings.items[i].value);
    }
    for (size_t i = 0; i < run->steps.count; i++)
        put_step(&fields, run->steps.items[i]);
    return digest_finish(&fields);
}

static void get_results(Fields *fields, Run *run) {
    for (uint64_t left = fields_get_number(fields); left && !fields->bad; left--) {
        const char *id = fields_get_text(fields);
        size_t input = fields_get_number(fields) % run->input_count;
        MtlcModule *module = module_create(run->output_form, run->inputs[input], id, input);
        cache_get_properties(fields, module);
        MtlcBytes bytes = fields_get_bytes(fields);
        buffer_add(&module->saved, bytes.data, bytes.size);
        VEC_PUSH(run->results, module);
    }
    while (fields_remain(fields)) {
        Record record = {.step = fields_get_number(fields)};
        record.module_id = text_copy(fields_get_text(fields));
        cache_get_record(fields, &record);
        VEC_PUSH(run->records, record);
    }
}

static bool accept(void *context, Fields fields) {
    Run *run = context;
    bool holds = trace_get(&fields, &run->cache->whole);
    const char *output = fields_get_text(&fields);
    run->output_form = form_builtin(fields_get_text(&fields));
    holds = holds && run->output_form && form_is_bytes(run->output_form);
    /* This very output was checked when the entry was made, but may since lead to another file. */
    char target = 0;
    holds =
        holds && !(readlink(output, &target, 1) > 0 && trace_has_read(&run->cache->whole, output));
    if (holds)
        get_results(&fields, run);
    if (!holds || fields.bad || !run->results.count) {
        trace_destroy(&run->cache->whole);
        run_reset(run);
        return false;
    }
    if (*output)
        VEC_PUSH(run->settings,
                 (Pair){MTLC_SETTING_OUTPUT, pool_adopt(&run->pool, text_copy(output))});
    return true;
}

bool shortcut_take(Run *run) {
    Cache *cache = run->cache;
    if (!cache || cache->shared || !run->input_count || !run->steps.count)
        return false;
    /* The count of verdicts is given by step, which takes a plan. */
    for (size_t i = 0; i < run->steps.count; i++)
        if (run->steps.items[i]->validation.wanted)
            return false;
    cache->shortcut_key = run_key(run);
    Buffer entry = {0};
    bool found = store_find(cache->folder, cache->shortcut_key, accept, run, &entry);
    cache->wants_shortcut = !found;
    free(entry.data);
    return found;
}

/* All that decided which code ran, and what that code read while it planned. */
static void depend_on_plan(Trace *trace, const Run *run) {
    static const char *const variables[] = {"MTLC_PLUGIN_PATH", "LD_LIBRARY_PATH", "LD_PRELOAD"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        trace_depend(trace, DEPEND_VARIABLE, variables[i], 0, NULL);
    const char *folders = getenv("MTLC_PLUGIN_PATH");
    for (const char **at = pool_split(&trace->pool, folders ? folders : "", ":"); *at; at++)
        trace_depend(trace, DEPEND_CONTENT, *at, 0, NULL);
    trace_depend(trace, DEPEND_STAMP, "/proc/self/exe", 0, NULL);
    trace_depend(trace, DEPEND_STAMP, "/etc/ld.so.cache", 0, NULL);
    trace_add_dependencies(trace, &run->cache->identities.files);
    for (size_t i = 0; i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        /* It may be a link to the file that was loaded. */
        trace_depend(trace, DEPEND_CONTENT, step->plugin_path, TRACE_CONTENT_LIMIT, NULL);
        trace_add_dependencies(trace, &step->trace);
        buffer_add(&trace->effects, step->trace.effects.data, step->trace.effects.size);
        /* What an observer counts is shown by step, which takes a plan. */
        trace->impure |= step->observer;
        /* A router only plans, so ours can be trusted to do it the same way again. */
        trace->impure |= !step_is_pure(step) &&
                         !(step->plugin->shipped && step->plugin->stage.shape == MTLC_ROUTER);
    }
}

static void put_results(Buffer *entry, const Run *run) {
    fields_put_text(entry, pairs_get(&run->settings, MTLC_SETTING_OUTPUT));
    fields_put_text(entry, run->output_form->name);
    fields_put_number(entry, run->results.count);
    for (size_t i = 0; i < run->results.count; i++) {
        const MtlcModule *module = run->results.items[i];
        fields_put_text(entry, module->id);
        fields_put_number(entry, module->input);
        cache_put_properties(entry, module);
        fields_put_bytes(entry, module->saved.data, module->saved.size);
    }
    for (size_t i = 0; i < run->records.count; i++) {
        const Record *record = &run->records.items[i];
        if (!record->report.size)
            continue;
        fields_put_number(entry, record->step);
        fields_put_text(entry, record->module_id);
        cache_put_record(entry, record);
    }
}

void shortcut_save(Run *run) {
    const Cache *cache = run->cache;
    if (!cache || !cache->wants_shortcut || !cache->folder || cache->whole.impure ||
        !form_is_bytes(run->output_form))
        return;
    Trace trace = {0};
    depend_on_plan(&trace, run);
    trace_add_dependencies(&trace, &cache->whole);
    buffer_add(&trace.effects, cache->whole.effects.data, cache->whole.effects.size);
    if (!trace.impure && !trace.unsteady) {
        Buffer entry = {0};
        trace_put(&entry, &trace);
        put_results(&entry, run);
        store_add(cache->folder, cache->limit, cache->shortcut_key, &entry);
        free(entry.data);
    }
    trace_destroy(&trace);
}
