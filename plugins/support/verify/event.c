/* Events: what the outside sees of a function, in order. The source's events have unknown outcomes.
 * Each of the target's must be the source's next, with arguments and memory that refine its, and
 * then has the same outcome. So all that follows a call starts from the same terms on both sides,
 * and a change is cut off at the next call. */
#include "machine.h"

#define CALL_CLAIMS                                                                                \
    (NO_READ | NO_WRITE | NO_CAPTURE | NO_ALIAS | NO_FREE | NO_UNWIND | NO_SYNC | NO_RECURSE |     \
     NO_CALLBACK | WILL_RETURN | RETURNED | WRITABLE)

static bool may(const Event *event, unsigned effects) {
    return (event->facts.denied & effects) != effects;
}

static Term new_key(Machine *m) {
    Map *sites = &m->pair->sites;
    const void *site = as_key(hash_with(m->site, m->side));
    if (map_get(sites, site) == MAP_ABSENT)
        map_put(sites, site, sites->count + 1);
    return term_const(m->terms, 32, map_get(sites, site));
}

/* ---- What the event can reach --------------------------------------------------------------- */

static void lend_to_read(Machine *m, size_t local) {
    m->locals.items[local].lent = true;
    local_pair(m, local, NULL);
    memory_leak(m, m->state.locals[local].memory);
}

static void lend_to_write(Machine *m, size_t local) {
    lend_to_read(m, local);
    m->locals.items[local].lent_to_write = true;
}

static bool writes_through(const Event *event, size_t lane) {
    const Facts *facts = event->argument_facts[lane];
    return may(event, WRITES_ARGUMENTS) && !(facts->claims & NO_WRITE) && !facts->by_value;
}

void event_expose(Machine *m, Event *event) {
    for (size_t i = 0; i < event->count; i++) {
        const Facts *facts = event->argument_facts[i];
        Term provenance = event->arguments[i].provenance;
        bool keeps = !(facts->claims & NO_CAPTURE) && !facts->by_value;
        locals_named(m, provenance, writes_through(event, i) ? lend_to_write : lend_to_read);
        if (keeps)
            locals_named(m, provenance, local_escape);
    }
    for (size_t i = 0; i < m->state.local_count; i++)
        if (m->state.locals[i].escaped)
            memory_leak(m, m->state.locals[i].memory);

    event->memory = term_focus(m->state.memory, m->state.path);
    event->exposed = terms_alloc(m->terms, m->state.local_count, sizeof(Exposure));
    for (size_t i = 0; i < m->state.local_count; i++) {
        Local *local = &m->locals.items[i];
        const LocalState *state = &m->state.locals[i];
        Term alive = state->memory ? term_focus(state->alive, m->state.path) : m->terms->no;
        /* A pointer from elsewhere that is passed on may lead to any local that has escaped. */
        bool written = local->lent_to_write || (state->escaped && may(event, WRITES_OTHER));
        for (size_t k = 0; k < event->count && state->escaped && !m->run->mode.concrete; k++)
            written |=
                event->arguments[k].provenance && !is_const(event->arguments[k].provenance) &&
                event->arguments[k].provenance->max >= OBJECT_FRESH && writes_through(event, k);
        if ((state->escaped || local->lent) && !is_false(alive))
            event->exposed[event->exposed_count++] =
                (Exposure){local->object->id, term_focus(state->memory, m->state.path),
                           local->size,       alive,
                           state->escaped,    written};
        local->lent = local->lent_to_write = false;
    }
}

/* ---- What it does --------------------------------------------------------------------------- */

static Lane allocation(Machine *m, const Event *event) {
    Object *object = object_at_site(m, OBJECT_HEAP, hash_with(m->site, 2 + m->side));
    object->birth = (uint64_t)event->key->value;
    uint64_t which = event->facts.allocation - 1;
    Term size = term_const(m->terms, m->pair->pointer_width, 1);
    for (int shift = 32; event->facts.allocation && shift >= 0; shift -= 32)
        if ((uint32_t)(which >> shift) < event->count)
            size = bv_mul(size,
                          bv_zext(event->arguments[(uint32_t)(which >> shift)].bits, size->width));
    Term null = term_input(m->terms, INPUT_IS_NULL, 1, &event->key, 1);
    if (event->facts.allocation) {
        null = bool_or(null, bv_sign(size));
        cache_put(&m->run->sizes, object,
                  bv_zext(bv_extract(size, 0, size->width - 1U), size->width));
    }
    Lane lane = lane_of(object_base(m, object_term(m->terms, object)));
    lane.bits = term_ite(null, bv_like(size, 0), lane.bits);
    lane.provenance = term_ite(null, term_const(m->terms, PROVENANCE_BITS, 0),
                               term_const(m->terms, PROVENANCE_BITS, object->id));
    return lane;
}

