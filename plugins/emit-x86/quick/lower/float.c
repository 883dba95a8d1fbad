/* Scalar floating point: SSE for float and double, the x87 for long double, and the compiler's
 * runtime library for 128 bits. */
#include "lowering.h"

/* A type's place in the tables of names. */
static unsigned float_rank(const Shape *shape) {
    return shape->kind == SHAPE_FLOAT ? shape->bits == 64 : shape->kind == SHAPE_X87 ? 2 : 3;
}

Value float_library(Lowering *l, const char *const names[4], const Shape *result,
                    const Value *arguments, unsigned count) {
    return call_library(l, names[float_rank(arguments[0].shape)], result, arguments, count);
}

Reg float_compute(Lowering *l, Op scalar, const Shape *shape, Reg a, Reg b, unsigned imm) {
    bool packed = shape->kind == SHAPE_PACKED;
    unsigned bits = packed ? shape->element->bits : shape->bits;
    return result_of(l, (Ins){.op = (uint8_t)(scalar + 2 * packed + (bits == 64)),
                              .size = (uint8_t)(packed ? 16 : bits / 8),
                              .imm = (uint8_t)imm,
                              .a = a,
                              .b = b});
}

/* The sign bits of a value's last part, or all its other bits. */
static Reg sign_mask(Lowering *l, const Shape *shape, bool inverted) {
    uint64_t flip = inverted ? UINT64_MAX : 0;
    if (shape->kind == SHAPE_X87)
        return number(l, (int64_t)(0x8000 ^ flip));
    if (shape->kind == SHAPE_QUAD)
        return pooled(l, (uint64_t[]){flip, 1ULL << 63 ^ flip}, 16);
    unsigned bits = is_vector(shape) ? shape->element->bits : shape->bits;
    return pooled_splat(l, 1ULL << (bits - 1) ^ flip, bits);
}

static Reg bitwise(Lowering *l, Op op, Reg a, Reg b) {
    if (!reg_at(l, a)->xmm)
        return compute(l, op, 4, a, b);
    return compute(l, op == OP_AND ? OP_PAND : op == OP_OR ? OP_POR : OP_PXOR, 16, a, b);
}

Value float_change_sign(Lowering *l, Op op, Value value) {
    Reg parts[MAX_PARTS] = {part(l, value, 0)}, mask = sign_mask(l, value.shape, op == OP_AND);
    for (uint32_t i = value.shape->kind == SHAPE_X87; i < value.shape->part_count; i++)
        parts[i] = bitwise(l, op, part(l, value, i), mask);
    return value_gather(l, value.shape, parts);
}

Value float_copy_sign(Lowering *l, Value magnitude, Value sign) {
    Value positive = float_change_sign(l, OP_AND, magnitude);
    Reg parts[MAX_PARTS] = {part(l, positive, 0)}, mask = sign_mask(l, sign.shape, false);
    for (uint32_t i = sign.shape->kind == SHAPE_X87; i < sign.shape->part_count; i++)
        parts[i] =
            bitwise(l, OP_OR, part(l, positive, i), bitwise(l, OP_AND, part(l, sign, i), mask));
    return value_gather(l, sign.shape, parts);
}

Value float_arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b) {
    static const struct {
        Op sse, x87;
        const char *quad;
    } rows[] = {
        [LLVMFAdd] = {OP_ADDSS, OP_FADDP, "__addtf3"},
        [LLVMFSub] = {OP_SUBSS, OP_FSUBP, "__subtf3"},
        [LLVMFMul] = {OP_MULSS, OP_FMULP, "__multf3"},
        [LLVMFDiv] = {OP_DIVSS, OP_FDIVP, "__divtf3"},
    };
    static const char *const remainders[] = MATH_NAMES("fmod");
    if (opcode == LLVMFRem)
        return float_library(l, remainders, a.shape, (Value[]){a, b}, 2);
    if (a.shape->kind == SHAPE_QUAD)
        return call_library(l, rows[opcode].quad, a.shape, (Value[]){a, b}, 2);
    if (a.shape->kind == SHAPE_X87) {
        x87_push(l, a);
        x87_push(l, b);
        add(l, (Ins){.op = rows[opcode].x87});
        return x87_pop(l, a.shape);
    }
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < a.shape->part_count; i++)
        parts[i] = float_compute(l, rows[opcode].sse, a.shape, part(l, a, i), part(l, b, i), 0);
    return value_gather(l, a.shape, parts);
}

