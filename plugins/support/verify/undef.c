/* Whether a proof for plain inputs holds for undef ones too.
 *
 * An input that may have undef bits is a `loose` leaf of the terms. The proof covers every world in
 * which each leaf is one plain value, and the source is free to act as in any of them. So does the
 * target, each time that it is looked at, provided that:
 *
 *   - no operation meets the same loose bits in two operands, where each could be picked apart;
 *   - what it demands to be free of undef is settled: the same in all those worlds, as the source's
 *     own demands show;
 *   - the source freezes nothing loose, which would tie it to one world.
 *
 * Code that breaks the first or last rule alike on both sides is covered by a run that untangles:
 * there the second operand, or the frozen value, is an unknown of its own. Failing that, the inputs
 * to blame are given real undef, which is exact but dear. */
#include "machine.h"

#define MAX_VISITS 4000000
#define MAX_LEAVES 128

enum { MEMO_UNSETTLED = MEMO_FREE + 16 };
/* The details of INPUT_PICK. */
enum { PICK_BITS, PICK_POISON, PICK_TWIN, PICK_APART };

static bool is_loose(Term term) {
    return term && term->has & HAS_LOOSE;
}

static bool lane_is_loose(Lane lane) {
    return is_loose(lane.bits) || is_loose(lane.poison) || is_loose(lane.undef) ||
           is_loose(lane.provenance);
}

bool undef_is_real(const Machine *m, unsigned origin) {
    return m->run->mode.undef >> origin & 1;
}

void undef_mark(Machine *m, Term leaf, unsigned origin) {
    if (m->run->mode.concrete || undef_is_real(m, origin))
        return;
    leaf->loose = origin + 1;
    leaf->has |= HAS_LOOSE;
}

static Term unknown_for(Term term, unsigned kind) {
    return term_input(term->terms, INPUT_NAME(INPUT_PICK, (uint64_t)term->id << 2 | kind),
                      term->width, NULL, 0);
}

/* ---- What the source settles ---------------------------------------------------------------- */

typedef struct Settling {
    Term guard, time, so_far;
    struct Settling *earlier;
} Settling;

/* The node whose note lists where the source demands the term. */
static Term ledger(Term term) {
    return term_node(term->terms, OP_RECORD, 1, 3, TERMS(term->low ? bool_not(term) : term));
}

/* The part from which the term can be worked out and which can be worked out from it, or NULL. */
static Term essence(Term term) {
    bool with_constant = term->count == 2 && is_const(term->args[1]);
    if (term->op == OP_SEXT || (term->op == OP_SUM && term->count == 1) ||
        (with_constant && (term->op == OP_XOR || (term->op == OP_MUL && term->args[1]->value & 1))))
        return term->args[0];
    if (term->op != OP_BRANCH)
        return NULL;
    /* A comparison with a constant also spells out the earlier ones that it excludes. */
    Term last = term;
    while (last->op == OP_BRANCH && !(is_const(last->args[1]) && is_const(last->args[2])))
        last = last->args[2];
    last = last->op == OP_BRANCH ? last->args[0] : last;
    return last->op == OP_EQ && last->link && (last->link == term || last->link == term->negation)
               ? last
               : NULL;
}

static void settle(Term term, Term guard, Term time) {
    for (; is_loose(term); term = essence(term)) {
        Term entry = ledger(term);
        Settling *earlier = entry->note;
        Term so_far = earlier ? bool_or(earlier->so_far, guard) : guard;
        if (earlier && so_far == earlier->so_far)
            return;
        Settling *settling = entry->note = terms_alloc(term->terms, 1, sizeof(Settling));
        *settling = (Settling){guard, time, so_far, earlier};
        for (size_t i = 0; term->op == OP_CONCAT && i < term->count; i++)
            settle(term->args[i], guard, time);
    }
}

