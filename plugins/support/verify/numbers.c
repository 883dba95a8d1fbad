/* Terms as statements about whole numbers. Gates for wide products and quotients defeat any SAT
 * solver, where a line of algebra would do.
 *
 * A term has three views: its unsigned value, its signed value, and a polynomial that is only
 * congruent to them. Each is made when first needed, with side conditions that merely define its
 * new variables. What has no translation is any number in range, so only "impossible" is to be
 * trusted. */
#include "numbers.h"

#include <stdio.h>

/* Each pair of this many products gets lemmas. */
#define MAX_RELATED 8

typedef enum { UNSIGNED, SIGNED, CONGRUENT, POWER, VIEW_COUNT } View;

typedef struct {
    Z3_ast dividend, divisor, quotient, remainder;
} Division;

typedef struct {
    Z3_ast factors[2];
} Product;

struct Numbers {
    Z3_context z3;
    Z3_solver engine;
    Z3_sort sort;
    Map views[VIEW_COUNT], truths;
    VEC(Z3_ast) made;
    VEC(Division) divisions;
    Product products[MAX_RELATED];
    size_t product_count;
    bool prefers_signed;
    TermList leaves;
};

Numbers *numbers_create(Z3_context z3, bool prefers_signed) {
    Numbers *n = mem_alloc(1, sizeof(Numbers));
    n->z3 = z3;
    n->prefers_signed = prefers_signed;
    n->sort = Z3_mk_int_sort(z3);
    return n;
}

void numbers_destroy(Numbers *n) {
    for (size_t i = 0; i < VIEW_COUNT; i++)
        free(n->views[i].slots);
    free(n->truths.slots);
    free(n->made.items);
    free(n->divisions.items);
    free(n->leaves.items);
    free(n);
}

Word numeral_value(Z3_context z3, Z3_ast numeral) {
    Word result = Z3_get_bool_value(z3, numeral) == Z3_L_TRUE;
    if (Z3_get_ast_kind(z3, numeral) == Z3_NUMERAL_AST)
        for (const char *digit = Z3_get_numeral_string(z3, numeral); *digit; digit++)
            result = 10 * result + (unsigned)(*digit - '0');
    return result;
}

/* ---- Algebra -------------------------------------------------------------------------------- */

