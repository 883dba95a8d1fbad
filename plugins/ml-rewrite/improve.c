/* Spends the budget where the network expects the most for it.
 *
 * A round picks proposals for each function that it can afford, generates code for the function
 * with and without them, and keeps them only if that code is better. Generating code is most of the
 * cost, so a function's proposals are tried together, and in smaller sets only if that fails.
 *
 * A small module of simple functions is cheap enough to be treated thoroughly: every place is
 * searched in full, and each proposal is measured on its own. */
#include "measure.h"
#include "session.h"

/* For each percent of the budget. */
#define THOROUGH_EFFORT_PER_FUNCTION (100 * MILLISECONDS)
#define THOROUGH_EFFORT_PER_PLACE (30 * MILLISECONDS)
#define THOROUGH_PROOF_BUDGET 200000

#define MAX_ROUNDS 12
#define MAX_ALTERNATIVES 24
/* In bytes. Less than this is within the noise that any change makes in the register allocator. */
#define LEAST_GAIN 0.3F
/* The share of a round's budget that is kept for synthesis. */
#define SEARCH_SHARE 8
/* A search is only begun with enough left for a proof. */
#define LEAST_SEARCH_EFFORT (5 * MILLISECONDS)
/* Synthesis goes on while a place promises this many times what the last chosen function
 * does. It is over one, since what is found may yet fail its trial. */
#define SEARCH_KEENNESS 1.5
#define DEEPER_SEARCH_DISCOUNT 4

typedef VEC(const Proposal *) Picks;

typedef struct {
    LLVMValueRef function;
    size_t length;
    bool is_thorough, is_stale, is_chosen;
    uint64_t thorough_effort; /* what is left of it */
    Graph graph;
    Proposals proposals;
    Cost cost;
    size_t most;  /* proposals to try together */
    double worth; /* gain for each unit of effort */
    /* In the batch: the function as it is, if that is not known yet, and then each trial. */
    size_t first_copy;
    VEC(Picks) trials;
} Work;

typedef struct {
    Session *session;
    Budget budget;
    uint64_t left;
    VEC(Work *) works;
    double saved;
} Plan;

static void spend(uint64_t *left, uint64_t effort) {
    *left -= effort < *left ? effort : *left;
}

static uint64_t effort_to_try(const Work *work) {
    return effort_to_generate(work->length) * (work->cost.is_known ? 1 : 2);
}

/* ---- Proposals ------------------------------------------------------------------------------ */

static bool is_open(const Work *work, const Proposal *proposal) {
    return proposal->kind != KIND_SEARCH && !proposal->is_dropped &&
           (proposal->gain >= LEAST_GAIN || work->is_thorough);
}

/* The network knows bytes, of moves and rules. The rest go by their estimate. */
static void estimate_gain(const Plan *plan, Work *work, Proposal *proposal) {
    enum { LEAST_CYCLE = 3 };
    if (plan->session->goal == GOAL_SPEED && proposal->kind != KIND_SEARCH) {
        unsigned depth =
            shim_loop_depth(work->graph.analysis, LLVMGetInstructionParent(proposal->anchor));
        proposal->gain = proposal->estimate < LEAST_CYCLE
                             ? 0
                             : (float)(proposal->estimate * (int)(1 + 4 * depth));
    } else if (proposal->kind == KIND_FOUND) {
        proposal->gain = (float)proposal->estimate / 2;
    }
}

static void forget(Work *work) {
    proposals_destroy(&work->proposals);
    graph_destroy(&work->graph);
}

static void refresh(Plan *plan, Work *work) {
    forget(work);
    work->is_stale = false;
    work->most = SIZE_MAX;
    work->proposals.graph = &work->graph;
    if (!graph_create(&work->graph, work->function))
        return;
    work->length = work->graph.nodes.count;
    spend(&plan->left, effort_to_propose(work->length));
    session_propose(plan->session, &work->proposals);
    for (size_t i = 0; i < work->proposals.all.count; i++)
        estimate_gain(plan, work, &work->proposals.all.items[i]);
}

static int compare_gains(const void *a, const void *b) {
    const Proposal *x = *(const Proposal *const *)a, *y = *(const Proposal *const *)b;
    return x->gain != y->gain ? (x->gain < y->gain) - (x->gain > y->gain) : (x > y) - (x < y);
}

static const void *key_of(Spot spot) {
    enum { DISTINCT_OPERANDS = 31 }; /* an instruction takes more bytes than this */
    return (const char *)spot.user +
           (spot.operand == WHOLE_INSTRUCTION ? 0 : 1 + spot.operand % DISTINCT_OPERANDS);
}

