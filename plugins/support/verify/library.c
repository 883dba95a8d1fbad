/* The few functions of the C library that have a plain meaning. Any other is a call like the rest,
 * known by its attributes alone. */
#include "machine.h"

#include <string.h>

#define MAX_STRING 256
#define MAX_COMPARED 32
/* All that malloc may be counted on for, on any target. */
#define MALLOC_ALIGN 8

static Lane byte_at(Machine *m, Lane pointer, uint64_t offset) {
    Place place = place_of(pointer);
    place.address = bv_offset(place.address, offset);
    return memory_read(m, memory_holding(m, place.object), place, 1, 0, false);
}

static bool is_known(Lane lane) {
    return is_const(lane.bits) && is_false(lane.poison) && is_false(lane.undef);
}

/* For the solver, a string that is not known has a first byte and then an unknown length. */
static Lane run_strlen(Machine *m, Lane pointer, unsigned width) {
    pointer = access_range(m, pointer, bv_like(pointer.bits, 1), false);
    Lane first = lane_pick(m, byte_at(m, pointer, 0));
    for (uint64_t length = 0; length < MAX_STRING; length++) {
        Term size = bv_like(pointer.bits, length + 1);
        Lane byte = byte_at(m, pointer, length);
        if (!is_known(byte) || !is_false(pointer_is_unusable(m, pointer, size)))
            break;
        if (!byte.bits->value) {
            access_range(m, pointer, size, false);
            return lane_of(term_const(m->terms, width, length));
        }
    }
    doubt(m, "strlen is given no plain string");
    Place place = place_of(pointer);
    Term memory = memory_holding(m, place.object), empty = bv_is(first.bits, 0);
    if (m->run->mode.concrete)
        return lane_of(term_const(m->terms, width, 0));
    m->run->vague = true;
    undefined_if(m, first.poison, "strlen reads poison");
    promise(m, 1, TERMS(memory, place.object, place.address));
    Term rest =
        term_node(m->terms, OP_RECORD, width - 1, 0, TERMS(memory, place.object, place.address));
    return lane_of(
        term_ite(empty, term_const(m->terms, width, 0), bv_offset(bv_zext(rest, width), 1)));
}

/* Only for a short, constant length. The result is any number of the right sign. */
static bool run_memcmp(Machine *m, const Value *arguments, Lane *result, unsigned width,
                       bool ordered) {
    Lane length = *arguments[2];
    /* Equal bytes may yet be poison, so this is safe only for the source of a proof. */
    if (m->side == SOURCE && !m->run->mode.concrete && arguments[0]->bits == arguments[1]->bits &&
        arguments[0]->provenance == arguments[1]->provenance &&
        !verify_count_calls(m->pair->functions[TARGET], ordered ? "memcmp" : "bcmp")) {
        *result = lane_of(term_const(m->terms, width, 0));
        return true;
    }
    if (!is_known(length) || length.bits->value > MAX_COMPARED)
        return false;
    Term size = bv_zext(length.bits, m->pair->pointer_width);
    Lane pointers[2];
    for (size_t k = 0; k < 2; k++)
        pointers[k] = size->value ? access_range(m, *arguments[k], size, false) : *arguments[k];
    Term differ = m->terms->no, less = differ, poison = differ;
    for (uint64_t i = 0; i < size->value; i++) {
        Lane a = lane_repick(m, lane_pick(m, byte_at(m, pointers[0], i)));
        Lane b = lane_repick(m, lane_pick(m, byte_at(m, pointers[1], i)));
        undef_meet(m, &a, &b);
        poison = bool_or(poison, bool_or(a.poison, b.poison));
        less = term_ite(differ, less, bv_ult(a.bits, b.bits));
        differ = bool_or(differ, bv_ne(a.bits, b.bits));
    }
    Term any = choose(m, differ, width);
    if (ordered)
        any = bv_concat(TERMS(bv_extract(any, 0, width - 1), less));
    any = term_ite(bv_is(any, 0), bv_like(any, 1), any);
    *result = lane_of(term_ite(differ, any, bv_like(any, 0)));
    result->poison = poison;
    return true;
}

/* An allocation is a local that outlives the function. Whether it fails is the world's to say,
 * alike for the two sides' allocations of one size. */