static void make_outcome(Machine *m, Event *event) {
    unsigned claims = event->facts.claims;
    event->key = new_key(m);
    bool halts = !(claims & WILL_RETURN) || (!(claims & NO_UNWIND) && !event->catches);
    event->returns = halts ? term_input(m->terms, INPUT_RETURNS, 1, &event->key, 1) : m->terms->yes;
    event->unwinds =
        event->catches ? term_input(m->terms, INPUT_UNWINDS, 1, &event->key, 1) : m->terms->no;
    if (claims & NO_RETURN) {
        event->returns = event->unwinds;
    } else if (halts && !m->run->mode.concrete) {
        event->next_time = bv_like(event->key, m->run->events.count + 1);
        if (m->run->mode.exact)
            VEC_PUSH(m->run->axioms, bv_eq(event->returns, time_reached(event->next_time)));
        event->returns = m->terms->yes;
    }
    if (m->signature->whole.claims & WILL_RETURN)
        doubt_if(m, bool_not(event->returns), "a call does not return in a willreturn function");

    const Shape *shape = shape_of(m, event->type);
    event->result = value_create(m, shape->count);
    bool allocates = event->signature && event->signature->result.claims & NO_ALIAS;
    for (size_t i = 0; i < shape->count; i++)
        event->result[i] = allocates ? allocation(m, event)
                                     : world_result(m, SOURCE_LANE(FROM_EVENT, i), shape->leaves[i],
                                                    &event->key, 1);
}

/* In the interpreter, a callee touches no memory where LLVM could know better than its attributes.
 * Even a pass over one function can ask alias analysis about a callee's body. */
static bool is_tame(const Machine *m, const Event *event) {
    const Run *run = m->run;
    LLVMValueRef callee = event->signature ? event->signature->callee : NULL;
    return run->mode.concrete &&
           (!event->signature || event->signature->library || run->has_tags ||
            run->machines[SOURCE].signature->whole.denied ||
            (callee && !LLVMIsDeclaration(callee) && m->pair->options.ignore_callees));
}

static Term shared_memory_after(Machine *m, const Event *event, Term memory) {
    if (is_tame(m, event))
        return memory;
    if (may(event, WRITES_OTHER) || (may(event, WRITES_ERRNO) && !m->run->mode.concrete))
        return memory_clobber(m, memory, NULL, event->key);
    for (size_t i = 0; i < event->count; i++) {
        if (!event->arguments[i].provenance || !writes_through(event, i))
            continue;
        Term object = place_of(event->arguments[i]).object;
        const Object *known = object_find(m->pair, object);
        if (!known || (known->kind != OBJECT_LOCAL && !known->constant[SOURCE]))
            memory = memory_clobber(m, memory, object, event->key);
    }
    return memory;
}

static void take_outcome(Machine *m, const Event *event, Term when, const State *before) {
    State *state = &m->state;
    state->running = term_ite(when, bool_and(before->running, event->returns), state->running);
    state->time = term_ite(when, event->next_time ? event->next_time : before->time, state->time);
    state->last_call = term_ite(when, event->key, state->last_call);
    state->last_write =
        term_ite(when, may(event, WRITES_ANY) ? event->key : before->last_write, state->last_write);
    state->last_free = term_ite(
        when, event->facts.claims & NO_FREE ? before->last_free : event->key, state->last_free);
    state->memory = term_ite(when, shared_memory_after(m, event, before->memory), state->memory);
    for (size_t i = 0; i < event->exposed_count; i++) {
        const Exposure *exposure = &event->exposed[i];
        size_t local = local_find(m, term_const(m->terms, OBJECT_BITS, exposure->object));
        if (local == MAP_ABSENT)
            continue;
        LocalState *own = &state->locals[local];
        own->escaped |= exposure->escaped;
        if (exposure->written && !is_tame(m, event))
            own->memory =
                term_ite(bool_and(when, exposure->alive), memory_unknown(event->key), own->memory);
    }
}