static Picks open_proposals(const Work *work) {
    Picks open = {0};
    for (size_t i = 0; i < work->proposals.all.count; i++)
        if (is_open(work, &work->proposals.all.items[i]))
            VEC_PUSH(open, &work->proposals.all.items[i]);
    if (open.count)
        qsort(open.items, open.count, sizeof(*open.items), compare_gains);
    return open;
}

/* The best that go together. */
static Picks pick(const Work *work) {
    Picks picks = open_proposals(work);
    Map taken = {0};
    size_t kept = 0;
    for (size_t i = 0; i < picks.count && kept < work->most && picks.items[i]->gain >= LEAST_GAIN;
         i++) {
        const Spots *spots = &picks.items[i]->spots;
        size_t free_spots = 0;
        while (free_spots < spots->count &&
               map_get(&taken, key_of(spots->items[free_spots])) == MAP_ABSENT)
            free_spots++;
        if (free_spots < spots->count)
            continue;
        for (size_t j = 0; j < spots->count; j++)
            map_put(&taken, key_of(spots->items[j]), 0);
        picks.items[kept++] = picks.items[i];
    }
    free(taken.slots);
    picks.count = kept;
    return picks;
}

/* ---- Choosing functions --------------------------------------------------------------------- */

static int compare_worth(const void *a, const void *b) {
    const Work *x = *(Work *const *)a, *y = *(Work *const *)b;
    return x->worth != y->worth ? (x->worth < y->worth) - (x->worth > y->worth) : (x > y) - (x < y);
}

/* Takes what that will cost off `left`, and gives the least worth of any that was chosen. */
static double choose_functions(Plan *plan, uint64_t *left) {
    for (size_t i = 0; i < plan->works.count; i++) {
        Work *work = plan->works.items[i];
        Picks picks = work->is_stale || work->is_thorough ? (Picks){0} : pick(work);
        work->worth = 0;
        for (size_t j = 0; j < picks.count; j++)
            work->worth += picks.items[j]->gain / (double)effort_to_try(work);
        free(picks.items);
    }
    qsort(plan->works.items, plan->works.count, sizeof(Work *), compare_worth);
    double margin = 0, least = plan->session->goal == GOAL_SIZE ? plan->budget.least_worth : 0;
    uint64_t overdraft = plan->budget.overdraft;
    for (size_t i = 0; i < plan->works.count; i++) {
        Work *work = plan->works.items[i];
        uint64_t effort = effort_to_try(work),
                 credit = work->worth > plan->budget.high_worth ? overdraft : 0;
        work->is_chosen = work->worth > least && effort <= *left + credit;
        if (work->is_chosen) {
            overdraft -= effort > *left ? effort - *left : 0;
            spend(left, effort);
            margin = work->worth;
        }
    }
    return margin;
}

/* ---- Synthesis ------------------------------------------------------------------------------ */

typedef struct {
    Work *work;
    size_t index;
    double worth;
} Place;

typedef VEC(Place) Places;

static int compare_places(const void *a, const void *b) {
    const Place *x = a, *y = b;
    if (x->worth != y->worth)
        return (x->worth < y->worth) - (x->worth > y->worth);
    return x->work != y->work ? (x->work > y->work) - (x->work < y->work)
                              : (x->index > y->index) - (x->index < y->index);
}

static void add_places(Places *places, Work *work) {
    for (size_t i = 0; !work->is_stale && i < work->proposals.all.count; i++) {
        const Proposal *place = &work->proposals.all.items[i];
        if (place->kind != KIND_SEARCH || place->is_dropped ||
            (place->is_covered && !work->is_thorough))
            continue;
        /* Its function must be measured too, unless that is to happen anyway. */
        double effort = place->effort + (work->is_chosen ? 0 : (double)effort_to_try(work) / 8);
        VEC_PUSH(*places,
                 (Place){work, i, work->is_thorough ? place->estimate : place->gain / effort});
    }
}

static uint64_t search_place(Plan *plan, Place place, const Demand *demand) {
    Proposals *proposals = &place.work->proposals;
    size_t known = proposals->all.count;
    Spent spent =
        synthesize(plan->session, proposals, proposals->all.items[place.index].anchor, demand);
    for (size_t i = known; i < proposals->all.count; i++)
        estimate_gain(plan, place.work, &proposals->all.items[i]);
    /* A larger shape may yet be there, if a later round has the effort for it. */
    Proposal *searched = &proposals->all.items[place.index];
    searched->is_dropped = proposals->all.count > known || demand->question.shape == SHAPE_LARGE;
    searched->shape += !searched->is_dropped;
    searched->gain /= DEEPER_SEARCH_DISCOUNT;
    return spent.searching + spent.proving;
}