/* Where the term may differ from one pick to another, in a source that is defined up to `time`. */
static Term unsettled(Term term, Term time) {
    if (!is_loose(term))
        return term->terms->no;
    Term where = memo_get(MEMO_UNSETTLED, term, time, NULL);
    if (where)
        return where;
    Term demanded = term->terms->no;
    for (const Settling *one = ledger(term)->note; one; one = one->earlier) {
        Term in_time = bv_ule(term_focus(one->time, one->guard), term_focus(time, one->guard));
        demanded = bool_or(demanded, bool_and(one->guard, in_time));
    }
    if (term->loose || is_true(demanded)) {
        where = term->terms->yes;
    } else if (term->op == OP_ITE || term->op == OP_BRANCH) {
        Term then = unsettled(term->args[1], time);
        where = term_ite(term->args[0], then, unsettled(term->args[2], time));
        where = bool_or(where, unsettled(term->args[0], time));
    } else {
        where = term->terms->no;
        for (size_t i = 0; i < term->count; i++)
            where = bool_or(where, unsettled(term->args[i], time));
    }
    return memo_put(MEMO_UNSETTLED, term, time, NULL, bool_and(where, bool_not(demanded)));
}

/* ---- Loose leaves --------------------------------------------------------------------------- */

typedef struct {
    Run *run;
    const Meeting *settled_at; /* if set, leaves out what is settled there */
    Term leaves[MAX_LEAVES];
    Word bits[MAX_LEAVES];
    size_t count;
    uint64_t origins;
    bool overflowed;
} Leaves;

static void add_leaves(Leaves *found, Term term) {
    if (!is_loose(term) || term->mark == term->terms->mark)
        return;
    term->mark = term->terms->mark;
    if (++found->run->visits > MAX_VISITS)
        terms_give_up(term->terms, "the function is too large to follow undef through");
    const Meeting *at = found->settled_at;
    if (at && is_false(bool_and(at->guard, unsettled(term, at->time))))
        return;
    /* Only what comes straight from outside is undef bit by bit. */
    bool slice = term->op == OP_EXTRACT && term->args[0]->loose && term->args[0]->op == OP_INPUT &&
                 term->args[0]->count;
    Term leaf = slice ? term->args[0] : term;
    if (!leaf->loose) {
        for (size_t i = 0; i < term->count; i++)
            add_leaves(found, term->args[i]);
        return;
    }
    if (slice && at && is_false(bool_and(at->guard, unsettled(leaf, at->time))))
        return;
    found->origins |= (uint64_t)1 << (leaf->loose - 1);
    found->overflowed |= found->count == MAX_LEAVES;
    if (found->overflowed)
        return;
    found->leaves[found->count] = leaf;
    found->bits[found->count++] = word_mask(term->width) << (slice ? (unsigned)term->value : 0);
}

static void find_leaves(Leaves *found, Run *run, Lane lane, const Meeting *settled_at) {
    found->run = run;
    found->settled_at = settled_at;
    found->count = found->origins = found->overflowed = 0;
    run->terms->mark++;
    const Term parts[] = {lane.bits, lane.poison, lane.undef, lane.provenance};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_leaves(found, parts[i]);
}

static uint64_t origins_of(Run *run, Lane lane) {
    Leaves found;
    find_leaves(&found, run, lane, NULL);
    return found.origins;
}

/* Whether two leaves may be one value, or one be made from the other, unknown to the terms. */
static bool may_be_related(Term a, Term b) {
    if (a->op == OP_RECORD || b->op == OP_RECORD || world_is_call_result(a) ||
        world_is_call_result(b))
        return true;
    bool related = a->value == b->value && a->width == b->width && a->count == b->count;
    for (size_t i = 0; related && i < a->count; i++)
        related =
            a->args[i]->width == b->args[i]->width && !is_false(bv_eq(a->args[i], b->args[i]));
    return related;
}

/* The origins of the bits that both have. Adds the leaves that may be related to `related`. */
static uint64_t overlap(Run *run, const Meeting *meeting, bool skip_settled, TermList *related) {
    Leaves a, b;
    find_leaves(&a, run, meeting->lanes[0], skip_settled ? meeting : NULL);
    find_leaves(&b, run, meeting->lanes[1], skip_settled ? meeting : NULL);
    uint64_t shared = a.overflowed || b.overflowed ? a.origins & b.origins : 0;
    for (size_t i = 0; i < a.count; i++) {
        for (size_t k = 0; k < b.count; k++) {
            if (a.leaves[i] == b.leaves[k]) {
                shared |= (uint64_t)((a.bits[i] & b.bits[k]) != 0) << (a.leaves[i]->loose - 1);
            } else if (related && may_be_related(a.leaves[i], b.leaves[k])) {
                VEC_PUSH(*related, a.leaves[i]);
                VEC_PUSH(*related, b.leaves[k]);
            }
        }
    }
    return shared;
}

