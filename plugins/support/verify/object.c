/* Objects: globals, locals and allocations, with their places and sizes, and who can reach them. */
#include "machine.h"

/* Keeping objects apart takes an axiom for each pair. */
#define MAX_APART 20

static Object *object_create(Machine *m, ObjectKind kind) {
    Pair *pair = m->pair;
    if (pair->objects.count == MAX_OBJECTS)
        unsupported(m, "a run with over 8192 objects");
    Object *object = pool_alloc(&pair->pool, 1, sizeof(Object));
    object->kind = kind;
    object->align = 1;
    object->id = (FIRST_OBJECT + pair->objects.count) | (kind == OBJECT_GLOBAL ? 0 : OBJECT_FRESH);
    VEC_PUSH(pair->objects, object);
    return object;
}

Object *object_find(const Pair *pair, Term object) {
    size_t index = (size_t)(object->value & (OBJECT_FRESH - 1)) - FIRST_OBJECT;
    if (!is_const(object) || index >= pair->objects.count)
        return NULL;
    return pair->objects.items[index]->id == object->value ? pair->objects.items[index] : NULL;
}

Object *object_at_site(Machine *m, ObjectKind kind, uint64_t site) {
    Object *object = cache_get(&m->pair->site_objects, as_key(site));
    if (!object) {
        object = cache_put(&m->pair->site_objects, as_key(site), object_create(m, kind));
        object->side = m->side;
    }
    return object;
}

bool object_is_sheltered(const Object *object) {
    return object && (object->kind != OBJECT_GLOBAL || object->internal);
}

Term object_term(Terms *terms, const Object *object) {
    return term_const(terms, OBJECT_BITS, object->id);
}

Place place_of(Lane pointer) {
    return (Place){bv_extract(pointer.provenance, 0, OBJECT_BITS), pointer.bits};
}

/* ---- Where objects are ---------------------------------------------------------------------- */

static Term raw_base(Machine *m, Term object) {
    return term_input(m->terms, INPUT_BASE, m->pair->pointer_width, &object, 1);
}

static Term raw_size(Machine *m, Term object) {
    unsigned width = m->pair->pointer_width;
    return bv_zext(term_input(m->terms, INPUT_SIZE, width - 1, &object, 1), width);
}

static Term over_choices(Machine *m, Term object, Term (*get)(Machine *, Term), unsigned key) {
    Term known = memo_get(MEMO_FREE + 2 * key + m->side, object, NULL, NULL);
    if (known)
        return known;
    Term then = get(m, object->args[1]);
    return memo_put(MEMO_FREE + 2 * key + m->side, object, NULL, NULL,
                    term_ite(object->args[0], then, get(m, object->args[2])));
}

/* What holds of every object, and ties what is known of this one to a pointer that may name it. */
static void describe_object(Machine *m, Term object) {
    Run *run = m->run;
    if (cache_get(&run->seen, object))
        return;
    cache_put(&run->seen, object, object);
    VEC_PUSH(run->objects, object);
    if (run->mode.concrete)
        return;
    Term base = object_base(m, object), size = object_size(m, object), none = bv_is(object, 0);
    Term real = bool_and(bool_not(bv_is(base, 0)), bv_ule(size, bv_not(base)));
    if (m->pair->null_is_valid)
        run_assume(run,
                   bool_and(bv_ule(size, bv_not(base)), bool_or(bool_not(none), bv_is(base, 0))));
    else
        run_assume(run, term_ite(none, bool_and(bv_is(base, 0), bv_is(size, 0)), real));
    /* For counterexamples that are easy to read. */
    Term small = bv_like(size, m->pair->pointer_width > 24 ? 1 << 24 : -1);
    if (!object_find(m->pair, object) && run->mode.exact)
        VEC_PUSH(run->niceties, bool_and(bv_ule(size, bv_like(size, 256)), bv_ule(base, small)));
    if (!object_find(m->pair, object))
        return;
    run_assume(run, bool_and(bv_eq(raw_base(m, object), base), bv_eq(raw_size(m, object), size)));
    run_assume(run, bv_eq(term_input(m->terms, INPUT_WRITABLE, 1, &object, 1),
                          object_writable(m, object)));
}

