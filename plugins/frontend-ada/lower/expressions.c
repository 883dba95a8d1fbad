/* The values of scalar expressions. The builder folds constants, so this serves initial values
 * too. */
#include "lower.h"

#include <string.h>

bool node_is_signed(const Node *node) {
    return !node_has(node->type, IS_UNSIGNED);
}

static bool is_integer(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

static bool is_real(const Node *node) {
    return node->type->kind == NODE_REAL_TYPE;
}

LLVMValueRef value_intrinsic(Lower *lower, const char *name, LLVMTypeRef type,
                             LLVMValueRef *arguments, unsigned count) {
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        lower->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, type != NULL);
    return LLVMBuildCall2(lower->builder, LLVMGlobalGetValueType(function), function, arguments,
                          count, "");
}

/* Keeps the bits, as far as both types have them. */
LLVMValueRef value_cast(Lower *lower, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    LLVMBuilderRef builder = lower->builder;
    LLVMTypeRef own = LLVMTypeOf(value);
    if (own == type)
        return value;
    if (LLVMGetTypeKind(own) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMStructTypeKind)
        lower_refuse(lower, "a conversion of a complex value");
    if (own == lower->ptr)
        value = LLVMBuildPtrToInt(builder, value, lower->i64, "");
    else if (!is_integer(own))
        value = LLVMBuildBitCast(
            builder, value, type_integer(lower, (int64_t)LLVMSizeOfTypeInBits(lower->layout, own)),
            "");
    LLVMTypeRef bits = type_integer(lower, (int64_t)LLVMSizeOfTypeInBits(lower->layout, type));
    value = LLVMBuildIntCast2(builder, value, bits, is_signed && is_integer(own), "");
    return type == lower->ptr ? LLVMBuildIntToPtr(builder, value, type, "")
                              : LLVMBuildBitCast(builder, value, type, "");
}

