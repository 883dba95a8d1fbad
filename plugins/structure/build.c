/* Constructors of expressions. Each gives an expression with the meaning that was asked for, in the
 * simplest form that it can see, and changes none of its arguments. */
#include "unit.h"

TreeExpr *number(Unit *u, const TreeType *type, TreeBits bits) {
    TreeExpr *expr = tree_expr(u->program, TREE_NUMBER, type, 0);
    expr->bits = type->kind == TREE_BOOL ? bits != 0 : bits & tree_mask(type->bits);
    return expr;
}

TreeExpr *zero(Unit *u, const TreeType *type) {
    bool is_scalar = type->kind <= TREE_POINTER;
    return is_scalar ? number(u, type, 0) : tree_expr(u->program, TREE_LIST, type, 0);
}

TreeExpr *use_symbol(Unit *u, TreeSymbol *symbol) {
    TreeExpr *expr = tree_expr(u->program, TREE_SYMBOL, symbol->type, 0);
    expr->symbol = symbol;
    expr->qualifiers = symbol->qualifiers;
    return expr;
}

TreeExpr *unary(Unit *u, TreeOp op, const TreeType *type, TreeExpr *a) {
    TreeExpr *expr = tree_expr(u->program, op, type, 1);
    expr->operands[0] = a;
    return expr;
}

TreeExpr *binary(Unit *u, TreeOp op, const TreeType *type, TreeExpr *a, TreeExpr *b) {
    TreeExpr *expr = tree_expr(u->program, op, type, 2);
    expr->operands[0] = a;
    expr->operands[1] = b;
    return expr;
}

TreeExpr *assign(Unit *u, TreeExpr *target, TreeExpr *value) {
    return binary(u, TREE_ASSIGN, target->type, target, convert(u, value, target->type));
}

const TreeField *field_of(const TreeExpr *expr) {
    return expr->op == TREE_MEMBER ? &expr->operands[0]->type->fields[expr->field] : NULL;
}

/* ---- Truth ---------------------------------------------------------------------------------- */

static bool is_truth(const TreeExpr *expr, bool truth) {
    return expr->op == TREE_NUMBER && expr->type->kind == TREE_BOOL && expr->bits == truth;
}

TreeExpr *negation(Unit *u, TreeExpr *condition) {
    static const TreeOp opposites[TREE_OP_COUNT] = {[TREE_EQUAL] = TREE_NOT_EQUAL,
                                                    [TREE_NOT_EQUAL] = TREE_EQUAL,
                                                    [TREE_LESS] = TREE_GREATER_EQUAL,
                                                    [TREE_GREATER_EQUAL] = TREE_LESS,
                                                    [TREE_LESS_EQUAL] = TREE_GREATER,
                                                    [TREE_GREATER] = TREE_LESS_EQUAL,
                                                    [TREE_AND] = TREE_OR,
                                                    [TREE_OR] = TREE_AND};
    TreeOp op = condition->op;
    TreeExpr **operands = condition->operands, *opposite;
    if (op == TREE_NOT)
        return operands[0];
    if (op == TREE_NUMBER)
        return number(u, u->bool_type, !condition->bits);
    if (op == TREE_COMMA)
        return binary(u, op, u->bool_type, operands[0], negation(u, operands[1]));
    if (op == TREE_AND || op == TREE_OR)
        opposite = binary(u, opposites[op], u->bool_type, negation(u, operands[0]),
                          negation(u, operands[1]));
    else if (opposites[op] && (op <= TREE_NOT_EQUAL || operands[0]->type->kind != TREE_FLOAT))
        opposite = binary(u, opposites[op], u->bool_type, operands[0], operands[1]);
    else
        opposite = unary(u, TREE_NOT, u->bool_type, condition);
    opposite->location = condition->location;
    return opposite;
}

/* A type for a value that is one of these two. */
static const TreeType *shared_type(Unit *u, const TreeExpr *a, const TreeExpr *b) {
    const TreeType *type = a->op == TREE_NUMBER || a->type->kind == TREE_BOOL ? b->type : a->type;
    if (type->kind == TREE_BOOL)
        return a->type;
    if (type->kind != TREE_POINTER)
        return type;
    if (type->target->kind == TREE_VOID && b->op != TREE_NUMBER)
        type = b->type;
    if (type->target->kind == TREE_ARRAY && (a->op == TREE_ADDRESS || b->op == TREE_ADDRESS))
        type = tree_pointer(u->program, type->target->target, 0);
    /* Compilers do not keep the attributes of the pointers. */
    uint32_t qualifiers =
        (a->type->qualifiers | b->type->qualifiers) & (TREE_CONST | TREE_VOLATILE);
    return tree_pointer(u->program, type->target,
                        type->target->kind == TREE_FUNCTION ? 0 : qualifiers);
}

