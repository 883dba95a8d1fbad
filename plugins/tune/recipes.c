/* Choosing a recipe for each function, by climbing from the model's first guess.
 *
 * Each round tries one more switch on every function whose best untried switch is good enough for
 * the budget to reach it, and keeps the change if it saves bytes. Code in one module is alike, so
 * a switch that does better or worse than forecast is ranked accordingly from then on. */
#include "search.h"

#include <math.h>

/* A first guess turns a switch over if that is expected to save this much. */
#define LEAST_GAIN 0.1F
#define MOST_GUESSED 12
/* A trial is not worth its work if it is expected to save less than this for each instruction. */
#define LEAST_WORTH 0.001F
/* Results count as much as the forecasts once this much gain has been forecast. */
#define TRUST 60.0F
/* The walk that makes samples stays within about this many switches of the default. */
#define WALK_RADIUS 6

typedef struct {
    LLVMValueRef function;
    Profile profile;
    Recipe recipe, tried;
    int64_t cost;
    Forecast forecasts[MAX_SWITCHES];
    size_t trying; /* the switch of this round's trial, or MAX_SWITCHES */
} Climber;

typedef struct {
    Search *search;
    LLVMMemoryBufferRef snapshot;
    VEC(Climber) climbers;
    size_t switches;
    float forecast[MAX_SWITCHES], found[MAX_SWITCHES]; /* gains so far */
} Climb;

typedef struct {
    float worth;
    size_t work;
} Prospect;

static Recipe bit(size_t index) {
    return (Recipe)1 << index;
}

static size_t climber_work(const Climber *climber) {
    return work_of(climber->profile.instructions);
}

static void look_around(Climb *climb, Climber *climber) {
    Search *search = climb->search;
    if (search->model)
        model_switches(search->model, &climber->profile, climber->recipe, climber->forecasts);
    else
        for (size_t i = 0; i < climb->switches; i++)
            climber->forecasts[i].gain = climber->forecasts[i].loss =
                search_random(search) * (float)climber_work(climber);
}

static void guess(Climb *climb, Climber *climber) {
    for (size_t step = 0;; step++) {
        look_around(climb, climber);
        size_t best = MAX_SWITCHES;
        float most = LEAST_GAIN;
        for (size_t i = 0; i < climb->switches; i++) {
            float gain = climber->forecasts[i].gain - climber->forecasts[i].loss;
            if (gain > most && !(climber->recipe & bit(i))) {
                most = gain;
                best = i;
            }
        }
        if (best == MAX_SWITCHES || step == MOST_GUESSED)
            return;
        climber->recipe |= bit(best);
    }
}

static float worth_of(const Climb *climb, const Climber *climber, size_t index) {
    if (climber->tried & bit(index))
        return 0;
    float correction =
        climb->search->model ? (climb->found[index] + TRUST) / (climb->forecast[index] + TRUST) : 1;
    return correction * climber->forecasts[index].gain / (float)climber_work(climber);
}

static int compare_prospects(const void *a, const void *b) {
    float first = ((const Prospect *)a)->worth, second = ((const Prospect *)b)->worth;
    return (first < second) - (first > second);
}

/* The worth down to which the budget would last, if no forecast changed. */
static float least_affordable(const Climb *climb) {
    VEC(Prospect) prospects = {0};
    for (size_t i = 0; i < climb->climbers.count; i++) {
        const Climber *climber = &climb->climbers.items[i];
        for (size_t j = 0; j < climb->switches; j++)
            if (worth_of(climb, climber, j) >= LEAST_WORTH)
                VEC_PUSH(prospects, (Prospect){worth_of(climb, climber, j), climber_work(climber)});
    }
    if (prospects.count)
        qsort(prospects.items, prospects.count, sizeof(Prospect), compare_prospects);
    float least = LEAST_WORTH;
    int64_t budget = climb->search->budget;
    for (size_t i = 0; i < prospects.count && budget > 0; i++) {
        budget -= (int64_t)prospects.items[i].work;
        least = prospects.items[i].worth;
    }
    free(prospects.items);
    return least;
}

static size_t best_switch(const Climb *climb, const Climber *climber, float least) {
    size_t best = 0;
    for (size_t i = 1; i < climb->switches; i++)
        if (worth_of(climb, climber, i) > worth_of(climb, climber, best))
            best = i;
    return worth_of(climb, climber, best) >= least ? best : MAX_SWITCHES;
}

