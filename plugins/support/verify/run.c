/* One run of both functions in one world: their parameters, their attributes, and their endings. */
#include "machine.h"

#define SYMBOLIC_WORK 3000000
#define CONCRETE_WORK 1500000
#define POINTER_CLAIMS (NO_READ | NO_WRITE | NO_CAPTURE | NO_FREE)
#define FUNCTION_CLAIMS (NO_FREE | NO_UNWIND | NO_SYNC | NO_RECURSE | NO_CALLBACK | WILL_RETURN)

static unsigned parameter_count(const Machine *m) {
    return LLVMCountParams(m->pair->functions[m->side]);
}

void parameters_escape(Machine *m, Term provenance, unsigned claims, bool captures) {
    if (!provenance || !m->run->has_tags)
        return;
    Term tag = bv_extract(provenance, OBJECT_BITS, 8), path = m->state.path;
    for (unsigned i = 0; i < parameter_count(m) && i < tag->max; i++) {
        unsigned broken = m->signature->parameters[i].claims & POINTER_CLAIMS & ~claims;
        m->state.path = bool_and(path, bv_is(tag, i + 1));
        for (unsigned claim = 1; claim <= broken; claim <<= 1)
            if (broken & claim)
                promise(m, (uint64_t)(i + 1) << 32 | claim, NULL, 0);
        if (broken & NO_CAPTURE && captures && m->side == SOURCE)
            doubt(m, "a pointer that must not be captured may be");
    }
    m->state.path = path;
}

void promises_pass_on(Machine *m, const Facts *callee) {
    unsigned broken = m->signature->whole.claims & FUNCTION_CLAIMS & ~callee->claims;
    /* The callee's arguments may be anything to this function, and the other way round. */
    unsigned effects = ~callee->denied, any = (effects | effects >> 6) & 3;
    uint64_t all =
        (uint64_t)(m->signature->whole.denied & (effects | any | any << 6)) << 20 | broken;
    for (uint64_t one = 1; one <= all; one <<= 1)
        if (all & one)
            promise(m, one << 8, NULL, 0);
}

void promises_break(Machine *m, const Facts *callee) {
    const Facts *old = &m->run->machines[SOURCE].signature->whole, *own = &m->signature->whole;
    /* Limits on memory imply other promises. */
    if (old->denied || callee->denied)
        return;
    if (own->claims & ~old->claims & ~callee->claims &
            (NO_UNWIND | WILL_RETURN | NO_FREE | NO_SYNC) ||
        own->denied & (READS_OTHER | WRITES_OTHER))
        undefined_if(m, m->terms->yes, "a callee breaks an attribute of the function");
}

/* ---- Parameters ----------------------------------------------------------------------------- */

static bool needs_tag(const Run *run, unsigned index) {
    for (int side = SOURCE; side <= TARGET; side++) {
        const Signature *signature = run->machines[side].signature;
        unsigned denied = signature->whole.denied;
        if (signature->parameters[index].claims & POINTER_CLAIMS || (denied ^ denied >> 6) & 3 ||
            (denied && signature->parameters[index].by_value))
            return true;
    }
    return false;
}

static Lane tagged(Machine *m, Lane pointer, unsigned index) {
    if (!needs_tag(m->run, index))
        return pointer;
    if (index >= 254)
        unsupported(m, "an attribute on so late a parameter");
    m->run->has_tags = true;
    pointer.provenance =
        bv_concat(TERMS(place_of(pointer).object, term_const(m->terms, 8, index + 1)));
    return pointer;
}

/* A noalias pointer gets an object to itself. Where it shares bytes with another pointer, the
 * source may only read them, and a world in which both hold the same stands for that. */
static Lane unaliased(Machine *m, Lane pointer, unsigned index, unsigned origin) {
    Term object = object_term(m->terms, object_at_site(m, OBJECT_UNALIASED, hash_with(index, 4)));
    Term offset = term_input(m->terms, INPUT_OFFSET, pointer.bits->width, &object, 1);
    if (!is_false(pointer.poison))
        undef_mark(m, offset, origin);
    pointer.bits = bv_add(object_base(m, object), offset);
    pointer.provenance = bv_zext(object, PROVENANCE_BITS);
    return pointer;
}