/* ---- Matching ------------------------------------------------------------------------------- */

static bool claims_more(const Facts *source, const Facts *target) {
    return target->claims & ~source->claims & CALL_CLAIMS || target->denied & ~source->denied;
}

static void expect_promises(Machine *m, Term guard, const Event *source, const Event *target) {
    /* What a function's declaration says holds too where it is called through a pointer. */
    if (source->signature && source->signature->bare && target->signature->bare &&
        !LLVMHasMetadata(target->instruction))
        return;
    bool more = claims_more(&source->facts, &target->facts);
    bool unlike = !facts_cover(&source->facts, &target->facts);
    for (size_t i = 0; i < source->count; i++) {
        const Facts *s = source->argument_facts[i], *t = target->argument_facts[i];
        more |= claims_more(s, t);
        unlike |= !facts_cover(s, t);
    }
    if (source->signature) {
        more |= claims_more(&source->signature->result, &target->signature->result);
        unlike |= !facts_cover(&source->signature->result, &target->signature->result);
    }
    /* Only of a function with no body, and no name that LLVM knows, can nothing be inferred. */
    LLVMValueRef callee = source->signature ? source->signature->callee : NULL;
    bool soft = !more || source->facts.denied ||
                (callee && (source->soft || !LLVMIsDeclaration(callee))) ||
                (!callee && target->signature && target->signature->callee) || m->run->has_tags ||
                m->run->machines[SOURCE].signature->whole.denied;
    if (more || unlike)
        goal_add(m, guard, m->terms->yes, (Goal){.kind = GOAL_PROMISE}, soft);
}

void exposures_expect(Machine *m, Term guard, const Event *source, bool soft) {
    for (size_t i = 0; i < source->exposed_count; i++) {
        const Exposure *exposure = &source->exposed[i];
        Term object = term_const(m->terms, OBJECT_BITS, exposure->object);
        Term live = bool_and(guard, exposure->alive), lost = m->terms->yes;
        /* Once the function has returned, only what it allocated is left. */
        if (m->returned && !object_find(m->pair, object)->allocated)
            continue;
        size_t local = local_find(m, object);
        if (local != MAP_ABSENT)
            lost = bool_or(bool_not(m->state.locals[local].alive),
                           bv_ne(exposure->size, m->locals.items[local].size));
        goal_add(m, live, lost, (Goal){.kind = GOAL_MEMORY}, true);
        if (local != MAP_ABSENT)
            memory_expect(m, live, exposure->memory,
                          term_focus(m->state.locals[local].memory, m->state.path), object, soft);
    }
}

static void expect_memory(Machine *m, Term guard, const Event *source) {
    unsigned accessible =
        READS_ARGUMENTS | WRITES_ARGUMENTS | READS_OTHER | WRITES_OTHER | WRITES_ERRNO;
    if (!may(source, accessible) && source->facts.claims & NO_UNWIND)
        return;
    bool soft = source->soft || !may(source, READS_OTHER) || is_tame(m, source);
    memory_expect(m, guard, source->memory, term_focus(m->state.memory, m->state.path), NULL, soft);
    for (size_t i = 0; i < source->count; i++)
        soft |= source->argument_facts[i]->claims & NO_READ ||
                source->argument_facts[i]->unmodelled_count;
    exposures_expect(m, guard, source, soft);
}

static void expect_event(Machine *m, Term guard, const Event *source, const Event *target) {
    for (size_t i = 0; i <= source->count; i++) {
        bool is_callee = i == source->count;
        Goal goal = {.kind = GOAL_ARGUMENT, .index = i, .leaf = source->leaves[i]};
        goal.lanes[SOURCE] = is_callee ? source->callee : source->arguments[i];
        goal.lanes[TARGET] = is_callee ? target->callee : target->arguments[i];
        if (is_callee)
            goal.lanes[SOURCE].provenance = goal.lanes[TARGET].provenance;
        bool soft = (source->soft && i < source->fixed_count) ||
                    (!is_callee && source->argument_facts[i]->by_value);
        lanes_expect(m, guard, goal, soft);
    }
    expect_memory(m, guard, source);
    expect_promises(m, guard, source, target);
    if (target->facts.claims & NO_RETURN)
        goal_add(m, guard, bool_and(source->returns, bool_not(source->unwinds)),
                 (Goal){.kind = GOAL_UNDEFINED,
                        .time = source->next_time,
                        .why = "a call marked noreturn returns"},
                 source->soft);
}

