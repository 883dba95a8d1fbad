/* Conversions and operators. Each gives the same result on every target and at every level, also
 * where LLVM's own instruction would give poison. docs/api.md states the rules. */
#include "lower.h"

static unsigned larger(unsigned a, unsigned b) {
    return a > b ? a : b;
}

static bool is_float(Operand operand) {
    return operand.ir && mtlc_type_is_float(operand.type);
}

static bool is_pointer(Operand operand) {
    return operand.ir && type_is_pointer(operand.type);
}

/* A literal has no width of its own. */
static unsigned width(Operand operand) {
    return operand.ir ? type_bits(operand.type) : 0;
}

static Operand truth_value(LLVMValueRef bit) {
    return (Operand){bit, .type = SCALAR(BOOL)};
}

static LLVMValueRef integer(const Lowering *l, const MtlcType *type, unsigned long long value) {
    return LLVMConstInt(lower_type(l, type), value & (~0ULL >> (64 - type_bits(type))), false);
}

LLVMValueRef lower_match(LLVMValueRef value, LLVMOpcode opcode, uint64_t *constant) {
    if (LLVMGetInstructionOpcode(value) != opcode)
        return NULL;
    bool commutes = opcode == LLVMAdd || opcode == LLVMMul;
    unsigned at = commutes && LLVMIsAConstantInt(LLVMGetOperand(value, 0)) ? 0 : 1;
    if (!LLVMIsAConstantInt(LLVMGetOperand(value, at)))
        return NULL;
    *constant = (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(value, at));
    return LLVMGetOperand(value, 1 - at);
}

/* ---- Conversions ---------------------------------------------------------------------------- */

static LLVMValueRef is_within(Lowering *l, LLVMValueRef real, double low, double high) {
    LLVMTypeRef type = LLVMTypeOf(real);
    LLVMValueRef above = LLVMBuildFCmp(l->builder, LLVMRealOGE, real, LLVMConstReal(type, low), "");
    LLVMValueRef below =
        LLVMBuildFCmp(l->builder, LLVMRealOLT, real, LLVMConstReal(type, high), "");
    return LLVMBuildAnd(l->builder, above, below, "");
}

/* What fits in no 64-bit integer becomes INT64_MIN, as on x86-64. */
static LLVMValueRef float_to_word(Lowering *l, LLVMValueRef real, bool to_unsigned) {
    LLVMTypeRef word = lower_type(l, SCALAR(INT64));
    LLVMValueRef fits = is_within(l, real, -0x1p63, 0x1p63);
    LLVMValueRef result =
        LLVMBuildSelect(l->builder, fits, LLVMBuildFPToSI(l->builder, real, word, ""),
                        LLVMConstInt(word, 1ULL << 63, false), "");
    if (!to_unsigned)
        return result;
    fits = is_within(l, real, 0x1p63, 0x1p64);
    return LLVMBuildSelect(l->builder, fits, LLVMBuildFPToUI(l->builder, real, word, ""), result,
                           "");
}

LLVMValueRef lower_convert(Lowering *l, Operand operand, const MtlcType *type) {
    LLVMTypeRef wanted = lower_type(l, type);
    bool to_float = mtlc_type_is_float(type), to_pointer = type_is_pointer(type);
    if (!operand.ir && !to_float && !to_pointer)
        return integer(l, type, (unsigned long long)operand.literal);
    if (!operand.ir) {
        const MtlcType *word =
            type_integer(64, operand.type && operand.type->kind == MTLC_TYPE_UINT64);
        operand = (Operand){integer(l, word, (unsigned long long)operand.literal), .type = word};
    }
    LLVMValueRef value = operand.ir;
    if (LLVMTypeOf(value) == wanted)
        return value;

    LLVMTypeRef word = lower_type(l, SCALAR(INT64));
    bool is_bit = LLVMTypeOf(value) == l->bit,
         is_signed = !is_bit && !type_is_unsigned(operand.type);
    if (!is_bit && is_float(operand)) {
        if (to_float)
            return LLVMBuildFPCast(l->builder, value, wanted, "");
        value = float_to_word(l, value, type->kind == MTLC_TYPE_UINT64);
    } else if (!is_bit && is_pointer(operand)) {
        l->exposes_addresses = true;
        /* LLVM would fold all that follows into one expression, which it may walk as a tree. */
        if (LLVMIsConstant(value))
            value = LLVMBuildFreeze(l->builder, value, "");
        value = LLVMBuildPtrToInt(l->builder, value, word, "");
    }
    if (to_float)
        return LLVMBuildCast(l->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, wanted, "");
    value = LLVMBuildIntCast2(l->builder, value, to_pointer ? word : wanted, is_signed, "");
    return to_pointer ? LLVMBuildIntToPtr(l->builder, value, wanted, "") : value;
}