TreeExpr *choice(Unit *u, TreeExpr *condition, TreeExpr *a, TreeExpr *b) {
    const TreeType *type = shared_type(u, a, b);
    a = convert(u, a, type);
    b = convert(u, b, type);
    if (a->op == TREE_NUMBER && b->op == TREE_NUMBER && type == u->bool_type && a->bits != b->bits)
        return a->bits ? condition : negation(u, condition);
    if (is_truth(b, false) || is_truth(b, true))
        return binary(u, b->bits ? TREE_OR : TREE_AND, type,
                      b->bits ? negation(u, condition) : condition, a);
    if (is_truth(a, false) || is_truth(a, true))
        return binary(u, a->bits ? TREE_OR : TREE_AND, type,
                      a->bits ? condition : negation(u, condition), b);
    TreeExpr *expr = tree_expr(u->program, TREE_CHOICE, type, 3);
    expr->operands[0] = condition;
    expr->operands[1] = a;
    expr->operands[2] = b;
    return expr;
}

/* ---- Conversions ---------------------------------------------------------------------------- */

static bool is_integral(const TreeType *type) {
    return type->kind == TREE_INTEGER || type->kind == TREE_BOOL;
}

static uint32_t value_bits(const TreeExpr *integer) {
    const TreeField *field = field_of(integer);
    if (field && field->bit_width)
        return field->bit_width;
    return integer->type->kind == TREE_BOOL ? 1 : integer->type->bits;
}

static bool is_integer_cast(const TreeExpr *expr) {
    return expr->op == TREE_CAST && expr->type->kind == TREE_INTEGER &&
           is_integral(expr->operands[0]->type);
}

static bool keeps_value(const TreeExpr *cast) {
    const TreeExpr *from = cast->operands[0];
    if (from->type->is_signed == cast->type->is_signed)
        return value_bits(from) <= cast->type->bits;
    return !from->type->is_signed && value_bits(from) < cast->type->bits;
}

TreeExpr *narrowest(TreeExpr *integer) {
    while (is_integer_cast(integer) && keeps_value(integer))
        integer = integer->operands[0];
    return integer;
}

TreeExpr *reinterpret(Unit *u, TreeExpr *expr, const TreeType *type) {
    if (expr->op == TREE_REINTERPRET && expr->operands[0]->type == type && tree_is_record(type))
        return expr->operands[0];
    if (expr->op == TREE_NUMBER && expr->type->bits == type->bits && type->bits)
        return number(u, type, expr->bits);
    return expr->type == type ? expr : unary(u, TREE_REINTERPRET, complete(u, type), expr);
}

/* The member of the same union that has the type already, or NULL. */
static TreeExpr *sibling(Unit *u, TreeExpr *expr, const TreeType *type) {
    const TreeType *outer = expr->op == TREE_MEMBER ? expr->operands[0]->type : type;
    if (outer->kind != TREE_UNION || field_of(expr)->bit_width || type->kind != expr->type->kind ||
        type->size != expr->type->size)
        return NULL;
    for (uint32_t i = 0; i < outer->field_count; i++)
        if (outer->fields[i].type == type && !outer->fields[i].bit_width &&
            outer->fields[i].qualifiers == field_of(expr)->qualifiers)
            return member(u, expr->operands[0], i);
    return NULL;
}

TreeExpr *convert(Unit *u, TreeExpr *expr, const TreeType *type) {
    const TreeType *from = expr->type;
    if (from == type)
        return expr;
    if (from->kind > TREE_POINTER || type->kind > TREE_POINTER)
        return reinterpret(u, expr, type);
    if (expr->op == TREE_NUMBER && from->kind != TREE_FLOAT && type->kind != TREE_FLOAT &&
        (type->kind != TREE_POINTER || !expr->bits))
        return number(u, type, (TreeBits)tree_value(expr));
    TreeExpr *other = sibling(u, expr, type);
    if (other)
        return other;
    if (from->kind == TREE_POINTER && type->kind == TREE_POINTER)
        return pointer_cast(u, expr, type);

    if (is_integer_cast(expr) && type->kind != TREE_POINTER) {
        TreeExpr *inner = expr->operands[0];
        bool cuts_more = type->kind == TREE_INTEGER && type->bits <= from->bits;
        bool keeps_zero = type->kind == TREE_BOOL && value_bits(inner) <= from->bits;
        if (cuts_more || keeps_zero || keeps_value(expr))
            return convert(u, inner, type);
    }
    bool is_address = expr->op == TREE_CAST && expr->operands[0]->type->kind == TREE_POINTER;
    if (is_address && from->bits == 64 && type->kind == TREE_INTEGER && type->bits == 64)
        return unary(u, TREE_CAST, type, expr->operands[0]);
    return unary(u, TREE_CAST, type, expr);
}