/* An unordered result sets the zero, parity and carry flags. The library's comparisons return a
 * number that is tested against zero. A predicate from 8 up is the opposite of 15 minus it. */
static const struct {
    Condition condition;
    bool swap;
    const char *quad;
    LLVMIntPredicate quad_test;
} ordered_predicates[] = {
    [LLVMRealPredicateFalse] = {CC_O, false, NULL, LLVMIntEQ}, /* needs no comparison */
    [LLVMRealOEQ] = {CC_E, false, "__eqtf2", LLVMIntEQ},
    [LLVMRealOGT] = {CC_A, false, "__gttf2", LLVMIntSGT},
    [LLVMRealOGE] = {CC_AE, false, "__getf2", LLVMIntSGE},
    [LLVMRealOLT] = {CC_A, true, "__lttf2", LLVMIntSLT},
    [LLVMRealOLE] = {CC_AE, true, "__letf2", LLVMIntSLE},
    [LLVMRealONE] = {CC_NE, false, "__netf2", LLVMIntNE},
    [LLVMRealORD] = {CC_NP, false, "__unordtf2", LLVMIntEQ},
};

static Reg compare_quads(Lowering *l, LLVMRealPredicate predicate, Value a, Value b) {
    const Shape *word = shape_integer(l, 32);
    Value order = call_library(l, ordered_predicates[predicate].quad, word, (Value[]){a, b}, 2);
    Reg holds = integer_compare(l, ordered_predicates[predicate].quad_test, order,
                                value_integer(l, word, 0))
                    .reg;
    return predicate == LLVMRealONE
               ? compute(l, OP_AND, 4, holds, compare_quads(l, LLVMRealORD, a, b))
               : holds;
}

static Reg compare_to_flag(Lowering *l, Condition condition, Value a, Value b) {
    if (a.shape->kind == SHAPE_X87) {
        x87_push(l, b);
        x87_push(l, a);
        add(l, (Ins){.op = OP_FUCOMIP});
        add(l, (Ins){.op = OP_FPOP});
    } else {
        set_flags(l, OP_UCOMISS + float_rank(a.shape), a.shape->bits / 8, a.reg, b.reg);
    }
    return flag_value(l, condition);
}

Value float_compare(Lowering *l, LLVMRealPredicate predicate, Value a, Value b) {
    const Shape *truth = shape_integer(l, 1);
    bool negated = predicate >= LLVMRealUNO;
    predicate = negated ? LLVMRealPredicateTrue - predicate : predicate;
    if (predicate == LLVMRealPredicateFalse)
        return value_integer(l, truth, negated);
    if (a.shape->kind == SHAPE_QUAD)
        return (Value){truth,
                       compute_with(l, OP_XOR, 4, compare_quads(l, predicate, a, b), negated)};
    bool swap = ordered_predicates[predicate].swap;
    Reg holds = compare_to_flag(l, ordered_predicates[predicate].condition ^ negated, swap ? b : a,
                                swap ? a : b);
    if (predicate == LLVMRealOEQ)
        holds = integer_arithmetic(l, negated ? LLVMOr : LLVMAnd, 1, holds,
                                   compare_to_flag(l, CC_NP ^ negated, a, b));
    return (Value){truth, holds};
}