LLVMValueRef value_as(Lower *lower, Node *node, LLVMTypeRef type) {
    return value_cast(lower, value_of(lower, node), type, node_is_signed(node));
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

static const struct {
    int with_sign, without; /* an LLVMIntPredicate, or 0 */
    LLVMRealPredicate real;
} comparisons[NODE_KIND_COUNT] = {
    [NODE_EQ_EXPR] = {LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ},
    [NODE_NE_EXPR] = {LLVMIntNE, LLVMIntNE, LLVMRealUNE},
    [NODE_LT_EXPR] = {LLVMIntSLT, LLVMIntULT, LLVMRealOLT},
    [NODE_LE_EXPR] = {LLVMIntSLE, LLVMIntULE, LLVMRealOLE},
    [NODE_GT_EXPR] = {LLVMIntSGT, LLVMIntUGT, LLVMRealOGT},
    [NODE_GE_EXPR] = {LLVMIntSGE, LLVMIntUGE, LLVMRealOGE},
    [NODE_UNEQ_EXPR] = {.real = LLVMRealUEQ},
    [NODE_LTGT_EXPR] = {.real = LLVMRealONE},
    [NODE_UNLT_EXPR] = {.real = LLVMRealULT},
    [NODE_UNLE_EXPR] = {.real = LLVMRealULE},
    [NODE_UNGT_EXPR] = {.real = LLVMRealUGT},
    [NODE_UNGE_EXPR] = {.real = LLVMRealUGE},
    [NODE_ORDERED_EXPR] = {.real = LLVMRealORD},
    [NODE_UNORDERED_EXPR] = {.real = LLVMRealUNO},
};

/* GCC compares a small aggregate as the integer that its bits make. */
static LLVMValueRef compared_value(Lower *lower, Node *node) {
    if (!type_is_aggregate(node->type))
        return value_of(lower, node);
    Place place = place_of(lower, node);
    if (place.size < 0)
        lower_refuse(lower, "a comparison of objects of unknown size");
    Node bits = {
        .kind = NODE_INTEGER_TYPE, .flags = IS_UNSIGNED, .value = place.size, .size = place.size};
    place.type = &bits;
    place.tag = NULL;
    place.reversed &= place_is_bit_field(&place);
    return memory_load(lower, &place);
}

static LLVMValueRef compare_complex(Lower *lower, DumpKind kind, LLVMValueRef left,
                                    LLVMValueRef right) {
    LLVMValueRef parts[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef part = LLVMBuildExtractValue(lower->builder, left, i, "");
        parts[i] = LLVMBuildFCmp(lower->builder, comparisons[kind].real, part,
                                 LLVMBuildExtractValue(lower->builder, right, i, ""), "");
    }
    return LLVMBuildBinOp(lower->builder, kind == NODE_EQ_EXPR ? LLVMAnd : LLVMOr, parts[0],
                          parts[1], "");
}

LLVMValueRef value_condition(Lower *lower, Node *node) {
    if (!comparisons[node->kind].real) {
        LLVMValueRef value = value_of(lower, node);
        return LLVMBuildIsNotNull(lower->builder, value, "");
    }
    Node *first = node->operands[0], *second = node->operands[1];
    LLVMValueRef left = compared_value(lower, first), right = compared_value(lower, second);
    if (first->type->kind == NODE_COMPLEX_TYPE)
        return compare_complex(lower, node->kind, left, right);
    if (type_is_aggregate(first->type) &&
        LLVMGetIntTypeWidth(LLVMTypeOf(left)) < LLVMGetIntTypeWidth(LLVMTypeOf(right)))
        left = value_cast(lower, left, LLVMTypeOf(right), false);
    right = value_cast(lower, right, LLVMTypeOf(left),
                       !type_is_aggregate(second->type) && node_is_signed(second));
    if (is_real(first))
        return LLVMBuildFCmp(lower->builder, comparisons[node->kind].real, left, right, "");
    return LLVMBuildICmp(lower->builder,
                         node_is_signed(first) ? comparisons[node->kind].with_sign
                                               : comparisons[node->kind].without,
                         left, right, "");
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

static const struct {
    int with_sign, without, real; /* an LLVMOpcode, or 0 */
} operations[NODE_KIND_COUNT] = {
    [NODE_PLUS_EXPR] = {LLVMAdd, LLVMAdd, LLVMFAdd},
    [NODE_MINUS_EXPR] = {LLVMSub, LLVMSub, LLVMFSub},
    [NODE_POINTER_DIFF_EXPR] = {LLVMSub, LLVMSub},
    [NODE_MULT_EXPR] = {LLVMMul, LLVMMul, LLVMFMul},
    [NODE_RDIV_EXPR] = {LLVMSDiv, LLVMUDiv, LLVMFDiv},
    [NODE_EXACT_DIV_EXPR] = {LLVMSDiv, LLVMUDiv},
    [NODE_TRUNC_DIV_EXPR] = {LLVMSDiv, LLVMUDiv},
    [NODE_TRUNC_MOD_EXPR] = {LLVMSRem, LLVMURem},
    [NODE_FLOOR_DIV_EXPR] = {LLVMSDiv, LLVMUDiv},
    [NODE_FLOOR_MOD_EXPR] = {LLVMSRem, LLVMURem},
    [NODE_CEIL_DIV_EXPR] = {LLVMSDiv, LLVMUDiv},
    [NODE_ROUND_DIV_EXPR] = {LLVMSDiv, LLVMUDiv},
    [NODE_BIT_AND_EXPR] = {LLVMAnd, LLVMAnd},
    [NODE_BIT_IOR_EXPR] = {LLVMOr, LLVMOr},
    [NODE_BIT_XOR_EXPR] = {LLVMXor, LLVMXor},
    [NODE_LSHIFT_EXPR] = {LLVMShl, LLVMShl},
    [NODE_RSHIFT_EXPR] = {LLVMAShr, LLVMLShr},
};

static LLVMValueRef is_negative(Lower *lower, LLVMValueRef value, bool is_signed) {
    return is_signed ? LLVMBuildICmp(lower->builder, LLVMIntSLT, value,
                                     LLVMConstNull(LLVMTypeOf(value)), "")
                     : LLVMConstNull(lower->i1);
}

static LLVMValueRef magnitude(Lower *lower, LLVMValueRef value, bool is_signed) {
    return LLVMBuildSelect(lower->builder, is_negative(lower, value, is_signed),
                           LLVMBuildNeg(lower->builder, value, ""), value, "");
}

/* From the result of a division that rounds towards zero to that of the node's own kind. */
static LLVMValueRef round_division(Lower *lower, const Node *node, LLVMValueRef result,
                                   LLVMValueRef left, LLVMValueRef right) {
    LLVMBuilderRef builder = lower->builder;
    bool is_signed = node_is_signed(node), is_modulus = node->kind == NODE_FLOOR_MOD_EXPR;
    if (!is_signed && (is_modulus || node->kind == NODE_FLOOR_DIV_EXPR))
        return result;
    LLVMTypeRef type = LLVMTypeOf(result);
    LLVMValueRef rest =
        is_modulus ? result
                   : LLVMBuildBinOp(builder, is_signed ? LLVMSRem : LLVMURem, left, right, "");
    LLVMValueRef below = LLVMBuildXor(builder, is_negative(lower, rest, is_signed),
                                      is_negative(lower, right, is_signed), "");
    LLVMValueRef adjust, step;
    if (node->kind == NODE_ROUND_DIV_EXPR) {
        LLVMValueRef over = magnitude(lower, rest, is_signed);
        LLVMValueRef under = LLVMBuildSub(builder, magnitude(lower, right, is_signed), over, "");
        adjust = LLVMBuildICmp(builder, LLVMIntUGE, over, under, "");
        step = LLVMBuildSelect(builder, below, LLVMConstAllOnes(type), LLVMConstInt(type, 1, false),
                               "");
    } else {
        bool upwards = node->kind == NODE_CEIL_DIV_EXPR;
        adjust = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, rest, ""),
                              upwards ? LLVMBuildNot(builder, below, "") : below, "");
        step = is_modulus ? right : upwards ? LLVMConstInt(type, 1, false) : LLVMConstAllOnes(type);
    }
    return LLVMBuildSelect(builder, adjust, LLVMBuildAdd(builder, result, step, ""), result, "");
}

