/* tac-opt: runs passes over three-address code, in the order given, until none changes anything. */
#include "passes.h"

static const struct {
    const char *name;
    bool (*run)(Subject *subject);
} passes[] = {
    {"constants", propagate_constants},  {"branches", fold_branches},
    {"unreachable", remove_unreachable}, {"subexpressions", share_subexpressions},
    {"copies", propagate_copies},        {"dead-assignments", remove_dead_assignments},
};

static size_t pass_named(const char *name) {
    size_t index = 0;
    while (index < COUNT_OF(passes) && !text_equals(passes[index].name, name))
        index++;
    return index;
}

/* The option's names, whether they came as a list or with commas. */
static Strings wanted_names(const MtlcHost *host, Pool *pool) {
    Strings names = {0};
    for (const char *const *item = host->option_list(host, "passes"); *item; item++)
        for (const char **name = pool_split(pool, *item, ", \n"); *name; name++)
            VEC_PUSH(names, *name);
    pool_adopt(pool, names.items);
    return names;
}

static MtlcStatus tac_opt_check(const MtlcHost *host) {
    Pool pool = {0};
    Strings wanted = wanted_names(host, &pool), known = {0};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        VEC_PUSH(known, passes[i].name);
    for (size_t i = 0; i < wanted.count; i++)
        if (pass_named(wanted.items[i]) == COUNT_OF(passes))
            host->option_error(host, "passes", "%s",
                               text_unknown(&pool, "pass", wanted.items[i], &known));
    free(known.items);
    pool_destroy(&pool);
    return MTLC_OK;
}

static bool run_pass(const MtlcHost *host, Subject *subject, const char *name) {
    MtlcWatcher *watcher = host->watcher;
    if (watcher && watcher->starting)
        watcher->starting(watcher, subject->tac, name, NULL);
    bool changed = passes[pass_named(name)].run(subject);
    if (watcher)
        watcher->passed(watcher, subject->tac, name, NULL);
    return changed;
}

static MtlcStatus tac_opt_run(const MtlcHost *host, MtlcModule *module) {
    Pool pool = {0};
    Strings wanted = wanted_names(host, &pool);
    Subject subject = {.tac = host->module_data(module)};
    size_t most = (size_t)host->option_int(host, "rounds") * wanted.count, done = 0;
    for (size_t idle = 0; idle < wanted.count && done < most; done++)
        idle = run_pass(host, &subject, wanted.items[done % wanted.count]) ? 0 : idle + 1;
    host->count(host, "passes", (int64_t)done);
    subject_drop_analyses(&subject);
    pool_destroy(&pool);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "passes",
     .type = MTLC_OPTION_LIST,
     .fallback = "constants, branches, unreachable, subexpressions, copies, dead-assignments",
     .help = "The passes, in order."},
    {.name = "rounds",
     .type = MTLC_OPTION_INT,
     .fallback = "16",
     .min = 1,
     .max = 1000000,
     .help = "Run through the passes at most this many times."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage),
    .name = "tac-opt",
    .summary = "Optimizes three-address code, and keeps every trap",
    .form_in = "tac",
    .form_out = "tac",
    .options = options,
    .pure = true,
    .check = tac_opt_check,
    .run = tac_opt_run,
    .watchable = true,
};