static Z3_ast plus(const Numbers *n, Z3_ast a, Z3_ast b) {
    return Z3_mk_add(n->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast minus(const Numbers *n, Z3_ast a, Z3_ast b) {
    return Z3_mk_sub(n->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast times(const Numbers *n, Z3_ast a, Z3_ast b) {
    return Z3_mk_mul(n->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast both(const Numbers *n, Z3_ast a, Z3_ast b) {
    return Z3_mk_and(n->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast number(const Numbers *n, Word value) {
    char digits[48], *at = digits + sizeof(digits) - 1;
    for (*at = 0; value || !*at; value /= 10)
        *--at = (char)('0' + value % 10);
    return Z3_mk_numeral(n->z3, at, n->sort);
}

static Z3_ast negative(const Numbers *n, Z3_ast a) {
    return Z3_mk_unary_minus(n->z3, a);
}

static Z3_ast signed_number(const Numbers *n, Word value, unsigned width) {
    return value & word_sign(width) ? negative(n, number(n, -value & word_mask(width)))
                                    : number(n, value);
}

static Z3_ast two_to(const Numbers *n, unsigned power) {
    return power < MAX_WIDTH ? number(n, (Word)1 << power)
                             : plus(n, number(n, ~(Word)0), number(n, 1));
}

static Z3_ast fresh(const Numbers *n) {
    return Z3_mk_fresh_const(n->z3, "n", n->sort);
}

static void define(const Numbers *n, Z3_ast condition) {
    Z3_solver_assert(n->z3, n->engine, condition);
}

static Z3_ast is_negative(const Numbers *n, Z3_ast a) {
    return Z3_mk_lt(n->z3, a, number(n, 0));
}

static Z3_ast fits(const Numbers *n, Z3_ast a, unsigned width, View view) {
    Z3_ast end = two_to(n, width - (view == SIGNED));
    return both(n, Z3_mk_ge(n->z3, a, view == SIGNED ? negative(n, end) : number(n, 0)),
                Z3_mk_lt(n->z3, a, end));
}

static Z3_ast any_of_width(const Numbers *n, unsigned width, View view) {
    Z3_ast any = fresh(n);
    define(n, fits(n, any, width, view));
    return any;
}

/* The value in range that is congruent to `a`. */
static Z3_ast wrapped(const Numbers *n, Z3_ast a, unsigned width, View view) {
    Z3_ast value = any_of_width(n, width, view), turns = fresh(n);
    define(n, Z3_mk_eq(n->z3, a, plus(n, value, times(n, two_to(n, width), turns))));
    define(n, Z3_mk_implies(n->z3, fits(n, a, width, view), Z3_mk_eq(n->z3, a, value)));
    return value;
}

/* With a factor in common, products are at least that far apart, or else the same. */
static void relate_products(const Numbers *n, Z3_ast x, Z3_ast y, Z3_ast other_x, Z3_ast other_y) {
    Z3_context z3 = n->z3;
    Z3_ast zero = number(n, 0), gap = minus(n, times(n, other_x, other_y), times(n, x, y));
    Z3_ast size = Z3_mk_ite(z3, is_negative(n, y), negative(n, y), y);
    Z3_ast rises = Z3_mk_xor(z3, Z3_mk_lt(z3, x, other_x), is_negative(n, y));
    Z3_ast apart =
        Z3_mk_ite(z3, rises, Z3_mk_ge(z3, gap, size), Z3_mk_le(z3, gap, negative(n, size)));
    define(n,
           Z3_mk_implies(z3, Z3_mk_eq(z3, y, other_y),
                         Z3_mk_ite(z3, Z3_mk_eq(z3, x, other_x), Z3_mk_eq(z3, gap, zero), apart)));
}

/* Z3 is slow to find the simplest facts about products of unknowns, so it is told some. */
static Z3_ast product(Numbers *n, Z3_ast a, Z3_ast b) {
    bool known = n->product_count == MAX_RELATED || Z3_is_numeral_ast(n->z3, Z3_simplify(n->z3, b));
    for (size_t i = 0; i < n->product_count; i++)
        known |= n->products[i].factors[0] == a && n->products[i].factors[1] == b;
    if (known)
        return times(n, a, b);
    Z3_ast own[] = {a, b};
    for (size_t i = 0; i < n->product_count; i++)
        for (size_t k = 0; k < 4; k++) {
            const Z3_ast *other = n->products[i].factors;
            relate_products(n, own[k % 2], own[1 - k % 2], other[k / 2], other[1 - k / 2]);
        }
    n->products[n->product_count++] = (Product){{a, b}};
    return times(n, a, b);
}

/* Rounds toward zero. It says nothing of a division by zero. */
static Division divided(Numbers *n, Z3_ast a, Z3_ast b, bool is_signed) {
    Z3_context z3 = n->z3;
    for (size_t i = 0; i < n->divisions.count; i++)
        if (n->divisions.items[i].dividend == a && n->divisions.items[i].divisor == b)
            return n->divisions.items[i];
    Division d = {a, b, fresh(n), fresh(n)};
    Z3_ast zero = number(n, 0), size = b, rest = d.remainder, whole = a, count = d.quotient;
    if (is_signed) {
        size = Z3_mk_ite(z3, is_negative(n, b), negative(n, b), b);
        rest = Z3_mk_ite(z3, is_negative(n, a), negative(n, rest), rest);
        whole = Z3_mk_ite(z3, is_negative(n, a), negative(n, a), a);
        count = Z3_mk_ite(z3, Z3_mk_xor(z3, is_negative(n, a), is_negative(n, b)),
                          negative(n, count), count);
    }
    define(n, Z3_mk_eq(z3, a, plus(n, product(n, d.quotient, b), d.remainder)));
    define(n, both(n, Z3_mk_le(z3, zero, rest), Z3_mk_le(z3, rest, whole)));
    define(n, both(n, Z3_mk_le(z3, zero, count), Z3_mk_le(z3, count, whole)));
    define(n, Z3_mk_implies(z3, Z3_mk_gt(z3, size, zero), Z3_mk_lt(z3, rest, size)));
    VEC_PUSH(n->divisions, d);
    return d;
}

/* ---- Terms ---------------------------------------------------------------------------------- */

static Z3_ast view_of(Numbers *n, Term term, View view);
static Z3_ast truth_of(Numbers *n, Term term);

static Z3_ast recalled(const Numbers *n, const Map *map, Term term) {
    size_t at = map_get(map, term);
    return at == MAP_ABSENT ? NULL : n->made.items[at];
}

static Z3_ast remember(Numbers *n, Map *map, Term term, Z3_ast ast) {
    map_put(map, term, n->made.count);
    VEC_PUSH(n->made, ast);
    return ast;
}

/* Two to the power of a shift's amount, which stops at the width. */
static Z3_ast power_for(Numbers *n, Term amount) {
    Z3_ast power = fresh(n), value = view_of(n, amount, UNSIGNED);
    for (unsigned i = 0; i <= amount->width; i++)
        define(n, Z3_mk_implies(
                      n->z3, (i < amount->width ? Z3_mk_eq : Z3_mk_ge)(n->z3, value, number(n, i)),
                      Z3_mk_eq(n->z3, power, two_to(n, i))));
    define(n, Z3_mk_ge(n->z3, power, number(n, 1)));
    return power;
}

static Z3_ast quotient_or_remainder(Numbers *n, Term term, View view) {
    Z3_ast b = view_of(n, term->args[1], view);
    Division d = divided(n, view_of(n, term->args[0], view), b, view == SIGNED);
    if (term->op == OP_UREM || term->op == OP_SREM)
        return d.remainder;
    if (is_const(term->args[1]) && term->args[1]->value && view == UNSIGNED)
        return d.quotient;
    /* By zero, or with the one signed quotient that does not fit, it is any number. */
    Z3_ast value = any_of_width(n, term->width, view);
    Z3_ast plain = both(n, Z3_mk_not(n->z3, Z3_mk_eq(n->z3, b, number(n, 0))),
                        fits(n, d.quotient, term->width, view));
    define(n, Z3_mk_implies(n->z3, plain, Z3_mk_eq(n->z3, value, d.quotient)));
    return value;
}

/* The bits that two terms share are known only by their bounds. */
static Z3_ast bitwise(Numbers *n, Term term, View view) {
    Term a = term->args[0], b = term->args[1];
    if (term->op == OP_XOR && is_value(b, word_mask(b->width)))
        return minus(n, view_of(n, b, view), view_of(n, a, view));
    if (view != UNSIGNED)
        return NULL;
    Z3_ast x = view_of(n, a, view), y = view_of(n, b, view), sum = plus(n, x, y);
    Z3_func_decl function = Z3_mk_func_decl(n->z3, Z3_mk_string_symbol(n->z3, "and"), 2,
                                            (Z3_sort[]){n->sort, n->sort}, n->sort);
    Z3_ast shared = Z3_mk_app(n->z3, function, 2, (Z3_ast[]){x, y});
    define(n, both(n, Z3_mk_le(n->z3, shared, x), Z3_mk_le(n->z3, shared, y)));
    define(n, both(n, fits(n, shared, term->width, view),
                   fits(n, minus(n, sum, shared), term->width, view)));
    return term->op == OP_AND
               ? shared
               : minus(n, sum, times(n, number(n, term->op == OP_XOR ? 2 : 1), shared));
}

static Z3_ast joined(Numbers *n, Term term, View view) {
    Z3_ast sum = number(n, 0);
    for (unsigned i = 0, at = 0; i < term->count; at += term->args[i++]->width) {
        Z3_ast part = view_of(n, term->args[i], i + 1 == term->count ? view : UNSIGNED);
        sum = plus(n, sum, times(n, two_to(n, at), part));
    }
    return sum;
}

/* What is left of the term without its lowest bits. */
static Z3_ast above(Numbers *n, Term whole, unsigned low, View view) {
    Z3_ast all = view_of(n, whole, view);
    if (!low)
        return all;
    char name[48];
    snprintf(name, sizeof(name), "above%u.%u.%d", whole->id, low, (int)view);
    Z3_ast value = Z3_mk_const(n->z3, Z3_mk_string_symbol(n->z3, name), n->sort);
    define(n, fits(n, minus(n, all, times(n, two_to(n, low), value)), low, UNSIGNED));
    return value;
}

static Z3_ast sliced(Numbers *n, Term term, View view) {
    Term whole = term->args[0];
    unsigned low = (unsigned)term->value, end = low + term->width;
    if (end == whole->width)
        return above(n, whole, low, view);
    if (view == SIGNED)
        return NULL;
    Z3_ast from = above(n, whole, low, view);
    return minus(n, from, times(n, two_to(n, term->width), above(n, whole, end, view)));
}

/* The bound of a sum or product is that of its operands, wherever that fits. */
static bool never_wraps(Term term) {
    return term->op != OP_SHL && term->max < word_mask(term->width);
}

/* A sum, product or left shift of the operands in this view, before it wraps. */
static Z3_ast unwrapped(Numbers *n, Term term, View view) {
    Z3_ast result = view_of(n, term->args[0], view);
    if (term->op == OP_SHL)
        return times(n, result, view_of(n, term->args[1], POWER));
    if (term->op == OP_MUL && view != CONGRUENT && !is_const(term->args[1]))
        return product(n, result, view_of(n, term->args[1], view));
    if (term->op == OP_MUL)
        return times(n, result,
                     view_of(n, term->args[1],
                             is_value(term->args[1], word_mask(term->width)) ? SIGNED : view));
    for (size_t i = 1; i < term->count; i++)
        result = plus(n, result, view_of(n, term->args[i], view));
    return plus(n, result,
                view == UNSIGNED && never_wraps(term) ? number(n, term->value)
                                                      : signed_number(n, term->value, term->width));
}

static Z3_ast arithmetic(Numbers *n, Term term, View view) {
    Z3_ast result = unwrapped(n, term, view);
    bool small = view == UNSIGNED && never_wraps(term);
    return view == CONGRUENT || small ? result : wrapped(n, result, term->width, view);
}

/* NULL where this view is best had from another. */
static Z3_ast translate(Numbers *n, Term term, View view) {
    const Term *args = term->args;
    switch (term->op) {
    case OP_ITE: {
        Z3_ast condition = truth_of(n, args[0]), then = view_of(n, args[1], view);
        return Z3_mk_ite(n->z3, condition, then, view_of(n, args[2], view));
    }
    case OP_SUM:
    case OP_MUL:
    case OP_SHL:
        return arithmetic(n, term, view);
    case OP_UDIV:
    case OP_UREM:
        return view == UNSIGNED ? quotient_or_remainder(n, term, view) : NULL;
    case OP_SDIV:
    case OP_SREM:
        return view == UNSIGNED ? NULL : quotient_or_remainder(n, term, SIGNED);
    case OP_LSHR:
        if (view != UNSIGNED)
            return NULL;
        Z3_ast power = view_of(n, args[1], POWER);
        return divided(n, view_of(n, args[0], view), power, false).quotient;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return bitwise(n, term, view);
    case OP_CONCAT:
        return joined(n, term, view);
    case OP_EXTRACT:
        if (view == CONGRUENT)
            return term->value ? NULL : view_of(n, args[0], view);
        return sliced(n, term, view);
    case OP_SEXT:
        return view == UNSIGNED ? NULL : view_of(n, args[0], SIGNED);
    default:
        if (view != UNSIGNED)
            return NULL;
        if (term->op <= OP_CHOICE)
            VEC_PUSH(n->leaves, term);
        return any_of_width(n, term->width, UNSIGNED);
    }
}

static void relate(Numbers *n, Term term, Z3_ast as_unsigned, Z3_ast as_signed) {
    Z3_ast lift = Z3_mk_ite(n->z3, is_negative(n, as_signed), two_to(n, term->width), number(n, 0));
    define(n, Z3_mk_eq(n->z3, as_unsigned, plus(n, as_signed, lift)));
}

static Z3_ast view_of(Numbers *n, Term term, View view) {
    Z3_ast ast = recalled(n, &n->views[view], term);
    if (ast)
        return ast;
    if (view == POWER)
        return remember(n, &n->views[view], term, power_for(n, term));
    if (term->width == 1)
        return Z3_mk_ite(n->z3, truth_of(n, term),
                         Z3_mk_int(n->z3, view == SIGNED ? -1 : 1, n->sort), number(n, 0));
    if (is_const(term))
        return view == UNSIGNED ? number(n, term->value)
                                : signed_number(n, term->value, term->width);
    if (view == SIGNED && term->max < word_sign(term->width))
        return view_of(n, term, UNSIGNED);
    ast = translate(n, term, view);
    if (view == CONGRUENT)
        return remember(n, &n->views[view], term,
                        ast ? ast : view_of(n, term, n->prefers_signed ? SIGNED : UNSIGNED));
    View opposite = view == SIGNED ? UNSIGNED : SIGNED;
    Z3_ast other = ast ? recalled(n, &n->views[opposite], term) : view_of(n, term, opposite);
    ast = ast ? ast : any_of_width(n, term->width, view);
    if (other)
        relate(n, term, view == SIGNED ? other : ast, view == SIGNED ? ast : other);
    if (view == UNSIGNED)
        define(n, both(n, Z3_mk_le(n->z3, number(n, 0), ast),
                       Z3_mk_le(n->z3, ast, number(n, term->max))));
    return remember(n, &n->views[view], term, ast);
}

static Z3_ast equal(Numbers *n, Term a, Term b) {
    Z3_context z3 = n->z3;
    View view = n->prefers_signed ? SIGNED : UNSIGNED;
    Z3_ast x = view_of(n, a, view), same = Z3_mk_eq(z3, x, view_of(n, b, view));
    x = view_of(n, a, CONGRUENT);
    define(n, Z3_mk_implies(z3, Z3_mk_eq(z3, minus(n, x, view_of(n, b, CONGRUENT)), number(n, 0)),
                            same));
    return same;
}

static Z3_ast translate_truth(Numbers *n, Term term) {
    Z3_context z3 = n->z3;
    const Term *args = term->args;
    View view = term->op == OP_SLT || term->op == OP_SMUL_WRAPS ? SIGNED : UNSIGNED;
    Z3_ast first = NULL;
    switch (term->op) {
    case OP_CONST:
        return term->value ? Z3_mk_true(z3) : Z3_mk_false(z3);
    case OP_BRANCH:
    case OP_ITE:
        first = truth_of(n, args[0]);
        Z3_ast then = truth_of(n, args[1]);
        return Z3_mk_ite(z3, first, then, truth_of(n, args[2]));
    case OP_EQ:
        return equal(n, args[0], args[1]);
    case OP_ULT:
    case OP_SLT:
        first = view_of(n, args[0], view);
        return Z3_mk_lt(z3, first, view_of(n, args[1], view));
    case OP_UMUL_WRAPS:
    case OP_SMUL_WRAPS:
        first = view_of(n, args[0], view);
        return Z3_mk_not(
            z3, fits(n, product(n, first, view_of(n, args[1], view)), args[0]->width, view));
    case OP_EXTRACT:
        if (term->value + 1 == args[0]->width)
            return is_negative(n, view_of(n, args[0], SIGNED));
        first = sliced(n, term, UNSIGNED);
        define(n, fits(n, first, 1, UNSIGNED));
        return Z3_mk_eq(z3, first, number(n, 1));
    default:
        if (term->op <= OP_CHOICE)
            VEC_PUSH(n->leaves, term);
        return Z3_mk_fresh_const(z3, "b", Z3_mk_bool_sort(z3));
    }
}

static Z3_ast truth_of(Numbers *n, Term term) {
    Z3_ast ast = recalled(n, &n->truths, term);
    return ast ? ast : remember(n, &n->truths, term, translate_truth(n, term));
}

void numbers_assert(Numbers *n, Z3_solver engine, Term truth) {
    n->engine = engine;
    define(n, truth_of(n, truth));
}

void numbers_each_value(const Numbers *n, Z3_model model, ValueVisitor *visit, void *context) {
    for (size_t i = 0; i < n->leaves.count; i++) {
        Term leaf = n->leaves.items[i];
        Z3_ast value = recalled(n, leaf->width == 1 ? &n->truths : &n->views[UNSIGNED], leaf);
        if (Z3_model_eval(n->z3, model, value, true, &value))
            visit(context, leaf, numeral_value(n->z3, value));
    }
}
