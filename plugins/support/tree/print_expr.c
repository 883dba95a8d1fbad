/* Expressions as C. A conversion is left out only where C's own rules make exactly that conversion,
 * and each `put_` function says which of those rules its caller's position has. */
#include "printer.h"

/* `left` and `right` are the least levels that need no parentheses. Some are higher than C needs,
 * where readers and compilers' warnings expect parentheses. */
static const struct {
    const char *text;
    Level level, left, right;
} binaries[TREE_OP_COUNT] = {
    [TREE_ADD] = {"+", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [TREE_SUBTRACT] = {"-", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [TREE_MULTIPLY] = {"*", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [TREE_DIVIDE] = {"/", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [TREE_REMAINDER] = {"%", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [TREE_SHIFT_LEFT] = {"<<", LEVEL_SHIFT, LEVEL_PREFIX, LEVEL_PREFIX},
    [TREE_SHIFT_RIGHT] = {">>", LEVEL_SHIFT, LEVEL_PREFIX, LEVEL_PREFIX},
    [TREE_BIT_AND] = {"&", LEVEL_BIT_AND, LEVEL_PREFIX, LEVEL_PREFIX},
    [TREE_BIT_OR] = {"|", LEVEL_BIT_OR, LEVEL_PREFIX, LEVEL_PREFIX},
    [TREE_BIT_XOR] = {"^", LEVEL_BIT_XOR, LEVEL_PREFIX, LEVEL_PREFIX},
    [TREE_OFFSET] = {"+", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [TREE_DISTANCE] = {"-", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [TREE_EQUAL] = {"==", LEVEL_EQUAL, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_NOT_EQUAL] = {"!=", LEVEL_EQUAL, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_LESS] = {"<", LEVEL_ORDER, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_LESS_EQUAL] = {"<=", LEVEL_ORDER, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_GREATER] = {">", LEVEL_ORDER, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_GREATER_EQUAL] = {">=", LEVEL_ORDER, LEVEL_SHIFT, LEVEL_SHIFT},
    [TREE_AND] = {"&&", LEVEL_AND, LEVEL_AND, LEVEL_AND},
    [TREE_OR] = {"||", LEVEL_OR, LEVEL_BIT_OR, LEVEL_BIT_OR},
};

static const TreeType int_type = {.kind = TREE_INTEGER, .bits = 32, .is_signed = true};

/* ---- The types that C gives to what is printed ---------------------------------------------- */

static bool is_arithmetic(const TreeType *type) {
    return type->kind == TREE_BOOL || type->kind == TREE_INTEGER || type->kind == TREE_FLOAT;
}

static bool same_arithmetic(const TreeType *a, const TreeType *b) {
    return a && b && a->kind == b->kind && a->bits == b->bits && a->is_signed == b->is_signed;
}

static const TreeType *promoted(const TreeType *type) {
    bool is_small = type->kind == TREE_BOOL || (type->kind == TREE_INTEGER && type->bits < 32);
    return is_small ? &int_type : type;
}

/* The type of an operand after promotion. NULL for wide bit-fields, where compilers differ. */
static const TreeType *type_in_c(const TreeExpr *expr) {
    const TreeExpr *place = expr;
    while (place->op == TREE_COMMA)
        place = place->operands[1];
    if (place->op >= TREE_ASSIGN && place->op <= TREE_POST_DECREMENT)
        place = place->operands[0];
    uint32_t width =
        place->op == TREE_MEMBER ? place->operands[0]->type->fields[place->field].bit_width : 0;
    if (width == 0 || width == expr->type->bits || expr->type->bits < 32)
        return promoted(expr->type);
    return width < 32 && place == expr ? &int_type : NULL;
}

/* The usual arithmetic conversions. */
static const TreeType *common_type(const TreeType *a, const TreeType *b) {
    if (!a || !b)
        return NULL;
    if (a->kind != b->kind)
        return a->kind == TREE_FLOAT ? a : b;
    if (a->bits != b->bits)
        return a->bits > b->bits ? a : b;
    return a->is_signed ? b : a;
}

static bool is_integer_number(const TreeExpr *expr) {
    return expr->op == TREE_NUMBER && expr->type->kind == TREE_INTEGER;
}

static bool fits_int(const TreeExpr *expr) {
    return is_integer_number(expr) && tree_value(expr) >= (expr->type->is_signed ? INT32_MIN : 0) &&
           tree_value(expr) <= INT32_MAX;
}

static const TreeExpr *without_conversion(const TreeExpr *expr) {
    bool converts = expr->op == TREE_CAST && is_arithmetic(expr->type) &&
                    is_arithmetic(expr->operands[0]->type);
    return converts ? expr->operands[0] : expr;
}

/* The type of what put_bare() prints. */
static const TreeType *bare_type(const TreeExpr *expr) {
    return fits_int(expr) ? &int_type : type_in_c(without_conversion(expr));
}

NumberStyle style_beside(const TreeExpr *expr) {
    const TreeType *type = without_conversion(expr)->type;
    return type->kind == TREE_INTEGER ? type : STYLE_PLAIN;
}

/* ---- Operands ------------------------------------------------------------------------------- */

static void put_cast(Printer *p, const TreeType *type) {
    put(p, "(");
    put_declaration(p, type, 0, "");
    put(p, ")");
}

/* Without its own conversion. */
static void put_bare(Printer *p, const TreeExpr *expr, Level least, NumberStyle style) {
    if (p->allocated && is_integer_number(expr) && expr->bits == p->allocated->size &&
        expr->type->bits == 64 && !expr->type->is_signed) {
        need_definition(p, p->allocated);
        put(p, "sizeof");
        put_cast(p, p->allocated);
    } else if (is_integer_number(expr)) {
        put_integer(p, tree_value(expr), fits_int(expr) ? &int_type : expr->type, style);
    } else {
        put_expr(p, without_conversion(expr), least);
    }
}

/* With just its own type, once C has promoted it. */
static void put_exact(Printer *p, const TreeExpr *expr, Level least) {
    const TreeType *type = promoted(expr->type);
    if (!is_arithmetic(type)) {
        put_expr(p, expr, least);
    } else if (expr->type == type && same_arithmetic(bare_type(expr), type)) {
        put_bare(p, expr, least, STYLE_PLAIN);
    } else {
        if (!same_arithmetic(type_in_c(expr), type)) {
            put_cast(p, expr->type);
            least = LEVEL_PREFIX;
        }
        put_expr(p, expr, least);
    }
}

void put_promoted(Printer *p, const TreeExpr *expr) {
    put_exact(p, expr, LEVEL_ASSIGN);
}

static bool is_null(const TreeExpr *expr) {
    return expr->op == TREE_NUMBER && expr->type->kind == TREE_POINTER;
}

/* Whether an assignment turns one pointer into the other without complaint. */
static bool converts_silently(const TreeType *from, const TreeType *to) {
    if (from->kind != TREE_POINTER || to->kind != TREE_POINTER ||
        (from->qualifiers & ~to->qualifiers & (TREE_CONST | TREE_VOLATILE)))
        return false;
    if (from->target == to->target)
        return true;
    return (from->target->kind == TREE_VOID || to->target->kind == TREE_VOID) &&
           from->target->kind != TREE_FUNCTION && to->target->kind != TREE_FUNCTION;
}

static void put_pointer(Printer *p, const TreeExpr *expr, Level least) {
    const TreeExpr *call = expr->op == TREE_CAST ? expr->operands[0] : expr;
    const TreeSymbol *callee = call != expr && call->op == TREE_CALL ? tree_callee(call) : NULL;
    const TreeType *outer = p->allocated;
    if (callee && text_ends_with(callee->name, "alloc") && expr->type->target->size > 1)
        p->allocated = expr->type->target;
    if (is_null(expr))
        put(p, "NULL");
    else if (expr->op == TREE_CAST && converts_silently(expr->operands[0]->type, expr->type))
        put_expr(p, expr->operands[0], least);
    else
        put_expr(p, expr, least);
    p->allocated = outer;
}

void put_converted(Printer *p, const TreeExpr *expr) {
    bool rounds = expr->op == TREE_CAST && expr->type->kind == TREE_INTEGER &&
                  expr->operands[0]->type->kind == TREE_FLOAT;
    if (expr->type->kind == TREE_POINTER)
        put_pointer(p, expr, LEVEL_ASSIGN);
    else if (rounds)
        put_expr(p, expr, LEVEL_ASSIGN);
    else
        put_bare(p, expr, LEVEL_ASSIGN, style_beside(expr));
}

static void put_truth(Printer *p, const TreeExpr *expr, Level least) {
    /* Widening keeps a value's truth, and so does turning it into a bool. */
    while (expr->op == TREE_CAST &&
           (expr->type->kind == TREE_BOOL || expr->operands[0]->type->kind == TREE_BOOL))
        expr = expr->operands[0];
    put_expr(p, expr, least);
}

void put_condition(Printer *p, const TreeExpr *expr) {
    put_truth(p, expr, LEVEL_CHOICE);
}

/* An index or the amount of a shift, whose type does not matter. */
static void put_amount(Printer *p, const TreeExpr *expr, Level least) {
    if (fits_int(expr))
        put_bare(p, expr, least, STYLE_PLAIN);
    else
        put_exact(p, expr, least);
}

/* Two operands of one type, with `between` printed between them. */
static void put_pair(Printer *p, const TreeExpr *a, const TreeExpr *b, const char *between,
                     const Level least[2], NumberStyle style) {
    const TreeExpr *pair[] = {a, b};
    const TreeType *type = promoted(a->type);
    bool bare[] = {false, false};
    if (is_arithmetic(type) && type == a->type) {
        bare[0] = bare[1] = same_arithmetic(common_type(bare_type(a), bare_type(b)), type);
        bare[1] |= same_arithmetic(common_type(type, bare_type(b)), type);
        bare[0] |= !bare[1] && same_arithmetic(common_type(bare_type(a), type), type);
    }
    for (int i = 0; i < 2; i++) {
        put(p, i ? between : "");
        if (bare[i])
            put_bare(p, pair[i], least[i], style);
        else if (is_null(pair[i]) && !is_null(pair[!i]))
            put(p, "NULL");
        else if (is_integer_number(pair[i]))
            put_integer(p, tree_value(pair[i]), type, style);
        else
            put_exact(p, pair[i], least[i]);
    }
}

static NumberStyle style_of(const TreeExpr *expr) {
    if (expr->op >= TREE_BIT_AND && expr->op <= TREE_BIT_XOR)
        return STYLE_MASK;
    return expr->op >= TREE_EQUAL ? style_beside(expr->operands[0]) : STYLE_PLAIN;
}

static bool is_shift(TreeOp op) {
    return op == TREE_SHIFT_LEFT || op == TREE_SHIFT_RIGHT;
}

/* The sign and the amount, as in p - 1 for p + -1. */
static void put_step(Printer *p, const TreeExpr *amount, const char *plus, const char *minus,
                     Level least) {
    if (fits_int(amount) && tree_value(amount) < 0 && tree_value(amount) > INT32_MIN) {
        put(p, minus);
        put_integer(p, -tree_value(amount), &int_type, STYLE_PLAIN);
    } else {
        put(p, plus);
        put_amount(p, amount, least);
    }
}

static void put_binary(Printer *p, const TreeExpr *expr) {
    const TreeExpr *a = expr->operands[0], *b = expr->operands[1];
    Level least[] = {binaries[expr->op].left, binaries[expr->op].right};
    char between[8] = " ";
    strcat(strcat(between, binaries[expr->op].text), " "); // NOLINT(clang-analyzer-security.*)
    bool is_logical = expr->op == TREE_AND || expr->op == TREE_OR;
    if (a->op == expr->op && !is_shift(a->op) && (expr->type->kind != TREE_BOOL || is_logical))
        least[0] = binaries[expr->op].level;
    if (b->op == expr->op && is_logical)
        least[1] = binaries[expr->op].level;
    if (a->type->kind == TREE_POINTER && expr->op <= TREE_DISTANCE)
        need_definition(p, a->type->target);

    if (is_logical) {
        put_truth(p, a, least[0]);
        put(p, between);
        put_truth(p, b, least[1]);
    } else if (expr->op == TREE_OFFSET) {
        put_expr(p, a, least[0]);
        put_step(p, b, " + ", " - ", least[1]);
    } else if (is_shift(expr->op)) {
        put_exact(p, a, least[0]);
        put(p, between);
        put_amount(p, b, least[1]);
    } else {
        put_pair(p, a, b, between, least, style_of(expr));
    }
}

/* ---- Assignments ---------------------------------------------------------------------------- */

/* The operation of `x = x op y`, if `x op= y` means the same. */
static const TreeExpr *update_of(const TreeExpr *assign) {
    const TreeExpr *target = assign->operands[0], *update = without_conversion(assign->operands[1]);
    if (update->op < TREE_ADD || update->op > TREE_OFFSET)
        return NULL;
    const TreeExpr *old = update->operands[0];
    if (!tree_equal(old, target) && !tree_equal(without_conversion(old), target))
        return NULL;
    if (update->op == TREE_OFFSET)
        return update;
    const TreeType *type = type_in_c(target);
    return same_arithmetic(is_shift(update->op) ? type : common_type(type, update->type),
                           update->type)
               ? update
               : NULL;
}

/* Whether `x op= y` computes in the update's type, with y printed bare. */
static bool stays_in_type(const TreeExpr *target, const TreeExpr *update) {
    return update->op == TREE_OFFSET ||
           same_arithmetic(common_type(type_in_c(target), bare_type(update->operands[1])),
                           update->type);
}

/* "++" or "--", if that is all that the assignment does. */
static const char *increment_of(const TreeExpr *assign) {
    const TreeExpr *update = update_of(assign);
    if (!update || !fits_int(update->operands[1]) || !stays_in_type(assign->operands[0], update) ||
        assign->type->kind == TREE_BOOL)
        return NULL;
    __int128 step = tree_value(update->operands[1]) * (update->op == TREE_SUBTRACT ? -1 : 1);
    bool adds = update->op == TREE_ADD || update->op == TREE_SUBTRACT || update->op == TREE_OFFSET;
    return adds && step == 1 ? "++" : adds && step == -1 ? "--" : NULL;
}

static void put_assignment(Printer *p, const TreeExpr *assign, bool is_effect) {
    const TreeExpr *target = assign->operands[0], *update = update_of(assign);
    const char *increment = increment_of(assign);
    if (update && update->op == TREE_OFFSET)
        need_definition(p, target->type->target);
    if (increment) {
        put(p, is_effect ? "" : increment);
        put_expr(p, target, is_effect ? LEVEL_POSTFIX : LEVEL_PREFIX);
        put(p, is_effect ? increment : "");
        return;
    }
    put_expr(p, target, LEVEL_PREFIX);
    if (!update) {
        put(p, " = ");
        put_converted(p, assign->operands[1]);
    } else if (update->op == TREE_OFFSET) {
        put_step(p, update->operands[1], " += ", " -= ", LEVEL_ASSIGN);
    } else {
        buffer_printf(p->out, " %s= ", binaries[update->op].text);
        if (is_shift(update->op))
            put_amount(p, update->operands[1], LEVEL_ASSIGN);
        else if (stays_in_type(target, update))
            put_bare(p, update->operands[1], LEVEL_ASSIGN, style_of(update));
        else
            put_exact(p, update->operands[1], LEVEL_ASSIGN);
    }
}

static void put_effect_at(Printer *p, const TreeExpr *expr, Level least) {
    if (expr->op == TREE_ASSIGN) {
        put_assignment(p, expr, true);
    } else if (expr->op > TREE_ASSIGN) {
        put_expr(p, expr, least);
    } else {
        put(p, "(void)");
        put_expr(p, expr, LEVEL_PREFIX);
    }
}

void put_effect(Printer *p, const TreeExpr *expr) {
    put_effect_at(p, expr, LEVEL_ASSIGN);
}

/* ---- Lists and the rest --------------------------------------------------------------------- */

enum { LIST_LINE = 80 };

void put_initializer(Printer *p, const TreeExpr *expr) {
    if (expr->op == TREE_STRING) {
        size_t size = expr->type->count;
        while (size && !expr->bytes[size - 1])
            size--;
        put_string(p, expr->bytes, size);
        return;
    }
    if (expr->op != TREE_LIST) {
        put_converted(p, expr);
        return;
    }
    const TreeType *type = expr->type;
    need_definition(p, type);
    put(p, "{");
    p->indent++;
    size_t line_start = p->out->size, shown = 0;
    for (uint32_t i = 0; i < expr->count; i++) {
        const char *name = NULL;
        bool is_empty = expr->operands[i]->op == TREE_LIST && !expr->operands[i]->count;
        if (tree_is_record(type) && (!(name = type->fields[expr->field + i].name) ||
                                     (is_empty && type->kind == TREE_STRUCT)))
            continue;
        bool is_row = !name && expr->operands[i]->op == TREE_LIST && expr->count > 3;
        put(p, shown ? "," : "");
        if (is_row || p->out->size - line_start > LIST_LINE) {
            put(p, "\n");
            line_start = p->out->size;
            put_line_start(p);
        } else if (shown) {
            put(p, " ");
        }
        if (name)
            buffer_printf(p->out, ".%s = ", name);
        put_initializer(p, expr->operands[i]);
        shown++;
    }
    p->indent--;
    put(p, shown || !type->size ? "}" : "0}");
}

/* The array in &array[0], which C turns into that pointer unasked. */
static const TreeExpr *decayed_array(const TreeExpr *expr) {
    const TreeExpr *first = expr->op == TREE_ADDRESS ? expr->operands[0] : expr;
    bool decays = first != expr && first->op == TREE_INDEX &&
                  first->operands[1]->op == TREE_NUMBER && first->operands[1]->bits == 0;
    return decays ? first->operands[0] : NULL;
}

static void put_subscript(Printer *p, const TreeExpr *expr) {
    const TreeExpr *base = expr->operands[0], *array = decayed_array(base);
    /* A pointer into a row may go on to the next row, but an index of that row may not. */
    if (expr->op == TREE_OFFSET && array && array->op != TREE_SYMBOL && array->op != TREE_STRING) {
        put(p, "(&");
        put_expr(p, base->operands[0], LEVEL_PREFIX);
        put(p, ")");
    } else {
        put_expr(p, base, LEVEL_POSTFIX);
    }
    put(p, "[");
    put_amount(p, expr->operands[1], LEVEL_ASSIGN);
    put(p, "]");
}

static void put_member(Printer *p, const TreeExpr *expr) {
    const TreeExpr *record = expr->operands[0];
    bool through_pointer = record->op == TREE_DEREF && record->operands[0]->op != TREE_OFFSET;
    need_definition(p, record->type);
    put_expr(p, through_pointer ? record->operands[0] : record, LEVEL_POSTFIX);
    put(p, through_pointer ? "->" : ".");
    put(p, record->type->fields[expr->field].name);
}

static void put_number(Printer *p, const TreeExpr *number) {
    const TreeType *type = number->type;
    if (type->kind == TREE_POINTER) {
        if (type->target->kind != TREE_VOID)
            put_cast(p, type);
        put(p, "NULL");
    } else if (type->kind == TREE_BOOL) {
        put(p, number->bits ? "true" : "false");
    } else if (type->kind == TREE_FLOAT) {
        put_float(p, number);
    } else {
        put_integer(p, tree_value(number), promoted(type), STYLE_PLAIN);
    }
}

static void put_symbol(Printer *p, const TreeSymbol *symbol) {
    if (symbol->storage == TREE_GLOBAL && !(p->symbol_states[symbol->id] & SYMBOL_MENTIONED))
        VEC_PUSH(p->mentioned, symbol);
    p->symbol_states[symbol->id] |= SYMBOL_MENTIONED;
    put(p, symbol->name);
}

static Level level_of(const TreeExpr *expr) {
    switch (expr->op) {
    case TREE_DEREF:
        return expr->operands[0]->op == TREE_OFFSET ? LEVEL_POSTFIX : LEVEL_PREFIX;
    case TREE_NUMBER:
    case TREE_ADDRESS:
    case TREE_CAST:
    case TREE_NEGATE:
    case TREE_COMPLEMENT:
    case TREE_NOT:
        return LEVEL_PREFIX;
    case TREE_CHOICE:
        return LEVEL_CHOICE;
    case TREE_COMMA:
        return LEVEL_COMMA;
    case TREE_ASSIGN:
        return increment_of(expr) ? LEVEL_PREFIX : LEVEL_ASSIGN;
    default:
        return binaries[expr->op].text ? binaries[expr->op].level : LEVEL_POSTFIX;
    }
}

static void put_operation(Printer *p, const TreeExpr *expr) {
    TreeExpr *const *operands = expr->operands;
    switch (expr->op) {
    case TREE_NUMBER:
        put_number(p, expr);
        break;
    case TREE_STRING:
        put_string(p, expr->bytes, expr->type->count - 1);
        break;
    case TREE_LIST:
        put_cast(p, expr->type);
        put_initializer(p, expr);
        break;
    case TREE_SYMBOL:
        put_symbol(p, expr->symbol);
        break;
    case TREE_DEREF:
        if (operands[0]->op == TREE_OFFSET) {
            put_subscript(p, operands[0]);
        } else {
            put(p, "*");
            put_expr(p, operands[0], LEVEL_PREFIX);
        }
        break;
    case TREE_MEMBER:
        put_member(p, expr);
        break;
    case TREE_INDEX:
        put_subscript(p, expr);
        break;
    case TREE_ADDRESS:
        put(p, operands[0]->type->kind == TREE_FUNCTION ? "" : "&");
        put_expr(p, operands[0], LEVEL_PREFIX);
        break;
    case TREE_CAST:
        put_cast(p, expr->type);
        put_expr(p, operands[0], LEVEL_PREFIX);
        break;
    case TREE_REINTERPRET:
        put(p, "(union { ");
        put_declaration(p, operands[0]->type, 0, "from");
        put(p, "; ");
        put_declaration(p, expr->type, 0, "to");
        put(p, "; }){.from = ");
        put_converted(p, operands[0]);
        put(p, "}.to");
        break;
    case TREE_NEGATE:
    case TREE_COMPLEMENT: {
        /* Two minus signs together would be another operator. */
        TreeOp inner = without_conversion(operands[0])->op;
        bool is_signed = inner == TREE_NEGATE || inner == TREE_NUMBER || inner == TREE_ASSIGN;
        put(p, expr->op == TREE_COMPLEMENT ? "~" : is_signed ? "- " : "-");
        put_exact(p, operands[0], LEVEL_PREFIX);
        break;
    }
    case TREE_NOT:
        put(p, "!");
        put_truth(p, operands[0], LEVEL_PREFIX);
        break;
    case TREE_CHOICE:
        put_truth(p, operands[0], LEVEL_OR);
        put(p, " ? ");
        put_pair(p, operands[1], operands[2], " : ", (Level[]){LEVEL_OR, LEVEL_CHOICE},
                 STYLE_PLAIN);
        break;
    case TREE_COMMA:
        put_effect_at(p, operands[0], LEVEL_ASSIGN);
        put(p, ", ");
        put_expr(p, operands[1], LEVEL_COMMA);
        break;
    case TREE_ASSIGN:
        put_assignment(p, expr, false);
        break;
    case TREE_POST_INCREMENT:
    case TREE_POST_DECREMENT:
        if (expr->type->kind == TREE_POINTER)
            need_definition(p, expr->type->target);
        put_expr(p, operands[0], LEVEL_POSTFIX);
        put(p, expr->op == TREE_POST_INCREMENT ? "++" : "--");
        break;
    default:
        if (expr->op >= TREE_CALL)
            put_call_like(p, expr);
        else
            put_binary(p, expr);
    }
}

void put_expr(Printer *p, const TreeExpr *expr, Level least) {
    const TreeExpr *array = decayed_array(expr);
    if (array)
        expr = array;
    if (tree_is_record(expr->type))
        need_definition(p, expr->type);
    bool enclose = level_of(expr) < least;
    if (enclose)
        put(p, "(");
    put_operation(p, expr);
    if (enclose)
        put(p, ")");
}
