/* Formulas, with C's operators. Integers stay integers as in C, but do not overflow below 2^64. */
#include "spec.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MAX_NODES 1000
#define MAX_VARIABLES 8 /* i, and one for each sum around a term */

typedef enum {
    // clang-format off
    CONSTANT, VARIABLE, ELEMENT, CHOICE, SUM, RANDOM, FUNCTION, TRUNCATE, MIN, MAX, POWER,
    OR, AND, EQUAL, UNEQUAL, AT_MOST, AT_LEAST, BELOW, ABOVE,
    BIT_OR, BIT_XOR, BIT_AND, LEFT, RIGHT, REMAINDER,
    ADD, SUBTRACT, MULTIPLY, DIVIDE,
    // clang-format on
} Operation;

struct Expression {
    Operation operation;
    bool is_integer;
    Expression *operands[3];
    Number constant;
    size_t variable;
    const Argument *argument;
    double (*function)(double);
};

/* A longer spelling comes before its prefix. */
static const struct Operator {
    const char *text;
    int precedence;
    Operation operation;
} operators[] = {
    {"||", 1, OR},      {"&&", 2, AND},       {"==", 6, EQUAL},   {"!=", 6, UNEQUAL},
    {"<=", 7, AT_MOST}, {">=", 7, AT_LEAST},  {"<<", 8, LEFT},    {">>", 8, RIGHT},
    {"|", 3, BIT_OR},   {"^", 4, BIT_XOR},    {"&", 5, BIT_AND},  {"<", 7, BELOW},
    {">", 7, ABOVE},    {"+", 9, ADD},        {"-", 9, SUBTRACT}, {"*", 10, MULTIPLY},
    {"/", 10, DIVIDE},  {"%", 10, REMAINDER},
};

static const struct Function {
    const char *name;
    Operation operation;
    int arity;
    double (*function)(double);
} functions[] = {
    {"random", RANDOM, 0, NULL},   {"int", TRUNCATE, 1, NULL},  {"min", MIN, 2, NULL},
    {"max", MAX, 2, NULL},         {"pow", POWER, 2, NULL},     {"abs", FUNCTION, 1, fabs},
    {"floor", FUNCTION, 1, floor}, {"sqrt", FUNCTION, 1, sqrt}, {"exp", FUNCTION, 1, exp},
    {"log", FUNCTION, 1, log},     {"sin", FUNCTION, 1, sin},   {"cos", FUNCTION, 1, cos},
    {"tanh", FUNCTION, 1, tanh},
};

typedef struct {
    Spec *spec;
    const char *at, *error;
    Scope scope;
    const char *variables[MAX_VARIABLES];
    size_t variable_count, nodes;
} Parser;

static Expression *parse_choice(Parser *parser);

/* After a mistake the parser sees the end of the text, and unwinds. */
static void fail(Parser *parser, const char *message) {
    if (!parser->error)
        parser->error = message;
    parser->at = "";
}

static bool accept(Parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t\n");
    bool found = text_starts_with(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    return found;
}

static void expect(Parser *parser, const char *token) {
    if (!accept(parser, token))
        fail(parser, pool_printf(&parser->spec->pool, "expected '%s' at '%s'", token, parser->at));
}

static Expression *node(Parser *parser, Operation operation, bool is_integer) {
    if (++parser->nodes > MAX_NODES)
        fail(parser, "the formula has more than 1000 parts");
    Expression *made = pool_alloc(&parser->spec->pool, 1, sizeof(*made));
    *made = (Expression){.operation = operation, .is_integer = is_integer};
    return made;
}

static Expression *binary(Parser *parser, Operation operation, Expression *a, Expression *b) {
    bool integers = a->is_integer && b->is_integer;
    if (operation >= BIT_OR && operation <= REMAINDER && !integers)
        fail(parser, "% and the bit operators take integers; use int()");
    Expression *made = node(parser, operation, integers || operation < ADD);
    made->operands[0] = a;
    made->operands[1] = b;
    return made;
}

static const char *parse_name(Parser *parser) {
    accept(parser, "");
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
        parser->at++;
    return pool_printf(&parser->spec->pool, "%.*s", (int)(parser->at - start), start);
}

/* sum = "sum(" name "," count "," term ")" */
static Expression *parse_sum(Parser *parser) {
    Expression *sum = node(parser, SUM, false);
    const char *name = parse_name(parser);
    expect(parser, ",");
    sum->operands[0] = parse_choice(parser);
    expect(parser, ",");
    if (parser->variable_count == MAX_VARIABLES) {
        fail(parser, "sums are nested more than 7 deep");
        return sum;
    }
    sum->variable = parser->variable_count++;
    parser->variables[sum->variable] = name;
    sum->operands[1] = parse_choice(parser);
    sum->is_integer = sum->operands[1]->is_integer;
    parser->variable_count--;
    expect(parser, ")");
    return sum;
}

static Expression *parse_call(Parser *parser, const char *name) {
    if (text_equals(name, "sum"))
        return parse_sum(parser);
    Strings known = {0};
    const struct Function *row = NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        VEC_PUSH(known, functions[i].name);
        row = text_equals(name, functions[i].name) ? &functions[i] : row;
    }
    Expression *call = node(parser, row ? row->operation : CONSTANT, false);
    if (!row)
        fail(parser, text_unknown(&parser->spec->pool, "function", name, &known));
    free(known.items);
    bool integers = true;
    for (int i = 0; row && i < row->arity; i++) {
        expect(parser, i ? "," : "");
        call->operands[i] = parse_choice(parser);
        integers &= call->operands[i]->is_integer;
    }
    expect(parser, ")");
    call->function = row ? row->function : NULL;
    call->is_integer =
        call->operation == TRUNCATE || (integers && words_contain("abs min max", name));
    return call;
}

