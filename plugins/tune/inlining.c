/* Choosing what to inline, in waves.
 *
 * A candidate is all the calls of a function that could then be deleted, or else those in one
 * caller. Trials go to the candidates that the model is least sure of, for their work. Then each
 * candidate that gains is inlined, best first, unless an earlier one has changed what it was judged
 * on; it comes up again in the next wave. */
#include "search.h"

#include <llvm-c/Comdat.h>
#include <math.h>

#define WAVES 4
/* Past this many instructions, a second copy of a function has never been seen to pay. */
#define MOST_COPIED 120
#define MOST_COPIED_TO_KEEP 30
/* No caller is grown past this, since LLVM's time grows faster than a function does. */
#define LARGEST_CALLER 20000
/* More stack than this is not moved into a function that may recurse. LLVM has the same limit. */
#define LARGE_FRAME 1024
/* A trial is not worth its work if it is expected to save less than this for each instruction. */
#define LEAST_WORTH 0.008F

_Static_assert(WAVES <= MAX_WAVES, "apply-tuning must take every wave");

typedef struct {
    Profile profile; /* stale if it has no instructions */
    int64_t cost;    /* 0 if not measured */
    size_t grown;    /* by instructions, in this wave */
    bool measuring;
    enum { UNDECIDED, MOVED, COPIED, STAYS } fate; /* in this wave */
} Facts;

typedef struct {
    Calls calls;
    Values callers;
    size_t order, work;
    float gain, worth;
    bool tried;
    size_t first_trial;
} Candidate;

typedef struct {
    Search *search;
    Map places; /* of functions in `facts` */
    Facts *facts;
    Map rejected; /* by candidate_key */
    VEC(Candidate) candidates;
    Pool wave_pool;
} Inlining;

static Facts *facts_of(Inlining *inlining, LLVMValueRef function) {
    Facts *facts = &inlining->facts[map_get(&inlining->places, function)];
    if (!facts->profile.instructions)
        facts->profile = profile_of(function);
    return facts;
}

/* The same while a trial would say much the same. */
static const void *candidate_key(const Candidate *candidate) {
    const Calls *calls = &candidate->calls;
    Buffer text = {0};
    buffer_printf(&text, "%s %s %zu %zu", ir_name(calls->callee),
                  calls->all ? "" : ir_name(candidate->callers.items[0]), calls->count,
                  calls->profile->instructions);
    const void *key = map_key_of(hash_bytes(0, text.data, text.size));
    free(text.data);
    return key;
}

static bool may_inline(Inlining *inlining, LLVMValueRef call, Calls *calls) {
    LLVMValueRef caller = ir_function_of(call);
    int cost = 0;
    if (caller == calls->callee || !function_is_tunable(caller) ||
        facts_of(inlining, caller)->profile.has_labels ||
        (calls->profile->stack > LARGE_FRAME && !ir_has_attribute(caller, "norecurse")) ||
        !shim_may_inline(inlining->search->tuning.passes, call, &cost))
        return false;
    calls->estimate += cost;
    return true;
}

static void judge(Inlining *inlining, Candidate *candidate) {
    Search *search = inlining->search;
    const Calls *calls = &candidate->calls;
    candidate->work = calls->caller_instructions + calls->count * calls->profile->instructions +
                      calls->callers * work_of(0);
    if (search->model) {
        Forecast forecast = model_inline(search->model, calls);
        candidate->gain = forecast.gain - forecast.loss;
        /* What a trial adds to following the forecast. */
        candidate->worth = fminf(forecast.gain, forecast.loss) / (float)candidate->work;
    } else {
        /* As LLVM does, inline a function's only call. */
        candidate->gain = calls->all && calls->count == 1 ? 1 : -1;
        candidate->worth = LEAST_WORTH + search_random(search) / sqrtf((float)candidate->work);
    }
}

/* False if one of the calls cannot be inlined. */
static bool add_candidate(Inlining *inlining, Calls calls) {
    for (size_t i = 0; i < calls.count; i++)
        if (!may_inline(inlining, calls.calls[i], &calls))
            return false;
    Candidate candidate = {.order = inlining->candidates.count};
    for (size_t i = 0; i < calls.count; i++) {
        LLVMValueRef caller = ir_function_of(calls.calls[i]);
        if (i && caller == ir_function_of(calls.calls[i - 1]))
            continue;
        VEC_PUSH(candidate.callers, caller);
        calls.callers++;
        calls.caller_instructions += facts_of(inlining, caller)->profile.instructions;
    }
    pool_adopt(&inlining->wave_pool, candidate.callers.items);
    candidate.calls = calls;
    if (map_get(&inlining->rejected, candidate_key(&candidate)) == MAP_ABSENT) {
        judge(inlining, &candidate);
        VEC_PUSH(inlining->candidates, candidate);
    }
    return true;
}