Term object_base(Machine *m, Term object) {
    if (object->op == OP_ITE)
        return over_choices(m, object, object_base, 0);
    if (!is_value(object, 0) || m->pair->null_is_valid)
        describe_object(m, object);
    if (is_value(object, 0))
        return term_const(m->terms, m->pair->pointer_width, 0);
    const Object *known = object_find(m->pair, object);
    Term base = raw_base(m, object);
    return known ? bv_bitwise(OP_AND, base, bv_like(base, -(Word)known->align)) : base;
}

Term object_size(Machine *m, Term object) {
    if (object->op == OP_ITE)
        return over_choices(m, object, object_size, 1);
    const Object *known = object_find(m->pair, object);
    Term size = known ? cache_get(&m->run->sizes, known) : NULL;
    if (size)
        return size;
    size = term_const(m->terms, m->pair->pointer_width, known ? known->size : 0);
    if ((is_value(object, 0) && !m->pair->null_is_valid) || (known && known->exact))
        return size;
    Term given = raw_size(m, object);
    return term_ite(bv_ult(given, size), size, given);
}

Term object_writable(Machine *m, Term object) {
    if (object->op == OP_ITE)
        return over_choices(m, object, object_writable, 2);
    const Object *known = object_find(m->pair, object);
    if (known && known->kind != OBJECT_UNALIASED)
        return term_const(m->terms, 1, !known->constant[m->side]);
    return term_input(m->terms, INPUT_WRITABLE, 1, &object, 1);
}

static Term freed_by(Machine *m, Term key, Term object) {
    return term_input(m->terms, INPUT_FREED, 1, TERMS(key, object));
}

Term object_freed(Machine *m, Term object) {
    const Object *known = object_find(m->pair, object);
    Term key = term_focus(m->state.last_free, m->state.path);
    if (is_value(key, 0) || is_value(object, 0) || (known && is_value(key, known->birth)))
        return m->terms->no;
    size_t local = local_find(m, object);
    if (known && known->kind <= OBJECT_LOCAL &&
        !(known->allocated && local != MAP_ABSENT && m->state.locals[local].escaped))
        return m->terms->no;
    if (object->table && !is_const(object) && object->args[1]->op != OP_ITE &&
        object->args[2]->op != OP_ITE) {
        Term then = object_freed(m, object->args[1]);
        return term_ite(object->args[0], then, object_freed(m, object->args[2]));
    }
    Term freed = bool_and(bool_not(bv_is(key, 0)), freed_by(m, key, object));
    /* For the solver each event frees what it likes. In the interpreter what is freed stays so. */
    for (size_t i = 0; m->run->mode.concrete && !m->run->dice && i < m->run->events.count; i++) {
        const Event *event = m->run->events.items[i];
        if (event->key == key)
            break;
        if (!(event->facts.claims & NO_FREE))
            doubt_if(m, bool_and(freed_by(m, event->key, object), bool_not(freed)),
                     "the solver's world brings a freed object back");
    }
    if (known)
        doubt_if(m, freed, "an object that may not have escaped is freed");
    return bool_and(freed, bool_not(term_input(m->terms, INPUT_LASTING, 1, &object, 1)));
}

static Term offset_fits(Machine *m, Place place) {
    Term offset = bv_sub(place.address, object_base(m, place.object));
    const Object *known = object_find(m->pair, place.object);
    if (known && known->kind == OBJECT_GLOBAL && offset->max <= known->size)
        return m->terms->yes;
    return bv_ule(offset, object_size(m, place.object));
}

/* A run of bytes that the source needs, in the list of those that differ by a constant. */
typedef struct Span {
    Word start, size;
    Term inside;
    struct Span *next;
} Span;

#define MAX_SPANS_TRIED 32

static Term span_family(Place place, Word *start) {
    *start = place.address->op == OP_SUM ? place.address->value : 0;
    return term_node(place.object->terms, OP_RECORD, 1, 1,
                     TERMS(place.object, bv_offset(place.address, -*start)));
}

Term place_in_bounds(Machine *m, Place place) {
    Term inside = offset_fits(m, place);
    if (m->side == SOURCE || is_const(inside))
        return inside;
    Word start = 0;
    const Span *span = span_family(place, &start)->note;
    for (size_t i = 0; span && i < MAX_SPANS_TRIED; span = span->next, i++) {
        Word into = (start - span->start) & word_mask(place.address->width);
        if (into && into < span->size)
            excuse_impossible(m->run, inside, bool_and(bool_not(inside), span->inside));
    }
    return inside;
}

