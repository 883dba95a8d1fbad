/* Intrinsics on integers, and reductions of vectors. */
#include "intrinsic.h"

static Value with_number(Lowering *l, LLVMOpcode opcode, Value value, int64_t other) {
    return arithmetic(l, opcode, value, value_integer(l, value.shape, other));
}

static Value is_negative(Lowering *l, Value value) {
    return integer_compare(l, LLVMIntSLT, value, value_integer(l, value.shape, 0));
}

/* The variant is the predicate under which the first argument wins. */
static Value extreme(Lowering *l, const Use *use) {
    Value a = use->arguments[0], b = use->arguments[1];
    return select_value(l, integer_compare(l, use->row->variant, a, b), a, b);
}

static Value absolute(Lowering *l, const Use *use) {
    Value value = use->arguments[0];
    Value negated = arithmetic(l, LLVMSub, value_integer(l, value.shape, 0), value);
    return select_value(l, is_negative(l, value), negated, value);
}

static Value three_way(Lowering *l, const Use *use) {
    Value a = use->arguments[0], b = use->arguments[1];
    Value above = integer_compare(l, use->row->variant, a, b);
    Value below = integer_compare(l, use->row->variant, b, a);
    above = integer_resize(l, above, use->result, false);
    return arithmetic(l, LLVMSub, above, integer_resize(l, below, use->result, false));
}

#define SIGNED 0x100 /* with an opcode, in a variant */

/* Does the arithmetic, and gives in `overflow` whether the true result does not fit. */
static Value checked(Lowering *l, int variant, Value a, Value b, Value *overflow) {
    LLVMOpcode opcode = variant & ~SIGNED;
    bool is_signed = variant & SIGNED;
    unsigned bits = a.shape->bits;
    if ((bits == 32 || bits == 64) && (is_signed || opcode != LLVMMul)) {
        Op op = opcode == LLVMAdd ? OP_ADD : opcode == LLVMSub ? OP_SUB : OP_IMUL;
        a.reg = result_of(
            l,
            (Ins){
                .op = op, .size = (uint8_t)(bits / 8), .sets_flags = true, .a = a.reg, .b = b.reg});
        *overflow = (Value){shape_integer(l, 1), flag_value(l, is_signed ? CC_O : CC_B)};
        return a;
    }
    const Shape *wide = shape_integer(l, opcode == LLVMMul ? 2 * bits : bits + 1);
    if (!wide->parts)
        refuse(l, "a type that does not fit in registers");
    Value first = integer_resize(l, a, wide, is_signed);
    Value exact = arithmetic(l, opcode, first, integer_resize(l, b, wide, is_signed));
    Value result = integer_resize(l, exact, a.shape, false);
    *overflow = integer_compare(l, LLVMIntNE, exact, integer_resize(l, result, wide, is_signed));
    return result;
}

static Value with_overflow(Lowering *l, const Use *use) {
    Value overflow = {0};
    Value result = checked(l, use->row->variant, use->arguments[0], use->arguments[1], &overflow);
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < result.shape->part_count; i++)
        parts[i] = part(l, result, i);
    parts[result.shape->part_count] = overflow.reg;
    return value_gather(l, use->result, parts);
}

static Value saturated(Lowering *l, const Use *use) {
    Value overflow = {0}, a = use->arguments[0];
    Value result = checked(l, use->row->variant, a, use->arguments[1], &overflow);
    Value limit = value_integer(l, a.shape, use->row->variant == LLVMSub ? 0 : -1);
    /* A signed result can only overflow on the side where the first operand is. */
    if (use->row->variant & SIGNED)
        limit = arithmetic(l, LLVMXor, with_number(l, LLVMLShr, limit, 1),
                           with_number(l, LLVMAShr, a, a.shape->bits - 1));
    return select_value(l, overflow, limit, result);
}

static Reg whole_register(Lowering *l, Value value) {
    if (value.shape->kind != SHAPE_INT)
        refuse(l, "a bit operation on more than 64 bits");
    return zero_extend(l, value.reg, value.shape->bits);
}

static Reg masked(Lowering *l, Reg reg, unsigned shift, uint64_t mask) {
    return compute_with(l, OP_AND, 8, compute_with(l, OP_SHR, 8, reg, shift), (int64_t)mask);
}

/* Each is the lower half of every group of 2, 4 and 8 bits. */
static const uint64_t group_masks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f};

