/* What comes from outside: as unknowns for the solver, or as edge and random values for a test. */
#include "machine.h"

#define ROOMY 4096
#define MAX_REMEMBERED 32
#define MAX_READINGS 64
/* Where the numbers of made-up objects start, clear of the table's. */
#define FIRST_STRANGER 1

struct Dice {
    Word next_address, remembered[MAX_REMEMBERED];
    Run *run;
    uint64_t state;
    size_t count;
    unsigned strangers;
    bool tight, gentle; /* objects are tiny; or numbers are small and few pointers are null */
};

static uint64_t roll(Dice *dice, uint64_t sides) {
    uint64_t mixed = hash_with(dice->state++, 0);
    return sides ? mixed % sides : mixed;
}

Dice *dice_create(Run *run, uint64_t seed) {
    Dice *dice = pool_alloc(&run->terms->pool, 1, sizeof(Dice));
    *dice = (Dice){.next_address = ROOMY,
                   .run = run,
                   .state = seed << 32,
                   .tight = seed % 4 == 3,
                   .gentle = seed % 2 == 0};
    return dice;
}

static Word roll_float(Dice *dice, unsigned format) {
    Word infinity = format_infinity(format), one = infinity >> 1 & infinity;
    Word unit = (Word)1 << format_fraction(format);
    const Word edges[] = {0,
                          0,
                          1,
                          unit,
                          one,
                          one + 1,
                          one - unit,
                          one + unit,
                          one + unit + unit / 2,
                          infinity - 1,
                          infinity,
                          infinity | format_quiet_bit(format),
                          infinity | 1};
    Word size = roll(dice, 3) ? edges[roll(dice, COUNT_OF(edges))]
                              : one + (roll(dice, 0) % (unit * 8) + 1) * roll(dice, 9);
    return size | (roll(dice, 2) ? word_sign(format_width(format)) : 0);
}

static Word roll_number(Dice *dice, Leaf leaf) {
    const Pair *pair = dice->run->pair;
    Word sign = word_sign(leaf.width), nudge = (Word)roll(dice, 3) - 1;
    unsigned kind = roll(dice, dice->gentle ? 5 : 10);
    if (kind == 2 && dice->count)
        return dice
            ->remembered[roll(dice, dice->count < MAX_REMEMBERED ? dice->count : MAX_REMEMBERED)];
    if (kind >= 3 && kind <= 4 && pair->constants.count)
        return pair->constants.items[roll(dice, pair->constants.count)] + nudge;
    if (leaf.kind == KIND_FLOAT && kind < 9)
        return roll_float(dice, leaf.format);
    if (kind < 5)
        return kind ? (Word)roll(dice, 56) - 16 : roll(dice, 3);
    if (kind < 8)
        return (kind == 5 ? 0 : kind == 6 ? sign : (Word)1 << roll(dice, leaf.width)) + nudge;
    Word high = roll(dice, 0);
    return high << 64 | roll(dice, 0);
}

static Lane roll_lane(Machine *m, Leaf leaf) {
    Dice *dice = m->run->dice;
    Lane lane = lane_blank(m, leaf, !dice->gentle && !roll(dice, 12));
    lane.undef = m->terms->no;
    if (leaf.kind != KIND_POINTER) {
        lane.bits = bv_like(lane.bits, roll_number(dice, leaf));
        dice->remembered[dice->count++ % MAX_REMEMBERED] = lane.bits->value;
        return lane;
    }
    if (!roll(dice, dice->gentle ? 24 : 6))
        return lane;
    bool shared = dice->strangers &&
                  (!roll(dice, dice->gentle ? 8 : 2) || dice->strangers + 2 >= FIRST_OBJECT);
    unsigned id = FIRST_STRANGER + (shared ? roll(dice, dice->strangers) : dice->strangers++);
    uint64_t offset = dice->tight ? roll(dice, 3) << roll(dice, 3) : 256 + 16 * roll(dice, 2);
    lane.bits = bv_offset(object_base(m, term_const(m->terms, OBJECT_BITS, id)), offset);
    lane.provenance = term_const(m->terms, PROVENANCE_BITS, id);
    return lane;
}

static Word place_object(Dice *dice, Term object) {
    const Object *known = object_find(dice->run->pair, object);
    Term size = known ? cache_get(&dice->run->sizes, known) : NULL;
    Word align = known && known->align > 1 ? known->align : 64;
    Word room = size ? size->max : known ? known->size : 0;
    /* An odd multiple of the alignment, so that the object has no more than it asked for. */
    Word base = (dice->next_address + 2 * align - 1) / (2 * align) * (2 * align) + align;
    dice->next_address = base + (room > ROOMY ? room : ROOMY) + 64;
    return base;
}