static int compare_callers(const void *a, const void *b, void *places) {
    size_t first = map_get(places, ir_function_of(*(const LLVMValueRef *)a));
    size_t second = map_get(places, ir_function_of(*(const LLVMValueRef *)b));
    return (first > second) - (first < second);
}

static bool can_be_deleted(LLVMValueRef function) {
    return (ir_is_local(function) || LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage) &&
           function_is_only_called(function);
}

static void add_candidates(Inlining *inlining, LLVMValueRef callee) {
    Values sites = calls_to(callee, NULL);
    pool_adopt(&inlining->wave_pool, sites.items);
    if (!sites.count)
        return;
    qsort_r(sites.items, sites.count, sizeof(LLVMValueRef), compare_callers, &inlining->places);
    const Profile *profile = &facts_of(inlining, callee)->profile;
    Calls calls = {.callee = callee, .profile = profile, .calls = sites.items};
    /* Trials cannot see how large assembly is. */
    bool copyable = !profile->has_assembly && profile->instructions <= MOST_COPIED;
    if (can_be_deleted(callee) && (copyable || sites.count == 1)) {
        Calls all = calls;
        all.count = sites.count;
        all.all = true;
        if (add_candidate(inlining, all))
            return;
    }
    if (!copyable || profile->instructions > MOST_COPIED_TO_KEEP)
        return;
    for (size_t start = 0, end = 0; start < sites.count; start = end) {
        while (end < sites.count &&
               ir_function_of(sites.items[end]) == ir_function_of(sites.items[start]))
            end++;
        calls.calls = sites.items + start;
        calls.count = end - start;
        add_candidate(inlining, calls);
    }
}

static int compare_descending(float first, float second, const Candidate *a, const Candidate *b) {
    return first != second ? (first < second) - (first > second)
                           : (a->order > b->order) - (a->order < b->order);
}

static int compare_worth(const void *a, const void *b) {
    return compare_descending(((const Candidate *)a)->worth, ((const Candidate *)b)->worth, a, b);
}

static int compare_gain(const void *a, const void *b) {
    return compare_descending(((const Candidate *)a)->gain, ((const Candidate *)b)->gain, a, b);
}

/* The work of measuring a function as it stands, which `trials`, if given, then includes. */
static size_t measure(Inlining *inlining, LLVMValueRef function, Trials *trials) {
    Facts *facts = facts_of(inlining, function);
    size_t work = facts->cost || facts->measuring ? 0 : work_of(facts->profile.instructions);
    if (work && trials) {
        facts->measuring = true;
        VEC_PUSH(*trials, (Trial){.function = function, .work = work});
    }
    return work;
}

static size_t measure_before(Inlining *inlining, const Candidate *candidate, Trials *trials) {
    size_t work = candidate->calls.all ? measure(inlining, candidate->calls.callee, trials) : 0;
    for (size_t i = 0; i < candidate->callers.count; i++)
        work += measure(inlining, candidate->callers.items[i], trials);
    return work;
}

static Trials choose_trials(Inlining *inlining, int64_t budget) {
    Trials trials = {0};
    qsort(inlining->candidates.items, inlining->candidates.count, sizeof(Candidate), compare_worth);
    for (size_t i = 0; i < inlining->candidates.count; i++) {
        Candidate *candidate = &inlining->candidates.items[i];
        int64_t work = (int64_t)(candidate->work + measure_before(inlining, candidate, NULL));
        if (work > budget || candidate->worth < LEAST_WORTH)
            continue;
        budget -= work;
        measure_before(inlining, candidate, &trials);
        candidate->tried = true;
        candidate->first_trial = trials.count;
        for (size_t j = 0; j < candidate->callers.count; j++)
            VEC_PUSH(trials, (Trial){.function = candidate->callers.items[j],
                                     .callee = candidate->calls.callee,
                                     .work = candidate->work / candidate->callers.count});
    }
    return trials;
}

static void learn_gain(Inlining *inlining, Candidate *candidate, const Trial *trials) {
    int64_t before = candidate->calls.all ? facts_of(inlining, candidate->calls.callee)->cost : 0;
    int64_t after = 0;
    for (size_t i = 0; i < candidate->callers.count; i++) {
        before += facts_of(inlining, trials[i].function)->cost;
        after += trials[i].cost;
    }
    if (before >= COST_UNKNOWN || after >= COST_UNKNOWN)
        return;
    candidate->gain = (float)(before - after);
    if (before <= after)
        map_put(&inlining->rejected, candidate_key(candidate), 0);
    if (inlining->search->samples)
        samples_add_inline(inlining->search->samples, &candidate->calls, before - after);
}