static void search_thoroughly(Plan *plan, Work *work) {
    Places places = {0};
    add_places(&places, work);
    if (places.count)
        qsort(places.items, places.count, sizeof(Place), compare_places);
    for (size_t i = 0; i < places.count && work->thorough_effort; i++) {
        /* The largest sources come first, and hold the others. */
        uint64_t effort = plan->budget.percent * THOROUGH_EFFORT_PER_PLACE / (1 + i * i);
        Demand demand = {{plan->session->goal, SHAPE_LARGE, .slack = i ? 0 : 3, .effort = effort},
                         .proof_budget = plan->budget.percent * THOROUGH_PROOF_BUDGET,
                         .samples = MAX_SAMPLES - 2 * LANES,
                         .wanted = i ? 2 : 4,
                         .proofs = 12,
                         .deep = true};
        spend(&work->thorough_effort, search_place(plan, places.items[i], &demand));
    }
    free(places.items);
}

static void search_likely_places(Plan *plan) {
    uint64_t share = plan->left / SEARCH_SHARE, unclaimed = plan->left - share;
    double margin = choose_functions(plan, &unclaimed);
    /* Half of what no function wants stays, to measure what is found. */
    share += unclaimed / 2;
    Places places = {0};
    for (size_t i = 0; i < plan->works.count; i++)
        if (!plan->works.items[i]->is_thorough)
            add_places(&places, plan->works.items[i]);
    if (places.count)
        qsort(places.items, places.count, sizeof(Place), compare_places);
    double least =
        SEARCH_KEENNESS * (unclaimed > plan->left / 2 ? plan->budget.least_worth : margin);
    for (size_t i = 0;
         i < places.count && places.items[i].worth >= least && share > LEAST_SEARCH_EFFORT; i++) {
        Demand demand = usual_demand(plan->session->goal);
        demand.question.shape =
            places.items[i].work->proposals.all.items[places.items[i].index].shape;
        uint64_t effort = search_place(plan, places.items[i], &demand);
        spend(&share, effort);
        spend(&plan->left, effort);
    }
    free(places.items);
}

/* ---- Trials --------------------------------------------------------------------------------- */

/* Counts a proposal the first time that it is picked, and proves its rule if no test has. */
static bool admit(Plan *plan, Proposal *proposal) {
    Rule *rule = proposal->rule;
    bool is_counted = proposal->is_tried || proposal->kind == KIND_FOUND;
    proposal->is_tried = true;
    if (rule && rule->state == RULE_UNCHECKED) {
        VerifyResult result = expr_prove(&rule->expr, VERIFY_BUDGET, NULL);
        rule->state = result.verdict == VERDICT_PROVEN ? RULE_PROVEN : RULE_UNPROVEN;
        if (result.verdict == VERDICT_REFUTED)
            plan->session->host->warning(plan->session->host,
                                         "the rule '%s' on line %u is wrong, and is not used",
                                         rule->name, rule->line);
        session_note_proof(plan->session, proposal->anchor, &rule->expr, &result);
        verify_result_destroy(&result);
        is_counted = true;
    }
    proposal->is_dropped = rule && rule->state != RULE_PROVEN;
    if (!is_counted)
        session_count(plan->session, proposal->is_dropped ? VERDICT_UNKNOWN : VERDICT_PROVEN);
    return !proposal->is_dropped;
}

static void add_trial(Plan *plan, Work *work, Picks picks) {
    size_t kept = 0;
    for (size_t i = 0; i < picks.count; i++)
        if (admit(plan, (Proposal *)picks.items[i]))
            picks.items[kept++] = picks.items[i];
    picks.count = kept;
    if (kept)
        VEC_PUSH(work->trials, picks);
    else
        free(picks.items);
}

static void plan_trials(Plan *plan, Work *work, Batch *batch) {
    if (work->is_thorough && !work->is_stale) {
        Picks open = open_proposals(work), together = pick(work);
        together.count = together.count > 1 ? together.count : 0;
        add_trial(plan, work, together);
        for (size_t i = 0; i < open.count && i < MAX_ALTERNATIVES; i++) {
            Picks alone = {0};
            VEC_PUSH(alone, open.items[i]);
            add_trial(plan, work, alone);
        }
        free(open.items);
    } else if (work->is_chosen) {
        add_trial(plan, work, pick(work));
    }
    work->first_copy = batch->costs.count;
    if (work->trials.count && !work->cost.is_known)
        batch_add(batch, work->function, NULL, 0);
    for (size_t i = 0; i < work->trials.count; i++)
        batch_add(batch, work->function, work->trials.items[i].items, work->trials.items[i].count);
}

