/* Expressions. CBMC checks signed arithmetic, division, shifts, indices and dereferences by itself,
 * so each of these must raise an alarm just where the tree's operation is undefined. */
#include "translate.h"

/* CBMC's JSON parser has a stack of fixed size, so a value of more nodes goes into a variable. */
#define LARGE_VALUE 400

static const Shape operators[TREE_OP_COUNT] = {
    [TREE_NEGATE] = IREP_NEGATE,
    [TREE_COMPLEMENT] = IREP_BIT_NOT,
    [TREE_ADD] = IREP_ADD,
    [TREE_SUBTRACT] = IREP_SUBTRACT,
    [TREE_MULTIPLY] = IREP_MULTIPLY,
    [TREE_DIVIDE] = IREP_DIVIDE,
    [TREE_REMAINDER] = IREP_REMAINDER,
    [TREE_SHIFT_LEFT] = IREP_SHIFT_LEFT,
    [TREE_SHIFT_RIGHT] = IREP_SHIFT_LOGICAL,
    [TREE_BIT_AND] = IREP_BIT_AND,
    [TREE_BIT_OR] = IREP_BIT_OR,
    [TREE_BIT_XOR] = IREP_BIT_XOR,
    [TREE_EQUAL] = IREP_EQUAL,
    [TREE_NOT_EQUAL] = IREP_NOT_EQUAL,
    [TREE_LESS] = IREP_LESS,
    [TREE_LESS_EQUAL] = IREP_LESS_EQUAL,
    [TREE_GREATER] = IREP_GREATER,
    [TREE_GREATER_EQUAL] = IREP_GREATER_EQUAL,
    [TREE_AND] = IREP_AND,
    [TREE_OR] = IREP_OR,
};

static Irep *working_value(Translator *t, const TreeExpr *expr) {
    return convert(t, expression(t, expr), type_working(t, type_of(t, expr->type)));
}

Irep *stored_value(Translator *t, const TreeExpr *expr) {
    if (expr->op == TREE_STRING)
        return string_value(t, expr);
    return convert(t, expression(t, expr), type_of(t, expr->type));
}

Irep *condition_of(Translator *t, const TreeExpr *expr) {
    if (expr->op == TREE_NUMBER && expr->type->kind != TREE_FLOAT)
        return number(t, t->truth, expr->bits);
    if (expr->op == TREE_CAST && expr->operands[0]->type->kind == TREE_BOOL)
        return condition_of(t, expr->operands[0]);
    return convert(t, expression(t, expr), t->truth);
}

static Irep *index_of(Translator *t, const TreeExpr *expr) {
    if (expr->op == TREE_NUMBER)
        return number(t, t->index, (TreeBits)tree_value(expr));
    return convert(t, expression(t, expr), t->index);
}

/* Moves the place that new nodes get to that of `expr`, and gives the one to go back to. */
static TreeLocation enter(Translator *t, const TreeExpr *expr) {
    TreeLocation outer = t->place;
    if (expr->location.file && expr->location.line)
        t->place = expr->location;
    return outer;
}

/* ---- Places --------------------------------------------------------------------------------- */

/* Whether the object may be longer than the array's type says. */
static bool is_open_ended(const TreeExpr *array) {
    if (array->type->count != 1 || array->op != TREE_MEMBER)
        return array->type->count == 0;
    const TreeType *record = array->operands[0]->type;
    return record->kind == TREE_UNION || array->field + 1 == record->field_count;
}

static bool is_behind_pointer(Irep *place) {
    while (place->shape == IREP_MEMBER || place->shape == IREP_INDEX)
        place = place->parts[0];
    return place->shape == IREP_DEREFERENCE;
}

static Irep *place_of(Translator *t, const TreeExpr *expr, bool is_accessed);

