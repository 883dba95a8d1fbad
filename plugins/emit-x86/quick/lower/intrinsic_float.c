/* Intrinsics on floats, and those of SSE and SSE2 that are one instruction. */
#include "intrinsic.h"

static bool is_sse(const Shape *shape) {
    return shape->kind == SHAPE_FLOAT || shape->kind == SHAPE_PACKED;
}

static Value from_library(Lowering *l, const Use *use) {
    for (unsigned i = 1; i < use->count; i++)
        if (use->arguments[i].shape->kind == SHAPE_INT && use->arguments[i].shape->bits != 32)
            refuse(l, "an exponent that is not an int");
    return float_library(l, use->row->library, use->result, use->arguments, use->count);
}

/* For rows that take SSE vectors whole, and anything else one scalar at a time. */
static Value by_lanes_from_library(Lowering *l, const Use *use) {
    Intrinsic row = *use->row;
    Use scalars = *use;
    row.lower = from_library;
    row.taking = TAKES_SCALARS;
    scalars.row = &row;
    return intrinsic_apply(l, &scalars);
}

static Value absolute(Lowering *l, const Use *use) {
    return float_change_sign(l, OP_AND, use->arguments[0]);
}

static Value copy_sign(Lowering *l, const Use *use) {
    return float_copy_sign(l, use->arguments[0], use->arguments[1]);
}

/* If the argument is an fneg, puts its operand in its place. */
static bool take_negation(Lowering *l, const Use *use, unsigned index, Value *value) {
    LLVMValueRef argument = LLVMGetOperand(use->call, index);
    bool negated = LLVMGetInstructionOpcode(argument) == LLVMFNeg;
    *value = negated ? operand(l, argument, 0) : use->arguments[index];
    return negated;
}

/* Clang writes c - a * b and a * b - c as this, with an fneg. */
static Value multiply_add(Lowering *l, const Use *use) {
    Value a = {0}, c = use->arguments[2];
    bool subtracts_product = take_negation(l, use, 0, &a);
    Value product = arithmetic(l, LLVMFMul, a, use->arguments[1]);
    if (subtracts_product)
        return arithmetic(l, LLVMFSub, c, product);
    bool subtracts = take_negation(l, use, 2, &c);
    return arithmetic(l, subtracts ? LLVMFSub : LLVMFAdd, product, c);
}

static Value square_root(Lowering *l, const Use *use) {
    Value value = use->arguments[0];
    if (value.shape->kind == SHAPE_X87) {
        x87_push(l, value);
        add(l, (Ins){.op = OP_FSQRT});
        return x87_pop(l, value.shape);
    }
    if (!is_sse(value.shape))
        return by_lanes_from_library(l, use);
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < value.shape->part_count; i++)
        parts[i] = float_compute(l, OP_SQRTSS, value.shape, 0, part(l, value, i), 0);
    return value_gather(l, value.shape, parts);
}

/* minss and maxss give their second operand if either is a NaN, which is wrong if that one is. */
static Value extreme(Lowering *l, const Use *use) {
    const Shape *shape = use->result;
    const unsigned unordered = 3;
    if (!is_sse(shape))
        return by_lanes_from_library(l, use);
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < shape->part_count; i++) {
        Reg a = part(l, use->arguments[0], i), b = part(l, use->arguments[1], i);
        Reg chosen = float_compute(l, use->row->variant, shape, b, a, 0);
        parts[i] = vector_blend(l, float_compute(l, OP_CMPSS, shape, a, a, unordered), b, chosen);
    }
    return value_gather(l, shape, parts);
}

/* llvm.minimum and llvm.maximum: a NaN wins, and -0 is less than +0. */
static Value strict_extreme(Lowering *l, const Use *use) {
    Value a = use->arguments[0], b = use->arguments[1];
    if (a.shape->kind != SHAPE_FLOAT)
        refuse(l, "a minimum or maximum of long floats");
    Op op = use->row->variant;
    Reg one = float_compute(l, op, a.shape, a.reg, b.reg, 0);
    Reg other = float_compute(l, op, a.shape, b.reg, a.reg, 0);
    Value ordered = {a.shape, compute(l, op == OP_MINSS ? OP_POR : OP_PAND, 16, one, other)};
    Value nan = float_arithmetic(l, LLVMFAdd, a, b);
    return select_value(l, float_compare(l, LLVMRealUNO, a, b), nan, ordered);
}

