/* Loads, stores and address arithmetic: when they are defined, and which memory they touch. Each
 * local has a memory of its own, which a pointer from outside reaches only once it has escaped. */
#include "machine.h"

/* A pointer that is a choice among others is followed into each, to this depth. */
#define MAX_SPLITS 2
#define MAX_LOGGED_ACCESSES 1500

/* ---- Address arithmetic --------------------------------------------------------------------- */

/* The offset for one index, adding to `*poison` what the flags make of it. */
static Term scaled_index(Machine *m, Term index, uint64_t stride, unsigned flags, Term *poison) {
    Term fitted = bv_sext(index, m->pair->pointer_width), scale = bv_like(fitted, stride);
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        if (!(flags & (is_signed ? LLVMGEPFlagNUSW : LLVMGEPFlagNUW)))
            continue;
        if (index->width > fitted->width)
            *poison = bool_or(*poison,
                              bv_ne((is_signed ? bv_sext : bv_zext)(fitted, index->width), index));
        if (stride > 1)
            *poison = bool_or(*poison, integer_wraps(LLVMMul, is_signed, fitted, scale));
    }
    return bv_mul(fitted, scale);
}

static Term step_wraps(Term address, Term total, Term offset, unsigned flags) {
    Term wraps = address->terms->no;
    /* Two addresses in one object are less than half of memory apart. */
    if (flags & LLVMGEPFlagInBounds)
        return flags & LLVMGEPFlagNUW ? bv_sign(offset) : wraps;
    Term carries = integer_wraps(LLVMAdd, false, address, offset);
    if (flags & LLVMGEPFlagNUSW)
        wraps = bool_or(integer_wraps(LLVMAdd, true, total, offset),
                        bool_xor(carries, bv_sign(offset)));
    return flags & LLVMGEPFlagNUW ? bool_or(wraps, carries) : wraps;
}

Lane pointer_offset(Machine *m, LLVMValueRef gep, Lane base, const Lane *indexes) {
    unsigned flags = LLVMGEPGetNoWrapFlags(gep);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    Place place = place_of(base);
    Term total = bv_like(base.bits, 0), moves = m->terms->no, leaves = moves, poison = base.poison;
    for (int i = 0; i < LLVMGetNumOperands(gep) - 1; i++) {
        Term offset, index = indexes[i].bits;
        poison = bool_or(poison, indexes[i].poison);
        if (i && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset = bv_like(total, LLVMOffsetOfElement(m->pair->layout, type, index->value));
            type = LLVMStructGetTypeAtIndex(type, index->value);
        } else {
            bool packed = i && LLVMGetTypeKind(type) == LLVMVectorTypeKind;
            type = i ? LLVMGetElementType(type) : type;
            uint64_t stride =
                packed ? LLVMStoreSizeOfType(m->pair->layout, type) : type_size(m, type);
            offset = scaled_index(m, index, stride, flags, &poison);
        }
        if (is_value(offset, 0))
            continue;
        poison = bool_or(poison, step_wraps(place.address, total, offset, flags));
        if (flags & LLVMGEPFlagInBounds && is_const(offset) &&
            offset->value < word_sign(offset->width))
            span_in_bounds(m, place, offset);
        total = bv_add(total, offset);
        place.address = bv_add(place.address, offset);
        if (flags & LLVMGEPFlagInBounds) {
            moves = bool_or(moves, bool_not(bv_is(is_const(offset) ? offset : index, 0)));
            leaves = bool_or(leaves, bool_not(place_in_bounds(m, place)));
        }
    }
    if (!is_false(moves))
        leaves = bool_or(leaves, bool_not(place_in_bounds(m, place_of(base))));
    base.bits = place.address;
    base.poison = bool_or(poison, bool_and(moves, leaves));
    return base;
}

/* ---- Which memory --------------------------------------------------------------------------- */

static Term names_local(Machine *m, Term object, size_t local) {
    const LocalState *state = &m->state.locals[local];
    Term own = object_term(m->terms, m->locals.items[local].object);
    if (!state->memory || object->max < own->value)
        return m->terms->no;
    if (state->escaped || is_const(object))
        return bv_eq(object, own);
    if (object->op != OP_ITE)
        return m->terms->no;
    Term known = memo_get(MEMO_FREE + 8, object, own, NULL);
    if (known)
        return known;
    Term then = names_local(m, object->args[1], local);
    return memo_put(MEMO_FREE + 8, object, own, NULL,
                    term_ite(object->args[0], then, names_local(m, object->args[2], local)));
}

