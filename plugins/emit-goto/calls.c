/* Calls: ordinary ones, those that speak to the verifier, and those of functions with no body.
 * CBMC may let a call with no body do nothing, so such a function gets a model or fails. */
#include "plain.h"
#include "translate.h"

#include <string.h>

Irep *call_symbol(Translator *t, Irep *callee, Irep *result, Irep *const *arguments, size_t count) {
    /* CBMC takes the place of a call from its callee. */
    if (callee->shape == IREP_SYMBOL)
        callee = NODE(t, IREP_CALLEE, callee->type, callee->parts[0]);
    Irep *list = irep_make(&t->ireps, IREP_ARGUMENTS, NULL, arguments, count, 0);
    Irep *call = NODE(t, IREP_CALL, result, callee, list);
    if (result != t->empty)
        return call;
    discard(t, call);
    return NULL;
}

static Irep *call_ordinary(Translator *t, const TreeExpr *call) {
    const TreeExpr *target = call->operands[0];
    const TreeSymbol *release =
        call->type->kind == TREE_VOID ? free_behind(tree_callee(call)) : NULL;
    if (release) { /* so that a double delete is reported where it is written */
        Irep *memory = convert(t, expression(t, call->operands[1]), t->address);
        for (size_t i = 2; i < call->count; i++)
            evaluate(t, call->operands[i]);
        return call_symbol(t, symbol_of(t, release), t->empty, &memory, 1);
    }
    Irep *callee = expression(t, target);
    if (target->type->kind == TREE_POINTER)
        callee = object_at(t, callee, type_of(t, target->type->target));
    IrepList arguments = {0};
    for (size_t i = 1; i < call->count; i++)
        VEC_PUSH(arguments, allocation_argument(t, call, i));
    Irep *value = call_symbol(t, callee, type_of(t, call->type), arguments.items, arguments.count);
    free((void *)arguments.items);
    return value;
}

static Irep *unknown_value(Translator *t, const TreeType *type) {
    if (type->kind == TREE_VOID)
        return NULL;
    /* CBMC copies an expression into its checks, and each copy would choose anew. */
    return copy(t, LEAF(t, IREP_UNKNOWN, type_working(t, type_of(t, type))));
}

static void end_run(Translator *t) {
    STATEMENT(t, IREP_ASSUME, number(t, t->truth, 0));
}

static void add_failure(Translator *t, const char *class_name, const char *description) {
    add_property(t, number(t, t->truth, 0), class_name, description);
}

/* ---- Calls that speak to the verifier ------------------------------------------------------- */

static const char *text_argument(const TreeExpr *call, size_t operand, const char *fallback) {
    const char *text = operand < call->count ? tree_string(call->operands[operand]) : NULL;
    return text && *text ? text : fallback;
}

static void havoc(Translator *t, const TreeExpr *call) {
    Irep *type = type_code(t, t->empty, PARTS(t->address, t->size), false);
    Irep *slice = symbol_declare(t, (Entry){.name = "__CPROVER_havoc_slice", .type = type});
    Irep *start = hold(t, convert(t, expression(t, call->operands[1]), t->address));
    /* It becomes an array's length, where CBMC follows only a variable. */
    Irep *size = copy(t, convert(t, expression(t, call->operands[2]), t->size));
    size_t mark = t->statements.count;
    call_symbol(t, slice, t->empty, PARTS(start, size));
    Irep *body = take_block(t, mark);
    STATEMENT(t, IREP_IF, convert(t, size, t->truth), body, t->nil);
}

static void speak(Translator *t, const TreeExpr *call, PlainCall kind, const char *name) {
    switch (kind) {
    case PLAIN_ASSERT:
    case PLAIN_CHECK: {
        Irep *condition = condition_of(t, call->operands[1]);
        if (kind == PLAIN_ASSERT)
            condition = hold(t, condition);
        add_property(t, condition, text_argument(call, 2, "assertion"),
                     text_argument(call, 3, "assertion"));
        if (kind == PLAIN_ASSERT)
            STATEMENT(t, IREP_ASSUME, condition);
        break;
    }
    case PLAIN_ASSUME:
        STATEMENT(t, IREP_ASSUME, condition_of(t, call->operands[1]));
        break;
    case PLAIN_HAVOC:
        havoc(t, call);
        break;
    case PLAIN_ERROR:
        add_failure(t, "assertion", pool_printf(&t->pool, "%s is not called", name));
        end_run(t);
        break;
    case PLAIN_APPROXIMATION: {
        const char *title = pool_printf(&t->pool, "%s approximation", text_argument(call, 1, "an"));
        STATEMENT(t, IREP_OUTPUT, text_pointer(t, title),
                  text_pointer(t, text_argument(call, 2, "")));
        break;
    }
    default:
        for (size_t i = 1; i < call->count; i++)
            evaluate(t, call->operands[i]);
    }
}