/* A float as an integer that has its classes in order: the sign, the exponent, and `fraction` bits
 * that are zero only if the whole fraction is. */
static Value class_key(Lowering *l, Value value, unsigned *fraction) {
    if (value.shape->kind == SHAPE_FLOAT) {
        *fraction = value.shape->bits == 32 ? 23 : 52;
        return reinterpret(l, value, shape_integer(l, value.shape->bits));
    }
    *fraction = 48;
    const Shape *word = shape_integer(l, 64);
    Value bits = reinterpret(l, value, shape_integer(l, value.shape->bits));
    Reg top = part(l, bits, 1), rest = part(l, bits, 0);
    if (value.shape->kind == SHAPE_X87) {
        Reg leading = compute_with(l, OP_SHR, 8, compute_with(l, OP_SHL, 8, rest, 1), 16);
        top = compute(l, OP_OR, 8, compute_with(l, OP_SHL, 8, top, 48), leading);
        /* The x87 takes it for a NaN if the mantissa's top bit does not suit the exponent. */
        Value exponent = {shape_integer(l, 15), part(l, bits, 1)};
        Reg normal =
            integer_compare(l, LLVMIntNE, exponent, value_integer(l, exponent.shape, 0)).reg;
        set_flags(l, OP_CMP, 4, normal, compute_with(l, OP_SHR, 8, rest, 63));
        top = flag_select(l, CC_E, top, number(l, INT64_MAX));
        rest = zero_extend(l, rest, 15);
    }
    Reg sticky = integer_compare(l, LLVMIntNE, (Value){word, rest}, value_integer(l, word, 0)).reg;
    return (Value){word, compute(l, OP_OR, 8, top, sticky)};
}

static Value is_in_class(Lowering *l, const Use *use) {
    unsigned fraction = 0;
    Value key = class_key(l, use->arguments[0], &fraction);
    uint64_t sign = 1ULL << (key.shape->bits - 1), normal = 1ULL << fraction;
    uint64_t infinity = sign - normal, wanted = (uint64_t)reg_at(l, use->arguments[1].reg)->value;
    if (use->arguments[0].shape->kind == SHAPE_X87 && (wanted ^ wanted >> 1) & 1)
        refuse(l, "a test for one kind of long double NaN");
    /* Where each class starts, and the bits that ask for it when positive and when negative. */
    const struct {
        uint64_t start;
        unsigned bit[2];
    } classes[] = {{0, {6, 5}},
                   {1, {7, 4}},
                   {normal, {8, 3}},
                   {infinity, {9, 2}},
                   {infinity + 1, {0, 0}},
                   {infinity + normal / 2, {1, 1}},
                   {sign, {63, 63}}};
    Value found = value_integer(l, use->result, 0);
    for (unsigned negative = 0; negative < 2; negative++) {
        for (size_t first = 0, end = 0; first + 1 < COUNT_OF(classes); first = end + 1) {
            for (end = first; wanted >> classes[end].bit[negative] & 1;)
                end++;
            if (end == first)
                continue;
            Value start =
                value_integer(l, key.shape, (int64_t)(classes[first].start + negative * sign));
            Value length =
                value_integer(l, key.shape, (int64_t)(classes[end].start - classes[first].start));
            found = arithmetic(
                l, LLVMOr, found,
                integer_compare(l, LLVMIntULT, arithmetic(l, LLVMSub, key, start), length));
        }
    }
    return found;
}

/* Rounds as the processor's mode says, which needs no library. */
static Value round_to_integer(Lowering *l, const Use *use) {
    Value value = use->arguments[0];
    if (value.shape->kind != SHAPE_FLOAT)
        return from_library(l, use);
    return (Value){use->result, transform(l, value.shape->bits == 32 ? OP_CVTSS2SQ : OP_CVTSD2SQ,
                                          value.shape->bits / 8, value.reg, 0)};
}