/* Tests of undef from outside come last, and only where it may matter. */
static bool rolls_undef(Dice *dice) {
    if (dice->run->mode.undef >> ORIGIN_OUTSIDE)
        return !roll(dice, dice->gentle ? 3 : 8);
    return !dice->gentle && !roll(dice, 12);
}

Word dice_answer(void *context, Term input) {
    Dice *dice = context;
    switch ((uint8_t)input->value) {
    case INPUT_BITS:
        return roll(dice, 4) ? roll(dice, 3) : roll(dice, 0);
    case INPUT_UNDEF:
        return rolls_undef(dice);
    case INPUT_BASE:
        return place_object(dice, input->args[0]);
    case INPUT_SIZE:
        return dice->tight ? (1U << roll(dice, 5)) + roll(dice, 2) : ROOMY;
    case INPUT_OFFSET:
        return dice->tight ? roll(dice, 3) : 256;
    case INPUT_WRITABLE:
    case INPUT_RETURNS:
        return dice->gentle || roll(dice, 12);
    case INPUT_LASTING:
        return true;
    case INPUT_NO_ARGUMENT:
    case INPUT_IS_NULL:
    case INPUT_UNWINDS:
        return !roll(dice, 8);
    default:
        return 0;
    }
}

/* With dice, `given` is the answer if the input has none yet. */
static Term part(Machine *m, InputName name, uint64_t source, unsigned width, const Term *keys,
                 size_t count, Term given) {
    if (given) {
        Term input = term_node(m->terms, OP_INPUT, width, INPUT_NAME(name, source), keys, count);
        input->link = input->link ? input->link : bv_zext(given, width);
    }
    return term_input(m->terms, INPUT_NAME(name, source), width, keys, count);
}

static Lane lane_from_parts(Machine *m, uint64_t source, unsigned width, bool pointer, bool fresh,
                            const Term *keys, size_t count, Lane given) {
    Lane lane = lane_of(part(m, INPUT_BITS, source, width, keys, count, given.bits));
    lane.poison = part(m, INPUT_POISON, source, 1, keys, count, given.poison);
    if (!pointer)
        return lane;
    Term object =
        part(m, INPUT_OBJECT, source, OBJECT_BITS - 2 + fresh, keys, count, given.provenance);
    object->has &= ~HAS_LOOSE;
    lane.provenance = bv_zext(object, PROVENANCE_BITS);
    return lane;
}

static void check_reach(Machine *m, Lane pointer) {
    Term object = place_of(pointer).object;
    size_t local = local_find(m, object);
    if (!m->run->mode.concrete && m->run->mode.exact)
        VEC_PUSH(m->run->wishes, bv_ult(object, bv_like(object, FIRST_OBJECT)));
    if (m->side == SOURCE && object_is_sheltered(object_find(m->pair, object)) &&
        (local == MAP_ABSENT || !m->state.locals[local].escaped))
        doubt(m, "the solver's world has a pointer that nobody could hold");
}

Lane world_lane(Machine *m, uint64_t source, Leaf leaf, bool fresh, const Term *keys,
                size_t count) {
    Lane given = m->run->dice ? roll_lane(m, leaf) : (Lane){0};
    Lane lane = lane_from_parts(m, source, leaf.width, leaf.kind == KIND_POINTER, fresh, keys,
                                count, given);
    if (lane.provenance)
        check_reach(m, lane);
    return lane;
}

Lane world_result(Machine *m, uint64_t source, Leaf leaf, const Term *keys, size_t count) {
    Lane lane = world_lane(m, source, leaf, true, keys, count);
    undef_mark(m, lane.bits, ORIGIN_OUTSIDE);
    if (undef_is_real(m, ORIGIN_OUTSIDE))
        lane.undef = term_input(m->terms, INPUT_NAME(INPUT_UNDEF, source), 1, keys, count);
    return lane;
}

bool world_is_call_result(Term input) {
    return (uint8_t)input->value == INPUT_BITS && (input->value >> 16 & 15) == FROM_PURE_CALL;
}

