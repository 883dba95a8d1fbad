/* Arithmetic, comparisons and conversions. The IR's integers have no sign and C's do, so each
 * operation converts its operands to the sign that it needs, and otherwise leaves theirs alone.
 * What must not overflow is signed, and what wraps is unsigned. */
#include "body.h"

typedef enum { SIGN_ANY, SIGN_UNSIGNED, SIGN_SIGNED, SIGN_BY_NSW } Sign;

static const struct {
    TreeOp op;
    Sign sign;
} binaries[] = {
    [LLVMAdd] = {TREE_ADD, SIGN_BY_NSW},
    [LLVMSub] = {TREE_SUBTRACT, SIGN_BY_NSW},
    [LLVMMul] = {TREE_MULTIPLY, SIGN_BY_NSW},
    [LLVMUDiv] = {TREE_DIVIDE, SIGN_UNSIGNED},
    [LLVMSDiv] = {TREE_DIVIDE, SIGN_SIGNED},
    [LLVMURem] = {TREE_REMAINDER, SIGN_UNSIGNED},
    [LLVMSRem] = {TREE_REMAINDER, SIGN_SIGNED},
    [LLVMShl] = {TREE_SHIFT_LEFT, SIGN_UNSIGNED},
    [LLVMLShr] = {TREE_SHIFT_RIGHT, SIGN_UNSIGNED},
    [LLVMAShr] = {TREE_SHIFT_RIGHT, SIGN_SIGNED},
    [LLVMAnd] = {TREE_BIT_AND, SIGN_ANY},
    [LLVMOr] = {TREE_BIT_OR, SIGN_ANY},
    [LLVMXor] = {TREE_BIT_XOR, SIGN_ANY},
    [LLVMFAdd] = {TREE_ADD, SIGN_ANY},
    [LLVMFSub] = {TREE_SUBTRACT, SIGN_ANY},
    [LLVMFMul] = {TREE_MULTIPLY, SIGN_ANY},
    [LLVMFDiv] = {TREE_DIVIDE, SIGN_ANY},
};

/* A bool may stand for an i1 or for an i8, so the IR must say which. */
TreeExpr *with_sign(Unit *u, TreeExpr *value, LLVMTypeRef type, bool is_signed) {
    unsigned bits = LLVMGetIntTypeWidth(type);
    if (bits == 1)
        return is_signed ? unary(u, TREE_NEGATE, u->int_type, convert(u, value, u->int_type))
                         : value;
    return value->type == u->bool_type ? value
                                       : convert(u, value, integer_type(u, bits, is_signed));
}

static TreeExpr *operand_as(Body *b, const Op *op, unsigned index, bool is_signed) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(op->ir, index));
    return with_sign(b->unit, op->operands[index]->expr, type, is_signed);
}

/* Where either sign will do, the one that needs the fewest casts. */
static bool prefers_signed(const TreeExpr *a, const TreeExpr *b) {
    const TreeExpr *pair[] = {a, b};
    bool is_signed = true;
    for (int i = 0; i < 2; i++) {
        const TreeExpr *inner = narrowest((TreeExpr *)pair[i]);
        is_signed &= inner->op == TREE_NUMBER || pair[i]->type->is_signed ||
                     inner->type->size < pair[i]->type->size || inner->type->kind == TREE_BOOL;
    }
    return is_signed;
}

static bool is_number(const TreeExpr *expr, __int128 value) {
    return expr->op == TREE_NUMBER && expr->bits == ((TreeBits)value & tree_mask(expr->type->bits));
}