/* Where overflow matters, GNAT has checked for it. A verifier would only check again. */
static bool cannot_overflow(const Lower *lower, const Node *node) {
    return !lower->options.verifying && !is_real(node) && node_is_signed(node) &&
           !node_has(node->type, IS_WRAPPING);
}

static LLVMValueRef arithmetic(Lower *lower, Node *node) {
    LLVMTypeRef own = type_of_value(lower, node->type), type = own == lower->ptr ? lower->i64 : own;
    LLVMValueRef left = value_as(lower, node->operands[0], type);
    LLVMValueRef right = value_as(lower, node->operands[1], type);
    LLVMOpcode opcode = is_real(node)          ? operations[node->kind].real
                        : node_is_signed(node) ? operations[node->kind].with_sign
                                               : operations[node->kind].without;
    LLVMValueRef result = LLVMBuildBinOp(lower->builder, opcode, left, right, "");
    if (node->kind >= NODE_PLUS_EXPR && node->kind <= NODE_MULT_EXPR &&
        LLVMIsAInstruction(result) && cannot_overflow(lower, node))
        LLVMSetNSW(result, true);
    if (node->kind >= NODE_FLOOR_DIV_EXPR && node->kind <= NODE_ROUND_DIV_EXPR)
        result = round_division(lower, node, result, left, right);
    return value_cast(lower, result, own, false);
}

static LLVMValueRef extreme(Lower *lower, Node *node, LLVMTypeRef type) {
    LLVMValueRef left = value_as(lower, node->operands[0], type);
    LLVMValueRef right = value_as(lower, node->operands[1], type);
    DumpKind order = node->kind == NODE_MIN_EXPR ? NODE_LT_EXPR : NODE_GT_EXPR;
    LLVMValueRef wins =
        is_real(node) ? LLVMBuildFCmp(lower->builder, comparisons[order].real, left, right, "")
                      : LLVMBuildICmp(lower->builder,
                                      node_is_signed(node) ? comparisons[order].with_sign
                                                           : comparisons[order].without,
                                      left, right, "");
    return LLVMBuildSelect(lower->builder, wins, left, right, "");
}

static LLVMValueRef conversion(Lower *lower, Node *node, LLVMTypeRef type) {
    Node *from = node->operands[0];
    LLVMValueRef value = value_of(lower, from);
    if (is_real(from) && is_real(node))
        return LLVMBuildFPCast(lower->builder, value, type, "");
    if (is_real(from))
        return LLVMBuildCast(lower->builder, node_is_signed(node) ? LLVMFPToSI : LLVMFPToUI, value,
                             type, "");
    if (is_real(node))
        return LLVMBuildCast(lower->builder, node_is_signed(from) ? LLVMSIToFP : LLVMUIToFP, value,
                             type, "");
    return value_cast(lower, value, type, node_is_signed(from));
}

static LLVMValueRef unary(Lower *lower, Node *node, LLVMTypeRef type) {
    LLVMBuilderRef builder = lower->builder;
    LLVMValueRef value = value_as(lower, node->operands[0], type);
    switch (node->kind) {
    case NODE_NEGATE_EXPR:
        return is_real(node) ? LLVMBuildFNeg(builder, value, "") : LLVMBuildNeg(builder, value, "");
    case NODE_BIT_NOT_EXPR:
        return LLVMBuildNot(builder, value, "");
    case NODE_TRUTH_NOT_EXPR:
        return value_cast(lower, LLVMBuildIsNull(builder, value, ""), type, false);
    default:
        return is_real(node) ? value_intrinsic(lower, "llvm.fabs", type, &value, 1)
                             : magnitude(lower, value, node_is_signed(node->operands[0]));
    }
}