static Term same_object(Machine *m, Term a, Term b) {
    size_t local = local_find(m, is_const(a) ? a : b);
    return local == MAP_ABSENT ? bv_eq(a, b) : names_local(m, is_const(a) ? b : a, local);
}

static size_t locals_in_reach(const Machine *m, Term object) {
    return object->max < OBJECT_FRESH || is_const(object) ? 0 : m->state.local_count;
}

Term memory_holding(Machine *m, Term object) {
    size_t local = local_find(m, object);
    if (local != MAP_ABSENT)
        return m->state.locals[local].memory;
    const Object *known = object_find(m->pair, object);
    if (known && known->constant[m->side])
        return known->contents[m->side] ? memory_constant(m, known)
                                        : memory_unknown(bv_like(m->state.last_call, 0));
    Term memory = term_focus(m->state.memory, m->state.path);
    for (size_t i = 0; i < locals_in_reach(m, object); i++)
        if (m->state.locals[i].memory)
            memory = term_ite(names_local(m, object, i), m->state.locals[i].memory, memory);
    return memory;
}

typedef enum { WRITE_STORE, WRITE_FILL, WRITE_COPY } WriteKind;

typedef struct {
    WriteKind kind;
    Term size;
    Lane bytes;
    uint64_t tag;
    Term from;
    Place origin;
} Write;

static void write_into(Machine *m, Term *memory, Term when, Place place, const Write *write) {
    if (is_false(when))
        return;
    Term before = term_focus(*memory, m->state.path), after;
    size_t local = local_find(m, place.object);
    if (local != MAP_ABSENT && write->size == m->locals.items[local].size)
        before = memory_blank(m->terms, true);
    if (write->kind == WRITE_STORE)
        after = memory_store(m, before, place, write->bytes, write->tag);
    else if (write->kind == WRITE_FILL)
        after = memory_fill(before, place, write->size, write->bytes);
    else
        after = memory_copy(before, place, write->size, write->from, write->origin);
    *memory = term_ite(when, after, *memory);
}

static void write_at(Machine *m, Term when, Place place, const Write *write) {
    size_t local = local_find(m, place.object);
    if (local != MAP_ABSENT) {
        write_into(m, &m->state.locals[local].memory, when, place, write);
        return;
    }
    Term elsewhere = when;
    m->run->stores_outside = true;
    for (size_t i = 0; i < locals_in_reach(m, place.object); i++) {
        Term named = names_local(m, place.object, i);
        Place inside = {object_term(m->terms, m->locals.items[i].object), place.address};
        write_into(m, &m->state.locals[i].memory, bool_and(when, named), inside, write);
        elsewhere = bool_and(elsewhere, bool_not(named));
    }
    write_into(m, &m->state.memory, elsewhere, place, write);
    locals_named(m, write->bytes.provenance, local_escape);
    parameters_escape(m, write->bytes.provenance, 0, true);
    if (write->kind == WRITE_COPY)
        memory_leak(m, write->from);
}

/* ---- When an access is defined -------------------------------------------------------------- */

static bool is_dead_kind(const Machine *m, size_t local, bool allocated) {
    return m->state.locals[local].memory &&
           (!allocated || m->locals.items[local].object->allocated);
}

/* With `allocated`, only those from malloc count. */
static Term is_dead_local(Machine *m, Term object, bool allocated) {
    size_t local = local_find(m, object);
    Term dead = local == MAP_ABSENT || !is_dead_kind(m, local, allocated)
                    ? m->terms->no
                    : bool_not(m->state.locals[local].alive);
    for (size_t i = 0; i < locals_in_reach(m, object); i++)
        if (is_dead_kind(m, i, allocated) && !is_true(m->state.locals[i].alive))
            dead = bool_or(dead,
                           bool_and(names_local(m, object, i), bool_not(m->state.locals[i].alive)));
    return term_focus(dead, m->state.path);
}

Term pointer_is_unusable(Machine *m, Lane pointer, Term size) {
    Place place = place_of(pointer);
    Term unusable =
        bool_or(bool_not(span_in_bounds(m, place, size)),
                bool_or(object_freed(m, place.object), is_dead_local(m, place.object, true)));
    /* At its return, the function's own locals are gone. */
    const Object *known = object_find(m->pair, place.object);
    if (m->returned && known && known->kind == OBJECT_LOCAL && !known->allocated)
        return m->terms->yes;
    return unusable;
}