static Expression *parse_reference(Parser *parser, const char *name) {
    const Argument *argument = spec_find(parser->spec, name);
    for (size_t i = parser->variable_count; i-- > (parser->scope == KNOWS_VALUES ? 1 : 0);) {
        if (text_equals(parser->variables[i], name)) {
            Expression *variable = node(parser, VARIABLE, true);
            variable->variable = i;
            return variable;
        }
    }
    if (!argument || argument->kind == ARGUMENT_LOCAL ||
        (argument->kind == ARGUMENT_BUFFER && parser->scope != KNOWS_BUFFERS)) {
        fail(parser, pool_printf(&parser->spec->pool, "'%s' has no value here", name));
        return node(parser, CONSTANT, true);
    }
    Expression *element = node(parser, ELEMENT, argument->element->kind != FLOATING);
    element->argument = argument;
    if (argument->kind == ARGUMENT_BUFFER || argument->count > 1) {
        expect(parser, "[");
        element->operands[0] = parse_choice(parser);
        expect(parser, "]");
        if (!element->operands[0]->is_integer)
            fail(parser, "an index must be an integer; use int()");
    }
    return element;
}

/* unary = ("-" | "!") unary | "(" choice ")" | number | name ["[" choice "]"] | name "(" ... ")" */
static Expression *parse_unary(Parser *parser) {
    Expression *constant = node(parser, CONSTANT, true);
    if (accept(parser, "-"))
        return binary(parser, SUBTRACT, constant, parse_unary(parser));
    if (accept(parser, "!"))
        return binary(parser, EQUAL, constant, parse_unary(parser));
    if (accept(parser, "(")) {
        Expression *inner = parse_choice(parser);
        expect(parser, ")");
        return inner;
    }
    const char *start = parser->at;
    if (isdigit((unsigned char)*start) || (*start == '.' && isdigit((unsigned char)start[1]))) {
        char *end = NULL;
        constant->constant = strtold(start, &end);
        constant->is_integer =
            start + strcspn(start, text_starts_with(start, "0x") ? ".p" : ".eE") >= end;
        parser->at = end + (*end == 'f');
        return constant;
    }
    const char *name = parse_name(parser);
    if (!*name)
        fail(parser, pool_printf(&parser->spec->pool, "expected a value at '%s'", start));
    return accept(parser, "(") ? parse_call(parser, name) : parse_reference(parser, name);
}

static Expression *parse_binary(Parser *parser, int lowest) {
    Expression *left = parse_unary(parser);
    for (;;) {
        const struct Operator *row = operators;
        accept(parser, "");
        while (row < operators + COUNT_OF(operators) && !text_starts_with(parser->at, row->text))
            row++;
        if (row == operators + COUNT_OF(operators) || row->precedence < lowest)
            return left;
        accept(parser, row->text);
        left = binary(parser, row->operation, left, parse_binary(parser, row->precedence + 1));
    }
}

/* choice = binary ["?" choice ":" choice] */
static Expression *parse_choice(Parser *parser) {
    Expression *condition = parse_binary(parser, 1);
    if (!accept(parser, "?"))
        return condition;
    Expression *choice = node(parser, CHOICE, false);
    choice->operands[0] = condition;
    choice->operands[1] = parse_choice(parser);
    expect(parser, ":");
    choice->operands[2] = parse_choice(parser);
    choice->is_integer = choice->operands[1]->is_integer && choice->operands[2]->is_integer;
    return choice;
}

Expression *expression_parse(Spec *spec, const char **at, Scope scope, const char **error) {
    Parser parser = {
        .spec = spec, .at = *at, .scope = scope, .variables = {"i"}, .variable_count = 1};
    Expression *expression = parse_choice(&parser);
    *at = parser.at;
    if (!parser.error)
        return expression;
    *error = parser.error;
    return NULL;
}