Term span_in_bounds(Machine *m, Place place, Term size) {
    Term inside = bool_and(bool_not(bv_sign(size)), place_in_bounds(m, place));
    inside =
        bool_and(inside, place_in_bounds(m, (Place){place.object, bv_add(place.address, size)}));
    if (m->side == TARGET || is_const(inside) || !is_const(size))
        return inside;
    Word start = 0;
    Term family = span_family(place, &start);
    for (const Span *span = family->note; span; span = span->next)
        if (span->inside == inside)
            return inside;
    Span *span = terms_alloc(m->terms, 1, sizeof(Span));
    *span = (Span){start, size->value, inside, family->note};
    family->note = span;
    return inside;
}

Term pointer_is_null(Machine *m, Lane pointer) {
    Place place = place_of(pointer);
    if (m->pair->null_is_valid || is_const(place.address))
        return bv_is(place.address, 0);
    if (place.object->op == OP_ITE && place.address->op == OP_ITE && place.object->depth < 32 &&
        place.object->args[0] == place.address->args[0] &&
        is_const(place.object->args[1]) + is_const(place.object->args[2])) {
        Term arms[2];
        for (size_t i = 0; i < 2; i++)
            arms[i] = pointer_is_null(m, (Lane){.bits = place.address->args[i + 1],
                                                .provenance = place.object->args[i + 1]});
        return term_ite(place.object->args[0], arms[0], arms[1]);
    }
    if (object_find(m->pair, place.object) && is_true(offset_fits(m, place)))
        return m->terms->no;
    Term null = bv_is(place.address, 0);
    Word start = 0;
    const Span *span = m->side == TARGET ? span_family(place, &start)->note : NULL;
    for (size_t i = 0; span && i < MAX_SPANS_TRIED; span = span->next, i++)
        if (span->size && ((start - span->start) & word_mask(place.address->width)) <= span->size)
            excuse_impossible(m->run, null, bool_and(null, span->inside));
    return null;
}

/* Whether two live objects are sure to have different addresses. */
static bool never_overlap(const Object *a, const Object *b, bool frees) {
    if ((a && a->kind == OBJECT_UNALIASED) || (b && b->kind == OBJECT_UNALIASED))
        return false;
    if (frees && ((a && a->allocated) || (b && b->allocated)))
        return false;
    if (a && b && a->kind == b->kind && a->kind != OBJECT_HEAP)
        return a->kind == OBJECT_LOCAL ? !a->scoped || !b->scoped : !a->mergeable && !b->mergeable;
    return !frees || (a && a->kind != OBJECT_HEAP) || (b && b->kind != OBJECT_HEAP);
}

void objects_keep_apart(Run *run) {
    Machine *m = &run->machines[TARGET];
    size_t count = run->objects.count < MAX_APART ? run->objects.count : MAX_APART;
    bool frees = false;
    for (size_t i = 0; i < run->events.count; i++)
        frees |= !(run->events.items[i]->facts.claims & NO_FREE);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++) {
            Term a = run->objects.items[i], b = run->objects.items[k];
            Term gap = bv_sub(object_base(m, a), object_base(m, b));
            Term apart = bool_and(bv_ule(object_size(m, b), gap),
                                  bv_ule(object_size(m, a), bv_sub(bv_like(gap, 0), gap)));
            Term empty = bool_or(bv_is(object_size(m, a), 0), bv_is(object_size(m, b), 0));
            Term fact = bool_or(bool_or(bv_eq(a, b), empty), apart);
            if (never_overlap(object_find(m->pair, a), object_find(m->pair, b), frees))
                run_assume(run, fact);
            else
                VEC_PUSH(run->wishes, fact);
        }
    }
}

/* ---- Globals -------------------------------------------------------------------------------- */