static bool is_defined(const Facts *facts) {
    return facts->claims & NO_UNDEF || facts->bytes || facts->bytes_or_null;
}

static bool may_be_undef(const Machine *m, unsigned index) {
    return !is_defined(&m->signature->parameters[index]) &&
           (index >= 64 || !(m->pair->undef_excused >> index & 1));
}

static Value make_parameter(Machine *m, unsigned index) {
    const Facts *facts = &m->signature->parameters[index];
    const Shape *shape = shape_of(m, LLVMTypeOf(LLVMGetParam(m->pair->functions[SOURCE], index)));
    Term key = term_const(m->terms, 32, index);
    unsigned origin = index < ORIGIN_LATE_PARAMETER ? index : ORIGIN_LATE_PARAMETER;
    Value value = value_create(m, shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        uint64_t source = SOURCE_LANE(FROM_PARAMETER, i);
        value[i] = world_lane(m, source, shape->leaves[i], false, &key, 1);
        if (is_defined(facts))
            value[i].poison = m->terms->no;
        else if (undef_is_real(m, origin) && may_be_undef(m, index) &&
                 !(m->run->mode.concrete && value[i].provenance && needs_tag(m->run, index)))
            value[i].undef = term_input(m->terms, INPUT_NAME(INPUT_UNDEF, source), 1, &key, 1);
        if (value[i].provenance && facts->claims & NO_ALIAS)
            value[i] = unaliased(m, value[i], index, origin);
        else if (!is_defined(facts))
            undef_mark(m, value[i].bits, origin);
        if (value[i].provenance)
            value[i] = tagged(m, value[i], index);
        VEC_PUSH(m->run->observed, value[i].bits);
    }
    wide_unify(value, shape);
    return value;
}

static Lane pass_by_value(Machine *m, unsigned index) {
    const Facts *facts = &m->signature->parameters[index];
    m->site = hash_with(index, 5);
    Term size = term_const(m->terms, m->pair->pointer_width, facts->bytes);
    Lane copy = local_create(m, size, facts->align ? facts->align : 1,
                             memory_unknown(m->state.last_call), false);
    Object *object = m->locals.items[m->locals.count - 1].object;
    if (m->side == SOURCE)
        m->run->parameters[index][0] = copy;
    else
        object = object_find(m->pair, place_of(*m->run->parameters[index]).object);
    local_pair(m, m->locals.count - 1, object);
    return tagged(m, copy, index);
}

static Value take_parameter(Machine *m, unsigned index) {
    const Facts *facts = &m->signature->parameters[index];
    const Facts *source = &m->run->machines[SOURCE].signature->parameters[index];
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(m->pair->functions[m->side], index));
    size_t count = shape_of(m, type)->count;
    Value value = value_create(m, count);
    for (size_t i = 0; i < count; i++)
        value[i] = m->run->parameters[index][i];
    if (!facts_cover(source, facts) || facts->claims & ~source->claims & NO_ALIAS)
        gap(m, "a parameter gained noalias or another attribute that is not modelled");
    if (source->oddities || source->abi != facts->abi)
        doubt(m, "a parameter has an attribute that is not modelled");
    if (facts->by_value && source->by_value) {
        *value = pass_by_value(m, index);
        return value;
    }
    value_constrain(m, value, type, facts);
    if (count == 1 && value->provenance) {
        Term object = place_of(*value).object;
        if (facts->claims & WRITABLE)
            undefined_if(m, bool_not(object_writable(m, object)), "a writable pointer is not");
        /* LLVM takes such a parameter to stay dereferenceable throughout. */
        if ((facts->bytes || facts->bytes_or_null) && m->side == SOURCE)
            undefined_if(m, bool_not(term_input(m->terms, INPUT_LASTING, 1, &object, 1)), "");
    }
    return value;
}

