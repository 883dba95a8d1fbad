/* Integers of several registers. Past 128 bits, only what bit-fields need is here. */
#include "lowering.h"

/* The parts, with the top one extended to its whole register. */
static void spread(Lowering *l, Value value, bool is_signed, Reg *parts) {
    for (uint32_t i = 0; i < value.shape->part_count; i++)
        parts[i] = extend(l, part(l, value, i), value.shape->parts[i].bits, is_signed);
}

static Value chain(Lowering *l, Op first, Op rest, Value a, Value b) {
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < a.shape->part_count; i++)
        parts[i] = result_of(l, (Ins){.op = i ? rest : first,
                                      .size = 8,
                                      .sets_flags = first != rest,
                                      .a = part(l, a, i),
                                      .b = part(l, b, i)});
    return value_gather(l, a.shape, parts);
}

static Value shift_by_number(Lowering *l, LLVMOpcode opcode, Value value, uint64_t count) {
    Reg from[MAX_PARTS], parts[MAX_PARTS];
    int64_t length = value.shape->part_count;
    spread(l, value, opcode == LLVMAShr, from);
    Reg outside = opcode == LLVMAShr
                      ? compute_with(l, OP_SAR, 8, from[length - 1], 63) // NOLINT: has parts
                      : number(l, 0);
    count %= value.shape->bits;
    for (int64_t i = 0; i < length; i++) {
        /* The result's part is 64 bits of the source, from this one on. */
        int64_t start = 64 * i + (opcode == LLVMShl ? -(int64_t)count : (int64_t)count);
        int64_t word = start >> 6, by = start & 63, zero = 0;
        Reg low = word >= 0 && word < length ? from[word] : outside;
        Reg high = word >= -1 && word + 1 < length ? from[word + 1] : outside;
        if (!by || (low == outside && high == outside))
            parts[i] = low;
        else if (is_number(l, high, &zero) && zero == 0)
            parts[i] = compute_with(l, OP_SHR, 8, low, by);
        else
            parts[i] = compute(l, OP_OR, 8, compute_with(l, OP_SHR, 8, low, by),
                               compute_with(l, OP_SHL, 8, high, 64 - by));
    }
    return value_gather(l, value.shape, parts);
}

static Value multiply(Lowering *l, Value a, Value b) {
    Reg parts[2];
    parts[1] = multiply_high(l, false, part(l, a, 0), part(l, b, 0), &parts[0]);
    for (unsigned i = 0; i < 2; i++) {
        Reg one = part(l, a, i), other = part(l, b, 1 - i);
        if (reg_at(l, one)->bits && reg_at(l, other)->bits)
            parts[1] = compute(l, OP_ADD, 8, parts[1], compute(l, OP_IMUL, 8, one, other));
    }
    return value_gather(l, a.shape, parts);
}

static Value through_library(Lowering *l, LLVMOpcode opcode, Value a, Value b) {
    static const char *const names[2][2] = {{"__udivti3", "__divti3"}, {"__umodti3", "__modti3"}};
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    const char *name = names[opcode == LLVMURem || opcode == LLVMSRem][is_signed];
    const Shape *pair = shape_integer(l, 128);
    Value arguments[] = {integer_resize(l, a, pair, is_signed),
                         integer_resize(l, b, pair, is_signed)};
    return integer_resize(l, call_library(l, name, pair, arguments, 2), a.shape, false);
}

/* Shifts each half by the count's low six bits, and then picks by its seventh. */
static Value shift_pair(Lowering *l, LLVMOpcode opcode, Value value, Reg count) {
    Reg from[2] = {0}, parts[2];
    spread(l, value, opcode == LLVMAShr, from);
    bool left = opcode == LLVMShl;
    Reg giver = from[!left], taker = from[left];
    Reg moved = integer_arithmetic(l, opcode, 64, giver, count);
    Reg carried = integer_arithmetic(l, left ? LLVMLShr : LLVMShl, 64,
                                     compute_with(l, left ? OP_SHR : OP_SHL, 8, giver, 1),
                                     transform(l, OP_NOT, 4, count, 0));
    Reg joined = compute(l, OP_OR, 8, carried,
                         integer_arithmetic(l, left ? LLVMShl : LLVMLShr, 64, taker, count));
    Reg outside = opcode == LLVMAShr ? compute_with(l, OP_SAR, 8, giver, 63) : number(l, 0);
    set_flags(l, OP_TEST, 1, count, number(l, 64));
    parts[left] = flag_select(l, CC_NE, moved, joined);
    parts[!left] = flag_select(l, CC_NE, outside, moved);
    return value_gather(l, value.shape, parts);
}

Value wide_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b) {
    static const Op chains[][2] = {[LLVMAdd] = {OP_ADD, OP_ADC},
                                   [LLVMSub] = {OP_SUB, OP_SBB},
                                   [LLVMAnd] = {OP_AND, OP_AND},
                                   [LLVMOr] = {OP_OR, OP_OR},
                                   [LLVMXor] = {OP_XOR, OP_XOR}};
    if (opcode < COUNT_OF(chains) && chains[opcode][0])
        return chain(l, chains[opcode][0], chains[opcode][1], a, b);
    bool is_shift = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    int64_t count = 0;
    if (is_shift && is_number(l, part(l, b, 0), &count))
        return shift_by_number(l, opcode, a, (uint64_t)count);
    if (a.shape->part_count > 2)
        refuse(l, "arithmetic on more than 128 bits");
    if (is_shift)
        return shift_pair(l, opcode, a, part(l, b, 0));
    return opcode == LLVMMul ? multiply(l, a, b) : through_library(l, opcode, a, b);
}

Reg wide_compare(Lowering *l, LLVMIntPredicate predicate, Value a, Value b) {
    static const struct {
        Condition condition;
        bool swap;
    } rows[] = {
        [LLVMIntEQ] = {CC_E, false},   [LLVMIntNE] = {CC_NE, false},  [LLVMIntUGT] = {CC_B, true},
        [LLVMIntUGE] = {CC_AE, false}, [LLVMIntULT] = {CC_B, false},  [LLVMIntULE] = {CC_AE, true},
        [LLVMIntSGT] = {CC_L, true},   [LLVMIntSGE] = {CC_GE, false}, [LLVMIntSLT] = {CC_L, false},
        [LLVMIntSLE] = {CC_GE, true},
    };
    Reg one[MAX_PARTS], other[MAX_PARTS];
    spread(l, rows[predicate].swap ? b : a, predicate >= LLVMIntSGT, one);
    spread(l, rows[predicate].swap ? a : b, predicate >= LLVMIntSGT, other);
    if (predicate > LLVMIntNE) {
        chain(l, OP_SUB, OP_SBB, value_gather(l, a.shape, one), value_gather(l, a.shape, other));
        return flag_value(l, rows[predicate].condition);
    }
    Reg differing = 0;
    for (uint32_t i = 0; i < a.shape->part_count; i++) {
        Reg here = compute(l, OP_XOR, 8, one[i], other[i]);
        differing = i ? compute(l, OP_OR, 8, differing, here) : here;
    }
    set_flags(l, OP_CMP, 8, differing, number(l, 0));
    return flag_value(l, rows[predicate].condition);
}
