/* Keeping memory typed. CBMC folds constants and follows pointers well in an object that has the
 * type it is used as, and badly in an array of bytes. Nothing here changes what a program means. */
#include "translate.h"

#include <string.h>

#define ADDRESS_SPACE ((uint64_t)1 << 47) /* of a process on x86-64 */

static const TreeExpr *without_casts(const TreeExpr *pointer) {
    while (pointer->op == TREE_CAST && pointer->operands[0]->type->kind == TREE_POINTER)
        pointer = pointer->operands[0];
    return pointer;
}

/* ---- Allocation ----------------------------------------------------------------------------- */

/* The operand that gives the size, if `expr` allocates; or else SIZE_MAX. */
static size_t size_operand(const TreeExpr *expr) {
    static const char allocators[] = "malloc _Znwm _Znam __gnat_malloc";
    if (expr->op == TREE_ALLOCA)
        return 0;
    const TreeSymbol *callee = expr->op == TREE_CALL ? tree_callee(expr) : NULL;
    if (callee && expr->count == 2 &&
        (words_contain(allocators, callee->link_name) ||
         text_starts_with(callee->link_name, "__mtlc_allocate")))
        return 1;
    return callee && expr->count == 3 && text_equals(callee->link_name, "realloc") ? 2 : SIZE_MAX;
}

typedef struct {
    Translator *t;
    Map holders; /* from a variable to the allocation that it was last given */
} Survey;

static const TreeExpr *allocation_in(Survey *survey, const TreeExpr *expr) {
    expr = without_casts(expr);
    if (size_operand(expr) != SIZE_MAX)
        return expr;
    size_t held = expr->op == TREE_SYMBOL ? map_get(&survey->holders, expr->symbol) : MAP_ABSENT;
    return held == MAP_ABSENT ? NULL : (const TreeExpr *)held; // NOLINT(performance-no-int-to-ptr)
}

static void note_holder(Survey *survey, const TreeSymbol *variable, const TreeExpr *value) {
    const TreeExpr *allocation = allocation_in(survey, value);
    if (allocation)
        map_put(&survey->holders, variable, (size_t)allocation);
}

/* An allocation has the largest type that its address is cast to. */
static void survey_expression(Survey *survey, const TreeExpr *expr) {
    for (size_t i = 0; i < expr->count; i++)
        survey_expression(survey, expr->operands[i]);
    if (expr->op == TREE_ASSIGN && expr->operands[0]->op == TREE_SYMBOL)
        note_holder(survey, expr->operands[0]->symbol, expr->operands[1]);
    const TreeExpr *allocation =
        expr->type->kind == TREE_POINTER ? allocation_in(survey, expr) : NULL;
    if (!allocation || expr->type->target->size < 2)
        return;
    Translator *t = survey->t;
    size_t known = map_get(&t->allocated_types, allocation);
    if (known == MAP_ABSENT || t->program->types.items[known]->size < expr->type->target->size)
        map_put(&t->allocated_types, allocation, expr->type->target->id);
}

static void survey_list(Survey *survey, const TreeStmt *stmt) {
    for (; stmt; stmt = stmt->next) {
        if (stmt->value)
            survey_expression(survey, stmt->value);
        if (stmt->kind == TREE_DECLARE && stmt->value)
            note_holder(survey, stmt->symbol, stmt->value);
        survey_list(survey, stmt->body);
        survey_list(survey, stmt->other);
    }
}

void allocations_find(Translator *t) {
    Survey survey = {.t = t};
    survey_list(&survey, t->function->body);
    free(survey.holders.slots);
}

/* `size` with its factor sizeof(type) marked, or NULL if it has none. */
static Irep *hinted_size(Translator *t, const TreeExpr *size, const TreeType *type) {
    if (size->type->kind != TREE_INTEGER || size->type->bits != 64)
        return NULL;
    if (size->op == TREE_NUMBER && size->bits % type->size == 0)
        return size_hint(t, (uint64_t)size->bits, type_of(t, type));
    for (size_t i = 0; size->op == TREE_MULTIPLY && !size->type->is_signed && i < 2; i++)
        if (size->operands[i]->op == TREE_NUMBER && size->operands[i]->bits == type->size)
            return NODE(t, IREP_MULTIPLY, t->size, size_hint(t, type->size, type_of(t, type)),
                        stored_value(t, size->operands[1 - i]));
    return NULL;
}