static Irep *element_of(Translator *t, const TreeExpr *expr, bool is_accessed) {
    const TreeExpr *array = expr->operands[0], *position = expr->operands[1];
    Irep *type = type_of(t, expr->type);
    Irep *base = place_of(t, array, is_accessed);
    Irep *index = index_of(t, position);
    bool is_indirect = is_behind_pointer(base);
    bool is_inside =
        position->op == TREE_NUMBER && (TreeBits)tree_value(position) < array->type->count;
    bool is_open = !is_inside && is_open_ended(array) && (is_indirect || !array->type->count);

    /* Behind a pointer CBMC checks only the bounds of the whole object, and loses the rest. */
    if (!is_inside && !is_open && is_accessed && is_indirect) {
        index = hold(t, index);
        const char *name = "";
        if (array->op == TREE_MEMBER)
            name =
                pool_printf(&t->pool, " '%s'", array->operands[0]->type->fields[array->field].name);
        Irep *below = NODE(t, IREP_LESS, t->truth, convert(t, index, t->size),
                           number(t, t->size, array->type->count));
        add_property(t, below, "array bounds",
                     pool_printf(&t->pool, "array%s lower and upper bound", name));
    }
    /* In (*p)[i], CBMC would want all of *p to be there. */
    if (!is_open && base->shape != IREP_DEREFERENCE)
        return NODE(t, IREP_INDEX, type, base, index);
    Irep *start = convert(t, address_of(t, base), type_pointer(t, type));
    return object_at(t, NODE(t, IREP_ADD, start->type, start, index), type);
}

/* Any expression, but an lvalue is not `is_accessed` if only its address is wanted. */
static Irep *place_of(Translator *t, const TreeExpr *expr, bool is_accessed) {
    TreeLocation outer = enter(t, expr);
    Irep *place = NULL;
    switch (expr->op) {
    case TREE_SYMBOL:
        place = symbol_of(t, expr->symbol);
        break;
    case TREE_STRING:
        place = string_place(t, expr);
        break;
    case TREE_DEREF:
        place = object_at(t, expression(t, expr->operands[0]), type_of(t, expr->type));
        break;
    case TREE_MEMBER: {
        const TypeInfo *info = type_record(t, expr->operands[0]->type);
        const Member *member = &info->members.items[info->field_member[expr->field]];
        Irep *record = place_of(t, expr->operands[0], is_accessed);
        place = NODE(t, IREP_MEMBER, member->type, record, member->name);
        break;
    }
    case TREE_INDEX:
        place = element_of(t, expr, is_accessed);
        break;
    default:
        place = expression(t, expr);
    }
    t->place = outer;
    return place;
}

/* ---- Pointers ------------------------------------------------------------------------------- */

static Irep *move_pointer(Translator *t, Irep *pointer, const TreeType *target, Irep *count) {
    if (target->kind != TREE_VOID && target->kind != TREE_FUNCTION)
        return NODE(t, IREP_ADD, type_pointer(t, type_of(t, target)), pointer, count);
    Irep *bytes = convert(t, pointer, type_pointer(t, t->character));
    return convert(t, NODE(t, IREP_ADD, bytes->type, bytes, count), pointer->type);
}

/* The pointer that `expr` is, or is the address in; NULL if there is none. */
static const TreeExpr *pointer_behind(const TreeExpr *expr) {
    while (expr->op == TREE_CAST && expr->type->kind == TREE_INTEGER && expr->type->bits == 64)
        expr = expr->operands[0];
    return expr->type->kind == TREE_POINTER ? expr : NULL;
}

/* Orders or subtracts two addresses, as `integer`s. In the IR that is defined for any two, even
 * null ones, where CBMC's operators on pointers would object. Within one object it goes by the
 * offsets, which CBMC can fold, so that it sees a loop over an array end. */
static Irep *relate_pointers(Translator *t, Shape shape, Irep *type, Irep *integer,
                             const TreeExpr *left, const TreeExpr *right) {
    Irep *a = hold(t, expression(t, left));
    Irep *b = hold(t, expression(t, right));
    Irep *same = NODE(t, IREP_EQUAL, t->truth, NODE(t, IREP_POINTER_OBJECT, t->size, a),
                      NODE(t, IREP_POINTER_OBJECT, t->size, b));
    Irep *offset_a = convert(t, NODE(t, IREP_POINTER_OFFSET, t->size, a), integer);
    Irep *offset_b = convert(t, NODE(t, IREP_POINTER_OFFSET, t->size, b), integer);
    return NODE(t, IREP_CHOICE, type, same, NODE(t, shape, type, offset_a, offset_b),
                NODE(t, shape, type, convert(t, a, integer), convert(t, b, integer)));
}