static void try_candidates(Inlining *inlining, int64_t budget) {
    Trials trials = choose_trials(inlining, budget);
    if (!trials.count)
        return;
    LLVMMemoryBufferRef snapshot = trials_snapshot(inlining->search->tuning.ir);
    trials_run(inlining->search, snapshot, &trials);
    LLVMDisposeMemoryBuffer(snapshot);
    for (size_t i = 0; i < trials.count; i++)
        if (!trials.items[i].callee)
            facts_of(inlining, trials.items[i].function)->cost = trials.items[i].cost;
    for (size_t i = 0; i < inlining->candidates.count; i++) {
        Candidate *candidate = &inlining->candidates.items[i];
        if (candidate->tried)
            learn_gain(inlining, candidate, trials.items + candidate->first_trial);
    }
    free(trials.items);
}

/* Moving a function changes little for others. But a copy multiplies whatever else is inlined into
 * the original, and a large frame must end up in the caller that may_inline() was asked about. */
static bool claim(Inlining *inlining, const Candidate *candidate) {
    Facts *callee = facts_of(inlining, candidate->calls.callee);
    bool copies = !candidate->calls.all || candidate->calls.count > 1;
    bool large = callee->profile.stack > LARGE_FRAME;
    size_t growth = callee->profile.instructions + callee->grown;
    if ((copies && callee->grown) || callee->fate == STAYS)
        return false;
    for (size_t i = 0; i < candidate->callers.count; i++) {
        const Facts *caller = facts_of(inlining, candidate->callers.items[i]);
        if (caller->fate == COPIED || (large && caller->fate == MOVED) ||
            caller->profile.instructions + caller->grown + growth > LARGEST_CALLER)
            return false;
    }
    callee->fate = copies ? COPIED : MOVED;
    for (size_t i = 0; i < candidate->callers.count; i++) {
        Facts *caller = facts_of(inlining, candidate->callers.items[i]);
        caller->grown += growth;
        caller->fate = large ? STAYS : caller->fate;
    }
    return true;
}

static bool inline_gainers(Inlining *inlining, int wave) {
    Search *search = inlining->search;
    size_t count = 0;
    qsort(inlining->candidates.items, inlining->candidates.count, sizeof(Candidate), compare_gain);
    for (size_t i = 0; i < inlining->candidates.count; i++) {
        const Candidate *candidate = &inlining->candidates.items[i];
        if (candidate->gain <= 0 || !claim(inlining, candidate))
            continue;
        LLVMValueRef caller = candidate->calls.all ? NULL : candidate->callers.items[0];
        buffer_printf(&search->inlined, "%d ", wave);
        name_print(&search->inlined, candidate->calls.callee);
        if (caller) {
            buffer_printf(&search->inlined, " ");
            name_print(&search->inlined, caller);
        }
        buffer_printf(&search->inlined, "\n");
        tuning_inline(&search->tuning, candidate->calls.callee, caller);
        count++;
    }
    search->host->count(search->host, "inlined", (int64_t)count);
    return count > 0;
}

static bool run_wave(Inlining *inlining, int wave, int64_t budget) {
    Tuning *tuning = &inlining->search->tuning;
    inlining->candidates.count = 0;
    FOR_EACH_FUNCTION (function, tuning->ir)
        if (function_is_tunable(function))
            add_candidates(inlining, function);
    bool changed = false;
    if (inlining->candidates.count) {
        try_candidates(inlining, budget);
        changed = inline_gainers(inlining, wave);
    }
    for (size_t i = 0; i < tuning->changed.count; i++)
        inlining->facts[map_get(&inlining->places, tuning->changed.items[i])] = (Facts){0};
    for (size_t i = 0; i < inlining->places.count; i++) {
        inlining->facts[i].measuring = false;
        inlining->facts[i].fate = UNDECIDED;
        inlining->facts[i].grown = 0;
    }
    tuning_end_wave(tuning);
    pool_destroy(&inlining->wave_pool);
    inlining->wave_pool = (Pool){0};
    return changed;
}

void search_inlining(Search *search, int64_t budget) {
    /* Waves add no definitions, so these places last. */
    Inlining inlining = {.search = search};
    FOR_EACH_FUNCTION (function, search->tuning.ir)
        if (!LLVMIsDeclaration(function))
            map_put(&inlining.places, function, inlining.places.count);
    inlining.facts = mem_alloc(inlining.places.count + 1, sizeof(Facts));
    int64_t reserved = search->budget - budget;
    for (int wave = 1; wave <= WAVES; wave++)
        if (!run_wave(&inlining, wave, (search->budget - reserved) * 2 / 3))
            break;
    free(inlining.places.slots);
    free(inlining.rejected.slots);
    free(inlining.facts);
    free(inlining.candidates.items);
}
