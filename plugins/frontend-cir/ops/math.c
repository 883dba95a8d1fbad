/* Floating-point functions and counting of bits. */
#include "ops.h"

/* The intrinsic also takes whether the row's one word is there. */
static LLVMValueRef lower_flagged(Lower *lower, Op *op) {
    return call_intrinsic(lower, row_of(op)->intrinsic, result_llvm_type(lower, op),
                          ARGUMENTS(operand(op, 0), boolean(lower, op_has(op, row_of(op)->items))));
}

/* frexp and modf, which give a second result of the last printed type. */
static LLVMValueRef lower_split(Lower *lower, Op *op) {
    Type *second = op_printed_type(lower, op, 2);
    require(lower, op, type_in_class(second, 'N'));
    LLVMValueRef pair = call_intrinsic(
        lower, row_of(op)->intrinsic,
        pair_type(lower, result_llvm_type(lower, op), layout_of(lower, second)->value),
        op_arguments(lower, op));
    set_second_result(op, second, LLVMBuildExtractValue(lower->builder, pair, 1, ""));
    return LLVMBuildExtractValue(lower->builder, pair, 0, "");
}

static LLVMValueRef lower_sign_bit(Lower *lower, Op *op) {
    LLVMTypeRef type = LLVMIntTypeInContext(lower->context, operand_type(op, 0)->bits);
    return LLVMBuildICmp(lower->builder, LLVMIntSLT,
                         LLVMBuildBitCast(lower->builder, operand(op, 0), type, ""),
                         LLVMConstNull(type), "");
}