static void describe_variable(Machine *m, Object *object, LLVMValueRef variable, int side) {
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    bool fixed = !LLVMIsDeclaration(variable) && !shim_is_interposable(variable);
    uint64_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(m->pair->layout, type) : 0;
    uint64_t align = LLVMGetAlignment(variable);
    if (!align && size)
        align = LLVMABIAlignmentOfType(m->pair->layout, type);
    object->unlike |= object->size && object->size != size;
    object->size = size;
    object->exact = fixed;
    object->align = align > object->align ? align : object->align;
    object->constant[side] = LLVMIsGlobalConstant(variable);
    object->mergeable |= object->constant[side] && LLVMGetUnnamedAddress(variable);
    object->internal |= ir_is_local(variable);
    if (fixed && !LLVMIsExternallyInitialized(variable)) {
        object->contents[side] = LLVMGetInitializer(variable);
        object->contents_hash[side] = shim_constant_hash(object->contents[side]);
    }
}

/* A global with no name is found by its place among those like it. */
static LLVMValueRef find_counterpart(LLVMModuleRef module, LLVMValueRef global) {
    size_t length = 0, rank = 0;
    const char *name = LLVMGetValueName2(global, &length);
    if (length || !LLVMIsAGlobalVariable(global))
        return length ? ir_find_global(module, name, length) : NULL;
    uint64_t type = shim_type_hash(LLVMGlobalGetValueType(global));
    for (LLVMValueRef before = global; (before = LLVMGetPreviousGlobal(before));)
        rank += !*ir_name(before);
    for (LLVMValueRef other = LLVMGetFirstGlobal(module); other; other = LLVMGetNextGlobal(other))
        if (!*ir_name(other) && !rank--)
            return shim_type_hash(LLVMGlobalGetValueType(other)) == type ? other : NULL;
    return NULL;
}

static Object *global_object(Machine *m, LLVMValueRef global) {
    Pair *pair = m->pair;
    Object *object = cache_get(&pair->globals, global);
    if (object)
        return object;
    size_t length = 0;
    const char *name = LLVMGetValueName2(global, &length);
    object = object_create(m, OBJECT_GLOBAL);
    object->name = length ? name : "(unnamed)";
    for (int side = SOURCE; side <= TARGET; side++) {
        LLVMValueRef own = pair->modules[side] == LLVMGetGlobalParent(global)
                               ? global
                               : find_counterpart(pair->modules[side], global);
        object->missing[side] = !own;
        own = own && !LLVMIsAGlobalAlias(own) && !LLVMIsAGlobalIFunc(own) ? own : global;
        cache_put(&pair->globals, own, object);
        if (LLVMIsAGlobalVariable(own)) {
            describe_variable(m, object, own, side);
        } else {
            object->constant[side] = object->exact = true;
            object->size = 1;
            object->mergeable |= LLVMGetUnnamedAddress(own) != LLVMNoUnnamedAddr;
        }
    }
    object->unlike |=
        object->constant[SOURCE] != object->constant[TARGET] ||
        (!object->constant[SOURCE] && (object->missing[SOURCE] || object->missing[TARGET]));
    return object;
}

static Lane pointer_to(Machine *m, const Object *object) {
    Lane lane = lane_of(object_base(m, object_term(m->terms, object)));
    lane.provenance = term_const(m->terms, PROVENANCE_BITS, object->id);
    return lane;
}

Lane global_pointer(Machine *m, LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        unsupported(m, "a weak symbol that may be null");
    if (LLVMIsAGlobalAlias(global)) {
        if (shim_is_interposable(global))
            unsupported(m, "a weak alias");
        return *constant_value(m, LLVMAliasGetAliasee(global));
    }
    const Object *object = global_object(m, global);
    /* One symbol gone and another come may be one that was renamed. */
    if (object->missing[!m->side] && !shim_is_library_name(object->name) &&
        !LLVMIsAGlobalVariable(global) && !text_starts_with(object->name, "llvm."))
        m->names_missing = true;
    if (m->names_missing && m->run->machines[SOURCE].names_missing && m->side == TARGET &&
        LLVMIsDeclaration(global))
        doubt(m, "a function may have been renamed");
    if (object->unlike) {
        doubt(m, "a global variable was added, removed or changed in kind");
        gap(m, "a global variable was added, removed or changed in kind");
    }
    if (object->contents_hash[SOURCE] != object->contents_hash[TARGET])
        gap(m, "a global's initializer changed");
    return pointer_to(m, object);
}

/* ---- Locals --------------------------------------------------------------------------------- */