/* A value that is zero just when this one is. For x % 8 that is x & 7, which is much cheaper. */
static LLVMValueRef for_zero_test(Lowering *l, LLVMValueRef value) {
    uint64_t divisor = 0;
    LLVMValueRef dividend = lower_match(value, LLVMSRem, &divisor);
    if (!dividend || (divisor & (divisor - 1)))
        return value;

    return LLVMBuildAnd(l->builder, dividend, LLVMConstInt(LLVMTypeOf(value), divisor - 1, true),
                        "");
}

LLVMValueRef lower_truth(Lowering *l, Operand operand) {
    if (!operand.ir)
        return LLVMConstInt(l->bit, operand.literal != 0, false);
    if (LLVMTypeOf(operand.ir) == l->bit)
        return operand.ir;
    LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(operand.ir));
    return is_float(operand)
               ? LLVMBuildFCmp(l->builder, LLVMRealUNE, operand.ir, zero, "")
               : LLVMBuildICmp(l->builder, LLVMIntNE, for_zero_test(l, operand.ir), zero, "");
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

/* In the order of MtlcBinaryOp, from MTLC_BINOP_EQ. */
static const struct {
    LLVMIntPredicate as_signed, as_unsigned;
    LLVMRealPredicate as_float;
} predicates[] = {
    {LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ},   {LLVMIntNE, LLVMIntNE, LLVMRealUNE},
    {LLVMIntSLT, LLVMIntULT, LLVMRealOLT}, {LLVMIntSLE, LLVMIntULE, LLVMRealOLE},
    {LLVMIntSGT, LLVMIntUGT, LLVMRealOGT}, {LLVMIntSGE, LLVMIntUGE, LLVMRealOGE},
};

static bool is_uint32(Operand operand) {
    return operand.ir && operand.type->kind == MTLC_TYPE_UINT32;
}

/* A BOOL result says nothing of the operands, so they decide, as in C. */
static bool orders_unsigned(const MtlcType *result, Operand a, Operand b, unsigned bits) {
    if (result->kind != MTLC_TYPE_BOOL)
        return type_is_unsigned(result);
    return (width(a) == bits && type_is_unsigned(a.type)) ||
           (width(b) == bits && type_is_unsigned(b.type));
}

static Operand compare(Lowering *l, MtlcBinaryOp which, Operand a, Operand b) {
    size_t row = which - MTLC_BINOP_EQ;
    unsigned bits = a.ir || b.ir ? larger(32, larger(width(a), width(b))) : 64;
    bool as_unsigned = which <= MTLC_BINOP_NE || orders_unsigned(l->op->type, a, b, bits);
    const MtlcType *type = type_integer(bits, is_uint32(a) || is_uint32(b));
    if (is_float(a) || is_float(b)) {
        bits = larger(is_float(a) ? width(a) : 0, is_float(b) ? width(b) : 0);
        type = bits == 64 ? SCALAR(FLOAT64) : SCALAR(FLOAT32);
    } else if ((is_pointer(a) || is_pointer(b)) && (is_pointer(a) || !a.ir) &&
               (is_pointer(b) || !b.ir)) {
        type = &type_address;
    } else if (type->kind == MTLC_TYPE_UINT32 && !as_unsigned) {
        /* Only 64 bits hold a uint32 as a signed number. A literal is a uint32 first. */
        a.literal = (uint32_t)a.literal;
        b.literal = (uint32_t)b.literal;
        type = SCALAR(INT64);
    }
    LLVMValueRef left = lower_convert(l, a, type), right = lower_convert(l, b, type);
    if (mtlc_type_is_float(type))
        return truth_value(LLVMBuildFCmp(l->builder, predicates[row].as_float, left, right, ""));
    if (which <= MTLC_BINOP_NE && LLVMIsNull(right))
        left = for_zero_test(l, left);
    return truth_value(LLVMBuildICmp(
        l->builder, as_unsigned ? predicates[row].as_unsigned : predicates[row].as_signed, left,
        right, ""));
}