Irep *allocation_argument(Translator *t, const TreeExpr *call, size_t operand) {
    const TreeExpr *argument = call->operands[operand];
    size_t known = map_get(&t->allocated_types, call);
    Irep *size = NULL;
    if (known != MAP_ABSENT && operand == size_operand(call))
        size = hinted_size(t, argument, t->program->types.items[known]);
    return size ? convert(t, size, type_of(t, argument->type)) : stored_value(t, argument);
}

Irep *certain_allocation(Translator *t, const TreeExpr *call) {
    if (!text_starts_with(t->function->link_name, "__mtlc_allocate") || call->count != 2 ||
        !text_equals(tree_callee(call)->link_name, "malloc"))
        return NULL;
    Irep *size = hold(t, convert(t, expression(t, call->operands[1]), t->size));
    STATEMENT(t, IREP_ASSUME,
              NODE(t, IREP_LESS, t->truth, size, number(t, t->size, ADDRESS_SPACE)));
    Irep *memory = copy(t, NODE(t, IREP_ALLOCATE, t->address, size, number(t, t->truth, 0)));
    /* As malloc does, for --memory-leak-check. */
    Irep *leak = symbol_named(t, "__CPROVER_memory_leak", t->address);
    assign(t, leak,
           NODE(t, IREP_CHOICE, t->address, LEAF(t, IREP_UNKNOWN, t->truth), memory, leak));
    return convert(t, memory, type_of(t, call->type));
}

const TreeSymbol *free_behind(const TreeSymbol *function) {
    for (size_t depth = 0; depth < 4 && function && function->is_defined; depth++) {
        const TreeStmt *only = function->body;
        if (!text_starts_with(function->link_name, "_Zd") || !only || only->next ||
            only->kind != TREE_EVALUATE || only->value->op != TREE_CALL || only->value->count != 2)
            return NULL;
        const TreeExpr *argument = without_casts(only->value->operands[1]);
        if (argument->op != TREE_SYMBOL || !function->type->field_count ||
            argument->symbol != function->parameters[0])
            return NULL;
        function = tree_callee(only->value);
        if (function && !function->is_defined && text_equals(function->link_name, "free") &&
            function->type->field_count == 1)
            return function;
    }
    return NULL;
}

/* ---- Copies --------------------------------------------------------------------------------- */

/* The type of the object that `pointer` is seen to begin, if that has `size` bytes; or NULL. */
static const TreeType *type_at(const TreeExpr *pointer, TreeBits size) {
    pointer = without_casts(pointer);
    if (pointer->type->kind != TREE_POINTER)
        return NULL;
    if (pointer->type->target->size == size && pointer->type->target->kind != TREE_BOOL)
        return pointer->type->target;
    const TreeExpr *place = pointer->op == TREE_ADDRESS ? pointer->operands[0] : NULL;
    for (; place && place->op == TREE_INDEX; place = place->operands[0])
        if (place->operands[0]->type->size == size)
            return place->operands[0]->type;
    return NULL;
}

Irep *memory_assignment(Translator *t, const TreeExpr *call, bool is_used) {
    const char *name = tree_callee(call)->link_name;
    if (call->count != 4 || call->type->kind != TREE_POINTER ||
        !words_contain("memcpy memmove memset", name))
        return NULL;
    const TreeExpr *target = call->operands[1], *source = call->operands[2];
    const TreeExpr *size = call->operands[3];
    bool is_fill = text_equals(name, "memset");
    if (size->op != TREE_NUMBER || !size->bits ||
        (is_fill && (source->op != TREE_NUMBER || source->bits)))
        return NULL;
    const TreeType *type = type_at(target, size->bits);
    type = type ? type : type_at(source, size->bits);
    if (!type)
        return NULL;

    Irep *start = (is_used ? copy : hold)(t, expression(t, target));
    Irep *value =
        is_fill ? zero_of(t, type) : object_at(t, expression(t, source), type_of(t, type));
    assign(t, object_at(t, start, value->type), value);
    return convert(t, start, type_of(t, call->type));
}