/* What the function's attributes, and those of the parameter that it is based on, forbid. */
static void check_permission(Machine *m, Lane pointer, bool write) {
    const char *why = "an access breaks a readonly, writeonly or memory attribute";
    Term object = place_of(pointer).object, tag = bv_extract(pointer.provenance, OBJECT_BITS, 8);
    unsigned count = LLVMCountParams(m->pair->functions[m->side]);
    for (unsigned i = 0; i < count && i < tag->max; i++) {
        const Facts *facts = &m->signature->parameters[i];
        if (facts->claims & (write ? NO_WRITE : NO_READ))
            undefined_if(m, bv_is(tag, i + 1), why);
    }
    unsigned denied = m->signature->whole.denied >> write;
    const Object *known = object_find(m->pair, object);
    if (!(denied & (READS_ARGUMENTS | READS_OTHER)) ||
        (known && is_value(tag, 0) && known->kind != OBJECT_GLOBAL &&
         known->kind != OBJECT_UNALIASED))
        return;
    Term banned = term_ite(bv_is(tag, 0), term_const(m->terms, 1, (denied & READS_OTHER) != 0),
                           term_const(m->terms, 1, denied & READS_ARGUMENTS));
    for (size_t i = 0; i < locals_in_reach(m, object); i++)
        banned = bool_and(banned, bool_not(names_local(m, object, i)));
    if (denied & READS_OTHER && !(denied & READS_ERRNO))
        doubt_if(m, banned, "the access may be to errno");
    /* Reading a constant counts as no access at all. */
    if (!known || !known->constant[m->side])
        undefined_if(m, banned, why);
}

static void check_access(Machine *m, Lane pointer, Term size, uint64_t align, bool write) {
    Place place = place_of(pointer);
    undefined_if(m, bool_not(span_in_bounds(m, place, size)), "an access is outside its object");
    undefined_if(m, bool_or(object_freed(m, place.object), is_dead_local(m, place.object, true)),
                 "an access is to a freed object");
    undefined_if(m, is_misaligned(place.address, align), "an access is misaligned");
    /* Wherever a local is not aligned for sure, the source could be undefined by its own choice. */
    size_t local = local_find(m, place.object);
    if (local != MAP_ABSENT && m->side == TARGET && !m->locals.items[local].object->allocated)
        local = MAP_ABSENT;
    if (local != MAP_ABSENT && m->locals.items[local].align < align)
        doubt(m, "an access needs more alignment than its object is sure to have");
    if (write) {
        undefined_if(m, bool_not(object_writable(m, place.object)),
                     "a store is to constant memory");
        undefined_if(m, is_dead_local(m, place.object, false),
                     "a store is outside its object's lifetime");
    }
    check_permission(m, pointer, write);
}

/* LLVM does not ask about types where the offsets into a local decide. */
static bool offsets_decide(Machine *m, Place place) {
    return local_find(m, place.object) != MAP_ABSENT &&
           is_const(bv_sub(place.address, object_base(m, place.object)));
}

void promise_type(Machine *m, const void *tag, Place place) {
    const TagHashes *hashes = tag_hashes(m->pair, tag);
    if (!hashes->type || offsets_decide(m, place))
        return;
    promise(m, hashes->type, &place.address, 1);
    if (hashes->has_path)
        promise(m, hashes->whole, &place.address, 1);
}

/* Notes the access's metadata, and returns the hash of its !tbaa tag if that is to be trusted. */
static uint64_t note_access(Machine *m, Place place, uint64_t size, const Facts *facts) {
    Run *run = m->run;
    promise_facts(m, facts, &place.address, 1);
    if (!facts->tag || !tag_hashes(m->pair, facts->tag)->type)
        return 0;
    if (run->mode.concrete) {
        if (m->side == SOURCE && run->accesses.count == MAX_LOGGED_ACCESSES)
            doubt(m, "there are too many accesses to check their types");
        else if (m->side == SOURCE)
            VEC_PUSH(run->accesses, (TaggedAccess){place, size, facts->tag});
        return 0;
    }
    promise_type(m, facts->tag, place);
    if (offsets_decide(m, place))
        return 0;
    uint64_t hash = tag_hashes(m->pair, facts->tag)->whole;
    cache_put(&m->tags, as_key(hash), (void *)facts->tag);
    return hash;
}

/* ---- Values in memory ----------------------------------------------------------------------- */

