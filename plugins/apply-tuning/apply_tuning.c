/* apply-tuning: takes the steps of `tune` with choices that are written out, and no search.
 *
 * The source may have changed since the choices were made. Those for functions that are gone are
 * ignored, and new functions get the default recipe. */
#include "fallback.h"
#include "tuning.h"

#include <string.h>

/* The wave of "WAVE CALLEE [CALLER]", or 0 if the words are not that. */
static int wave_of(const char *const *words) {
    bool fits = words[0] && words[1] && (!words[2] || !words[3]) && !words[0][1];
    return fits && *words[0] >= '1' && *words[0] <= '0' + MAX_WAVES ? *words[0] - '0' : 0;
}

static bool check_choices(const MtlcHost *host, Pool *pool) {
    for (const char *const *item = host->option_list(host, "inline"); *item; item++) {
        if (!wave_of(pool_split(pool, *item, " "))) {
            host->option_error(host, "inline",
                               "'%s' is not a wave from 1 to %d, a function, and perhaps a caller",
                               *item, MAX_WAVES);
            return false;
        }
    }
    for (const char *const *item = host->option_list(host, "recipes"); *item; item++) {
        const char **words = pool_split(pool, *item, " ");
        const char *why = *words ? recipe_parse(pool, words + 1, &(Recipe){0}) : "it is empty";
        if (why) {
            host->option_error(host, "recipes", "in '%s': %s", *item, why);
            return false;
        }
    }
    return true;
}

static MtlcStatus apply_tuning_plan(const MtlcHost *host) {
    Pool pool = {0};
    bool ok = check_choices(host, &pool);
    pool_destroy(&pool);
    return ok ? tuning_plan(host) : MTLC_FAILED;
}

static void follow_inlining(const MtlcHost *host, Tuning *tuning) {
    int wave = 0;
    for (const char *const *item = host->option_list(host, "inline"); *item; item++) {
        const char **words = pool_split(&tuning->pool, *item, " ");
        if (wave_of(words) != wave)
            tuning_end_wave(tuning);
        wave = wave_of(words);
        LLVMValueRef callee = name_find(tuning->ir, words[1]);
        LLVMValueRef caller = words[2] ? name_find(tuning->ir, words[2]) : NULL;
        if (callee && (caller || !words[2]))
            tuning_inline(tuning, callee, caller);
    }
    tuning_end_wave(tuning);
}

static void follow_recipes(const MtlcHost *host, Tuning *tuning) {
    const char *const *items = host->option_list(host, "recipes");
    Map chosen = {0};
    for (size_t i = 0; items[i]; i++) {
        LLVMValueRef function = name_find(tuning->ir, pool_split(&tuning->pool, items[i], " ")[0]);
        if (function)
            map_put(&chosen, function, i);
    }
    FOR_EACH_FUNCTION (function, tuning->ir) {
        size_t index = map_get(&chosen, function);
        Recipe recipe = 0;
        if (index != MAP_ABSENT)
            recipe_parse(&tuning->pool, pool_split(&tuning->pool, items[index], " ") + 1, &recipe);
        if (function_is_tunable(function))
            recipe_apply(tuning->passes, function, recipe);
    }
    free(chosen.slots);
}

static MtlcStatus apply_tuning_run(const MtlcHost *host, MtlcModule *module) {
    Tuning tuning;
    if (!tuning_open(host, host->module_data(module), &tuning))
        return MTLC_FAILED;
    tuning_begin(&tuning, host->module_property(module, PROPERTY_MERGED) != NULL);
    follow_inlining(host, &tuning);
    tuning_end_inlining(&tuning);
    follow_recipes(host, &tuning);
    tuning_end(&tuning);
    tuning_close(&tuning);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "inline",
     .type = MTLC_OPTION_LIST,
     .help = "Items of 'WAVE CALLEE', to inline it everywhere, or 'WAVE CALLEE CALLER'."},
    {.name = "recipes",
     .type = MTLC_OPTION_LIST,
     .help = "Items of 'FUNCTION +SWITCH -SWITCH...', for functions that differ from the default."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "apply-tuning",
    .summary = "Optimizes for size with the choices that tune saved",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = apply_tuning_plan,
    .run = apply_tuning_run,
};
