/* Arithmetic, logic and comparisons, on scalars and vectors. The type says whether it is signed. */
#include "ops.h"

static bool is_float(const Op *op) {
    return scalar_of(operand_type(op, 0))->kind == TYPE_FLOAT;
}

static bool is_signed(const Op *op) {
    return scalar_of(operand_type(op, 0))->is_signed;
}

static LLVMValueRef splat(Lower *lower, Type *type, LLVMValueRef scalar) {
    if (type->kind != TYPE_VECTOR)
        return scalar;
    LLVMValueRef *lanes = cir_alloc(lower->cir, type->count, sizeof(*lanes));
    for (size_t i = 0; i < type->count; i++)
        lanes[i] = scalar;
    return LLVMConstVector(lanes, (unsigned)type->count);
}

static LLVMValueRef saturate(Lower *lower, const Op *op, LLVMOpcode opcode) {
    static const char *const names[2][2] = {{"llvm.uadd.sat", "llvm.sadd.sat"},
                                            {"llvm.usub.sat", "llvm.ssub.sat"}};
    return call_intrinsic(lower, names[opcode == LLVMSub][is_signed(op)],
                          result_llvm_type(lower, op), op_arguments(lower, op));
}

/* `opcode` is the one for signed integers. */
static LLVMValueRef build_arithmetic(Lower *lower, const Op *op, LLVMOpcode opcode,
                                     LLVMValueRef left, LLVMValueRef right) {
    static const struct {
        LLVMOpcode of_signed, of_unsigned, of_float;
    } variants[] = {
        {LLVMAdd, LLVMAdd, LLVMFAdd},   {LLVMSub, LLVMSub, LLVMFSub},
        {LLVMMul, LLVMMul, LLVMFMul},   {LLVMSDiv, LLVMUDiv, LLVMFDiv},
        {LLVMSRem, LLVMURem, LLVMFRem},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (variants[i].of_signed == opcode && !is_signed(op))
            return LLVMBuildBinOp(lower->builder,
                                  is_float(op) ? variants[i].of_float : variants[i].of_unsigned,
                                  left, right, "");
    return LLVMBuildBinOp(lower->builder, opcode, left, right, "");
}

static LLVMValueRef with_wrap_flags(const Op *op, LLVMValueRef value) {
    if (op->items && !is_float(op) && LLVMIsABinaryOperator(value)) {
        LLVMSetNSW(value, is_signed(op) && op_has(op, "nsw"));
        LLVMSetNUW(value, op_has(op, "nuw"));
    }
    return value;
}

static LLVMValueRef lower_binary(Lower *lower, Op *op) {
    return build_arithmetic(lower, op, row_of(op)->code, operand(op, 0), operand(op, 1));
}

static LLVMValueRef lower_wrapping(Lower *lower, Op *op) {
    if (op_has(op, "sat"))
        return saturate(lower, op, row_of(op)->code);
    return with_wrap_flags(op, lower_binary(lower, op));
}

static LLVMValueRef lower_step(Lower *lower, Op *op) {
    LLVMTypeRef scalar = layout_of(lower, scalar_of(op->type))->value;
    LLVMValueRef one = is_float(op) ? LLVMConstReal(scalar, 1) : LLVMConstInt(scalar, 1, false);
    return with_wrap_flags(op, build_arithmetic(lower, op, row_of(op)->code, operand(op, 0),
                                                splat(lower, op->type, one)));
}

static LLVMValueRef lower_minus(Lower *lower, Op *op) {
    if (is_float(op))
        return LLVMBuildFNeg(lower->builder, operand(op, 0), "");
    return with_wrap_flags(op, LLVMBuildNeg(lower->builder, operand(op, 0), ""));
}

static LLVMValueRef lower_not(Lower *lower, Op *op) {
    return LLVMBuildNot(lower->builder, operand(op, 0), "");
}

static LLVMValueRef lower_extreme(Lower *lower, Op *op) {
    static const char *const names[2][2] = {{"llvm.umin", "llvm.smin"}, {"llvm.umax", "llvm.smax"}};
    return call_intrinsic(lower, names[row_of(op)->code][is_signed(op)],
                          result_llvm_type(lower, op), op_arguments(lower, op));
}

static LLVMValueRef lower_shift(Lower *lower, Op *op) {
    require(lower, op, same_lanes(op->type, operand_type(op, 1)));
    LLVMValueRef amount =
        LLVMBuildIntCast2(lower->builder, operand(op, 1), result_llvm_type(lower, op), false, "");
    LLVMOpcode right = is_signed(op) ? LLVMAShr : LLVMLShr;
    return LLVMBuildBinOp(lower->builder,
                          op_choice(lower, op->items, "left right") ? right : LLVMShl,
                          operand(op, 0), amount, "");
}

#define COMPARISONS "lt eq ne gt le ge one uno"

static LLVMValueRef compare(Lower *lower, const Op *op, Type *type, LLVMValueRef left,
                            LLVMValueRef right) {
    static const struct {
        unsigned of_signed, of_unsigned; /* LLVMIntPredicate, or 0 */
        LLVMRealPredicate of_float;
    } predicates[] = {
        {LLVMIntSLT, LLVMIntULT, LLVMRealOLT},
        {LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ},
        {LLVMIntNE, LLVMIntNE, LLVMRealUNE},
        {LLVMIntSGT, LLVMIntUGT, LLVMRealOGT},
        {LLVMIntSLE, LLVMIntULE, LLVMRealOLE},
        {LLVMIntSGE, LLVMIntUGE, LLVMRealOGE},
        {.of_float = LLVMRealONE},
        {.of_float = LLVMRealUNO},
    };
    int kind = op_choice(lower, op->items, COMPARISONS);
    if (type->kind == TYPE_FLOAT)
        return LLVMBuildFCmp(lower->builder, predicates[kind].of_float, left, right, "");
    require(lower, op, type->bits && predicates[kind].of_signed);
    return LLVMBuildICmp(
        lower->builder, type->is_signed ? predicates[kind].of_signed : predicates[kind].of_unsigned,
        left, right, "");
}

static LLVMValueRef lower_compare(Lower *lower, Op *op) {
    Type *type = operand_type(op, 0);
    if (type->kind != TYPE_COMPLEX)
        return compare(lower, op, type, operand(op, 0), operand(op, 1));
    LLVMValueRef parts[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef left = LLVMBuildExtractValue(lower->builder, operand(op, 0), i, "");
        parts[i] = compare(lower, op, type->element, left,
                           LLVMBuildExtractValue(lower->builder, operand(op, 1), i, ""));
    }
    return LLVMBuildBinOp(lower->builder, op_choice(lower, op->items, "eq ne") ? LLVMOr : LLVMAnd,
                          parts[0], parts[1], "");
}

static LLVMValueRef lower_vector_compare(Lower *lower, Op *op) {
    require(lower, op, same_lanes(op->type, operand_type(op, 0)));
    LLVMValueRef truth =
        compare(lower, op, operand_type(op, 0)->element, operand(op, 0), operand(op, 1));
    return LLVMBuildSExtOrBitCast(lower->builder, truth, result_llvm_type(lower, op), "");
}

static LLVMValueRef lower_select(Lower *lower, Op *op) {
    Type *condition = operand_type(op, 0);
    LLVMValueRef truth = operand(op, 0);
    require(lower, op, condition->kind != TYPE_VECTOR || same_lanes(condition, op->type));
    if (scalar_of(condition)->bits > 1)
        truth = LLVMBuildIsNotNull(lower->builder, truth, "");
    return LLVMBuildSelect(lower->builder, truth, operand(op, 1), operand(op, 2), "");
}

/* Computes in a type that holds the operands and the result, then checks that the result fits. */
static LLVMValueRef lower_overflow(Lower *lower, Op *op) {
    static const char *const names[][2] = {
        {"llvm.uadd.with.overflow", "llvm.sadd.with.overflow"},
        {"llvm.usub.with.overflow", "llvm.ssub.with.overflow"},
        {"llvm.umul.with.overflow", "llvm.smul.with.overflow"},
    };
    LLVMBuilderRef builder = lower->builder;
    Type *from = operand_type(op, 0), *to = op->type = op_printed_type(lower, op, 1);
    require(lower, op, type_in_class(to, 'i'));
    bool any_signed = from->is_signed || to->is_signed;
    unsigned from_bits = from->bits + (any_signed && !from->is_signed);
    unsigned to_bits = to->bits + (any_signed && !to->is_signed);
    LLVMTypeRef wide =
        LLVMIntTypeInContext(lower->context, from_bits > to_bits ? from_bits : to_bits);
    LLVMValueRef left = resize_integer(lower, from, operand(op, 0), wide);
    LLVMValueRef right = resize_integer(lower, from, operand(op, 1), wide);
    LLVMValueRef pair = call_intrinsic(lower, names[row_of(op)->code][any_signed],
                                       pair_type(lower, wide, lower->i1), ARGUMENTS(left, right));
    LLVMValueRef exact = LLVMBuildExtractValue(builder, pair, 0, "");
    LLVMValueRef overflow = LLVMBuildExtractValue(builder, pair, 1, "");
    LLVMValueRef result = resize_integer(lower, to, exact, result_llvm_type(lower, op));
    if (result != exact) {
        LLVMValueRef back = resize_integer(lower, to, result, wide);
        overflow =
            LLVMBuildOr(builder, overflow, LLVMBuildICmp(builder, LLVMIntNE, back, exact, ""), "");
    }
    set_second_result(op, lower->cir->bool_type, overflow);
    return result;
}

static LLVMValueRef lower_freeze(Lower *lower, Op *op) {
    return is_aggregate(op->type) ? operand(op, 0)
                                  : LLVMBuildFreeze(lower->builder, operand(op, 0), "");
}

const OpRow arithmetic_ops[] = {
    {"add", "N=", AS_FIRST, "nsw nuw sat", lower_wrapping, LLVMAdd},
    {"sub", "N=", AS_FIRST, "nsw nuw sat", lower_wrapping, LLVMSub},
    {"mul", "N=", AS_FIRST, "nsw nuw", lower_wrapping, LLVMMul},
    {"div", "N=", AS_FIRST, "", lower_binary, LLVMSDiv},
    {"rem", "N=", AS_FIRST, "", lower_binary, LLVMSRem},
    {"fadd", "F=", AS_FIRST, "", lower_binary, LLVMFAdd},
    {"fsub", "F=", AS_FIRST, "", lower_binary, LLVMFSub},
    {"fmul", "F=", AS_FIRST, "", lower_binary, LLVMFMul},
    {"fdiv", "F=", AS_FIRST, "", lower_binary, LLVMFDiv},
    {"frem", "F=", AS_FIRST, "", lower_binary, LLVMFRem},
    {"and", "I=", AS_FIRST, "", lower_binary, LLVMAnd},
    {"or", "I=", AS_FIRST, "", lower_binary, LLVMOr},
    {"xor", "I=", AS_FIRST, "", lower_binary, LLVMXor},
    {"min", "I=", AS_FIRST, "", lower_extreme, 0},
    {"max", "I=", AS_FIRST, "", lower_extreme, 1},
    {"inc", "N", AS_FIRST, "nsw", lower_step, LLVMAdd},
    {"dec", "N", AS_FIRST, "nsw", lower_step, LLVMSub},
    {"minus", "N", AS_FIRST, "nsw", lower_minus},
    {"plus", "N", AS_FIRST, "nsw", lower_identity},
    {"not", "I", AS_FIRST, "", lower_not},
    {"shift", "II", AS_FIRST, "left right", lower_shift},
    {"cmp", "a=", A_BOOL, COMPARISONS, lower_compare},
    {"vec.cmp", "v=", 'I', COMPARISONS, lower_vector_compare},
    {"select", "Ia=", AS_SECOND, "if then else", lower_select},
    {"vec.ternary", "Iv=", AS_SECOND, "", lower_select},
    {"add.overflow", "i=", OWN_TYPE, "", lower_overflow, 0},
    {"sub.overflow", "i=", OWN_TYPE, "", lower_overflow, 1},
    {"mul.overflow", "i=", OWN_TYPE, "", lower_overflow, 2},
    {"freeze", "a", AS_FIRST, "", lower_freeze},
    {0},
};