typedef struct {
    Machine *m;
    LLVMTypeRef type;
    uint64_t align;
    const Facts *facts;
    Value value; /* to store; NULL for a load */

    Term when;
    uint64_t tag;
} Access;

static Lane load_scalar(const Access *access, Place place, Leaf leaf) {
    Machine *m = access->m;
    bool pointer = leaf.kind == KIND_POINTER;
    Lane lane = memory_read(m, memory_holding(m, place.object), place, (leaf.width + 7U) / 8,
                            access->tag, pointer);
    lane = lane_repick(m, lane_focus(lane, m->state.path));
    if (leaf.width % 8 && m->side == SOURCE && m->run->stores_outside)
        doubt(m, "what a load of an odd-sized integer gives depends on how it was stored");
    lane.bits = bv_extract(lane.bits, 0, leaf.width);
    Term wild = bv_is(lane.provenance, OBJECT_WILD);
    if (!pointer) {
        if (!is_true(wild))
            address_observed(m, lane);
        lane.provenance = NULL;
    } else if (!is_false(wild)) {
        Term made = pointer_from_address(m, lane).provenance;
        /* What is blank needs no provenance, and a phi would have given it none. */
        made = term_ite(bool_or(lane.undef, lane.poison), bv_like(made, 0), made);
        lane.provenance = term_focus(term_ite(wild, made, lane.provenance), m->state.path);
    }
    return lane;
}

static void move_scalar(const Access *access, Place place, Leaf leaf, Lane *lane) {
    if (!access->value) {
        *lane = load_scalar(access, place, leaf);
        return;
    }
    if (leaf.width % 8 && access->m->pair->big_endian &&
        LLVMGetTypeKind(access->type) != LLVMVectorTypeKind)
        doubt(access->m, "which end of an odd-sized integer is padded is not specified");
    Write write = {WRITE_STORE, bv_like(place.address, (leaf.width + 7U) / 8),
                   bytes_of(access->m, *lane), .tag = access->tag};
    write_at(access->m, access->when, place, &write);
}

/* A vector of odd-sized lanes lies in memory as one integer would. */
static void move_packed(const Access *access, Place place, const Shape *shape, Lane *lanes) {
    unsigned width = shape->leaves[0].width;
    if (shape->count * width > MAX_WIDTH)
        unsupported(access->m, "a long vector of odd-sized elements in memory");
    Leaf whole = {KIND_INTEGER, shape->count * width, 0, false};
    Lane lane =
        access->value ? *lanes_recut(access->m, lanes, shape->count, whole.width) : (Lane){0};
    move_scalar(access, place, whole, &lane);
    Value parts = access->value ? NULL : lanes_recut(access->m, &lane, 1, width);
    for (size_t i = 0; parts && i < shape->count; i++)
        lanes[i] = parts[i];
}

static void move_limbs(const Access *access, Place place, const Shape *shape, Lane *lanes) {
    if (access->m->pair->big_endian)
        unsupported(access->m, "a big-endian integer of over 128 bits");
    for (size_t i = 0; i < shape->count; i++)
        move_scalar(access, (Place){place.object, bv_offset(place.address, i * LIMB / 8)},
                    shape->leaves[i], &lanes[i]);
    wide_unify(lanes, shape);
}

static void pad(const Access *access, Place place, uint64_t from, uint64_t to) {
    Machine *m = access->m;
    if (!access->value || from >= to)
        return;
    /* Padding is undef, but some take it for poison, so that difference refutes nothing. */
    bool poison = m->run->mode.concrete && m->side == SOURCE;
    Write write = {WRITE_FILL, bv_like(place.address, to - from),
                   .bytes = lane_blank(m, (Leaf){KIND_INTEGER, 8, 0, false}, poison)};
    write_at(m, access->when, (Place){place.object, bv_offset(place.address, from)}, &write);
}