static TreeExpr *build_bool_operation(Unit *u, const Op *op) {
    TreeExpr *a = op->operands[0]->expr, *b = op->operands[1]->expr;
    TreeOp kind = op->opcode == LLVMOr                             ? TREE_BIT_OR
                  : op->opcode == LLVMAnd || op->opcode == LLVMMul ? TREE_BIT_AND
                                                                   : TREE_BIT_XOR;
    if (op->opcode >= LLVMUDiv && op->opcode <= LLVMAShr)
        return NULL;
    if (kind == TREE_BIT_XOR && b->op == TREE_NUMBER && b->bits)
        return negation(u, a);
    if (kind != TREE_BIT_XOR && !tree_has_effects(b))
        return binary(u, kind == TREE_BIT_OR ? TREE_OR : TREE_AND, u->bool_type, a, b);
    return convert(
        u, binary(u, kind, u->int_type, convert(u, a, u->int_type), convert(u, b, u->int_type)),
        u->bool_type);
}

/* Clang's name is all that tells p - q from the difference of two integers that were pointers. */
static TreeExpr *build_distance(Body *b, const Op *op) {
    Unit *u = b->unit;
    uint64_t size = 1;
    if (op->opcode == LLVMSDiv && op->operands[0]->is_nested &&
        op->operands[1]->expr->op == TREE_NUMBER && LLVMGetExact(op->ir)) {
        size = (uint64_t)op->operands[1]->expr->bits;
        op = op->operands[0];
    }
    if (!b->is_raw || op->opcode != LLVMSub || !text_starts_with(ir_name(op->ir), "sub.ptr.sub"))
        return NULL;
    TreeExpr *pair[2];
    for (int i = 0; i < 2; i++) {
        pair[i] = op->operands[i]->expr;
        if (pair[i]->op != TREE_CAST || pair[i]->operands[0]->type->kind != TREE_POINTER)
            return NULL;
        pair[i] = pair[i]->operands[0];
    }
    const TreeType *target = complete(u, pair[pair[0]->op == TREE_ADDRESS]->type->target);
    if (target->size != size && target->kind == TREE_ARRAY)
        target = target->target;
    if (target->size != size && size != 1)
        return NULL;
    uint32_t qualifiers =
        (pair[0]->type->qualifiers | pair[1]->type->qualifiers) & (TREE_CONST | TREE_VOLATILE);
    const TreeType *type =
        tree_pointer(u->program, target->size == size ? target : u->char_type, qualifiers);
    return binary(u, TREE_DISTANCE, u->long_type, convert(u, pair[0], type),
                  convert(u, pair[1], type));
}

static TreeExpr *build_integer_operation(Body *b, const Op *op) {
    Unit *u = b->unit;
    TreeOp kind = binaries[op->opcode].op;
    Sign sign = binaries[op->opcode].sign;
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(op->ir));
    bool is_signed = sign == SIGN_SIGNED;
    if (sign == SIGN_ANY || (sign == SIGN_BY_NSW && bits < 32))
        is_signed = prefers_signed(op->operands[0]->expr, op->operands[1]->expr);
    else if (sign == SIGN_BY_NSW)
        is_signed = LLVMGetNSW(op->ir) && op->is_certain;
    /* Narrow operands are widened to an int, unless the result could overflow that. */
    bool could_overflow =
        kind == TREE_SHIFT_LEFT || (kind == TREE_MULTIPLY && bits == 16 && !is_signed);
    const TreeType *type =
        bits >= 32 ? integer_type(u, bits, is_signed) : integer_type(u, 32, !could_overflow);
    TreeExpr *x = convert(u, operand_as(b, op, 0, is_signed), type), *y = op->operands[1]->expr,
             *result;

    if (kind == TREE_SHIFT_LEFT || kind == TREE_SHIFT_RIGHT) {
        const TreeType *amount = bits >= 32 && y->type->bits == bits ? y->type : type;
        y = convert(u, bits >= 32 ? y : operand_as(b, op, 1, false), amount);
        if (!op->is_certain && (y->op != TREE_NUMBER || y->bits >= bits))
            y = binary(u, TREE_BIT_AND, amount, y, number(u, amount, bits - 1));
        result = binary(u, kind, type, x, y);
    } else {
        bool adds_negative = kind == TREE_ADD && y->op == TREE_NUMBER && y->bits >> (bits - 1) &&
                             y->bits << (129 - bits);
        y = adds_negative ? number(u, type, -y->bits & tree_mask(bits))
                          : convert(u, operand_as(b, op, 1, is_signed), type);
        if (kind == TREE_SUBTRACT && is_number(x, 0))
            result = unary(u, TREE_NEGATE, type, y);
        else if (kind == TREE_BIT_XOR && is_number(op->operands[1]->expr, -1))
            result = unary(u, TREE_COMPLEMENT, type, x);
        else
            result = binary(u, adds_negative ? TREE_SUBTRACT : kind, type, x, y);
    }
    return convert(u, result, integer_type(u, bits, is_signed));
}