static Irep *distance(Translator *t, const TreeExpr *expr) {
    const TreeExpr *left = expr->operands[0], *right = expr->operands[1];
    Irep *bytes =
        convert(t, relate_pointers(t, IREP_SUBTRACT, t->size, t->size, left, right), t->index);
    uint64_t size = left->type->target->size;
    return size <= 1 ? bytes : NODE(t, IREP_DIVIDE, t->index, bytes, number(t, t->index, size));
}

/* ---- Operators ------------------------------------------------------------------------------ */

static Irep *comparison(Translator *t, const TreeExpr *expr) {
    const TreeExpr *left = expr->operands[0], *right = expr->operands[1];
    Shape shape = operators[expr->op];
    bool is_equality = shape == IREP_EQUAL || shape == IREP_NOT_EQUAL;
    if (pointer_behind(left) && pointer_behind(right)) {
        Irep *integer = left->type->is_signed ? t->index : t->size;
        left = pointer_behind(left);
        right = pointer_behind(right);
        if (!is_equality)
            return relate_pointers(t, shape, t->truth, integer, left, right);
    }
    Irep *a = working_value(t, left);
    Irep *b = convert(t, expression(t, right), a->type);
    if (is_equality && a->type->shape == IREP_FLOAT)
        shape = shape == IREP_EQUAL ? IREP_FLOAT_EQUAL : IREP_FLOAT_NOT_EQUAL;
    return NODE(t, shape, t->truth, a, b);
}

static Irep *arithmetic(Translator *t, const TreeExpr *expr) {
    const TreeExpr *left = expr->operands[0];
    Shape shape = operators[expr->op];
    if (shape == IREP_SUBTRACT && pointer_behind(left) && pointer_behind(expr->operands[1])) {
        Irep *bytes = relate_pointers(t, shape, t->size, t->size, pointer_behind(left),
                                      pointer_behind(expr->operands[1]));
        return convert(t, bytes, type_of(t, expr->type));
    }
    Irep *a = working_value(t, left);
    if (expr->count == 1)
        return NODE(t, shape, a->type, a);
    Irep *b = working_value(t, expr->operands[1]);
    if (shape == IREP_SHIFT_LOGICAL && expr->type->is_signed)
        shape = IREP_SHIFT_SIGNED;
    /* To divide a float by zero is defined, but CBMC objects to it in "/". */
    if (shape == IREP_DIVIDE && a->type->shape == IREP_FLOAT)
        return NODE(t, IREP_FLOAT_DIVIDE, a->type, a, b, t->rounding_mode);
    return NODE(t, shape, a->type, a, b);
}

static Irep *logical(Translator *t, const TreeExpr *expr) {
    Irep *left = condition_of(t, expr->operands[0]);
    size_t mark = t->statements.count;
    Irep *right = sequence(t, mark, condition_of(t, expr->operands[1]));
    return NODE(t, operators[expr->op], t->truth, left, right);
}

static Irep *choice(Translator *t, const TreeExpr *expr) {
    Irep *condition = condition_of(t, expr->operands[0]);
    bool is_void = expr->type->kind == TREE_VOID;
    Irep *arms[2];
    for (size_t i = 0; i < 2; i++) {
        const TreeExpr *arm = expr->operands[i + 1];
        size_t mark = t->statements.count;
        if (is_void)
            evaluate(t, arm);
        arms[i] = is_void ? take_block(t, mark) : sequence(t, mark, working_value(t, arm));
    }
    if (!is_void)
        return NODE(t, IREP_CHOICE, arms[0]->type, condition, arms[0], arms[1]);
    STATEMENT(t, IREP_IF, condition, arms[0], arms[1]);
    return NULL;
}

static Irep *reinterpretation(Translator *t, const TreeExpr *expr) {
    Irep *value = stored_value(t, expr->operands[0]);
    Irep *type = type_of(t, expr->type);
    if (expr->type->size <= expr->operands[0]->type->size)
        return reinterpret(t, value, type);
    Irep *rest = hold(t, LEAF(t, IREP_UNKNOWN, type));
    return NODE(t, IREP_BYTE_UPDATE, type, rest, number(t, t->index, 0), value, TEXT(t, "8"));
}