/* ---- Evaluation ---- */

typedef struct {
    Number variables[MAX_VARIABLES];
    uint64_t random;
    const char *error;
} State;

/* The integer's low 64 bits. */
static uint64_t bits_of(Number value) {
    Number size = fabsl(value) < 0x1p64L ? fabsl(value) : fmodl(fabsl(value), 0x1p64L);
    return isnan(size) ? 0 : value < 0 ? 0 - (uint64_t)size : (uint64_t)size;
}

static Number from_bits(uint64_t bits, bool is_negative) {
    return is_negative ? (Number)(int64_t)bits : (Number)bits;
}

static Number apply(const Expression *e, Number a, Number b, State *state) {
    if (e->is_integer && b == 0 && (e->operation == DIVIDE || e->operation == REMAINDER)) {
        state->error = "an integer is divided by zero";
        return 0;
    }
    switch (e->operation) {
        // clang-format off
    case MIN: return fminl(a, b);
    case MAX: return fmaxl(a, b);
    case POWER: return pow((double)a, (double)b);
    case EQUAL: return a == b;
    case UNEQUAL: return a != b;
    case AT_MOST: return a <= b;
    case AT_LEAST: return a >= b;
    case BELOW: return a < b;
    case ABOVE: return a > b;
    case BIT_OR: return from_bits(bits_of(a) | bits_of(b), a < 0 || b < 0);
    case BIT_XOR: return from_bits(bits_of(a) ^ bits_of(b), (a < 0) != (b < 0));
    case BIT_AND: return from_bits(bits_of(a) & bits_of(b), a < 0 && b < 0);
    case LEFT: return a * exp2l(b);
    case RIGHT: return floorl(a / exp2l(b));
    case REMAINDER: return fmodl(a, b);
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    default: return e->is_integer ? (a - fmodl(a, b)) / b : a / b;
        // clang-format on
    }
}

static Number evaluate(const Expression *e, State *state) {
    Number a = e->operands[0] ? evaluate(e->operands[0], state) : 0, total = 0;
    switch (e->operation) {
    case CONSTANT:
        return e->constant;
    case VARIABLE:
        return state->variables[e->variable];
    case ELEMENT:
        if (a >= 0 && a < (Number)e->argument->count)
            return element_get(e->argument->element, e->argument->bytes, (size_t)a);
        state->error = "an index is out of range";
        return 0;
    case CHOICE:
        return evaluate(e->operands[a != 0 ? 1 : 2], state);
    case SUM:
        for (size_t k = 0; (Number)k < a && !state->error; k++) {
            state->variables[e->variable] = (Number)k;
            total += evaluate(e->operands[1], state);
        }
        return total;
    case RANDOM:
        state->random = hash_bytes(state->random, &state->random, sizeof(state->random));
        return (Number)(state->random >> 40) * 0x1p-24L;
    case FUNCTION:
        return e->function == fabs ? fabsl(a) : e->function((double)a);
    case TRUNCATE:
        return truncl(a);
    case OR:
        return a != 0 || evaluate(e->operands[1], state) != 0;
    case AND:
        return a != 0 && evaluate(e->operands[1], state) != 0;
    default:
        return apply(e, a, evaluate(e->operands[1], state), state);
    }
}

Number expression_value(const Expression *expression, size_t index, const char *seed,
                        const char **error) {
    State state = {.variables = {(Number)index}, .random = hash_bytes(index, seed, strlen(seed))};
    Number value = evaluate(expression, &state);
    if (state.error)
        *error = state.error;
    return value;
}

Number element_get(const Element *element, const void *bytes, size_t index) {
    if (element->kind == FLOATING)
        return element->size == 8   ? (Number)((const double *)bytes)[index]
               : element->size == 4 ? (Number)((const float *)bytes)[index]
                                    : (Number)(float)((const _Float16 *)bytes)[index];
    uint64_t bits = 0, sign = element->kind == SIGNED ? 1ULL << (element->size * 8 - 1) : 0;
    memcpy(&bits, (const char *)bytes + index * element->size, element->size);
    return from_bits((bits ^ sign) - sign, sign);
}

void element_set(const Element *element, void *bytes, size_t index, Number value) {
    if (element->kind != FLOATING) {
        uint64_t bits = bits_of(value);
        memcpy((char *)bytes + index * element->size, &bits, element->size);
    } else if (element->size == 8) {
        ((double *)bytes)[index] = (double)value;
    } else if (element->size == 4) {
        ((float *)bytes)[index] = (float)value;
    } else {
        ((_Float16 *)bytes)[index] = (_Float16)(float)value;
    }
}