static int64_t class_bits(Lower *lower, const Item *item, const char *name) {
    static const struct {
        const char *name;
        int64_t bits;
    } classes[] = {
        {"fcNone", 0},          {"fcSNan", 0x1},        {"fcQNan", 0x2},
        {"fcNegInf", 0x4},      {"fcNegNormal", 0x8},   {"fcNegSubnormal", 0x10},
        {"fcNegZero", 0x20},    {"fcPosZero", 0x40},    {"fcPosSubnormal", 0x80},
        {"fcPosNormal", 0x100}, {"fcPosInf", 0x200},    {"fcNan", 0x3},
        {"fcInf", 0x204},       {"fcNormal", 0x108},    {"fcSubnormal", 0x90},
        {"fcZero", 0x60},       {"fcPosFinite", 0x1c0}, {"fcNegFinite", 0x38},
        {"fcFinite", 0x1f8},    {"fcPositive", 0x3c0},  {"fcNegative", 0x3c},
        {"fcAllFlags", 0x3ff},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (text_equals(classes[i].name, name))
            return classes[i].bits;
    cir_fail(lower->cir, item->at, "unknown class of floats '%s'", name);
}

/* %x, CLASSES: a number, or names joined by '|', with or without quotes. */
static LLVMValueRef lower_is_class(Lower *lower, Op *op) {
    int64_t bits = 0;
    FOR_EACH_ITEM (item, op->items) {
        if (item->kind == ITEM_NUMBER)
            bits |= item_integer(lower, item);
        else if (item->kind == ITEM_WORD || item->kind == ITEM_STRING)
            for (const char **name = pool_split(&lower->cir->pool, item->name->text, "| "); *name;
                 name++)
                bits |= class_bits(lower, item, *name);
    }
    return call_intrinsic(lower, "llvm.is.fpclass", lower->i1,
                          ARGUMENTS(operand(op, 0), int32(lower, bits)));
}

static LLVMValueRef count_zeros(Lower *lower, const char *intrinsic, LLVMValueRef value) {
    return call_intrinsic(lower, intrinsic, LLVMTypeOf(value),
                          ARGUMENTS(value, boolean(lower, false)));
}

static LLVMValueRef one_of(Lower *lower, const Op *op) {
    return LLVMConstInt(result_llvm_type(lower, op), 1, false);
}

static LLVMValueRef lower_redundant_sign_bits(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef last = LLVMConstInt(result_llvm_type(lower, op), op->type->bits - 1, false);
    LLVMValueRef magnitude =
        LLVMBuildXor(builder, operand(op, 0), LLVMBuildAShr(builder, operand(op, 0), last, ""), "");
    return LLVMBuildSub(builder, count_zeros(lower, "llvm.ctlz", magnitude), one_of(lower, op), "");
}

static LLVMValueRef lower_first_set_bit(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef position = LLVMBuildAdd(builder, count_zeros(lower, "llvm.cttz", operand(op, 0)),
                                         one_of(lower, op), "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, operand(op, 0), ""), operand(op, 0),
                           position, "");
}

static LLVMValueRef lower_parity(Lower *lower, Op *op) {
    return LLVMBuildAnd(lower->builder, lower_intrinsic(lower, op), one_of(lower, op), "");
}

static LLVMValueRef lower_rotate(Lower *lower, Op *op) {
    return call_intrinsic(
        lower, op_choice(lower, op->items, "left right") ? "llvm.fshr" : "llvm.fshl",
        result_llvm_type(lower, op), ARGUMENTS(operand(op, 0), operand(op, 0), operand(op, 1)));
}

#define INTRINSIC(name, operands, result, llvm_name)                                               \
    {name, operands, result, "", lower_intrinsic, .intrinsic = "llvm." llvm_name}
#define UNARY(name) INTRINSIC(name, "F", AS_FIRST, name)
#define BINARY(name, llvm_name) INTRINSIC(name, "F=", AS_FIRST, llvm_name)
#define TO_INTEGER(name) INTRINSIC(name, "f", 'i', name)

const OpRow math_ops[] = {
    UNARY("acos"),
    UNARY("asin"),
    UNARY("atan"),
    UNARY("ceil"),
    UNARY("cos"),
    UNARY("cosh"),
    UNARY("exp"),
    UNARY("exp10"),
    UNARY("exp2"),
    UNARY("fabs"),
    UNARY("floor"),
    UNARY("log"),
    UNARY("log10"),
    UNARY("log2"),
    UNARY("nearbyint"),
    UNARY("rint"),
    UNARY("round"),
    UNARY("roundeven"),
    UNARY("sin"),
    UNARY("sinh"),
    UNARY("sqrt"),
    UNARY("tan"),
    UNARY("tanh"),
    UNARY("trunc"),
    BINARY("atan2", "atan2"),
    BINARY("copysign", "copysign"),
    BINARY("fmaximum", "maximum"),
    BINARY("fmaxnum", "maxnum"),
    BINARY("fminimum", "minimum"),
    BINARY("fminnum", "minnum"),
    BINARY("pow", "pow"),
    TO_INTEGER("llrint"),
    TO_INTEGER("llround"),
    TO_INTEGER("lrint"),
    TO_INTEGER("lround"),
    INTRINSIC("fma", "F==", AS_FIRST, "fma"),
    INTRINSIC("fmuladd", "F==", AS_FIRST, "fmuladd"),
    {"frexp", "f", AS_FIRST, "", lower_split, .intrinsic = "llvm.frexp"},
    {"modf", "f", AS_FIRST, "", lower_split, .intrinsic = "llvm.modf"},
    {"signbit", "f", A_BOOL, "", lower_sign_bit},
    {"is_fp_class", "f", A_BOOL, "? 0 \"", lower_is_class},
    {"abs", "I", AS_FIRST, "min_is_poison", lower_flagged, .intrinsic = "llvm.abs"},
    {"clz", "I", AS_FIRST, "poison_zero", lower_flagged, .intrinsic = "llvm.ctlz"},
    {"ctz", "I", AS_FIRST, "poison_zero", lower_flagged, .intrinsic = "llvm.cttz"},
    {"clrsb", "i", AS_FIRST, "", lower_redundant_sign_bits},
    {"ffs", "i", AS_FIRST, "", lower_first_set_bit},
    {"parity", "i", AS_FIRST, "", lower_parity, .intrinsic = "llvm.ctpop"},
    {"rotate", "i=", AS_FIRST, "left right", lower_rotate},
    INTRINSIC("popcount", "I", AS_FIRST, "ctpop"),
    INTRINSIC("bitreverse", "I", AS_FIRST, "bitreverse"),
    INTRINSIC("byte_swap", "I", AS_FIRST, "bswap"),
    INTRINSIC("fshl", "I==", AS_FIRST, "fshl"),
    INTRINSIC("fshr", "I==", AS_FIRST, "fshr"),
    {0},
};