/* What a call is to the verifier. One that lacks its arguments is that of an unknown function. */
static PlainCall kind_of(const TreeExpr *call, const TreeSymbol *callee) {
    static const uint32_t scalars[] = {
        [PLAIN_ASSERT] = 1, [PLAIN_CHECK] = 1, [PLAIN_ASSUME] = 1, [PLAIN_HAVOC] = 2};
    PlainCall kind = plain_name_kind(callee->link_name);
    for (size_t i = 1; kind < COUNT_OF(scalars) && i <= scalars[kind]; i++)
        if (i >= call->count || tree_is_record(call->operands[i]->type))
            return PLAIN_ORDINARY;
    return kind;
}

/* ---- Functions with no body ----------------------------------------------------------------- */

static void model_effect(Translator *t, const TreeSymbol *function, Model model) {
    if (model == MODEL_NONE)
        add_failure(t, "no-body", pool_printf(&t->pool, "%s has no body", shown_name(function)));
    if (model == MODEL_END || function->never_returns)
        end_run(t);
}

/* Has CBMC check that a string which is printed is there. Its end is not looked for. */
static void read_string(Translator *t, const TreeExpr *call, size_t operand) {
    const TreeExpr *string = operand < call->count ? call->operands[operand] : NULL;
    if (string && string->type->kind == TREE_POINTER && !tree_string(string) &&
        !tree_has_effects(string))
        discard(t, object_at(t, expression(t, string), t->character));
}

/* Reads the strings that an output function prints. False if it has %n, which writes to memory. */
static bool read_strings(Translator *t, const TreeExpr *call, const char *name) {
    if (words_contain("puts fputs", name))
        read_string(t, call, 1);
    if (!words_contain("printf fprintf vprintf vfprintf", name))
        return true;
    size_t operand = text_ends_with(name, "fprintf") ? 2 : 1;
    const char *at = operand < call->count ? tree_string(call->operands[operand]) : NULL;
    bool is_in_order = at && !strchr(at, '$') && *name != 'v';
    while (at && (at = strchr(at, '%'))) {
        bool has_precision = false;
        for (at++; *at && strchr("0123456789$#+-.*' hljztqL", *at); at++) {
            operand += *at == '*';
            has_precision |= *at == '.';
        }
        if (*at == 'n')
            return false;
        operand += *at != '%' && *at != 'm';
        if (*at == 's' && is_in_order && !has_precision)
            read_string(t, call, operand);
        at += *at == '%';
    }
    return true;
}

static void show_output(Translator *t, const TreeExpr *call) {
    IrepList arguments = {0};
    for (size_t i = 1; i < call->count; i++)
        VEC_PUSH(arguments, hold(t, stored_value(t, call->operands[i])));
    add_statement(t, irep_make(&t->ireps, IREP_PRINTF, NULL, arguments.items, arguments.count, 0));
    free((void *)arguments.items);
}

/* The function with no body that is called, even if it is through a cast to another type. */
static const TreeSymbol *bodiless_callee(const TreeExpr *call) {
    const TreeExpr *target = tree_without_casts(call->operands[0]);
    target = target->op == TREE_ADDRESS ? target->operands[0] : target;
    bool is_function = target->op == TREE_SYMBOL && target->type->kind == TREE_FUNCTION;
    return is_function && !target->symbol->is_defined ? target->symbol : NULL;
}

bool call_ends_run(const TreeExpr *call) {
    const TreeSymbol *callee = call->op == TREE_CALL ? bodiless_callee(call) : NULL;
    if (!callee)
        return false;
    PlainCall kind = kind_of(call, callee);
    if (kind == PLAIN_ASSERT)
        return call->operands[1]->op == TREE_NUMBER && !call->operands[1]->bits;
    return kind == PLAIN_ERROR || callee->never_returns;
}

