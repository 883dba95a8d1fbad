/* The life of a Run. */
#include "run.h"

#include "cleanup.h"
#include "module.h"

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
    *run = (Run){.request = request};
    run->created = run_clock(run);
    const char *no_color = getenv("NO_COLOR");
    if (diag_is_terminal() && !(no_color && *no_color))
        VEC_PUSH(run->settings, (Pair){MTLC_SETTING_COLOR, "yes"});
}

void run_destroy(Run *run) {
    for (size_t i = 0; i < run->results.count; i++)
        module_destroy(run->results.items[i]);
    for (size_t i = 0; i < run->records.count; i++) {
        free(run->records.items[i].module_id);
        free(run->records.items[i].module_name);
        free(run->records.items[i].report.data);
    }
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