static bool could_be(const Event *source, const Event *target) {
    Term a = source->callee.provenance, b = target->callee.provenance;
    return source->kind == target->kind &&
           (a == b || !is_const(a) || !is_const(b) || source->callee.bits == target->callee.bits);
}

static Term is_next(Machine *m, const Event *source, Term guard) {
    Term both = bool_and(guard, source->guard);
    if (is_false(both))
        return both;
    Term previous = term_focus(source->previous, both);
    return bool_and(both, bv_eq(previous, term_focus(m->state.last_call, both)));
}

static void pair_arguments(Machine *m, const Event *source, const Event *target) {
    for (size_t i = 0; i < source->count; i++) {
        if (!source->arguments[i].provenance)
            continue;
        size_t local = local_find(m, place_of(target->arguments[i]).object);
        Object *partner = object_find(m->pair, place_of(source->arguments[i]).object);
        if (local != MAP_ABSENT && partner)
            local_pair(m, local, partner);
    }
}

typedef struct {
    Event *event;
    Term when;
} Match;

static size_t find_matches(Machine *m, const Event *event, Match *matches) {
    Run *run = m->run;
    size_t count = 0;
    Term left = event->guard;
    /* The source's event with the very same guard and past is the likely one, and the only one. */
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < run->events.count && !is_false(left); i++) {
            Event *source = run->events.items[i];
            if (!could_be(source, event) ||
                exact != (source->guard == event->guard && source->previous == event->previous))
                continue;
            Term when = exact ? event->guard : is_next(m, source, event->guard);
            if (is_false(when))
                continue;
            matches[count++] = (Match){source, when};
            source->matched = bool_or(source->matched, when);
            left = bool_and(left, bool_not(when));
        }
    }
    terms_spend(m->terms, run->events.count / 16);
    bool soft = event->soft;
    for (size_t i = 0; run->mode.concrete && !is_false(left) && i < run->events.count; i++)
        soft |= run->events.items[i]->soft && !is_false(is_next(m, run->events.items[i], left));
    goal_add(m, left, m->terms->yes, (Goal){.kind = GOAL_EXTRA_CALL}, soft);
    return count;
}

static void follow_source(Machine *m, Event *event, const Match *matches, size_t count) {
    for (size_t i = 0; i < count; i++)
        pair_arguments(m, matches[i].event, event);
    event_expose(m, event);
    for (size_t i = 0; i < count; i++)
        expect_event(m, matches[i].when, matches[i].event, event);

    State before = m->state;
    size_t lanes = shape_of(m, event->type)->count;
    Term covered = m->terms->no;
    event->result = value_create(m, lanes);
    for (size_t i = 0; i < count; i++) {
        const Event *source = matches[i].event;
        covered = bool_or(covered, matches[i].when);
        Term when = i ? term_focus(matches[i].when, covered) : m->terms->yes;
        take_outcome(m, source, when, &before);
        event->unwinds = i ? term_ite(when, source->unwinds, event->unwinds) : source->unwinds;
        for (size_t k = 0; k < lanes; k++)
            event->result[k] =
                i ? lane_ite(when, source->result[k], event->result[k]) : source->result[k];
    }
}

void event_happen(Machine *m, Event *event) {
    Run *run = m->run;
    event->guard = machine_guard(m);
    event->previous = term_focus(m->state.last_call, m->state.path);
    event->matched = m->terms->no;
    event->time = m->state.time;
    if (m->side == TARGET) {
        if (!m->matches)
            m->matches = terms_alloc(m->terms, run->events.count, sizeof(Match));
        size_t count = find_matches(m, event, m->matches);
        if (count) {
            follow_source(m, event, m->matches, count);
            return;
        }
    }
    event_expose(m, event);
    make_outcome(m, event);
    State before = m->state;
    take_outcome(m, event, m->terms->yes, &before);
    if (m->side == SOURCE)
        VEC_PUSH(run->events, event);
}

void events_expect_all(Machine *m) {
    for (size_t i = 0; i < m->run->events.count; i++) {
        const Event *event = m->run->events.items[i];
        goal_add(m, bool_and(event->guard, bool_not(event->matched)), m->terms->yes,
                 (Goal){.kind = GOAL_MISSING_CALL, .time = event->time, .at = event->instruction},
                 event->soft);
    }
}