static bool converts(const TreeType *given, Irep *type) {
    bool is_scalar = given->kind >= TREE_BOOL && given->kind <= TREE_POINTER;
    return is_scalar && type->shape != IREP_EMPTY &&
           (given->kind == TREE_FLOAT) == (type->shape == IREP_FLOAT);
}

/* Whether a call can be made of a library function of this type, however it was declared. */
static bool fits(const TreeExpr *call, Irep *type) {
    Irep *parameters = type->parts[0], *result = type->parts[1];
    for (size_t i = 0; i < parameters->count; i++)
        if (i + 1 >= call->count ||
            !converts(call->operands[i + 1]->type, parameters->parts[i]->type))
            return false;
    return call->type->kind == TREE_VOID || result->shape == IREP_EMPTY ||
           converts(call->type, result);
}

static Irep *call_library(Translator *t, const TreeExpr *call, const TreeSymbol *callee,
                          bool is_used) {
    Irep *value = tree_callee(call) ? memory_assignment(t, call, is_used) : NULL;
    if (value || (tree_callee(call) && (value = certain_allocation(t, call))))
        return value;
    Irep *symbol = symbol_of(t, callee);
    Irep *parameters = symbol->type->parts[0];
    bool is_variadic = parameters->parts[parameters->count];
    IrepList arguments = {0};
    for (size_t i = 0; i + 1 < call->count; i++) {
        Irep *argument = allocation_argument(t, call, i + 1);
        if (i < parameters->count)
            VEC_PUSH(arguments, convert(t, argument, parameters->parts[i]->type));
        else if (is_variadic)
            VEC_PUSH(arguments, argument);
        else
            discard(t, argument);
    }
    value = call_symbol(t, symbol, symbol->type->parts[1], arguments.items, arguments.count);
    free((void *)arguments.items);
    if (value && call->type->kind != TREE_VOID && is_used)
        return convert(t, value, type_of(t, call->type));
    discard(t, value);
    return is_used ? unknown_value(t, call->type) : NULL;
}

Irep *call_value(Translator *t, const TreeExpr *call, bool is_used) {
    const TreeSymbol *callee = bodiless_callee(call);
    /* To call reach_error is the fault, whatever body the program gives it. */
    if (tree_callee(call) && plain_name_kind(tree_callee(call)->link_name) == PLAIN_ERROR)
        callee = tree_callee(call);
    if (!callee)
        return call_ordinary(t, call);
    PlainCall kind = kind_of(call, callee);
    if (kind != PLAIN_ORDINARY) {
        speak(t, call, kind, callee->link_name);
        return is_used ? unknown_value(t, call->type) : NULL;
    }

    Model model = library_model(callee->link_name);
    if (model == MODEL_CBMC && fits(call, symbol_of(t, callee)->type))
        return call_library(t, call, callee, is_used);
    if (model == MODEL_CBMC || !read_strings(t, call, callee->link_name))
        model = MODEL_NONE;
    if (model == MODEL_PRINTF && call->count > 1 && tree_string(call->operands[1]))
        show_output(t, call);
    else
        speak(t, call, PLAIN_ORDINARY, NULL);
    model_effect(t, callee, model);
    return is_used ? unknown_value(t, call->type) : NULL;
}

/* CBMC's library supplies its own functions. The rest are here because their address is taken. */
void bodiless_write(Translator *t) {
    for (size_t i = 0; i < t->wanted.count; i++) {
        const TreeSymbol *function = t->wanted.items[i];
        const TreeType *type = function->type;
        Entry entry = {.name = global_name(t, function), .type = type_of_global(t, function)};
        symbol_enter(t, function, entry.name, function->location);
        Model model = library_model(function->link_name);
        if (model != MODEL_CBMC) {
            if (plain_name_kind(function->link_name) != PLAIN_UNKNOWN)
                model_effect(t, function, model);
            Irep *result = unknown_value(t, type->target);
            STATEMENT(t, IREP_RETURN,
                      result ? convert(t, result, type_of(t, type->target)) : t->nil);
            entry.value = take_block(t, 0);
            entry.type = signature_write(t, function);
        }
        entry.location = location_here(t);
        symbol_declare(t, entry);
    }
}

/* ---- Operations that are calls in C --------------------------------------------------------- */

