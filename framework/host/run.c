/* The life of a Run. */
#include "run.h"

#include "cache/cache.h"
#include "call.h"
#include "cleanup.h"

#include <time.h>

double run_clock(const Run *run) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 - run->created;
}

const char *pairs_get(const Pairs *pairs, const char *key) {
    for (size_t i = pairs->count; i-- > 0;)
        if (text_equals(pairs->items[i].key, key))
            return pairs->items[i].value;
    return NULL;
}

void run_init(Run *run, const Request *request) {
    *run = (Run){.request = request, .reads = reads_create()};
    run->created = run_clock(run);
    const char *no_color = getenv("NO_COLOR");
    if (diag_is_terminal() && !(no_color && *no_color))
        VEC_PUSH(run->settings, (Pair){MTLC_SETTING_COLOR, "yes"});
}

void counts_add(Counts *counts, const char *name, int64_t amount) {
    size_t i = 0;
    while (i < counts->count && !text_equals(counts->items[i].name, name))
        i++;
    if (i == counts->count)
        VEC_PUSH(*counts, (Count){text_copy(name), 0});
    counts->items[i].amount += amount;
}

void counts_destroy(Counts *counts) {
    for (size_t i = 0; i < counts->count; i++)
        free(counts->items[i].name);
    free(counts->items);
    *counts = (Counts){0};
}

void record_destroy(Record *record) {
    free(record->module_id);
    free(record->module_name);
    free(record->report.data);
    counts_destroy(&record->counts);
}

void *run_take_result(Run *run, size_t index) {
    MtlcModule *module = run->results.items[index];
    Call call = {.kind = CALL_FORM, .run = run, .step = run->steps.items[run->steps.count - 1]};
    call_begin(&call);
    bool ok = call_check(&call, module_load(&call.host, module) ? MTLC_OK : MTLC_FAILED);
    module_attach(NULL, module);
    call_end(&call);
    return ok ? call.host.module_take(module) : NULL;
}

void run_reset(Run *run) {
    for (size_t i = 0; i < run->results.count; i++)
        module_destroy(run->results.items[i]);
    for (size_t i = 0; i < run->records.count; i++)
        record_destroy(&run->records.items[i]);
    run->results.count = run->records.count = 0;
    run->refuted = false;
    reads_clear(run->reads);
}

void run_destroy(Run *run) {
    run_reset(run);
    cache_close(run);
    reads_destroy(run->reads);
    for (size_t i = 0; i < run->steps.count; i++)
        free(run->steps.items[i]->include_ids.items);
    free(run->results.items);
    free(run->records.items);
    free(run->steps.items);
    free(run->forms.items);
    free(run->settings.items);
    pool_destroy(&run->pool);
    cleanup_remove_scratch();
}