/* A step that does not depend on results, so that the samples are not biased by them. */
static size_t random_switch(const Climb *climb, const Climber *climber) {
    Search *search = climb->search;
    bool back =
        2 * WALK_RADIUS * search_random(search) < (float)__builtin_popcountll(climber->recipe);
    size_t index = 0;
    do
        index = (size_t)(search_random(search) * (float)climb->switches);
    while (back && !(climber->recipe & bit(index)));
    return index;
}

static void learn(Climb *climb, Climber *climber, const Trial *trial) {
    Search *search = climb->search;
    size_t index = climber->trying;
    int64_t gain = climber->cost - trial->cost;
    bool known = climber->cost != COST_UNKNOWN && trial->cost != COST_UNKNOWN;
    if (search->samples && known)
        samples_add_switch(search->samples, &climber->profile, climber->recipe, index, gain);
    climber->tried |= bit(index);
    climb->forecast[index] += climber->forecasts[index].gain;
    climb->found[index] += known ? fmaxf((float)gain, 0) : 0;
    if (gain > 0 || search->samples) {
        climber->recipe = trial->recipe;
        climber->cost = trial->cost;
        look_around(climb, climber);
    }
}

static bool run_round(Climb *climb) {
    Search *search = climb->search;
    float least = least_affordable(climb);
    int64_t budget = search->budget;
    Trials trials = {0};
    for (size_t i = 0; i < climb->climbers.count; i++) {
        Climber *climber = &climb->climbers.items[i];
        size_t work = climber_work(climber);
        climber->trying = (int64_t)work > budget ? MAX_SWITCHES
                          : search->samples      ? random_switch(climb, climber)
                                                 : best_switch(climb, climber, least);
        if (climber->trying == MAX_SWITCHES)
            continue;
        budget -= (int64_t)work;
        VEC_PUSH(trials, (Trial){.function = climber->function,
                                 .recipe = climber->recipe ^ bit(climber->trying),
                                 .work = work});
    }
    if (!trials.count)
        return false;
    trials_run(search, climb->snapshot, &trials);
    for (size_t i = 0, next = 0; i < climb->climbers.count; i++)
        if (climb->climbers.items[i].trying != MAX_SWITCHES)
            learn(climb, &climb->climbers.items[i], &trials.items[next++]);
    free(trials.items);
    return true;
}

static void climb_all(Climb *climb) {
    Trials trials = {0};
    int64_t work = 0;
    for (size_t i = 0; i < climb->climbers.count; i++) {
        const Climber *climber = &climb->climbers.items[i];
        work += (int64_t)climber_work(climber);
        VEC_PUSH(trials, (Trial){.function = climber->function,
                                 .recipe = climber->recipe,
                                 .work = climber_work(climber)});
    }
    /* Measuring the guesses is of use only if something is left to compare them with. */
    if (trials.count && work < climb->search->budget) {
        climb->snapshot = trials_snapshot(climb->search->tuning.ir);
        trials_run(climb->search, climb->snapshot, &trials);
        for (size_t i = 0; i < trials.count; i++)
            climb->climbers.items[i].cost = trials.items[i].cost;
        while (run_round(climb))
            ;
        LLVMDisposeMemoryBuffer(climb->snapshot);
    }
    free(trials.items);
}

void search_recipes(Search *search) {
    Climb climb = {.search = search, .switches = switch_count()};
    FOR_EACH_FUNCTION (function, search->tuning.ir) {
        if (!function_is_tunable(function))
            continue;
        Climber climber = {.function = function, .profile = profile_of(function)};
        guess(&climb, &climber);
        VEC_PUSH(climb.climbers, climber);
    }
    climb_all(&climb);
    for (size_t i = 0; i < climb.climbers.count; i++) {
        const Climber *climber = &climb.climbers.items[i];
        if (climber->recipe) {
            name_print(&search->recipes, climber->function);
            recipe_print(&search->recipes, climber->recipe);
            buffer_printf(&search->recipes, "\n");
        }
        recipe_apply(search->tuning.passes, climber->function, climber->recipe);
    }
    free(climb.climbers.items);
}