/* ---- The run -------------------------------------------------------------------------------- */

static void expect_returned(Machine *m, Lane *result, Lane parameter) {
    if (result->bits != parameter.bits)
        undef_meet(m, result, &parameter);
    result->poison = bool_or(result->poison, bv_ne(result->bits, parameter.bits));
}

/* For the interpreter: the pointer outlives the call. */
static void expect_capturable(Machine *m, Term provenance) {
    Term tag = provenance ? bv_extract(provenance, OBJECT_BITS, 8) : NULL;
    if (m->side == TARGET && m->run->mode.concrete && tag && is_const(tag) && tag->value &&
        m->signature->parameters[tag->value - 1].claims & NO_CAPTURE)
        undefined_if(m, m->terms->yes, "a pointer marked captures(none) is captured");
}

static void finish(Machine *m, const Value *parameters) {
    LLVMValueRef function = m->pair->functions[m->side];
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    m->at = NULL;
    m->returned = m->result ? machine_guard(m) : m->terms->no;
    if (!m->result)
        return;
    if (m->signature->whole.claims & NO_RETURN)
        undefined_if(m, m->terms->yes, "a function marked noreturn returns");
    value_constrain(m, m->result, type, &m->signature->result);
    for (size_t i = 0; i < shape_of(m, type)->count; i++) {
        Lane *lane = &m->result[i];
        for (unsigned k = 0; k < parameter_count(m); k++)
            if (m->signature->parameters[k].claims & RETURNED &&
                LLVMTypeOf(LLVMGetParam(function, k)) == type)
                expect_returned(m, lane, parameters[k][i]);
        parameters_escape(m, lane->provenance, NO_READ | NO_WRITE | NO_FREE, true);
        expect_capturable(m, is_false(lane->poison) ? lane->provenance : NULL);
        locals_named(m, lane->provenance, local_escape);
        const Object *object =
            lane->provenance ? object_find(m->pair, place_of(*lane).object) : NULL;
        if (object)
            cache_put(&m->run->seen, object, lane);
    }
    Term memory = m->state.memory;
    if (memory->op == OP_RECORD && memory->value == MEMORY_STORE && is_false(memory->args[4]))
        expect_capturable(m, memory->args[6]);
    if (m->side == SOURCE)
        event_expose(m, &m->run->ending);
}

static void run_side(Machine *m) {
    Terms *terms = m->terms;
    Term none = term_const(terms, 32, 0);
    m->state =
        (State){terms->yes, terms->yes, none, none, none, none, .memory = memory_unknown(none)};
    m->cut = terms->no;
    if (m->side == SOURCE) {
        m->run->parameters = terms_alloc(terms, parameter_count(m), sizeof(Value));
        for (unsigned i = 0; i < parameter_count(m); i++)
            m->run->parameters[i] = make_parameter(m, i);
        if (m->signature->whole.oddities & ODD_MEMORY || m->signature->result.oddities)
            doubt(m, "the source has an attribute that is not modelled");
    }
    Value *parameters = terms_alloc(terms, parameter_count(m), sizeof(Value));
    for (unsigned i = 0; i < parameter_count(m); i++)
        parameters[i] = take_parameter(m, i);
    m->site = 0;
    m->result = function_run(m, m->pair->functions[m->side], parameters);
    finish(m, parameters);
}