static Value count_ones(Lowering *l, const Use *use) {
    Reg sum = whole_register(l, use->arguments[0]);
    for (unsigned i = 0; i < COUNT_OF(group_masks); i++) {
        Reg low = masked(l, sum, 0, group_masks[i]);
        sum = compute(l, OP_ADD, 8, low, masked(l, sum, 1U << i, group_masks[i]));
    }
    sum = compute_with(l, OP_IMUL, 8, sum, 0x0101010101010101);
    return (Value){use->result, narrow(l, compute_with(l, OP_SHR, 8, sum, 56), 8)};
}

static Value count_zeros(Lowering *l, const Use *use) {
    bool leading = use->row->variant == OP_BSR;
    int64_t bits = use->result->bits;
    Reg value = whole_register(l, use->arguments[0]);
    Reg found = result_of(
        l, (Ins){.op = (uint8_t)use->row->variant, .size = 8, .sets_flags = true, .b = value});
    if (!reg_at(l, use->arguments[1].reg)->value)
        found = flag_select(l, CC_E, number(l, leading ? -1 : bits), found);
    return (Value){use->result,
                   leading ? compute(l, OP_SUB, 8, number(l, bits - 1), found) : found};
}

static Value swap_bytes(Lowering *l, const Use *use) {
    Value value = use->arguments[0];
    unsigned bits = value.shape->bits, size = size_for(bits);
    if (bits == 128) {
        Reg low = transform(l, OP_BSWAP, 8, part(l, value, 1), 0);
        return value_gather(l, value.shape,
                            (Reg[]){low, transform(l, OP_BSWAP, 8, part(l, value, 0), 0)});
    }
    Reg swapped = transform(l, OP_BSWAP, size, whole_register(l, value), 0);
    return (Value){value.shape, compute_with(l, OP_SHR, size, swapped, 8 * size - bits)};
}

static Value reverse_bits(Lowering *l, const Use *use) {
    Reg reg = transform(l, OP_BSWAP, 8, whole_register(l, use->arguments[0]), 0);
    for (unsigned i = 0; i < COUNT_OF(group_masks); i++) {
        Reg raised = compute_with(l, OP_SHL, 8, masked(l, reg, 0, group_masks[i]), 1U << i);
        reg = compute(l, OP_OR, 8, raised, masked(l, reg, 1U << i, group_masks[i]));
    }
    return (Value){use->result, compute_with(l, OP_SHR, 8, reg, 64 - use->result->bits)};
}

static Value funnel_shift(Lowering *l, const Use *use) {
    Value high = use->arguments[0], low = use->arguments[1], count = use->arguments[2];
    unsigned bits = high.shape->bits;
    int64_t fixed = 0;
    if (is_machine_width(bits) && high.reg == low.reg) {
        Reg by = RCX;
        if (is_number(l, count.reg, &fixed))
            by = number(l, fixed & (bits - 1));
        else
            move(l, RCX, count.reg);
        return (Value){high.shape, compute(l, use->row->variant, bits / 8, high.reg, by)};
    }
    if (bits < 3)
        refuse(l, "a funnel shift of a tiny integer");
    /* The side that fills in moves by 1 and then by the rest, so that no shift is by the width. */
    bool left = use->row->variant == OP_ROL;
    LLVMOpcode along = left ? LLVMShl : LLVMLShr, against = left ? LLVMLShr : LLVMShl;
    count = with_number(l, LLVMURem, count, bits);
    Value rest = arithmetic(l, LLVMSub, value_integer(l, count.shape, bits - 1), count);
    Value filler = arithmetic(l, against, with_number(l, against, left ? low : high, 1), rest);
    return arithmetic(l, LLVMOr, arithmetic(l, along, left ? high : low, count), filler);
}

static Value combine(Lowering *l, const Use *use, Value a, Value b) {
    if (use->row->variant)
        return arithmetic(l, use->row->variant, a, b);
    return intrinsic_apply(l, &(Use){.row = intrinsic_named(use->row->library[0]),
                                     .result = use->result,
                                     .arguments = {a, b},
                                     .count = 2});
}

/* Folds the lanes by an opcode or by another intrinsic. Floats follow a start value in order,
 * unless they may be regrouped; then halves are folded onto each other, as LLVM does it. */