/* ---- Division and shifts -------------------------------------------------------------------- */

/* Divides by a zero that no optimizer can see, for the processor's own fault. Where the processor
 * has none, it traps. */
static LLVMValueRef division_fault(Lowering *l) {
    LLVMValueRef function = LLVMGetNamedFunction(l->module, DIVISION_FAULT);
    if (function)
        return function;
    LLVMTypeRef type = LLVMFunctionType(lower_type(l, SCALAR(VOID)), NULL, 0, false);
    function = LLVMAddFunction(l->module, DIVISION_FAULT, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    static const char *const attributes[] = {"cold", "noinline", "noreturn"};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        lower_attribute(function, LLVMAttributeFunctionIndex, attributes[i]);

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(l->context);
    LLVMTypeRef number = lower_type(l, SCALAR(INT32));
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(l->context, function, ""));
    LLVMValueRef cell = LLVMBuildAlloca(builder, number, "");
    LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(number), cell), true);
    LLVMValueRef zero = LLVMBuildLoad2(builder, number, cell, "");
    LLVMSetVolatile(zero, true);
    LLVMValueRef quotient = LLVMBuildUDiv(builder, LLVMConstInt(number, 1000, false), zero, "");
    LLVMSetVolatile(LLVMBuildStore(builder, quotient, cell), true);
    LLVMBuildCall2(builder, type, LLVMAddFunction(l->module, "llvm.trap", type), NULL, 0, "");
    LLVMBuildUnreachable(builder);
    LLVMDisposeBuilder(builder);
    return function;
}

static void fault_unless(Lowering *l, LLVMValueRef condition) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(l->builder);
    LLVMBasicBlockRef after = LLVMCreateBasicBlockInContext(l->context, "");
    LLVMInsertExistingBasicBlockAfterInsertBlock(l->builder, after);
    /* With source lines, each division has a block of its own, so that a debugger can name it. */
    if (!l->division_fault || l->lines.function) {
        LLVMValueRef fault = division_fault(l);
        l->division_fault = LLVMAppendBasicBlockInContext(l->context, l->function, "");
        LLVMPositionBuilderAtEnd(l->builder, l->division_fault);
        LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(fault), fault, NULL, 0, "");
        LLVMBuildUnreachable(l->builder);
        LLVMPositionBuilderAtEnd(l->builder, before);
    }
    LLVMBuildCondBr(l->builder, condition, after, l->division_fault);
    LLVMPositionBuilderAtEnd(l->builder, after);
}

static Operand divide(Lowering *l, bool remainder, Operand a, Operand b) {
    bool as_unsigned = type_is_unsigned(l->op->type);
    const MtlcType *type =
        type_integer(larger(type_bits(l->op->type), larger(width(a), width(b))), as_unsigned);
    LLVMValueRef left = lower_convert(l, a, type), right = lower_convert(l, b, type);
    long long known = LLVMIsAConstantInt(right) ? LLVMConstIntGetSExtValue(right) : 0;
    if (!known)
        fault_unless(l, lower_truth(l, (Operand){right, .type = type}));
    if (!as_unsigned && (known == 0 || known == -1)) {
        /* The least number over -1 wraps, so a / -1 is done as -a / 1. */
        LLVMValueRef negates =
            LLVMBuildICmp(l->builder, LLVMIntEQ, right, integer(l, type, ~0ULL), "");
        right = LLVMBuildSelect(l->builder, negates, integer(l, type, 1), right, "");
        if (!remainder)
            left =
                LLVMBuildSelect(l->builder, negates, LLVMBuildNeg(l->builder, left, ""), left, "");
    }
    static const LLVMOpcode opcodes[2][2] = {{LLVMSDiv, LLVMUDiv}, {LLVMSRem, LLVMURem}};
    return (Operand){LLVMBuildBinOp(l->builder, opcodes[remainder][as_unsigned], left, right, ""),
                     .type = type};
}

/* The count is taken modulo 64, whatever the width. */
static Operand shift(Lowering *l, bool to_left, Operand a, Operand b) {
    bool as_unsigned = type_is_unsigned(l->op->type);
    const MtlcType *type = type_integer(larger(type_bits(l->op->type), width(a)), as_unsigned);
    Operand value = {lower_convert(l, a, type), .type = type};
    b.literal &= 63;
    if (b.ir || b.literal >= type_bits(type))
        type = type_integer(64, as_unsigned);
    LLVMValueRef count = lower_convert(l, b, type);
    if (b.ir)
        count = LLVMBuildAnd(l->builder, count, integer(l, type, 63), "");
    LLVMOpcode opcode = to_left ? LLVMShl : as_unsigned ? LLVMLShr : LLVMAShr;
    return (Operand){LLVMBuildBinOp(l->builder, opcode, lower_convert(l, value, type), count, ""),
                     .type = type};
}