static TreeExpr *compare_pointers(Body *b, const Op *op, TreeOp kind, bool is_signed) {
    Unit *u = b->unit;
    TreeExpr *x = op->operands[0]->expr, *y = op->operands[1]->expr;
    const TreeType *type =
        x->op == TREE_NUMBER || (x->op == TREE_ADDRESS && y->op != TREE_NUMBER) ? y->type : x->type;
    bool orders = kind > TREE_NOT_EQUAL;
    if (type->target->kind == TREE_ARRAY && (x->op == TREE_ADDRESS || y->op == TREE_ADDRESS))
        type = tree_pointer(u->program, type->target->target, 0);
    /* The optimizer orders pointers into different objects, which C may not. */
    if (orders && (is_signed || !b->is_raw || type->target->kind == TREE_FUNCTION ||
                   x->op == TREE_NUMBER || y->op == TREE_NUMBER))
        type = is_signed ? u->long_type : u->size_type;
    return binary(u, kind, u->bool_type, convert(u, x, type), convert(u, y, type));
}

static TreeExpr *build_comparison(Body *b, const Op *op) {
    static const TreeOp kinds[] = {TREE_EQUAL, TREE_NOT_EQUAL,  TREE_GREATER, TREE_GREATER_EQUAL,
                                   TREE_LESS,  TREE_LESS_EQUAL, TREE_GREATER, TREE_GREATER_EQUAL,
                                   TREE_LESS,  TREE_LESS_EQUAL};
    Unit *u = b->unit;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(op->ir);
    TreeOp kind = kinds[predicate - LLVMIntEQ];
    TreeExpr *x = op->operands[0]->expr, *y = op->operands[1]->expr;
    if (kind <= TREE_NOT_EQUAL && y->op == TREE_NUMBER && !y->bits &&
        (text_starts_with(ir_name(op->ir), "tobool") || narrowest(x)->type == u->bool_type))
        return kind == TREE_EQUAL ? negation(u, convert(u, x, u->bool_type))
                                  : convert(u, x, u->bool_type);
    if (x->type->kind == TREE_POINTER)
        return compare_pointers(b, op, kind, predicate >= LLVMIntSGT);
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(op->ir, 0)));
    bool is_signed =
        kind <= TREE_NOT_EQUAL ? bits > 1 && prefers_signed(x, y) : predicate >= LLVMIntSGT;
    const TreeType *type = bits < 32 ? u->int_type : integer_type(u, bits, is_signed);
    return binary(u, kind, u->bool_type, convert(u, operand_as(b, op, 0, is_signed), type),
                  convert(u, operand_as(b, op, 1, is_signed), type));
}

