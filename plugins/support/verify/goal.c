/* Excuses and goals. Most goals are about code that did not change, and so are the very terms that
 * the source left as excuses, or follow from those that mention the same atoms. Only the rest reach
 * the solver. */
#include "machine.h"

#define MAX_EXCUSES_TRIED 300

static bool is_opaque(Term term) {
    return term->op == OP_ITE;
}

Term time_reached(Term time) {
    if (is_value(time, 0))
        return time->terms->yes;
    Term limit = term_input(time->terms, INPUT_TIME, time->width, NULL, 0);
    return bool_not(term_node(time->terms, OP_ULT, 1, 0, TERMS(limit, time)));
}

/* What is left of a violation as excuses are taken from it. */
typedef struct {
    Run *run;
    Term left, time;
    long tries;
} Remainder;

/* Undefined behaviour excuses only what no call that might not return comes between. */
static void take_list(Remainder *rest, size_t first) {
    const Mention *mentions = rest->run->mention_list.items;
    for (size_t at = first; at != MAP_ABSENT && !is_false(rest->left) && rest->tries-- > 0;
         at = mentions[at].next) {
        Term covered = bool_and(rest->left, mentions[at].when), time = mentions[at].time;
        if (!is_false(covered) && !is_opaque(covered) && time != rest->time)
            covered = bool_and(covered,
                               bv_ule(term_focus(time, covered), term_focus(rest->time, covered)));
        Term less = is_opaque(covered) ? covered : bool_and(rest->left, bool_not(covered));
        if (is_opaque(less) && covered != rest->left)
            rest->tries -= MAX_EXCUSES_TRIED / 4;
        else
            rest->left = covered == rest->left ? covered->terms->no : less;
    }
}

static void take_mentions(Remainder *rest, Term about) {
    Run *run = rest->run;
    run->scratch.count = 0;
    bool_atoms(about, &run->scratch);
    for (size_t i = 0; i < run->scratch.count; i++)
        take_list(rest, map_get(&run->mentions, run->scratch.items[i]));
}

static Term timed(Term when, Term time) {
    return term_node(when->terms, OP_RECORD, 1, 0, TERMS(when, time));
}

static bool is_excused(Run *run, Term when, Term time, Term condition, bool thorough) {
    if (is_false(when) || timed(when, time)->link)
        return true;
    Remainder rest = {run, when, time, thorough ? MAX_EXCUSES_TRIED : 2};
    take_mentions(&rest, condition);
    if (thorough) {
        take_list(&rest, run->blanket);
        take_mentions(&rest, rest.left);
    }
    timed(when, time)->link = when;
    return is_false(rest.left);
}

static void mention(Run *run, Term when, Term time, size_t *first) {
    VEC_PUSH(run->mention_list, (Mention){when, time, *first});
    *first = run->mention_list.count - 1;
}

static void mention_atoms(Run *run, Term when, Term time, Term about) {
    run->scratch.count = 0;
    bool_atoms(about, &run->scratch);
    for (size_t i = 0; i < run->scratch.count; i++) {
        size_t first = map_get(&run->mentions, run->scratch.items[i]);
        mention(run, when, time, &first);
        map_put(&run->mentions, run->scratch.items[i], first);
    }
}

void excuse_add(Run *run, Term guard, Term time, Term condition) {
    Term when = bool_and(guard, condition);
    if (is_excused(run, when, time, condition, false))
        return;
    VEC_PUSH(run->excuses, bool_and(when, time_reached(time)));
    if (is_true(condition))
        mention(run, when, time, &run->blanket);
    mention_atoms(run, when, time, condition);
}

void excuse_impossible(Run *run, Term about, Term when) {
    if (is_false(when) || timed(when, run->terms->no)->link)
        return;
    timed(when, run->terms->no)->link = when;
    mention_atoms(run, when, term_const(run->terms, 32, 0), about);
}

bool excuse_covers(Run *run, Term condition) {
    Remainder rest = {run, condition, term_const(run->terms, 32, 0), MAX_EXCUSES_TRIED};
    take_mentions(&rest, condition);
    return is_false(rest.left);
}

void excuse_cut(Machine *m, const State *state) {
    Term when = bool_and(state->path, state->running);
    m->cut = is_true(when) || is_false(m->cut) ? when : m->cut;
    VEC_PUSH(m->run->cuts, bool_and(when, time_reached(state->time)));
    mention(m->run, when, state->time, &m->run->blanket);
}

void goal_add(Machine *m, Term guard, Term condition, Goal goal, bool soft) {
    Run *run = m->run;
    Term when = bool_and(guard, condition);
    goal.at = goal.at ? goal.at : m->at;
    goal.time = goal.time ? goal.time : m->state.time;
    if (run->derailed || m->pair->learnt || is_false(when))
        return;
    if (run->mode.concrete ? bool_implies(when, run->machines[SOURCE].cut)
                           : is_excused(run, when, goal.time, condition, true))
        return;
    if (soft && run->mode.concrete) {
        run->derailed = true;
        return;
    }
    goal.violation = bool_and(when, time_reached(goal.time));
    VEC_PUSH(run->goals, goal);
}