/* The address is settled, so what is read there does not vary with the address's leaves. */
static Lane memory_piece(Machine *m, const Term *keys, unsigned size, bool pointer, Lane given) {
    uint64_t source = SOURCE_MEMORY(size);
    Lane piece =
        lane_from_parts(m, source, 8 * size, pointer, !is_value(keys[0], 0), keys, 3, given);
    piece.bits->has &= ~HAS_LOOSE;
    piece.poison->has &= ~HAS_LOOSE;
    undef_mark(m, piece.bits, ORIGIN_OUTSIDE);
    if (!undef_is_real(m, ORIGIN_OUTSIDE))
        return piece;
    if (size == 1) {
        piece.undef = part(m, INPUT_UNDEF, source, 1, keys, 3, given.undef);
        return piece;
    }
    Term mask = part(m, INPUT_UNDEF_BITS, source, 8 * size, keys, 3, NULL);
    Term pick = lane_pick(m, (Lane){piece.bits, piece.poison, m->terms->yes, NULL}).bits;
    piece.bits = bv_bitwise(OP_XOR, piece.bits, bv_bitwise(OP_AND, pick, mask));
    return piece;
}

static void note_reading(Machine *m, Reading reading) {
    Run *run = m->run;
    for (size_t i = 0; i < run->readings.count; i++) {
        const Reading *old = &run->readings.items[i];
        if (old->key == reading.key && old->place.address == reading.place.address &&
            old->size >= reading.size)
            return;
    }
    if (run->readings.count < MAX_READINGS)
        VEC_PUSH(run->readings, reading);
}

Lane world_bytes(Machine *m, Term key, Place place, unsigned size, bool pointer, bool exact) {
    Run *run = m->run;
    unsigned step = exact ? 1 : size;
    Leaf leaf = {pointer && 8 * size == m->pair->pointer_width ? KIND_POINTER : KIND_INTEGER,
                 8 * size, 0, false};
    Lane given = run->dice ? roll_lane(m, leaf) : (Lane){0}, whole = {0};
    if (run->dice && undef_is_real(m, ORIGIN_OUTSIDE))
        given.undef = term_const(m->terms, 1, rolls_undef(run->dice));
    run->vague |= step > 1;
    for (unsigned at = 0; at < size; at += step) {
        Term keys[] = {key, place.object, bv_offset(place.address, at)};
        Lane piece = memory_piece(m, keys, step, pointer || run->dice,
                                  given.bits ? bytes_slice(m, given, at, 1) : given);
        /* LLVM itself copies bytes as integers, though that spreads poison from one to the next. */
        if (at && piece.poison != whole.poison && !run->mode.concrete)
            VEC_PUSH(run->wishes, bv_eq(piece.poison, whole.poison));
        run->partly_poison |= at && piece.poison != whole.poison;
        if (is_value(place.object, 0))
            doubt_if(m, bool_or(piece.poison, piece.undef),
                     "what lies at address 0 is not specified");
        whole = at ? bytes_join(m, whole, piece) : piece;
    }
    if (!pointer)
        whole.provenance = NULL;
    else if (leaf.kind == KIND_POINTER)
        check_reach(m, whole);
    if (run->mode.concrete)
        note_reading(m, (Reading){key, place, size, whole, pointer});
    return bytes_of(m, whole);
}

static const char *type_flaw(const Run *run) {
    for (size_t i = 0; i < run->accesses.count; i++) {
        for (size_t k = 0; k < i; k++) {
            const TaggedAccess *a = &run->accesses.items[i], *b = &run->accesses.items[k];
            Word gap = a->place.address->value - b->place.address->value;
            bool known = is_const(a->place.address) && is_const(b->place.address);
            if (a->tag != b->tag && (!known || gap < b->size || -gap < a->size) &&
                !shim_tags_may_alias(a->tag, b->tag))
                return "the source breaks its type-based aliasing rules";
        }
    }
    return NULL;
}

const char *world_flaw(Run *run) {
    Machine *m = &run->machines[TARGET];
    if (run->partly_poison && (run->copies || run->library_has_pointer))
        return "memory that is copied is only partly poison";
    for (size_t i = 0; i < run->objects.count; i++) {
        Term a = run->objects.items[i], base = object_base(m, a), size = object_size(m, a);
        const Object *known = object_find(run->pair, a);
        if (!is_const(base) || !is_const(size))
            return "which object is used depends on a choice";
        if ((!base->value && a->value) || size->value > word_mask(base->width) - base->value)
            return "an object does not fit in memory";
        for (size_t k = 0; k < i && size->value && (!known || known->kind != OBJECT_LOCAL); k++) {
            Term b = run->objects.items[k];
            const Object *other = object_find(run->pair, b);
            Word gap = base->value - object_base(m, b)->value, room = object_size(m, b)->value;
            if (room && (gap < room || -gap < size->value) &&
                (!other || other->kind != OBJECT_LOCAL))
                return "the solver's world has objects that overlap";
        }
    }
    return type_flaw(run);
}