static Value reduce(Lowering *l, const Use *use) {
    Value vector = use->arguments[use->count - 1], lanes[MAX_PARTS];
    unsigned count = vector.shape->count;
    for (unsigned i = 0; i < count; i++)
        lanes[i] = vector_lane(l, vector, i);
    if (use->count == 1 || (LLVMGetFastMathFlags(use->call) & LLVMFastMathAllowReassoc))
        for (; count > 1; count = (count + 1) / 2)
            for (unsigned i = 0; i < count / 2; i++)
                lanes[i] = combine(l, use, lanes[i], lanes[i + (count + 1) / 2]);
    Value result = use->arguments[0];
    for (unsigned i = 0; i < count; i++)
        result = use->count == 1 ? lanes[i] : combine(l, use, result, lanes[i]);
    return result;
}

#define SCALAR(text, function, kind, ...)                                                          \
    {.name = (text), .lower = (function), .taking = TAKES_SCALARS, .variant = (kind), __VA_ARGS__}
#define REDUCE(text, opcode)                                                                       \
    {.name = "llvm.vector.reduce." text, .lower = reduce, .variant = (opcode)}
#define REDUCE_BY(text, step)                                                                      \
    {                                                                                              \
        .name = "llvm.vector.reduce." text, .lower = reduce, .library = { step }                   \
    }

const Intrinsic integer_intrinsics[] = {
    SCALAR("llvm.smax", extreme, LLVMIntSGT, .packed = {0, OP_PMAXSW}),
    SCALAR("llvm.smin", extreme, LLVMIntSLT, .packed = {0, OP_PMINSW}),
    SCALAR("llvm.umax", extreme, LLVMIntUGT, .packed = {OP_PMAXUB}),
    SCALAR("llvm.umin", extreme, LLVMIntULT, .packed = {OP_PMINUB}),
    SCALAR("llvm.abs", absolute, 0, ),
    SCALAR("llvm.scmp", three_way, LLVMIntSGT, ),
    SCALAR("llvm.ucmp", three_way, LLVMIntUGT, ),
    SCALAR("llvm.sadd.with.overflow", with_overflow, LLVMAdd | SIGNED, ),
    SCALAR("llvm.ssub.with.overflow", with_overflow, LLVMSub | SIGNED, ),
    SCALAR("llvm.smul.with.overflow", with_overflow, LLVMMul | SIGNED, ),
    SCALAR("llvm.uadd.with.overflow", with_overflow, LLVMAdd, ),
    SCALAR("llvm.usub.with.overflow", with_overflow, LLVMSub, ),
    SCALAR("llvm.umul.with.overflow", with_overflow, LLVMMul, ),
    SCALAR("llvm.sadd.sat", saturated, LLVMAdd | SIGNED, .packed = {OP_PADDSB, OP_PADDSW}),
    SCALAR("llvm.ssub.sat", saturated, LLVMSub | SIGNED, .packed = {OP_PSUBSB, OP_PSUBSW}),
    SCALAR("llvm.uadd.sat", saturated, LLVMAdd, .packed = {OP_PADDUSB, OP_PADDUSW}),
    SCALAR("llvm.usub.sat", saturated, LLVMSub, .packed = {OP_PSUBUSB, OP_PSUBUSW}),
    SCALAR("llvm.ctpop", count_ones, 0, ),
    SCALAR("llvm.ctlz", count_zeros, OP_BSR, ),
    SCALAR("llvm.cttz", count_zeros, OP_BSF, ),
    SCALAR("llvm.bswap", swap_bytes, 0, ),
    SCALAR("llvm.bitreverse", reverse_bits, 0, ),
    SCALAR("llvm.fshl", funnel_shift, OP_ROL, ),
    SCALAR("llvm.fshr", funnel_shift, OP_ROR, ),
    REDUCE("add", LLVMAdd),
    REDUCE("mul", LLVMMul),
    REDUCE("and", LLVMAnd),
    REDUCE("or", LLVMOr),
    REDUCE("xor", LLVMXor),
    REDUCE("fadd", LLVMFAdd),
    REDUCE("fmul", LLVMFMul),
    REDUCE_BY("smax", "llvm.smax"),
    REDUCE_BY("smin", "llvm.smin"),
    REDUCE_BY("umax", "llvm.umax"),
    REDUCE_BY("umin", "llvm.umin"),
    REDUCE_BY("fmax", "llvm.maxnum"),
    REDUCE_BY("fmin", "llvm.minnum"),
    {0},
};
