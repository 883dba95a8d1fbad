/* Arithmetic, comparison and resizing of integers that fit in one register. */
#include "lowering.h"

static bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

Reg integer_multiply(Lowering *l, unsigned size, Reg a, Reg b) {
    int64_t value = 0;
    if (!is_number(l, b, &value) || value <= 0)
        return compute(l, OP_IMUL, size, a, b);
    if (is_power_of_two((uint64_t)value) && value < 1LL << 31)
        return compute_with(l, OP_SHL, size, a, __builtin_ctzll((uint64_t)value));
    if (value == 3 || value == 5 || value == 9)
        return result_of(l, memory_access(OP_LEA, size,
                                          (Address){a, a, (uint8_t)__builtin_ctzll(value - 1), 0}));
    return compute(l, OP_IMUL, size, a, b);
}

static Reg shift(Lowering *l, Op op, unsigned bits, Reg a, Reg b) {
    unsigned size = size_for(bits);
    if (op != OP_SHL && bits != 8 * size)
        a = extend(l, a, bits, op == OP_SAR);
    unsigned known = reg_at(l, a)->bits < 8 * size ? reg_at(l, a)->bits : 8 * size;
    int64_t count = 0;
    if (!is_number(l, b, &count)) {
        move(l, RCX, bits < 8 ? zero_extend(l, b, bits) : b);
        return narrow(l, compute(l, op, size, a, RCX), op == OP_SHR ? known : 64);
    }
    unsigned by = (unsigned)((uint64_t)count & low_mask(bits) & (8 * size - 1));
    if (!by)
        return a;
    Reg result = compute_with(l, op, size, a, by);
    if (op == OP_SHL)
        return narrow(l, result, known + by);
    return op == OP_SHR || known < 8 * size ? narrow(l, result, known > by ? known - by : 0)
                                            : result;
}

static Reg bitwise_and(Lowering *l, unsigned size, Reg a, Reg b) {
    unsigned one = reg_at(l, a)->bits, other = reg_at(l, b)->bits;
    int64_t mask = 0;
    if (is_number(l, b, &mask) && other && (uint64_t)mask == low_mask(other))
        return zero_extend(l, a, other);
    unsigned known = one < other ? one : other;
    return narrow(l, compute(l, OP_AND, known <= 32 ? 4 : size, a, b), known);
}

Reg integer_arithmetic(Lowering *l, LLVMOpcode opcode, unsigned bits, Reg a, Reg b) {
    unsigned size = size_for(bits);
    int64_t value = 0;
    bool commutes = opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMAnd ||
                    opcode == LLVMOr || opcode == LLVMXor;
    if (commutes && is_number(l, a, &value)) {
        Reg other = a;
        a = b;
        b = other;
    }
    unsigned known =
        reg_at(l, a)->bits > reg_at(l, b)->bits ? reg_at(l, a)->bits : reg_at(l, b)->bits;
    switch (opcode) {
    case LLVMAdd:
        return narrow(l, compute(l, OP_ADD, size, a, b), known + 1);
    case LLVMSub:
        if (is_number(l, b, &value))
            return compute_with(l, OP_ADD, size, a, (int64_t)-(uint64_t)value);
        if (is_number(l, a, &value) && value == 0)
            return transform(l, OP_NEG, size, b, 0);
        return compute(l, OP_SUB, size, a, b);
    case LLVMMul:
        return integer_multiply(l, size, a, b);
    case LLVMAnd:
        return bitwise_and(l, size, a, b);
    case LLVMOr:
    case LLVMXor:
        return narrow(l, compute(l, opcode == LLVMOr ? OP_OR : OP_XOR, size, a, b), known);
    case LLVMShl:
        return shift(l, OP_SHL, bits, a, b);
    case LLVMLShr:
        return shift(l, OP_SHR, bits, a, b);
    case LLVMAShr:
        return shift(l, OP_SAR, bits, a, b);
    default:
        return integer_divide(l, opcode, bits, a, b);
    }
}