/* The place in a va_list that points to the pointer to the next argument. */
static Irep *next_argument(Translator *t, const TreeExpr *list) {
    return object_at(t, expression(t, list), type_pointer(t, t->address));
}

static void start_arguments(Translator *t, const TreeExpr *expr) {
    Irep *next = next_argument(t, expr->operands[0]);
    uint32_t count = t->function->type->field_count;
    if (!count) {
        t->host->error(t->host, "%s:%u: CBMC cannot read the arguments of '%s', which names none",
                       t->place.file ? t->place.file : "?", t->place.line, t->function->name);
        return;
    }
    Irep *last = address_of(t, symbol_of(t, t->function->parameters[count - 1]));
    assign(t, next, NODE(t, IREP_VA_START, next->type, convert(t, last, next->type)));
}

static Irep *take_argument(Translator *t, const TreeExpr *expr) {
    Irep *next = hold_place(t, next_argument(t, expr->operands[0]));
    Irep *value = copy(t, object_at(t, object_at(t, next, t->address), type_of(t, expr->type)));
    assign(t, next, NODE(t, IREP_ADD, next->type, next, number(t, t->index, 1)));
    return value;
}

static Irep *atomic(Translator *t, const TreeExpr *expr) {
    static const Shape updates[TREE_OP_COUNT] = {
        [TREE_ATOMIC_ADD] = IREP_ADD,     [TREE_ATOMIC_SUBTRACT] = IREP_SUBTRACT,
        [TREE_ATOMIC_AND] = IREP_BIT_AND, [TREE_ATOMIC_OR] = IREP_BIT_OR,
        [TREE_ATOMIC_XOR] = IREP_BIT_XOR, [TREE_ATOMIC_NAND] = IREP_BIT_AND,
    };
    Irep *type = type_of(t, expr->operands[0]->type->target);
    Irep *place = object_at(t, copy(t, expression(t, expr->operands[0])), type);
    Irep *given = expr->count > 1 ? copy(t, stored_value(t, expr->operands[1])) : NULL;
    Irep *other = expr->count > 2 ? copy(t, stored_value(t, expr->operands[2])) : NULL;

    add_statement(t, LEAF(t, IREP_ATOMIC_BEGIN, NULL));
    Irep *old = copy(t, place);
    if (given && other) {
        given = NODE(t, IREP_CHOICE, type, NODE(t, IREP_EQUAL, t->truth, old, given), other, old);
    } else if (given && updates[expr->op]) {
        Irep *bits = type_scalar(t, IREP_UNSIGNED, type->bits);
        given = NODE(t, updates[expr->op], bits, convert(t, old, bits), convert(t, given, bits));
        given = expr->op == TREE_ATOMIC_NAND ? NODE(t, IREP_BIT_NOT, bits, given) : given;
    }
    if (given)
        assign(t, place, given);
    add_statement(t, LEAF(t, IREP_ATOMIC_END, NULL));
    return expr->type->kind == TREE_VOID ? NULL : old;
}

Irep *builtin_value(Translator *t, const TreeExpr *expr) {
    switch (expr->op) {
    case TREE_VA_START:
        start_arguments(t, expr);
        return NULL;
    case TREE_VA_ARG:
        return take_argument(t, expr);
    case TREE_VA_COPY: {
        Irep *source = next_argument(t, expr->operands[1]);
        assign(t, next_argument(t, expr->operands[0]), source);
        return NULL;
    }
    case TREE_VA_END:
        evaluate(t, expr->operands[0]);
        return NULL;
    case TREE_ALLOCA: {
        Irep *type = type_code(t, t->address, PARTS(t->size), false);
        Irep *callee = symbol_declare(t, (Entry){.name = "__builtin_alloca", .type = type});
        Irep *size = convert(t, allocation_argument(t, expr, 0), t->size);
        return convert(t, call_symbol(t, callee, t->address, &size, 1), type_of(t, expr->type));
    }
    case TREE_ATOMIC_LOAD ... TREE_ATOMIC_NAND:
        return atomic(t, expr);
    case TREE_FENCE:
        return NULL; /* CBMC's memory is sequentially consistent */
    default:
        t->host->error(t->host, "%s:%u: the operation %d has no form in a symbol table",
                       t->place.file ? t->place.file : "?", t->place.line, (int)expr->op);
        return unknown_value(t, expr->type);
    }
}