Lane local_create(Machine *m, Term size, uint64_t align, Term memory, bool scoped) {
    uint64_t site = hash_with(m->site, m->side);
    Object *object = object_at_site(m, OBJECT_LOCAL, site);
    if (!object->paired) {
        object->align = align;
        object->size = is_const(size) ? (uint64_t)size->value : 0;
    }
    object->scoped |= scoped || function_depth(m);
    cache_put(&m->run->sizes, object, size);
    map_put(&m->local_index, object, m->locals.count);
    VEC_PUSH(m->locals, (Local){object, size, site, align, false, false});

    LocalState *states = terms_alloc(m->terms, m->locals.count, sizeof(LocalState));
    for (size_t i = 0; i < m->state.local_count; i++)
        states[i] = m->state.locals[i];
    states[m->locals.count - 1] = (LocalState){memory, term_const(m->terms, 1, !scoped), false};
    m->state.locals = states;
    m->state.local_count = m->locals.count;
    return pointer_to(m, object);
}

size_t local_find(const Machine *m, Term object) {
    const Object *known = object_find(m->pair, object);
    size_t index = known ? map_get(&m->local_index, known) : MAP_ABSENT;
    return index < m->state.local_count && m->state.locals[index].memory ? index : MAP_ABSENT;
}

void locals_named(Machine *m, Term provenance, void (*visit)(Machine *m, size_t local)) {
    if (!provenance || provenance->max < OBJECT_FRESH)
        return;
    TermList *leaves = &m->run->scratch;
    leaves->count = 0;
    term_cases(provenance, leaves);
    size_t count = 0, *found = terms_alloc(m->terms, leaves->count, sizeof(size_t));
    for (size_t i = 0; i < leaves->count; i++)
        if (is_const(leaves->items[i]))
            found[count++] = local_find(m, bv_extract(leaves->items[i], 0, OBJECT_BITS));
    for (size_t i = 0; i < count; i++)
        if (found[i] != MAP_ABSENT)
            visit(m, found[i]);
}

/* The target's may be aligned more strictly: the source could have been placed there too. */
static bool fits(const Local *local, const Object *partner) {
    return partner->kind == OBJECT_LOCAL && partner->side == SOURCE && partner->escapes &&
           !partner->paired && partner->allocated == local->object->allocated &&
           partner->size == local->object->size && partner->align <= local->align;
}

void local_pair(Machine *m, size_t index, Object *partner) {
    const Local *local = &m->locals.items[index];
    if (m->side == SOURCE)
        local->object->escapes = true;
    if (m->side == SOURCE || local->object->paired)
        return;
    const Machine *source = &m->run->machines[SOURCE];
    for (size_t i = 0; !partner && i < source->escapees.count; i++)
        if (fits(local, source->escapees.items[i]))
            partner = source->escapees.items[i];
    if (!partner || !fits(local, partner))
        return;
    partner->paired = local->object->paired = m->pair->learnt = true;
    partner->align = local->align;
    cache_put(&m->pair->site_objects, as_key(local->site), partner);
}

void local_escape(Machine *m, size_t local) {
    if (m->state.locals[local].escaped)
        return;
    m->state.locals[local].escaped = true;
    VEC_PUSH(m->escapees, m->locals.items[local].object);
    local_pair(m, local, NULL);
    memory_leak(m, m->state.locals[local].memory);
}

/* ---- Pointers as numbers -------------------------------------------------------------------- */

void address_observed(Machine *m, Lane pointer) {
    const Object *object = object_find(m->pair, place_of(pointer).object);
    if (object &&
        (object->kind == OBJECT_LOCAL || object->kind == OBJECT_HEAP || object->mergeable))
        doubt(m, "the result may depend on where an object is placed");
    parameters_escape(m, pointer.provenance, 0, true);
    locals_named(m, pointer.provenance, local_escape);
}

Lane pointer_from_address(Machine *m, Lane address) {
    Term null = bv_is(address.bits, 0);
    doubt_if(m, bool_not(bool_or(null, bool_or(address.poison, address.undef))),
             "the provenance of a pointer made from an integer is not modelled");
    Term owner = term_input(m->terms, INPUT_OWNER, OBJECT_BITS - 1, &address.bits, 1);
    address.provenance = bv_zext(term_ite(null, bv_like(owner, 0), owner), PROVENANCE_BITS);
    return address;
}
