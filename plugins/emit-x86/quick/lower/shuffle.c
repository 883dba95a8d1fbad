/* Moving lanes: extractelement, insertelement and shufflevector. */
#include "lowering.h"

#define ANY (-1)

/* Where each byte of a result comes from: 0 to 15 in the first source, 16 to 31 in the second. */
typedef struct {
    Reg sources[2];
    int from[16];
} Plan;

/* Whether each aligned group of `size` bytes is a whole group of a source. Gives those groups. */
static bool in_groups(const Plan *plan, int size, int *groups) {
    for (int i = 0; i < 16; i++) {
        int *group = &groups[i / size];
        if (i % size == 0)
            *group = ANY;
        if (plan->from[i] == ANY)
            continue;
        if (plan->from[i] % size != i % size || (*group != ANY && *group != plan->from[i] / size))
            return false;
        *group = plan->from[i] / size;
    }
    return true;
}

/* The immediate that picks these four groups, each from among four. */
static unsigned selector(const int *groups) {
    unsigned imm = 0;
    for (int i = 0; i < 4; i++)
        imm |= (unsigned)((groups[i] == ANY ? i : groups[i]) & 3) << 2 * i;
    return imm;
}

static bool all_within(const int *groups, int count, int low, int high) {
    for (int i = 0; i < count; i++)
        if (groups[i] != ANY && (groups[i] < low || groups[i] > high))
            return false;
    return true;
}

static Reg permute(Lowering *l, Op op, Reg source, const int *groups) {
    const unsigned unchanged = 0xe4;
    return selector(groups) == unchanged ? source : transform(l, op, 16, source, selector(groups));
}

/* These give 0 if the plan is not of their kind. */

static Reg by_interleaving(Lowering *l, const Plan *plan) {
    for (int rank = 0; rank < 4; rank++) {
        for (int high = 0; high < 2; high++) {
            int size = 1 << rank, second = plan->sources[1] ? 16 : 0, i = 0;
            for (; i < 16; i++) {
                int wanted = 8 * high + i / (2 * size) * size + i % size + i / size % 2 * second;
                if (plan->from[i] != ANY && plan->from[i] != wanted)
                    break;
            }
            if (i == 16)
                return compute(l, (high ? OP_PUNPCKHBW : OP_PUNPCKLBW) + rank, 16, plan->sources[0],
                               plan->sources[second != 0]);
        }
    }
    return 0;
}

static Reg by_dwords(Lowering *l, const Plan *plan) {
    int groups[4];
    if (!in_groups(plan, 4, groups))
        return 0;
    if (!plan->sources[1])
        return permute(l, OP_PSHUFD, plan->sources[0], groups);
    if (all_within(groups, 2, 0, 3) && all_within(groups + 2, 2, 4, 7))
        return result_of(l, (Ins){.op = OP_SHUFPS,
                                  .size = 16,
                                  .imm = (uint8_t)selector(groups),
                                  .a = plan->sources[0],
                                  .b = plan->sources[1]});
    Reg interleaved = by_interleaving(l, plan);
    if (interleaved)
        return interleaved;
    int32_t from_first[4];
    int first[4], second[4];
    for (int i = 0; i < 4; i++) {
        from_first[i] = groups[i] < 4 ? -1 : 0;
        first[i] = groups[i] < 4 ? groups[i] : ANY;
        second[i] = groups[i] < 4 ? ANY : groups[i];
    }
    Reg yes = permute(l, OP_PSHUFD, plan->sources[0], first);
    Reg no = permute(l, OP_PSHUFD, plan->sources[1], second);
    return vector_blend(l, pooled(l, from_first, sizeof(from_first)), yes, no);
}

static Reg by_words(Lowering *l, const Plan *plan) {
    int groups[8];
    if (plan->sources[1] || !in_groups(plan, 2, groups) || !all_within(groups, 4, 0, 3))
        return 0;
    Reg low = permute(l, OP_PSHUFLW, plan->sources[0], groups);
    if (all_within(groups + 4, 4, 4, 7))
        return permute(l, OP_PSHUFHW, low, groups + 4);
    return all_within(groups + 4, 4, 0, 3)
               ? compute(l, OP_PUNPCKLQDQ, 16, low,
                         permute(l, OP_PSHUFLW, plan->sources[0], groups + 4))
               : 0;
}

static Reg by_spreading_byte(Lowering *l, const Plan *plan) {
    if (!all_within(plan->from, 16, 0, 0))
        return 0;
    Reg word = compute(l, OP_PUNPCKLBW, 16, plan->sources[0], plan->sources[0]);
    return transform(l, OP_PSHUFD, 16, transform(l, OP_PSHUFLW, 16, word, 0), 0);
}

/* The end of the first source and then the start of the second. */
static Reg by_sliding(Lowering *l, const Plan *plan) {
    int by = plan->from[0];
    for (int i = 0; i < 16; i++)
        if (by <= 0 || (plan->from[i] != ANY && plan->from[i] != by + i))
            return 0;
    Reg low = transform(l, OP_PSRLDQ, 16, plan->sources[0], (unsigned)by);
    return plan->sources[1]
               ? compute(l, OP_POR, 16, low,
                         transform(l, OP_PSLLDQ, 16, plan->sources[1], (unsigned)(16 - by)))
               : low;
}