void undefined_if(Machine *m, Term condition, const char *why) {
    if (is_false(condition))
        return;
    Term guard = machine_guard(m);
    if (m->side == SOURCE)
        excuse_add(m->run, guard, m->state.time, condition);
    else
        goal_add(m, guard, condition, (Goal){.kind = GOAL_UNDEFINED, .why = why},
                 m->lenient || (m->run->library_has_pointer && text_starts_with(why, "an access")));
    if (is_true(guard) && is_true(condition)) {
        m->undefined = why;
        m->state.running = m->terms->no;
    }
}

void promise(Machine *m, uint64_t what, const Term *about, size_t count) {
    if (!m->run->mode.concrete)
        undefined_if(m, term_input(m->terms, INPUT_NAME(INPUT_BROKEN, what), 1, about, count),
                     NOT_MODELLED);
}

void promise_facts(Machine *m, const Facts *facts, const Term *about, size_t count) {
    for (unsigned i = 0; i < facts->unmodelled_count; i++)
        promise(m, facts->unmodelled[i], about, count);
    if (m->side == SOURCE && facts->oddities & ODD_MEMORY)
        doubt(m, "the source has an attribute or metadata that is not modelled");
}

void doubt_if(Machine *m, Term condition, const char *why) {
    if (m->run->mode.concrete && !m->run->doubt && !is_false(bool_and(machine_guard(m), condition)))
        m->run->doubt = why;
}

void doubt(Machine *m, const char *why) {
    doubt_if(m, m->terms->yes, why);
}

void gap(Machine *m, const char *why) {
    m->run->gap = m->run->gap ? m->run->gap : why;
}

void run_assume(Run *run, Term axiom) {
    if (!is_true(axiom))
        VEC_PUSH(run->axioms, axiom);
}

/* A pointer with no provenance is refined by any at its address, and so is one that is null. */
static Term provenance_differs(Machine *m, Lane source, Lane target) {
    Term s = source.provenance, t = target.provenance;
    bool whole = source.bits->width == m->pair->pointer_width;
    if (!s || s == t || (!whole && m->run->mode.concrete))
        return m->terms->no;
    if (m->pair->null_is_valid)
        return bool_not(bool_or(bv_is(s, OBJECT_WILD), bv_eq(s, t)));
    Term fine = bool_or(bv_is(s, 0), bv_is(s, OBJECT_WILD));
    fine =
        bool_or(fine, bool_or(bv_eq(s, t), bv_eq(bv_zext(place_of(source).object, s->width), t)));
    return bool_not(whole ? bool_or(fine, bv_is(source.bits, 0)) : fine);
}

static Term looks_differ(Machine *m, Lane source, Lane target) {
    Term differ = bool_or(bv_ne(source.bits, target.bits), provenance_differs(m, source, target));
    differ = bool_and(bool_not(source.undef), bool_or(target.undef, differ));
    return bool_and(bool_not(source.poison), bool_or(target.poison, differ));
}

/* A value with undef in it is looked at twice, to tell it from one that was frozen. */
Term lanes_differ(Machine *m, Term guard, Lane source, Lane target) {
    source = lane_focus(source, guard);
    target = lane_focus(target, guard);
    if (!lane_has_picks(source) && !lane_has_picks(target))
        return looks_differ(m, source, target);
    if (source.undef != target.undef)
        target = lane_pick(m, target);
    Lane again[] = {lane_repick(&m->run->machines[SOURCE], source), lane_repick(m, target)};
    if (m->run->mode.own_choices) {
        VEC_PUSH(m->run->observed, target.bits);
        VEC_PUSH(m->run->observed, again[TARGET].bits);
    }
    return bool_or(looks_differ(m, source, target), looks_differ(m, again[SOURCE], again[TARGET]));
}

/* A correct pass may replace one such object by another. */
static bool is_exchangeable(Machine *m, Lane lane) {
    const Object *object = object_find(m->pair, place_of(lane).object);
    return object &&
           (object->kind == OBJECT_LOCAL || object->kind == OBJECT_HEAP || object->mergeable);
}

void lanes_expect(Machine *m, Term guard, Goal goal, bool soft) {
    Lane source = goal.lanes[SOURCE], target = goal.lanes[TARGET];
    if (m->run->mode.concrete && source.provenance && source.provenance != target.provenance &&
        !is_true(target.poison))
        soft |= is_exchangeable(m, source) || is_exchangeable(m, target) ||
                (place_of(source).object == place_of(target).object && source.bits == target.bits);
    if (m->run->mode.own_choices)
        VEC_PUSH(m->run->observed, target.bits);
    goal_add(m, guard, lanes_differ(m, m->state.path, source, target), goal, soft);
}
