/* An entry is a trace, the digest of the facts that were asked for, a record for each step, and the
 * results. Its key is that of the starting modules, chained with the key of each step. */
#include "segment.h"

#include "attempt.h"
#include "call.h"
#include "route.h"

#include <string.h>
#include <unistd.h>

struct Segment {
    Run *run;
    Trace trace;
    /* The steps up to the one after which route.h saves. A stage may end the segment sooner. */
    VEC(size_t) steps;
    Digest *keys; /* for a segment that ends at each of them */
    bool storable, recalled;
    int lock;
    const char *attempt;

    const char *name, *id; /* of the first module, which the results descend from */
    size_t input;
    Digest content;    /* of that module, if it is saved */
    Digest names, ids; /* of all the modules */

    Buffer calls, results;
    size_t call_count;
    Pool pool;
};

static const Step *step_at(const Segment *segment, size_t index) {
    return segment->run->steps.items[segment->steps.items[index]];
}

static void follow_route(Segment *segment, size_t step) {
    const Run *run = segment->run;
    for (;; step = route_next(run, run->steps.items[step]->form_out, segment->input, step + 1)) {
        VEC_PUSH(segment->steps, step);
        if (route_saves_after(run, step, segment->input))
            return;
    }
}

static Digest key_of_modules(Segment *segment, MtlcModule *const *modules, size_t count) {
    Buffer fields = {0}, names = {0}, ids = {0};
    fields_put_digest(&fields, segment->run->cache->key);
    for (size_t i = count; i-- > 0;) {
        const MtlcModule *module = modules[i];
        fields_put_text(&fields, module->form->name);
        cache_put_properties(&fields, module);
        if (module->saved.data) {
            segment->content = digest_bytes(module->saved.data, module->saved.size);
            fields_put_digest(&fields, segment->content);
        } else {
            segment->content = (Digest){0};
            fields_put_digest(&fields, trace_depend(&segment->trace, DEPEND_CONTENT, module->name,
                                                    SIZE_MAX, NULL));
            fields_put_text(&fields, module->name);
            cache_put_working_folder(&fields);
        }
        fields_put_text(&names, module->name);
        fields_put_text(&ids, module->id);
    }
    segment->names = digest_finish(&names);
    segment->ids = digest_finish(&ids);
    return digest_finish(&fields);
}

static void make_keys(Segment *segment, Digest chain) {
    segment->keys = pool_alloc(&segment->pool, segment->steps.count, sizeof(Digest));
    for (size_t i = 0; i < segment->steps.count; i++) {
        const Digest link[] = {chain, step_at(segment, i)->key};
        segment->keys[i] = chain = digest_bytes(link, sizeof(link));
    }
    /* Another pipeline may go on from this step without saving, and must not find this entry. */
    segment->keys[segment->steps.count - 1].high++;
}

Segment *segment_begin(Run *run, size_t step, MtlcModule *const *modules, size_t count) {
    Segment *segment = mem_alloc(1, sizeof(*segment));
    *segment = (Segment){.run = run, .lock = -1, .input = modules[0]->input};
    segment->name = pool_adopt(&segment->pool, text_copy(modules[0]->name));
    segment->id = pool_adopt(&segment->pool, text_copy(modules[0]->id));
    follow_route(segment, step);
    segment->storable =
        run->cache->shared || (run->cache->folder && step_is_pure(step_at(segment, 0)));
    if (segment->storable)
        make_keys(segment, key_of_modules(segment, modules, count));
    return segment;
}

Trace *segment_trace(Segment *segment) {
    return &segment->trace;
}

static Digest asked_facts(const Segment *segment, unsigned asked, size_t step_count) {
    Buffer fields = {0};
    cache_put_asked(&fields, segment->run, asked);
    if (asked & (ASKED_NAME | ASKED_PLACE))
        fields_put_digest(&fields, segment->names);
    if (asked & ASKED_ID)
        fields_put_digest(&fields, segment->ids);
    /* A warning about several modules points at its step, and a validator's names it. */
    for (size_t i = 0; asked & ASKED_PLACE && i < step_count; i++) {
        const Step *step = step_at(segment, i);
        fields_put_text(&fields, step->validator ? step->id : NULL);
        if (step->plugin->stage.shape == MTLC_MANY_TO_ONE) {
            fields_put_text(&fields, step->where.file);
            fields_put_number(&fields, step->where.line);
        }
    }
    return digest_finish(&fields);
}

/* ---- Hits ----------------------------------------------------------------------------------- */

typedef struct {
    Segment *segment;
    const MtlcModule *first;
    size_t step_count;
    Recalled *recalled;
} Lookup;

static MtlcModule *get_result(Fields *fields, const Lookup *lookup, const MtlcForm *form) {
    Segment *segment = lookup->segment;
    const char *id = pool_printf(&segment->pool, "%s%s", segment->id, fields_get_text(fields));
    const char *name = fields_get_text(fields);
    MtlcModule *module = module_create(form, *name ? name : segment->name, id, segment->input);
    cache_get_properties(fields, module);
    const Buffer *given = &lookup->first->saved;
    MtlcBytes bytes = fields_get_number(fields) ? (MtlcBytes){given->data, given->size}
                                                : fields_get_bytes(fields);
    buffer_add(&module->saved, bytes.data, bytes.size);
    return module;
}

static void forget(Recalled *recalled) {
    for (size_t i = 0; i < recalled->records.count; i++)
        record_destroy(&recalled->records.items[i]);
    for (size_t i = 0; i < recalled->modules.count; i++)
        module_destroy(recalled->modules.items[i]);
    free(recalled->records.items);
    free(recalled->modules.items);
    *recalled = (Recalled){0};
}