/* ---- During a run --------------------------------------------------------------------------- */

static void untangle(Machine *m, Lane *lane) {
    uint64_t origins = origins_of(m->run, *lane);
    Term *parts[] = {&lane->bits, &lane->poison};
    Term both = term_node(m->terms, OP_RECORD, 1, 4, TERMS(lane->bits, lane->poison));
    for (unsigned i = 0; i < COUNT_OF(parts); i++) {
        if (!is_loose(*parts[i]))
            continue;
        *parts[i] = term_input(m->terms, INPUT_NAME(INPUT_PICK, (uint64_t)both->id << 2 | i),
                               (*parts[i])->width, NULL, 0);
        undef_mark(m, *parts[i], word_length(origins) - 1);
    }
}

void undef_meet(Machine *m, Lane *a, Lane *b) {
    Run *run = m->run;
    if ((m->side == SOURCE && !run->mode.untangle) || !lane_is_loose(*a) || !lane_is_loose(*b))
        return;
    if (run->mode.untangle && overlap(run, &(Meeting){.lanes = {*a, *b}}, false, NULL)) {
        bool second = a->provenance || (!b->provenance && b->bits->id >= a->bits->id);
        untangle(m, second ? b : a);
    }
    if (m->side == TARGET)
        VEC_PUSH(run->meetings, (Meeting){{*a, *b}, machine_guard(m), m->state.time});
}

void undef_meet_all(Machine *m, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (Lane *a = values[i]; a->bits; a++)
            for (size_t k = i; k < count && lane_is_loose(*a); k++)
                for (Lane *b = k == i ? a + 1 : values[k]; b->bits; b++) {
                    terms_spend(m->terms, 1);
                    undef_meet(m, a, b);
                }
}

void undef_demand(Machine *m, Term bits) {
    if (is_loose(bits))
        VEC_PUSH(m->run->demands[m->side], (Demand){bits, machine_guard(m), m->state.time});
}

Lane undef_freeze(Machine *m, Lane lane) {
    if (!lane_is_loose(lane))
        return lane;
    if (m->run->mode.untangle && !lane.provenance && !is_loose(lane.undef)) {
        Term both = term_node(m->terms, OP_RECORD, 1, 4, TERMS(lane.bits, lane.poison, lane.undef));
        return lane_of(choose(m, both, lane.bits->width));
    }
    if (m->side == SOURCE)
        m->run->frozen |= origins_of(m->run, lane);
    return lane;
}

/* ---- After a proof -------------------------------------------------------------------------- */

typedef struct {
    Run *run;
    uint64_t budget, blamed, asked;
    TermList related;
    Map related_set;
    bool tangled;
} Review;

static Term twin_of(void *context, Term leaf) {
    (void)context;
    return unknown_for(leaf, PICK_TWIN);
}

/* That the demanded term differs in a second world, whose leaves are the twins of the first's. */
static Term varies(const Demand *demand, Term twin) {
    return bool_and(demand->guard, bv_ne(demand->term, twin));
}

static void excuse_second_world(Run *run) {
    size_t excuses = run->excuses.count, count = excuses + run->demands[SOURCE].count;
    const Demand *demands = run->demands[SOURCE].items;
    Term *twins = terms_alloc(run->terms, count, sizeof(Term));
    for (size_t i = 0; i < count; i++)
        twins[i] = i < excuses ? run->excuses.items[i] : demands[i - excuses].term;
    term_replace(twins, count, HAS_LOOSE, twin_of, NULL);
    for (size_t i = 0; i < excuses; i++)
        if (twins[i] != run->excuses.items[i])
            VEC_PUSH(run->excuses, twins[i]);
    for (size_t i = excuses; i < count; i++)
        excuse_add(run, demands[i - excuses].guard, demands[i - excuses].time,
                   bv_ne(demands[i - excuses].term, twins[i]));
}

static Term demand_key(const Demand *demand) {
    return term_node(demand->term->terms, OP_RECORD, 1, 5,
                     TERMS(ledger(demand->term), demand->guard, demand->time));
}