static Lane run_malloc(Machine *m, const Value *arguments, bool zeroed) {
    Term size = bv_zext(arguments[0]->bits, m->pair->pointer_width), fails = m->terms->no;
    if (zeroed) {
        Term each = bv_zext(arguments[1]->bits, size->width);
        fails = bv_binary(OP_UMUL_WRAPS, size, each);
        size = bv_mul(size, each);
    }
    fails = bool_or(fails, bv_sign(size));
    size = bv_zext(bv_extract(size, 0, size->width - 1U), size->width);
    /* LLVM takes an allocation that it removes to succeed. */
    if (m->pair->target_allocates) {
        const void *family = term_node(m->terms, OP_RECORD, 1, 2, &size, 1);
        size_t made = map_get(&m->choices, family) + 1;
        map_put(&m->choices, family, made);
        Term refused = term_input(m->terms, INPUT_IS_NULL, 1, TERMS(size, bv_like(size, made)));
        doubt_if(m, refused, "an allocation that fails may be one that was removed");
        fails = bool_or(fails, refused);
    }
    Lane pointer = local_create(m, size, MALLOC_ALIGN, memory_blank(m->terms, false), false);
    size_t local = m->locals.count - 1;
    m->locals.items[local].object->allocated = m->locals.items[local].object->scoped = true;
    LocalState *state = &m->state.locals[local];
    state->alive = bool_not(fails);
    if (zeroed)
        state->memory = memory_fill(state->memory, place_of(pointer), size,
                                    lane_of(term_const(m->terms, 8, 0)));
    Lane null = {bv_like(size, 0), pointer.poison, pointer.undef, bv_like(pointer.provenance, 0)};
    return lane_ite(fails, null, pointer);
}

/* Only for null, or an allocation that nobody else has seen. Any other is an event. */
static bool run_free(Machine *m, Lane pointer) {
    Term present = bool_not(pointer_is_null(m, pointer));
    Term path = bool_and(m->state.path, present);
    if (is_false(path))
        return true;
    Place place = place_of(lane_focus(pointer, path));
    size_t local = local_find(m, place.object);
    if (local == MAP_ABSENT || !m->locals.items[local].object->allocated ||
        m->state.locals[local].escaped)
        return false;
    LocalState *state = &m->state.locals[local];
    Term whole = bool_and(state->alive, bv_eq(place.address, object_base(m, place.object)));
    undefined_if(m, bool_and(present, bool_not(whole)), "free is given no live allocation");
    state->alive = bool_and(state->alive, bool_not(present));
    return true;
}

/* Whether the call's result and arguments are, in this order, scalars of these kinds. */
static bool has_kinds(Machine *m, const char *kinds) {
    unsigned count = LLVMGetNumArgOperands(m->at);
    for (unsigned i = 0; i <= count && strlen(kinds) == count + 1; i++) {
        LLVMTypeRef type = LLVMTypeOf(i ? LLVMGetOperand(m->at, i - 1) : m->at);
        const Shape *shape = shape_of(m, type);
        if (shape->count != 1 || "ipf-"[shape->leaves[0].kind] != kinds[i] ||
            shape->leaves[0].width < 16 || (kinds[i] == 'f' && type != LLVMTypeOf(m->at)))
            return false;
    }
    return strlen(kinds) == count + 1;
}

bool library_run(Machine *m, const char *name, const Value *arguments, Value *made) {
    const Shape *shape = shape_of(m, LLVMTypeOf(m->at));
    Value result = *made = value_create(m, shape->count);
    unsigned width = shape->leaves[0].width;
    if (words_contain("malloc calloc", name) && has_kinds(m, *name == 'm' ? "pi" : "pii")) {
        *result = run_malloc(m, arguments, *name == 'c');
        return true;
    }
    if (text_equals(name, "free") && !shape->count && LLVMGetNumArgOperands(m->at) == 1 &&
        arguments[0]->provenance)
        return run_free(m, *arguments[0]);
    if (text_equals(name, "fwrite") && has_kinds(m, "ipiip")) {
        *result = lane_of(term_const(m->terms, width, 0));
        return is_known(*arguments[1]) && is_known(*arguments[2]) &&
               (!arguments[1]->bits->value || !arguments[2]->bits->value);
    }
    if (text_equals(name, "strlen") && has_kinds(m, "ip")) {
        *result = run_strlen(m, *arguments[0], width);
        return true;
    }
    if (words_contain("memcmp bcmp", name) && has_kinds(m, "ippi"))
        return run_memcmp(m, arguments, result, width, *name == 'm');
    if (words_contain("ffs ffsl ffsll abs labs llabs", name) && has_kinds(m, "ii")) {
        Lane x[] = {lane_pick(m, *arguments[0]), lane_of(term_const(m->terms, 1, *name != 'f'))};
        if (*name != 'f')
            return x[0].bits->width == width && integer_intrinsic("abs", x, 2, width, result);
        integer_intrinsic("cttz", x, 2, x[0].bits->width, result);
        Term position = bv_offset(bv_zext(result->bits, width), 1);
        result->bits = term_ite(bv_is(x[0].bits, 0), bv_like(position, 0), position);
        return true;
    }
    const char *const exact[] = {"fabs", "floor", "ceil", "trunc", "round", "rint", "copysign"};
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        if (text_starts_with(name, exact[i]) &&
            (!name[strlen(exact[i])] || text_equals(name + strlen(exact[i]), "f")) &&
            has_kinds(m, text_equals(exact[i], "copysign") ? "fff" : "ff"))
            return intrinsic_by_lanes(m, exact[i], arguments, result, shape);
    return false;
}