/* One xmm part of a shuffle's result, or 0. */
static Reg shuffle_part(Lowering *l, const Value *inputs, const int *mask, unsigned count) {
    static Reg (*const ways[])(Lowering *, const Plan *) = {by_dwords, by_interleaving, by_words,
                                                            by_spreading_byte, by_sliding};
    unsigned size = inputs[0].shape->element->bits / 8, length = inputs[0].shape->count;
    Plan plan = {0};
    for (unsigned i = 0; i < 16; i++) {
        plan.from[i] = ANY;
        if (i / size >= count || mask[i / size] < 0)
            continue;
        unsigned lane = (unsigned)mask[i / size], byte = lane % length * size + i % size;
        Reg source = part(l, inputs[lane / length], byte / 16);
        int which = plan.sources[0] && plan.sources[0] != source;
        if (plan.sources[which] && plan.sources[which] != source)
            return 0;
        plan.sources[which] = source;
        plan.from[i] = 16 * which + (int)(byte % 16);
    }
    Reg result = plan.sources[0] ? 0 : pooled_splat(l, 0, 64);
    for (size_t i = 0; i < COUNT_OF(ways) && !result; i++)
        result = ways[i](l, &plan);
    return result;
}

Value lower_shuffle(Lowering *l, LLVMValueRef user) {
    const Shape *shape = shape_of(l, user);
    Value inputs[2] = {operand(l, user, 0), {0}};
    inputs[1] = operand(l, user, 1);
    if (!LLVMIsAShuffleVectorInst(user))
        refuse(l, "a constant shuffle");
    int mask[MAX_PARTS] = {0};
    for (unsigned i = 0; i < shape->count; i++)
        mask[i] = LLVMGetMaskValue(user, i);

    Reg results[MAX_PARTS];
    bool packed = shape->kind == SHAPE_PACKED && inputs[0].shape->kind == SHAPE_PACKED;
    for (uint32_t i = 0; packed && i < shape->part_count; i++) {
        unsigned bits = shape->element->bits;
        results[i] = shuffle_part(l, inputs, mask + i * 128 / bits, shape->parts[i].bits / bits);
        packed = results[i] != 0;
    }
    if (packed)
        return value_gather(l, shape, results);
    unsigned length = inputs[0].shape->count;
    for (unsigned i = 0; i < shape->count; i++) {
        unsigned lane = mask[i] < 0 ? 0 : (unsigned)mask[i];
        results[i] = vector_lane(l, inputs[lane / length], lane % length).reg;
    }
    return vector_from_lanes(l, shape, results);
}

/* An index past the end gives poison, so any lane will do for it. */
static bool fixed_lane(Lowering *l, Value index, const Shape *vector, unsigned *lane) {
    int64_t value = 0;
    bool fixed = is_number(l, part(l, index, 0), &value);
    *lane = (unsigned)(((uint64_t)value & low_mask(index.shape->bits)) % vector->count);
    return fixed;
}

static Value is_lane(Lowering *l, Value index, unsigned lane) {
    const Shape *word = shape_integer(l, 32);
    return integer_compare(l, LLVMIntEQ, integer_resize(l, index, word, false),
                           value_integer(l, word, lane));
}

Value lower_extract_element(Lowering *l, LLVMValueRef user) {
    Value vector = operand(l, user, 0), index = operand(l, user, 1);
    unsigned lane = 0;
    if (fixed_lane(l, index, vector.shape, &lane))
        return vector_lane(l, vector, lane);
    Value found = vector_lane(l, vector, 0);
    for (lane = 1; lane < vector.shape->count; lane++) {
        Value here = vector_lane(l, vector, lane);
        found = select_value(l, is_lane(l, index, lane), here, found);
    }
    return found;
}

static Reg insert_into_part(Lowering *l, Reg into, Value element, unsigned offset) {
    unsigned size = element.shape->bits / 8;
    Reg value = element.reg;
    if (size == 1) {
        Reg word = transform(l, OP_PEXTRW, 16, into, offset / 2);
        value = compute(l, OP_OR, 4, compute_with(l, OP_AND, 4, word, offset % 2 ? 0xff : 0xff00),
                        compute_with(l, OP_SHL, 4, zero_extend(l, value, 8), 8 * (offset % 2)));
    }
    if (size <= 2)
        return result_of(
            l,
            (Ins){.op = OP_PINSRW, .size = 2, .imm = (uint8_t)(offset / 2), .a = into, .b = value});
    value = reinterpret(l, element, shape_float(l, 8 * size)).reg;
    if (size == 8)
        return offset ? compute(l, OP_PUNPCKLQDQ, 16, into, value)
                      : result_of(
                            l, (Ins){.op = OP_SHUFPD, .size = 16, .imm = 2, .a = value, .b = into});
    /* The lane changes places with the first, which movss replaces, and back. */
    int swapped[4] = {(int)offset / 4, 1, 2, 3};
    swapped[offset / 4] = 0;
    into = compute(l, OP_MOVSS, 16, permute(l, OP_PSHUFD, into, swapped), value);
    return permute(l, OP_PSHUFD, into, swapped);
}

Value lower_insert_element(Lowering *l, LLVMValueRef user) {
    Value vector = operand(l, user, 0), element = operand(l, user, 1), index = operand(l, user, 2);
    const Shape *shape = vector.shape;
    Reg results[MAX_PARTS];
    unsigned lane = 0;
    bool fixed = fixed_lane(l, index, shape, &lane);
    if (fixed && shape->kind == SHAPE_PACKED) {
        unsigned offset = lane * element.shape->bits / 8;
        for (uint32_t i = 0; i < shape->part_count; i++)
            results[i] = i == offset / 16
                             ? insert_into_part(l, part(l, vector, i), element, offset % 16)
                             : part(l, vector, i);
        return value_gather(l, shape, results);
    }
    for (unsigned i = 0; i < shape->count; i++) {
        Value old = vector_lane(l, vector, i);
        results[i] = !fixed      ? select_value(l, is_lane(l, index, i), element, old).reg
                     : i == lane ? element.reg
                                 : old.reg;
    }
    return vector_from_lanes(l, shape, results);
}