static const struct {
    Condition condition, swapped;
    bool is_signed;
} predicates[] = {
    [LLVMIntEQ] = {CC_E, CC_E, false},  [LLVMIntNE] = {CC_NE, CC_NE, false},
    [LLVMIntUGT] = {CC_A, CC_B, false}, [LLVMIntUGE] = {CC_AE, CC_BE, false},
    [LLVMIntULT] = {CC_B, CC_A, false}, [LLVMIntULE] = {CC_BE, CC_AE, false},
    [LLVMIntSGT] = {CC_G, CC_L, true},  [LLVMIntSGE] = {CC_GE, CC_LE, true},
    [LLVMIntSLT] = {CC_L, CC_G, true},  [LLVMIntSLE] = {CC_LE, CC_GE, true},
};

/* x == 0 and x != 0, where x is a truth value, a remainder by 2^n or the result of a mask; else 0.
 */
static Reg compare_with_zero(Lowering *l, Condition condition, unsigned size, Reg a) {
    int64_t mask = 0;
    if (reg_at(l, a)->bits <= 1)
        return condition == CC_NE ? a : narrow(l, compute_with(l, OP_XOR, 4, a, 1), 1);
    const Ins *source = definition(l, a);
    if (source->op == OP_SUB && source->imm && source->size == size && is_from_this_block(l, a)) {
        Reg dividend = source->a;
        set_flags(l, OP_TEST, size, dividend, number(l, (int64_t)low_mask(source->imm)));
        return flag_value(l, condition);
    }
    if (source->op != OP_AND || !is_from_this_block(l, a) || !is_number(l, source->b, &mask))
        return 0;
    set_flags(l, OP_TEST, size < source->size ? size : source->size, source->a, source->b);
    return flag_value(l, condition);
}

static Reg compare(Lowering *l, LLVMIntPredicate predicate, unsigned bits, Reg a, Reg b) {
    Condition condition = predicates[predicate].condition;
    int64_t value = 0;
    if (is_number(l, a, &value)) {
        Reg other = a;
        a = b;
        b = other;
        condition = predicates[predicate].swapped;
    }
    unsigned size = bits / 8;
    if (!is_machine_width(bits)) {
        a = extend(l, a, bits, predicates[predicate].is_signed);
        b = extend(l, b, bits, predicates[predicate].is_signed);
        size = size_for(bits);
    }
    Reg result = 0;
    if (predicate <= LLVMIntNE && is_number(l, b, &value) && value == 0)
        result = compare_with_zero(l, condition, size, a);
    if (result)
        return result;
    set_flags(l, OP_CMP, size, a, b);
    return flag_value(l, condition);
}

Value integer_compare(Lowering *l, LLVMIntPredicate predicate, Value a, Value b) {
    return (Value){shape_integer(l, 1), a.shape->kind == SHAPE_INT
                                            ? compare(l, predicate, a.shape->bits, a.reg, b.reg)
                                            : wide_compare(l, predicate, a, b)};
}

Value integer_resize(Lowering *l, Value value, const Shape *to, bool is_signed) {
    const Shape *from = value.shape;
    if (to->kind == SHAPE_INT)
        return (Value){to, to->bits > from->bits ? extend(l, value.reg, from->bits, is_signed)
                                                 : part(l, value, 0)};
    Reg parts[MAX_PARTS];
    uint32_t top = from->part_count - 1;
    for (uint32_t i = 0; i < to->part_count && i <= top; i++)
        parts[i] = part(l, value, i);
    if (to->bits > from->bits) {
        parts[top] = extend(l, parts[top], from->parts[top].bits, is_signed);
        Reg rest = is_signed ? compute_with(l, OP_SAR, 8, parts[top], 63) : number(l, 0);
        for (uint32_t i = top + 1; i < to->part_count; i++)
            parts[i] = rest;
    }
    return value_gather(l, to, parts);
}