/* frexp and modf, whose second result comes through a pointer. */
static Value with_second_result(Lowering *l, const Use *use) {
    const Shape *second = use->result->fields[1].shape;
    if (second->kind == SHAPE_INT && second->bits != 32)
        refuse(l, "an exponent that is not an int");
    Reg slot = local_reserve(l, 16, 16), parts[MAX_PARTS];
    const Value arguments[] = {use->arguments[0], {shape_integer(l, 64), slot}};
    Value first = float_library(l, use->row->library, arguments[0].shape, arguments, 2);
    const Value results[] = {first, load_value(l, second, (Address){.base = slot}, 1)};
    for (unsigned i = 0, count = 0; i < 2; i++)
        for (uint32_t j = 0; j < results[i].shape->part_count; j++)
            parts[count++] = part(l, results[i], j);
    return value_gather(l, use->result, parts);
}

#define WITH_LIBRARY(text, function, how, c_name, ...)                                             \
    {.name = "llvm." text,                                                                         \
     .lower = (function),                                                                          \
     .taking = (how),                                                                              \
     .library = MATH_NAMES(c_name),                                                                \
     __VA_ARGS__}
#define LIBRARY(text) WITH_LIBRARY(text, from_library, TAKES_SCALARS, text, )

const Intrinsic float_intrinsics[] = {
    {.name = "llvm.fabs", .lower = absolute},
    {.name = "llvm.copysign", .lower = copy_sign},
    {.name = "llvm.fmuladd", .lower = multiply_add},
    {.name = "llvm.is.fpclass", .lower = is_in_class, .taking = TAKES_SCALARS},
    {.name = "llvm.minimum", .lower = strict_extreme, .taking = TAKES_SCALARS, .variant = OP_MINSS},
    {.name = "llvm.maximum", .lower = strict_extreme, .taking = TAKES_SCALARS, .variant = OP_MAXSS},
    {.name = "llvm.powi",
     .lower = from_library,
     .taking = TAKES_SCALARS,
     .library = {"__powisf2", "__powidf2", "__powixf2", "__powitf2"}},
    WITH_LIBRARY("sqrt", square_root, TAKES_VALUES, "sqrt", ),
    WITH_LIBRARY("minnum", extreme, TAKES_VALUES, "fmin", .variant = OP_MINSS),
    WITH_LIBRARY("maxnum", extreme, TAKES_VALUES, "fmax", .variant = OP_MAXSS),
    WITH_LIBRARY("lrint", round_to_integer, TAKES_SCALARS, "lrint", ),
    WITH_LIBRARY("llrint", round_to_integer, TAKES_SCALARS, "llrint", ),
    WITH_LIBRARY("frexp", with_second_result, TAKES_SCALARS, "frexp", ),
    WITH_LIBRARY("modf", with_second_result, TAKES_SCALARS, "modf", ),
    // clang-format off
    LIBRARY("floor"), LIBRARY("ceil"), LIBRARY("trunc"), LIBRARY("rint"), LIBRARY("nearbyint"),
    LIBRARY("round"), LIBRARY("roundeven"), LIBRARY("lround"), LIBRARY("llround"), LIBRARY("fma"),
    LIBRARY("sin"), LIBRARY("cos"), LIBRARY("tan"), LIBRARY("asin"), LIBRARY("acos"),
    LIBRARY("atan"), LIBRARY("atan2"), LIBRARY("sinh"), LIBRARY("cosh"), LIBRARY("tanh"),
    LIBRARY("exp"), LIBRARY("exp2"), LIBRARY("exp10"), LIBRARY("log"), LIBRARY("log2"),
    LIBRARY("log10"), LIBRARY("pow"), LIBRARY("ldexp"),
    // clang-format on
    {0},
};