static void expect_same_ending(Machine *m, const Machine *source) {
    const Signature *s = source->signature, *t = m->signature;
    if (!facts_cover(&s->whole, &t->whole) || !facts_cover(&s->result, &t->result) ||
        s->whole.oddities != t->whole.oddities || t->result.claims & ~s->result.claims & NO_ALIAS ||
        t->whole.claims & ~s->whole.claims & SPECULATABLE ||
        LLVMGetFunctionCallConv(m->pair->functions[SOURCE]) !=
            LLVMGetFunctionCallConv(m->pair->functions[TARGET]))
        gap(m, "the function's convention changed, or it gained an attribute that is not modelled");
    events_expect_all(m);
    for (const Machine *one = source, *other = m; one; one = one == m ? NULL : m, other = source)
        goal_add(m, bool_and(one->returned, bool_not(other->returned)), m->terms->yes,
                 (Goal){.kind = GOAL_ENDING, .time = one->state.time}, false);
    Term both = bool_and(source->returned, m->returned);
    if (is_false(both))
        return;
    m->state.path = bool_and(m->state.path, source->state.path);
    const Shape *shape =
        shape_of(m, LLVMGetReturnType(LLVMGlobalGetValueType(m->pair->functions[TARGET])));
    for (size_t i = 0; i < shape->count; i++)
        lanes_expect(m, both,
                     (Goal){.kind = GOAL_RESULT,
                            .lanes = {source->result[i], m->result[i]},
                            .leaf = shape->leaves[i]},
                     false);
    memory_expect(m, both, term_focus(source->state.memory, m->state.path),
                  term_focus(m->state.memory, m->state.path), NULL, false);
    exposures_expect(m, both, &m->run->ending, false);
}

static void run_both(void *context) {
    Run *run = context;
    run_side(&run->machines[SOURCE]);
    if (run->mode.concrete && !run_is_meaningful(run))
        return;
    for (unsigned i = 0; i < parameter_count(&run->machines[SOURCE]) && i < 64; i++) {
        const Lane *value = run->parameters[i];
        if (!run->mode.concrete && value->bits && !value[1].bits && !is_false(value->undef) &&
            excuse_covers(run, value->undef)) {
            run->pair->undef_excused |= (uint64_t)1 << i;
            run->pair->learnt = true;
        }
    }
    if (run->pair->learnt)
        return;
    run_side(&run->machines[TARGET]);
    if (run->pair->learnt)
        return;
    expect_same_ending(&run->machines[TARGET], &run->machines[SOURCE]);
    if (run->mode.exact && !run->mode.concrete)
        objects_keep_apart(run);
}

bool run_is_meaningful(const Run *run) {
    return !run->machines[SOURCE].undefined && !is_true(run->machines[SOURCE].cut);
}

bool run_execute(Run *run, Pair *pair, Mode mode, Model *model, uint64_t seed) {
    for (;; run_destroy(run)) {
        *run = (Run){.pair = pair, .mode = mode, .blanket = MAP_ABSENT};
        run->terms = terms_create(mode.concrete ? CONCRETE_WORK : SYMBOLIC_WORK);
        if (mode.concrete) {
            run->dice = model ? NULL : dice_create(run, seed);
            run->terms->oracle = model ? model_value : dice_answer;
            run->terms->oracle_context = model ? (void *)model : run->dice;
        }
        for (int side = SOURCE; side <= TARGET; side++)
            run->machines[side] = (Machine){.run = run,
                                            .pair = pair,
                                            .terms = run->terms,
                                            .side = side,
                                            .signature = signature_of(pair, pair->functions[side])};
        pair->learnt = false;
        bool finished = terms_try(run->terms, run_both, run);
        if (!pair->learnt)
            return finished;
    }
}

void run_destroy(Run *run) {
    for (int side = SOURCE; side <= TARGET; side++) {
        Machine *m = &run->machines[side];
        void *owned[] = {m->locals.items, m->escapees.items, m->local_index.slots, m->choices.slots,
                         m->tags.slots};
        for (size_t i = 0; i < COUNT_OF(owned); i++)
            free(owned[i]);
    }
    void *owned[] = {run->events.items,         run->goals.items,
                     run->excuses.items,        run->axioms.items,
                     run->wishes.items,         run->objects.items,
                     run->observed.items,       run->scratch.items,
                     run->mentions.slots,       run->seen.slots,
                     run->sizes.slots,          run->pure_calls.slots,
                     run->mention_list.items,   run->cuts.items,
                     run->readings.items,       run->accesses.items,
                     run->draft.data,           run->niceties.items,
                     run->meetings.items,       run->demands[SOURCE].items,
                     run->demands[TARGET].items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    terms_destroy(run->terms);
    *run = (Run){0};
}