static void move_value(const Access *access, Place place, LLVMTypeRef type, Lane *lanes) {
    Machine *m = access->m;
    LLVMTargetDataRef layout = m->pair->layout;
    const Shape *shape = shape_of(m, type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVectorTypeKind && shape->leaves[0].width % 8) {
        move_packed(access, place, shape, lanes);
        return;
    }
    if (shape->leaves[0].is_limb) {
        move_limbs(access, place, shape, lanes);
        return;
    }
    if (kind != LLVMVectorTypeKind && kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind) {
        move_scalar(access, place, shape->leaves[0], lanes);
        return;
    }
    uint64_t end = 0;
    for (size_t i = 0, done = 0; done < shape->count; i++) {
        bool is_struct = kind == LLVMStructTypeKind;
        LLVMTypeRef inner =
            is_struct ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type);
        uint64_t size = LLVMStoreSizeOfType(layout, inner);
        uint64_t at = is_struct ? LLVMOffsetOfElement(layout, type, i)
                                : i * (kind == LLVMVectorTypeKind ? size : type_size(m, inner));
        pad(access, place, end, at);
        move_value(access, (Place){place.object, bv_offset(place.address, at)}, inner,
                   lanes + done);
        done += shape_of(m, inner)->count;
        end = at + size;
    }
    pad(access, place, end, LLVMStoreSizeOfType(layout, type));
}

static Value access_through(Access access, Lane pointer, unsigned splits) {
    Machine *m = access.m;
    Term choice = pointer.bits->op == OP_ITE ? pointer.bits : pointer.provenance;
    size_t count = shape_of(m, access.type)->count;
    if (choice->op == OP_ITE && splits < MAX_SPLITS) {
        Term path = m->state.path, when = access.when, test = choice->args[0];
        Value arms[2];
        for (size_t i = 0; i < 2; i++, test = bool_not(test)) {
            m->state.path = bool_and(path, test);
            access.when = bool_and(when, test);
            arms[i] = access_through(access, lane_focus(pointer, m->state.path), splits + 1);
        }
        m->state.path = path;
        for (size_t i = 0; i < count && !access.value; i++)
            arms[0][i] = lane_ite(test, arms[0][i], arms[1][i]);
        return arms[0];
    }
    uint64_t size = LLVMStoreSizeOfType(m->pair->layout, access.type);
    if (size)
        check_access(m, pointer, bv_like(pointer.bits, size), access.align, access.value);
    access.tag = note_access(m, place_of(pointer), size, access.facts);
    Value lanes = access.value ? access.value : value_create(m, count);
    move_value(&access, place_of(pointer), access.type, lanes);
    return lanes;
}

static const char bad_address[] = "an address is poison or undef";

Value access_load(Machine *m, Lane pointer, LLVMTypeRef type, uint64_t align, const Facts *facts) {
    Access access = {m, type, align, facts, .when = m->terms->yes};
    Value value = access_through(access, lane_require(m, pointer, bad_address), 0);
    value_constrain(m, value, type, facts);
    return value;
}

void access_store_if(Machine *m, Term when, Lane pointer, Value value, LLVMTypeRef type,
                     uint64_t align, const Facts *facts) {
    Access access = {m, type, align, facts, value, .when = when};
    access_through(access, lane_require(m, pointer, bad_address), 0);
}

void access_store(Machine *m, Lane pointer, Value value, LLVMTypeRef type, uint64_t align,
                  const Facts *facts) {
    access_store_if(m, m->terms->yes, pointer, value, type, align, facts);
}

Lane access_range(Machine *m, Lane pointer, Term size, bool write) {
    Term path = m->state.path;
    m->state.path = bool_and(path, bool_not(bv_is(size, 0)));
    pointer = lane_require(m, pointer, bad_address);
    check_access(m, pointer, size, 1, write);
    m->state.path = path;
    return pointer;
}

void access_fill(Machine *m, Lane pointer, Term size, Lane byte) {
    Place place = place_of(access_range(m, pointer, size, true));
    if (!is_value(size, 0))
        write_at(m, m->terms->yes, place, &(Write){WRITE_FILL, size, .bytes = byte});
}

void access_copy(Machine *m, Lane to, Lane from, Term size, bool may_overlap) {
    Place place = place_of(access_range(m, to, size, true));
    Place origin = place_of(access_range(m, from, size, false));
    m->run->copies |= m->side == SOURCE;
    Term same = may_overlap ? m->terms->no : same_object(m, place.object, origin.object);
    if (!is_false(same)) {
        Term near = bool_or(bv_ult(bv_sub(place.address, origin.address), size),
                            bv_ult(bv_sub(origin.address, place.address), size));
        undefined_if(m, bool_and(bool_and(same, near), bv_ne(place.address, origin.address)),
                     "memcpy's operands overlap");
    }
    Write write = {WRITE_COPY, size, .from = memory_holding(m, origin.object), .origin = origin};
    if (!is_value(size, 0))
        write_at(m, m->terms->yes, place, &write);
}