static Value change_precision(Lowering *l, Value value, const Shape *to) {
    static const char *const extensions[] = {"__extendsftf2", "__extenddftf2", "__extendxftf2"};
    static const char *const truncations[] = {"__trunctfsf2", "__trunctfdf2", "__trunctfxf2"};
    if (to->kind == SHAPE_QUAD)
        return call_library(l, extensions[float_rank(value.shape) % 3], to, &value, 1);
    if (value.shape->kind == SHAPE_QUAD)
        return call_library(l, truncations[float_rank(to) % 3], to, &value, 1);
    if (to->kind == SHAPE_X87 || value.shape->kind == SHAPE_X87) {
        x87_push(l, value);
        return x87_pop(l, to);
    }
    return (Value){to, transform(l, OP_CVTSS2SD + float_rank(value.shape), value.shape->bits / 8,
                                 value.reg, 0)};
}

#define RUNTIME_NAMES(before, after)                                                               \
    {before "sf" after, before "df" after, before "xf" after, before "tf" after}

static const Shape *widest_integer(Lowering *l, const Shape *integer) {
    if (integer->bits > 128)
        refuse(l, "a conversion of more than 128 bits");
    return shape_integer(l, 128);
}

static Value from_integer(Lowering *l, Value value, const Shape *to, bool is_signed) {
    static const char *const names[2][4] = {RUNTIME_NAMES("__floatunti", ""),
                                            RUNTIME_NAMES("__floatti", "")};
    unsigned bits = value.shape->bits;
    if (bits > 64 || to->kind == SHAPE_QUAD) {
        value = integer_resize(l, value, widest_integer(l, value.shape), is_signed);
        return call_library(l, names[is_signed][float_rank(to)], to, &value, 1);
    }
    if (to->kind == SHAPE_X87)
        return x87_from_integer(l, value, to, is_signed);
    Op op = OP_CVTSI2SS + float_rank(to);
    if (is_signed && bits == 32)
        return (Value){to, transform(l, op, 4, value.reg, 0)};
    Reg whole = extend(l, value.reg, bits, is_signed), direct = transform(l, op, 8, whole, 0);
    if (is_signed || reg_at(l, whole)->bits < 64)
        return (Value){to, direct};
    /* Half of it, keeping the lowest bit so that it rounds the same way, and then twice that. */
    Reg half = compute(l, OP_OR, 8, compute_with(l, OP_SHR, 8, whole, 1),
                       compute_with(l, OP_AND, 4, whole, 1));
    half = transform(l, op, 8, half, 0);
    Reg doubled = float_compute(l, OP_ADDSS, to, half, half, 0);
    set_flags(l, OP_CMP, 8, whole, number(l, 0));
    return (Value){to, flag_select(l, CC_S, doubled, direct)};
}

static Value to_integer(Lowering *l, Value value, const Shape *to, bool is_signed) {
    static const char *const names[2][4] = {RUNTIME_NAMES("__fixuns", "ti"),
                                            RUNTIME_NAMES("__fix", "ti")};
    const Shape *from = value.shape;
    if (to->bits > 64 || from->kind == SHAPE_QUAD)
        return integer_resize(
            l, float_library(l, names[is_signed], widest_integer(l, to), &value, 1), to, false);
    if (from->kind == SHAPE_X87)
        return x87_to_integer(l, value, to, is_signed);
    bool fits_int = to->bits < 32U + is_signed;
    Op op = (fits_int ? OP_CVTTSS2SI : OP_CVTTSS2SQ) + float_rank(from);
    Reg direct = transform(l, op, from->bits / 8, value.reg, 0);
    if (is_signed || to->bits < 64)
        return (Value){to, direct};
    /* From 2^63 up the direct result is 2^63, to which the rest is added. */
    Reg top = pooled_splat(l, from->bits == 32 ? 0x5f000000 : 0x43e0000000000000, from->bits);
    Reg rest =
        transform(l, op, from->bits / 8, float_compute(l, OP_SUBSS, from, value.reg, top, 0), 0);
    rest = compute(l, OP_AND, 8, rest, compute_with(l, OP_SAR, 8, direct, 63));
    return (Value){to, compute(l, OP_OR, 8, rest, direct)};
}

Value float_convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to) {
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
        return from_integer(l, value, to, opcode == LLVMSIToFP);
    if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
        return to_integer(l, value, to, opcode == LLVMFPToSI);
    return change_precision(l, value, to);
}