static bool accept(void *context, Fields fields) {
    const Lookup *lookup = context;
    Segment *segment = lookup->segment;
    Recalled *recalled = lookup->recalled;
    Trace trace = {0};
    bool holds = trace_get(&fields, &trace) &&
                 digest_equals(fields_get_digest(&fields),
                               asked_facts(segment, trace.asked, lookup->step_count));
    for (size_t i = 0; holds && i < lookup->step_count; i++) {
        Record record = {.step = segment->steps.items[i],
                         .module_id = text_copy(segment->id),
                         .module_name = text_copy(segment->name)};
        cache_get_record(&fields, &record);
        VEC_PUSH(recalled->records, record);
        recalled->last_step = record.step;
    }
    const MtlcForm *form = step_at(segment, lookup->step_count - 1)->form_out;
    while (holds && fields_remain(&fields))
        VEC_PUSH(recalled->modules, get_result(&fields, lookup, form));

    /* If the work read what is now the output, it is done again, and the output is refused. */
    holds = holds && !fields.bad && recalled->modules.count &&
            !trace_has_read(&trace, pairs_get(&segment->run->settings, MTLC_SETTING_OUTPUT));
    if (holds) {
        trace_add_dependencies(&segment->trace, &trace);
        buffer_add(&segment->trace.effects, trace.effects.data, trace.effects.size);
    } else {
        forget(recalled);
    }
    trace_destroy(&trace);
    return holds;
}

static bool look_up(Lookup *lookup) {
    const Segment *segment = lookup->segment;
    const char *const folders[] = {segment->run->cache->folder, segment->run->cache->shared};
    Buffer entry = {0};
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(folders); i++)
        for (size_t count = segment->steps.count; !found && folders[i] && count > 0; count--) {
            lookup->step_count = count;
            found = store_find(folders[i], segment->keys[count - 1], accept, lookup, &entry);
        }
    free(entry.data);
    return found;
}

static void begin_attempt(Segment *segment, Digest key) {
    Cache *cache = segment->run->cache;
    const char *what =
        pool_printf(&segment->pool, "step '%s' on %s", step_at(segment, 0)->id, segment->name);
    segment->attempt = attempt_begin(&segment->pool, cache->shared, key, what);
    if (segment->attempt)
        return;
    const MtlcHost *host = &call_current()->host;
    host->error(host,
                "another variant ran out of time in this very work, so it is not tried again");
    cache->given_up = true;
}

bool segment_recall(Segment *segment, const MtlcModule *first, Recalled *recalled) {
    const char *shared = segment->run->cache->shared;
    if (!segment->storable || segment->trace.unsteady)
        return false;
    Lookup lookup = {.segment = segment, .first = first, .recalled = recalled};
    segment->recalled = look_up(&lookup);
    if (!segment->recalled && shared) {
        Digest key = segment->keys[segment->steps.count - 1];
        segment->lock = store_lock(shared, key);
        segment->recalled = look_up(&lookup);
        if (!segment->recalled)
            begin_attempt(segment, key);
    }
    return segment->recalled;
}

/* ---- Misses --------------------------------------------------------------------------------- */

void segment_add_result(Segment *segment, const MtlcModule *module) {
    Buffer *fields = &segment->results;
    fields_put_text(fields, module->id + strlen(segment->id));
    if (!segment->storable)
        return;
    fields_put_text(fields, text_equals(module->name, segment->name) ? NULL : module->name);
    cache_put_properties(fields, module);
    bool unchanged =
        digest_equals(digest_bytes(module->saved.data, module->saved.size), segment->content);
    fields_put_number(fields, unchanged);
    if (!unchanged)
        fields_put_bytes(fields, module->saved.data, module->saved.size);
}

void segment_add_call(Segment *segment, const Record *record) {
    const Step *step = step_at(segment, segment->call_count++);
    cache_put_record(&segment->calls, record);
    trace_add_dependencies(&segment->trace, &step->trace);
    segment->trace.impure |=
        !step_is_pure(step) || (step->validator && !step_is_pure(step->validator));
    segment->trace.asked |= record->report.size ? ASKED_PLACE : 0;
}

bool segment_is_over(const Segment *segment) {
    return segment->results.size > 0;
}

static void store(const Segment *segment) {
    const Cache *cache = segment->run->cache;
    bool lasting = cache->folder && !segment->trace.impure;
    if (!(lasting || cache->shared) || !trace_is_current(&segment->trace))
        return;
    Buffer entry = {0};
    trace_put(&entry, &segment->trace);
    fields_put_digest(&entry, asked_facts(segment, segment->trace.asked, segment->call_count));
    buffer_add(&entry, segment->calls.data, segment->calls.size);
    buffer_add(&entry, segment->results.data, segment->results.size);
    Digest key = segment->keys[segment->call_count - 1];
    if (!(lasting && store_add(cache->folder, cache->limit, key, &entry)) && cache->shared)
        store_add(cache->shared, STORE_UNBOUNDED, key, &entry);
    free(entry.data);
}

void segment_end(Segment *segment, bool succeeded) {
    Cache *cache = segment->run->cache;
    if (succeeded && segment->storable && !segment->recalled)
        store(segment);
    if (segment->attempt)
        unlink(segment->attempt);
    if (segment->lock >= 0)
        close(segment->lock);
    if (cache->wants_shortcut) {
        pthread_mutex_lock(&cache->lock);
        trace_add_dependencies(&cache->whole, &segment->trace);
        buffer_add(&cache->whole.effects, segment->trace.effects.data, segment->trace.effects.size);
        pthread_mutex_unlock(&cache->lock);
    }
    trace_destroy(&segment->trace);
    free(segment->steps.items);
    free(segment->calls.data);
    free(segment->results.data);
    pool_destroy(&segment->pool);
    free(segment);
}