/* ---- Operators ------------------------------------------------------------------------------ */

/* In the order of MtlcBinaryOp. The last starts at MTLC_BINOP_LOGICAL_AND. */
static const LLVMOpcode on_floats[] = {LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFDiv, LLVMFRem};
static const LLVMOpcode on_integers[] = {LLVMAdd, LLVMSub, LLVMMul};
static const LLVMOpcode on_bits[] = {LLVMAnd, LLVMOr, LLVMAnd, LLVMOr, LLVMXor};

static LLVMOpcode integer_opcode(MtlcBinaryOp which) {
    return which <= MTLC_BINOP_MUL ? on_integers[which] : on_bits[which - MTLC_BINOP_LOGICAL_AND];
}

static Operand apply(Lowering *l, LLVMOpcode opcode, Operand a, Operand b, const MtlcType *type) {
    LLVMValueRef left = lower_convert(l, a, type), right = lower_convert(l, b, type);
    return (Operand){LLVMBuildBinOp(l->builder, opcode, left, right, ""), .type = type};
}

Operand lower_binary(Lowering *l) {
    MtlcBinaryOp which = l->op->which;
    const MtlcType *type = l->op->type;
    Operand a = lower_operand(l, 0), b = lower_operand(l, 1);
    if (which >= MTLC_BINOP_EQ && which <= MTLC_BINOP_GE)
        return compare(l, which, a, b);
    if (which == MTLC_BINOP_LOGICAL_AND || which == MTLC_BINOP_LOGICAL_OR) {
        LLVMValueRef left = lower_truth(l, a), right = lower_truth(l, b);
        return truth_value(LLVMBuildBinOp(l->builder, integer_opcode(which), left, right, ""));
    }
    if (mtlc_type_is_float(type) && which <= MTLC_BINOP_REM)
        return apply(l, on_floats[which], a, b, type);
    if (mtlc_type_is_float(type) || is_float(a) || is_float(b)) {
        LOWER_FAIL(l,
                   which <= MTLC_BINOP_REM ? "'%s' on a float needs a float result type"
                                           : "'%s' does not work on floats",
                   mtlc_binary_op_name(which));
        return (Operand){0};
    }
    if (which == MTLC_BINOP_DIV || which == MTLC_BINOP_REM)
        return divide(l, which == MTLC_BINOP_REM, a, b);
    if (which == MTLC_BINOP_SHL || which == MTLC_BINOP_SHR)
        return shift(l, which == MTLC_BINOP_SHL, a, b);
    if (type_is_pointer(type) && which <= MTLC_BINOP_SUB && is_pointer(a) && !is_pointer(b))
        return lower_pointer_sum(l, a, b, which == MTLC_BINOP_SUB);
    if (type_is_pointer(type) && which == MTLC_BINOP_ADD && is_pointer(b) && !is_pointer(a))
        return lower_pointer_sum(l, b, a, false);
    return apply(l, integer_opcode(which), a, b,
                 type_integer(type_bits(type), type_is_unsigned(type)));
}

Operand lower_unary(Lowering *l) {
    const MtlcType *type = l->op->type;
    Operand operand = lower_operand(l, 0);
    if (l->op->which == MTLC_UNOP_LOGICAL_NOT)
        return truth_value(LLVMBuildNot(l->builder, lower_truth(l, operand), ""));
    bool negates = l->op->which == MTLC_UNOP_NEGATE;
    if (negates && mtlc_type_is_float(type))
        return (Operand){LLVMBuildFNeg(l->builder, lower_convert(l, operand, type), ""),
                         .type = type};
    if (mtlc_type_is_float(type) || is_float(operand)) {
        LOWER_FAIL(l, negates ? "'-' on a float needs a float result type"
                              : "'~' does not work on floats");
        return (Operand){0};
    }
    type = type_integer(type_bits(type), type_is_unsigned(type));
    return negates ? apply(l, LLVMSub, (Operand){0}, operand, type)
                   : apply(l, LLVMXor, operand, (Operand){.literal = -1}, type);
}