/* Adds a goal for each demand of the target's that is not plainly settled. */
static void review_demands(Review *review) {
    Run *run = review->run;
    size_t proven = run->goals.count;
    for (size_t i = 0; i < run->demands[TARGET].count; i++) {
        Demand demand = run->demands[TARGET].items[i];
        Term key = demand_key(&demand), twin = demand.term;
        if (key->link)
            continue;
        key->link = key;
        demand.guard = bool_and(demand.guard, unsettled(demand.term, demand.time));
        if (is_false(demand.guard))
            continue;
        term_replace(&twin, 1, HAS_LOOSE, twin_of, NULL);
        size_t before = run->goals.count;
        goal_add(&run->machines[TARGET], varies(&demand, twin), run->terms->yes,
                 (Goal){.kind = GOAL_UNDEFINED, .time = demand.time}, false);
        if (run->goals.count > before)
            review->asked |= origins_of(run, lane_of(demand.term));
    }
    if (run->goals.count > proven)
        excuse_second_world(run);
}

static Term set_apart(void *related, Term leaf) {
    return cache_get(related, leaf) ? unknown_for(leaf, PICK_APART) : leaf;
}

/* The solver may have used that two leaves are one value. Is that so for its proof? */
static bool holds_apart(Review *review) {
    Run *run = review->run;
    for (size_t i = 0; i < review->related.count; i++)
        cache_put(&review->related_set, review->related.items[i], review);
    size_t goals = run->goals.count, excuses = run->excuses.count;
    Term *all = terms_alloc(run->terms, goals + excuses, sizeof(Term));
    for (size_t i = 0; i < goals + excuses; i++)
        all[i] = i < goals ? run->goals.items[i].violation : run->excuses.items[i - goals];
    term_replace(all, goals + excuses, HAS_LOOSE, set_apart, &review->related_set);
    bool changed = false;
    for (size_t i = 0; i < goals; i++) {
        changed |= run->goals.items[i].violation != all[i];
        run->goals.items[i].violation = all[i];
    }
    for (size_t i = 0; changed && i < excuses; i++)
        if (all[goals + i] != run->excuses.items[i])
            VEC_PUSH(run->excuses, all[goals + i]);
    bool holds = !changed || run_decide(run, review->budget / 2, WISH_NOTHING, NULL) == ANSWER_NO;
    run->excuses.count = excuses;
    return holds;
}

static void review_run(void *context) {
    Review *review = context;
    Run *run = review->run;
    for (size_t i = 0; i < run->demands[SOURCE].count; i++) {
        const Demand *demand = &run->demands[SOURCE].items[i];
        Term key = demand_key(demand);
        if (!key->link)
            settle(demand->term, demand->guard, demand->time);
        key->link = key;
    }
    review->blamed = run->frozen;
    for (size_t i = 0; i < run->meetings.count; i++) {
        const Meeting *meeting = &run->meetings.items[i];
        if (run->goals.count || overlap(run, meeting, false, NULL))
            review->blamed |=
                overlap(run, meeting, true, run->goals.count ? &review->related : NULL);
    }
    review->tangled = review->blamed;
    if (review->blamed)
        return;
    if (review->related.count && !holds_apart(review)) {
        for (size_t i = 0; i < review->related.count; i++)
            review->blamed |= (uint64_t)1 << (review->related.items[i]->loose - 1);
        return;
    }
    /* A value that the source froze to suit one world would not suit the others. */
    for (size_t i = 0; run->pair->source_freezes && i < run->goals.count; i++)
        if (run->goals.items[i].violation->has & HAS_OWN_CHOICE)
            review->blamed |= origins_of(run, lane_of(run->goals.items[i].violation));
    run->goals.count = 0;
    review_demands(review);
    if (run->goals.count && run_decide(run, review->budget, WISH_NOTHING, NULL) != ANSWER_NO)
        review->blamed |= review->asked;
}

uint64_t undef_review(Run *run, uint64_t budget, bool *tangled) {
    Review review = {run, .budget = budget};
    run->terms->work_limit += run->terms->work;
    if (!terms_try(run->terms, review_run, &review))
        review.blamed = ~run->mode.undef;
    *tangled = review.tangled;
    free(review.related.items);
    free(review.related_set.slots);
    return review.blamed;
}