static LLVMValueRef pair(Lower *lower, Node *node, LLVMTypeRef type) {
    LLVMValueRef result = LLVMConstNull(type);
    for (unsigned i = 0; i < 2; i++)
        result =
            LLVMBuildInsertValue(lower->builder, result, value_of(lower, node->operands[i]), i, "");
    return result;
}

static LLVMValueRef read_place(Lower *lower, Node *node, LLVMTypeRef type) {
    Node *inner = node->count ? node->operands[0] : node;
    if (node->kind == NODE_VIEW_CONVERT_EXPR && !type_is_compound(inner->type) &&
        !type_is_compound(node->type))
        return value_as(lower, inner, type);
    if (node->kind == NODE_REALPART_EXPR || node->kind == NODE_IMAGPART_EXPR)
        return LLVMBuildExtractValue(lower->builder, value_of(lower, inner),
                                     node->kind == NODE_IMAGPART_EXPR, "");
    Place place = place_of(lower, node);
    return memory_load(lower, &place);
}

LLVMValueRef value_of(Lower *lower, Node *node) {
    LLVMBuilderRef builder = lower->builder;
    if (node->kind == NODE_UNKNOWN)
        lower_refuse(lower, "GCC's operation '%s'", node->name);
    LLVMTypeRef type = type_of_value(lower, node->type);
    Node **operands = node->operands;
    if (node_is_place(node))
        return read_place(lower, node, type);
    if (node->type->kind == NODE_COMPLEX_TYPE && node->kind >= NODE_NEGATE_EXPR &&
        node->kind != NODE_COMPLEX_EXPR && node->kind != NODE_COND_EXPR)
        lower_refuse(lower, "arithmetic on GCC's complex type");
    if (operations[node->kind].with_sign)
        return arithmetic(lower, node);
    if (comparisons[node->kind].real)
        return value_cast(lower, value_condition(lower, node), type, false);
    switch (node->kind) {
    case NODE_SSA_NAME:
        /* A stand-in, until memory_define() meets the definition. */
        if (!node->lowered)
            node->lowered = LLVMBuildFreeze(lower->entry_builder, LLVMGetPoison(type), "");
        return node->lowered;
    case NODE_INTEGER_CST:
    case NODE_REAL_CST:
        return constant_scalar(lower, node);
    case NODE_CONST_DECL:
        return value_as(lower, operands[0], type);
    case NODE_ADDR_EXPR:
        return value_cast(lower, place_address(lower, operands[0]), type, false);
    case NODE_NOP_EXPR:
    case NODE_CONVERT_EXPR:
    case NODE_NON_LVALUE_EXPR:
    case NODE_PAREN_EXPR:
    case NODE_FLOAT_EXPR:
    case NODE_FIX_TRUNC_EXPR:
        return conversion(lower, node, type);
    case NODE_NEGATE_EXPR:
    case NODE_BIT_NOT_EXPR:
    case NODE_TRUTH_NOT_EXPR:
    case NODE_ABS_EXPR:
    case NODE_ABSU_EXPR:
        return unary(lower, node, type);
    case NODE_MIN_EXPR:
    case NODE_MAX_EXPR:
        return extreme(lower, node, type);
    case NODE_POINTER_PLUS_EXPR: {
        LLVMValueRef base = value_as(lower, operands[0], lower->ptr);
        LLVMValueRef bytes = value_as(lower, operands[1], lower->i64);
        return LLVMBuildGEP2(builder, lower->i8, base, &bytes, 1, "");
    }
    case NODE_LROTATE_EXPR:
    case NODE_RROTATE_EXPR: {
        LLVMValueRef value = value_as(lower, operands[0], type);
        return value_intrinsic(
            lower, node->kind == NODE_LROTATE_EXPR ? "llvm.fshl" : "llvm.fshr", type,
            (LLVMValueRef[]){value, value, value_as(lower, operands[1], type)}, 3);
    }
    case NODE_COND_EXPR: {
        LLVMValueRef condition = value_condition(lower, operands[0]);
        LLVMValueRef yes = value_as(lower, operands[1], type);
        return LLVMBuildSelect(builder, condition, yes, value_as(lower, operands[2], type), "");
    }
    case NODE_COMPLEX_EXPR:
    case NODE_COMPLEX_CST:
        return pair(lower, node, type);
    default:
        lower_refuse(lower, "an aggregate where a scalar is expected");
    }
}