static TreeExpr *build_float_comparison(Unit *u, const Op *op) {
    static const TreeOp kinds[] = {[LLVMRealOEQ] = TREE_EQUAL,
                                   [LLVMRealOGT] = TREE_GREATER,
                                   [LLVMRealOGE] = TREE_GREATER_EQUAL,
                                   [LLVMRealOLT] = TREE_LESS,
                                   [LLVMRealOLE] = TREE_LESS_EQUAL};
    TreeExpr *x = op->operands[0]->expr, *y = op->operands[1]->expr, *test;
    /* Each unordered predicate is the opposite of an ordered one. */
    unsigned predicate = LLVMGetFCmpPredicate(op->ir);
    unsigned ordered = predicate >= LLVMRealUNO ? LLVMRealPredicateTrue - predicate : predicate;
    const TreeType *truth = u->bool_type;
    if (ordered == LLVMRealPredicateFalse) {
        test = zero(u, truth);
    } else if (ordered == LLVMRealONE) {
        test = binary(u, TREE_OR, truth, binary(u, TREE_LESS, truth, x, y),
                      binary(u, TREE_GREATER, truth, x, y));
    } else if (ordered == LLVMRealORD) {
        test = binary(u, TREE_EQUAL, truth, x, x);
        if (!is_number(y, 0) && y != x)
            test = binary(u, TREE_AND, truth, test, binary(u, TREE_EQUAL, truth, y, y));
    } else {
        test = binary(u, kinds[ordered], truth, x, y);
    }
    return ordered == predicate ? test : negation(u, test);
}

static TreeExpr *build_conversion(Body *b, const Op *op, const TreeType *type) {
    Unit *u = b->unit;
    TreeExpr *x = op->operands[0]->expr;
    if (type == u->bool_type && op->opcode != LLVMBitCast) {
        const TreeType *word = x->type->bits > 32 && x->type->kind == TREE_INTEGER ? x->type
                               : x->type->kind == TREE_POINTER                     ? u->size_type
                                                                                   : u->int_type;
        x = narrowest(x);
        return x->type == type
                   ? x
                   : convert(u,
                             binary(u, TREE_BIT_AND, word, convert(u, x, word), number(u, word, 1)),
                             type);
    }
    switch (op->opcode) {
    case LLVMZExt:
        x = operand_as(b, op, 0, false);
        return convert(u, x, integer_type(u, type->bits, x->type->size < 4));
    case LLVMSExt:
    case LLVMSIToFP:
        return convert(u, operand_as(b, op, 0, true), type);
    case LLVMUIToFP:
        return convert(u, operand_as(b, op, 0, false), type);
    case LLVMIntToPtr:
        return convert(
            u, x->type->bits == 64 ? x : convert(u, operand_as(b, op, 0, false), u->size_type),
            type);
    case LLVMPtrToInt:
    case LLVMPtrToAddr:
        return convert(u, convert(u, x, u->size_type), integer_type(u, type->bits, false));
    case LLVMFPToUI:
        return convert(u, x, integer_type(u, type->bits, false));
    case LLVMTrunc:
        return convert(u, x, integer_type(u, type->bits, narrowest(x)->type->is_signed));
    case LLVMBitCast:
        return x->type->kind == type->kind && type->kind <= TREE_POINTER ? x
                                                                         : reinterpret(u, x, type);
    default:
        return convert(u, x, type);
    }
}

TreeExpr *build_arithmetic(Body *b, Op *op) {
    Unit *u = b->unit;
    const TreeType *type = value_type(u, LLVMTypeOf(op->ir));
    if (op->opcode != LLVMBitCast &&
        (tree_is_record(type) || !op->count || tree_is_record(op->operands[0]->expr->type)))
        return NULL;
    if ((op->opcode >= LLVMTrunc && op->opcode <= LLVMBitCast) || op->opcode == LLVMPtrToAddr)
        return build_conversion(b, op, type);
    if (op->opcode == LLVMICmp)
        return build_comparison(b, op);
    if (op->opcode == LLVMFCmp)
        return build_float_comparison(u, op);
    if (op->opcode == LLVMFNeg)
        return unary(u, TREE_NEGATE, type, op->operands[0]->expr);
    if (op->opcode >= COUNT_OF(binaries) || !binaries[op->opcode].op)
        return NULL;
    if (type->kind == TREE_FLOAT)
        return binary(u, binaries[op->opcode].op, type, op->operands[0]->expr,
                      op->operands[1]->expr);
    if (type == u->bool_type)
        return build_bool_operation(u, op);
    TreeExpr *special = build_bit_field_read(b, op);
    special = special ? special : build_distance(b, op);
    return special ? special : build_integer_operation(b, op);
}