static Value one_instruction(Lowering *l, const Use *use) {
    Op op = use->row->variant;
    if (use->count == 1)
        return (Value){use->result, transform(l, op, 16, use->arguments[0].reg, 0)};
    int64_t imm = use->count == 3 ? reg_at(l, use->arguments[2].reg)->value : 0;
    if (imm < 0 || imm > 7)
        refuse(l, "a comparison that needs AVX");
    Ins ins = {.op = op, .size = 16, .imm = (uint8_t)imm};
    ins.a = use->arguments[0].reg;
    ins.b = use->arguments[1].reg;
    return (Value){use->result, result_of(l, ins)};
}

/* The operation after the variant is the same shift by an immediate. */
static Value shift_by_integer(Lowering *l, const Use *use) {
    Reg vector = use->arguments[0].reg, count = use->arguments[1].reg;
    int64_t fixed = 0;
    if (is_number(l, count, &fixed) && fixed >= 0 && fixed <= UINT8_MAX)
        return (Value){use->result,
                       transform(l, use->row->variant + 1, 16, vector, (unsigned)fixed)};
    return (Value){use->result, compute(l, use->row->variant, 16, vector,
                                        transform(l, OP_MOVD_IN, 4, count, 0))};
}

#define X86(text, op) {.name = "llvm.x86." text, .lower = one_instruction, .variant = OP_##op}
#define X86_SHIFT(text, width, op)                                                                 \
    X86("sse2." text "." width, op), {                                                             \
        .name = "llvm.x86.sse2." text "i." width, .lower = shift_by_integer, .variant = OP_##op    \
    }

// clang-format off
const Intrinsic sse_intrinsics[] = {
    X86("sse.min.ps", MINPS), X86("sse.max.ps", MAXPS), X86("sse.cmp.ps", CMPPS),
    X86("sse.min.ss", MINSS), X86("sse.max.ss", MAXSS), X86("sse.cmp.ss", CMPSS),
    X86("sse2.min.pd", MINPD), X86("sse2.max.pd", MAXPD), X86("sse2.cmp.pd", CMPPD),
    X86("sse2.min.sd", MINSD), X86("sse2.max.sd", MAXSD), X86("sse2.cmp.sd", CMPSD),
    X86("sse.rcp.ps", RCPPS), X86("sse.rsqrt.ps", RSQRTPS),
    X86("sse.movmsk.ps", MOVMSKPS), X86("sse2.movmsk.pd", MOVMSKPD),
    X86("sse2.pmovmskb.128", PMOVMSKB),
    X86("sse.cvtss2si", CVTSS2SI), X86("sse.cvttss2si", CVTTSS2SI),
    X86("sse.cvtss2si64", CVTSS2SQ), X86("sse.cvttss2si64", CVTTSS2SQ),
    X86("sse2.cvtsd2si", CVTSD2SI), X86("sse2.cvttsd2si", CVTTSD2SI),
    X86("sse2.cvtsd2si64", CVTSD2SQ), X86("sse2.cvttsd2si64", CVTTSD2SQ),
    X86("sse2.cvtps2dq", CVTPS2DQ), X86("sse2.cvttps2dq", CVTTPS2DQ),
    X86("sse2.cvtpd2dq", CVTPD2DQ), X86("sse2.cvttpd2dq", CVTTPD2DQ),
    X86("sse2.cvtpd2ps", CVTPD2PS),
    X86("sse2.packsswb.128", PACKSSWB), X86("sse2.packssdw.128", PACKSSDW),
    X86("sse2.packuswb.128", PACKUSWB),
    X86("sse2.pavg.b", PAVGB), X86("sse2.pavg.w", PAVGW), X86("sse2.psad.bw", PSADBW),
    X86("sse2.pmadd.wd", PMADDWD), X86("sse2.pmulh.w", PMULHW), X86("sse2.pmulhu.w", PMULHUW),
    X86_SHIFT("psll", "w", PSLLW), X86_SHIFT("psll", "d", PSLLD), X86_SHIFT("psll", "q", PSLLQ),
    X86_SHIFT("psrl", "w", PSRLW), X86_SHIFT("psrl", "d", PSRLD), X86_SHIFT("psrl", "q", PSRLQ),
    X86_SHIFT("psra", "w", PSRAW), X86_SHIFT("psra", "d", PSRAD),
    {0},
};
// clang-format on