static void explain_trial(const Session *session, const Work *work, const Picks *picks,
                          const Cost *after, bool is_kept) {
    const MtlcHost *host = session->host;
    for (size_t i = 0; is_kept && i < picks->count; i++) {
        const Proposal *proposal = picks->items[i];
        Buffer text = {0};
        if (proposal->slice)
            expr_print(&text, &proposal->slice->expr);
        else
            buffer_printf(&text, "%s", kind_info[proposal->kind].summary);
        session_explain(session, proposal->anchor);
        host->report(host, "%s%s%s: %s\n", kind_info[proposal->kind].name,
                     proposal->rule ? " " : "", proposal->rule ? proposal->rule->name : "",
                     text.data);
        free(text.data);
    }
    bool in_bytes = session->goal == GOAL_SIZE;
    host->report(host, "%s: %s %zu rewrite%s: %.0f -> %.0f %s\n", ir_name(work->function),
                 is_kept ? "kept" : "undid", picks->count, picks->count == 1 ? "" : "s",
                 in_bytes ? (double)work->cost.code : work->cost.cycles,
                 in_bytes ? (double)after->code : after->cycles, in_bytes ? "bytes" : "cycles");
}

static void settle_trials(Plan *plan, Work *work, const Cost *costs) {
    Session *session = plan->session;
    if (!work->cost.is_known)
        work->cost = *costs++;
    size_t best = 0;
    for (size_t i = 1; i < work->trials.count; i++)
        if (cost_saving(session->goal, &work->cost, &costs[i]) >
            cost_saving(session->goal, &work->cost, &costs[best]))
            best = i;
    const Picks *picks = &work->trials.items[best];
    double saving = cost_saving(session->goal, &work->cost, &costs[best]);
    if (session->explain)
        explain_trial(session, work, picks, &costs[best], saving > 0);
    if (saving > 0) {
        edit_apply(&(Edit){0}, picks->items, picks->count);
        session->counts[COUNT_APPLIED] += picks->count;
        plan->saved += saving;
        work->cost = costs[best];
        work->is_stale = true;
    } else {
        work->most = picks->count > 1 ? picks->count / 2 : SIZE_MAX;
    }
    for (size_t i = 0; i < work->trials.count; i++) {
        /* What has failed once is less likely to do well in other company. */
        for (size_t j = 0; j < work->trials.items[i].count; j++) {
            Proposal *proposal = (Proposal *)work->trials.items[i].items[j];
            proposal->is_dropped |= work->trials.items[i].count == 1 || !work->cost.is_known;
            proposal->gain *= proposal->gain > 2 * LEAST_GAIN ? 0.5F : 1;
        }
        free(work->trials.items[i].items);
    }
    work->trials.count = 0;
}

/* False if there was nothing left to try. */
static bool run_round(Plan *plan, bool is_first) {
    Session *session = plan->session;
    for (size_t i = 0; i < plan->works.count; i++) {
        Work *work = plan->works.items[i];
        if (work->is_stale && (is_first || work->is_thorough ||
                               plan->left > 2 * effort_to_try(work) + EFFORT_PER_BATCH))
            refresh(plan, work);
        if (work->is_thorough)
            search_thoroughly(plan, work);
    }
    spend(&plan->left, EFFORT_PER_BATCH);
    search_likely_places(plan);
    choose_functions(plan, &plan->left);
    plan->budget.overdraft = 0;

    Batch batch = {session->host, session->module, .goal = session->goal};
    for (size_t i = 0; i < plan->works.count; i++)
        plan_trials(plan, plan->works.items[i], &batch);
    batch_run(&batch);
    for (size_t i = 0; i < plan->works.count; i++)
        if (plan->works.items[i]->trials.count)
            settle_trials(plan, plan->works.items[i],
                          batch.costs.items + plan->works.items[i]->first_copy);
    free(batch.costs.items);
    return batch.costs.count;
}

double improve_module(Session *session, uint64_t budget) {
    VEC(Work) works = {0};
    if (!budget)
        return 0;
    Plan plan = {session, .budget = budget_of_module(session->module, budget)};
    plan.left = plan.budget.effort;
    FOR_EACH_FUNCTION (function, session->module)
        if (!LLVMIsDeclaration(function))
            VEC_PUSH(works,
                     (Work){function, .is_stale = true,
                            .is_thorough = plan.budget.is_thorough && is_simple_function(function),
                            .thorough_effort = budget * THOROUGH_EFFORT_PER_FUNCTION});
    for (size_t i = 0; i < works.count; i++)
        VEC_PUSH(plan.works, &works.items[i]);
    for (unsigned round = 0;
         plan.works.count && round < MAX_ROUNDS && run_round(&plan, round == 0);)
        round++;

    for (size_t i = 0; i < works.count; i++) {
        Work *work = &works.items[i];
        for (size_t j = 0; j < work->proposals.all.count; j++) {
            const Proposal *proposal = &work->proposals.all.items[j];
            if (is_open(work, proposal) && !proposal->is_tried && proposal->kind != KIND_FOUND)
                session_count(session, VERDICT_UNKNOWN);
        }
        forget(work);
        free(work->trials.items);
    }
    free(plan.works.items);
    free(works.items);
    return plan.saved;
}