/* ---- Assignments ---------------------------------------------------------------------------- */

static Irep *assignment(Translator *t, const TreeExpr *expr, bool is_used) {
    Irep *value = expression(t, expr->operands[1]);
    Irep *place = expression(t, expr->operands[0]);
    value = convert(t, value, place->type);
    if (is_used)
        value = copy(t, value);
    assign(t, place, value);
    return is_used ? value : NULL;
}

static Irep *step(Translator *t, const TreeExpr *expr, bool is_used) {
    const TreeType *type = expr->type;
    bool is_up = expr->op == TREE_POST_INCREMENT;
    Irep *place = hold_place(t, expression(t, expr->operands[0]));
    Irep *old = is_used ? copy(t, place) : place;
    if (type->kind == TREE_POINTER) {
        assign(t, place, move_pointer(t, old, type->target, number(t, t->index, is_up ? 1 : -1)));
    } else {
        Irep *promoted = type->bits < 32 ? t->integer : type_of(t, type);
        assign(t, place,
               NODE(t, is_up ? IREP_ADD : IREP_SUBTRACT, promoted, convert(t, old, promoted),
                    number(t, promoted, 1)));
    }
    return is_used ? old : NULL;
}

static Irep *translate_at(Translator *t, const TreeExpr *expr, bool is_used);

static Irep *translate(Translator *t, const TreeExpr *expr, bool is_used) {
    const TreeExpr *a = expr->count ? expr->operands[0] : expr;
    switch (expr->op) {
    case TREE_NUMBER:
        return number(t, type_of(t, expr->type), expr->bits);
    case TREE_LIST:
        return list_value(t, expr);
    case TREE_STRING:
    case TREE_SYMBOL ... TREE_INDEX:
        return place_of(t, expr, true);
    case TREE_ADDRESS:
        return convert(t, address_of(t, place_of(t, a, false)), type_of(t, expr->type));
    case TREE_CAST:
        if (expr->type->kind != TREE_VOID)
            return convert(t, expression(t, a), type_working(t, type_of(t, expr->type)));
        evaluate(t, a);
        return NULL;
    case TREE_REINTERPRET:
        return reinterpretation(t, expr);
    case TREE_NEGATE ... TREE_BIT_XOR:
        return arithmetic(t, expr);
    case TREE_OFFSET: {
        Irep *pointer = expression(t, a);
        return move_pointer(t, pointer, a->type->target, index_of(t, expr->operands[1]));
    }
    case TREE_DISTANCE:
        return distance(t, expr);
    case TREE_EQUAL ... TREE_GREATER_EQUAL:
        return comparison(t, expr);
    case TREE_NOT:
        return NODE(t, IREP_NOT, t->truth, condition_of(t, a));
    case TREE_AND:
    case TREE_OR:
        return logical(t, expr);
    case TREE_CHOICE:
        return choice(t, expr);
    case TREE_COMMA:
        evaluate(t, a);
        return translate_at(t, expr->operands[1], is_used);
    case TREE_ASSIGN:
        return assignment(t, expr, is_used);
    case TREE_POST_INCREMENT:
    case TREE_POST_DECREMENT:
        return step(t, expr, is_used);
    case TREE_CALL:
        return call_value(t, expr, is_used);
    default:
        return builtin_value(t, expr);
    }
}

static Irep *translate_at(Translator *t, const TreeExpr *expr, bool is_used) {
    TreeLocation outer = enter(t, expr);
    Irep *value = translate(t, expr, is_used);
    bool is_operation = expr->op >= TREE_NEGATE && expr->op <= TREE_CHOICE;
    if (is_operation && t->scope && value && !value->has_effects && value->weight > LARGE_VALUE)
        value = copy(t, value);
    t->place = outer;
    return value;
}

Irep *expression(Translator *t, const TreeExpr *expr) {
    return translate_at(t, expr, true);
}

void evaluate(Translator *t, const TreeExpr *expr) {
    discard(t, translate_at(t, expr, false));
}
