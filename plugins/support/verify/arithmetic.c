/* Sums, products and comparisons. A sum is kept flat and sorted, with like terms gathered, so that
 * two addresses off one base differ by a constant. */
#include "term.h"

#define MAX_ADDENDS 12

enum { MEMO_TABLE = 3 << 16, MEMO_COMPARE = 4 << 16 };

static Term over_arms(unsigned key, Op op, Term a, Term b, bool left) {
    Term known = memo_get(key + op, a, b, NULL);
    if (known)
        return known;
    Term split = left ? a : b, arms[2];
    for (size_t i = 0; i < 2; i++)
        arms[i] = bv_binary(op, left ? split->args[i + 1] : a, left ? b : split->args[i + 1]);
    return memo_put(key + op, a, b, NULL, term_ite(split->args[0], arms[0], arms[1]));
}

Term bv_over_table(Op op, Term a, Term b) {
    if (!a->table || !b->table || is_const(a) == is_const(b) || a->width == 1)
        return NULL;
    return over_arms(MEMO_TABLE, op, a, b, is_const(b));
}

/* ---- Sums ----------------------------------------------------------------------------------- */

typedef struct {
    Term terms[2 * MAX_ADDENDS + 2];
    Word factors[2 * MAX_ADDENDS + 2];
    size_t count;
    Word constant;
} Linear;

static unsigned trailing_zeros(Word value) {
    return word_length(value & -value) - 1;
}

/* Each factor is odd: its powers of two move into the term, as a shift. */
static void add_multiple(Linear *sum, Term term, Word factor) {
    factor &= word_mask(term->width);
    if (!factor || is_const(term)) {
        sum->constant += factor * term->value;
        return;
    }
    if (term->op == OP_MUL && is_const(term->args[1])) {
        add_multiple(sum, term->args[0], factor * term->args[1]->value);
        return;
    }
    if (!(factor & 1)) {
        unsigned by = trailing_zeros(factor);
        Term shifted =
            bv_concat(TERMS(term_const(term->terms, by, 0), bv_extract(term, 0, term->width - by)));
        add_multiple(sum, shifted, (Word)(word_signed(factor, term->width) >> by));
        return;
    }
    size_t at = 0;
    while (at < sum->count && sum->terms[at]->id < term->id)
        at++;
    if (at < sum->count && sum->terms[at] == term) {
        factor += sum->factors[at];
        for (sum->count--; at < sum->count; at++) {
            sum->terms[at] = sum->terms[at + 1];
            sum->factors[at] = sum->factors[at + 1];
        }
        add_multiple(sum, term, factor);
        return;
    }
    for (size_t i = sum->count++; i > at; i--) {
        sum->terms[i] = sum->terms[i - 1];
        sum->factors[i] = sum->factors[i - 1];
    }
    sum->terms[at] = term;
    sum->factors[at] = factor;
}

static void add_scaled(Linear *sum, Term term, Word factor) {
    if (term->op != OP_SUM || term->count > MAX_ADDENDS) {
        add_multiple(sum, term, factor);
        return;
    }
    sum->constant += factor * term->value;
    for (size_t i = 0; i < term->count; i++)
        add_multiple(sum, term->args[i], factor);
}

static Term linear_term(Linear *sum, Term like) {
    Word constant = sum->constant & word_mask(like->width);
    for (size_t i = 0; i < sum->count; i++)
        if (sum->factors[i] != 1)
            sum->terms[i] = term_node(like->terms, OP_MUL, like->width, 0,
                                      TERMS(sum->terms[i], bv_like(like, sum->factors[i])));
    if (!sum->count)
        return bv_like(like, constant);
    if (sum->count == 1 && !constant)
        return sum->terms[0];
    return term_node(like->terms, OP_SUM, like->width, constant, sum->terms, sum->count);
}

/* a * scale + b * factor */
static Term combine(Term a, Word scale, Term b, Word factor) {
    if (is_const(a) && is_const(b))
        return bv_like(a, a->value * scale + b->value * factor);
    Linear sum;
    sum.count = 0;
    sum.constant = 0;
    add_scaled(&sum, a, scale);
    add_scaled(&sum, b, factor);
    return linear_term(&sum, a);
}

Term bv_add(Term a, Term b) {
    if (a->width == 1)
        return bool_xor(a, b);
    if (is_value(a, 0) || is_value(b, 0))
        return is_value(a, 0) ? b : a;
    /* An offset goes inside a choice of bases, so that each base keeps its own addresses. */
    if ((a->op == OP_ITE && is_const(b)) || (b->op == OP_ITE && is_const(a)))
        return over_arms(MEMO_TABLE, OP_SUM, a, b, is_const(b));
    return combine(a, 1, b, 1);
}

Term bv_sub(Term a, Term b) {
    if (a->width == 1 || is_const(b))
        return bv_add(a, a->width == 1 ? b : bv_like(b, -b->value));
    return combine(a, 1, b, ~(Word)0);
}

Term bv_offset(Term a, Word by) {
    return bv_add(a, bv_like(a, by));
}

Term bv_mul(Term a, Term b) {
    if (a->width == 1)
        return bool_and(a, b);
    if (!is_const(b) && (is_const(a) || a->id > b->id))
        return bv_mul(b, a);
    Term result = bv_over_table(OP_MUL, a, b);
    if (result)
        return result;
    if (is_const(b))
        return combine(a, b->value, b, 0);
    return term_node(a->terms, OP_MUL, a->width, 0, TERMS(a, b));
}

/* ---- Division and overflow ------------------------------------------------------------------ */

static Word magnitude(Word value, unsigned width) {
    return (value & word_sign(width) ? -value : value) & word_mask(width);
}

static Word fold_division(Op op, Word a, Word b, unsigned width) {
    if (op == OP_UDIV || op == OP_UREM)
        return op == OP_UDIV ? (b ? a / b : ~(Word)0) : (b ? a % b : a);
    Word result = fold_division(op == OP_SDIV ? OP_UDIV : OP_UREM, magnitude(a, width),
                                magnitude(b, width), width);
    return (op == OP_SDIV ? a ^ b : a) & word_sign(width) ? -result : result;
}

static Term divide(Op op, Term a, Term b) {
    if (is_const(a) && is_const(b))
        return bv_like(a, fold_division(op, a->value, b->value, a->width));
    if ((op == OP_SDIV || op == OP_SREM) && (a->max | b->max) < word_sign(a->width))
        op = op == OP_SDIV ? OP_UDIV : OP_UREM;
    if (is_const(b) && b->value && !(b->value & (b->value - 1))) {
        if (op == OP_UDIV)
            return bv_shift(OP_LSHR, a, bv_like(a, trailing_zeros(b->value)));
        if (op == OP_UREM)
            return bv_bitwise(OP_AND, a, bv_like(a, b->value - 1));
    }
    return term_node(a->terms, op, a->width, 0, TERMS(a, b));
}

static Term product_wraps(Op op, Term a, Term b) {
    Terms *terms = a->terms;
    unsigned width = a->width;
    if (!is_const(b) && (is_const(a) || a->id > b->id))
        return product_wraps(op, b, a);
    Word product = 0, sign = word_sign(width);
    if (!__builtin_mul_overflow(a->max, b->max, &product) &&
        product <= (op == OP_UMUL_WRAPS ? word_mask(width) : sign - 1))
        return terms->no;
    if (!is_const(b))
        return term_node(terms, op, 1, 0, TERMS(a, b));
    if (op == OP_UMUL_WRAPS)
        return bv_ult(bv_like(a, word_mask(width) / b->value), a);
    if (b->value == word_mask(width))
        return bv_is(a, sign);
    Word size = magnitude(b->value, width), up = (sign - 1) / size, down = sign / size;
    bool negative = b->value & sign;
    Term above = bv_slt(bv_like(a, negative ? down : up), a);
    return bool_or(above, bv_slt(a, bv_like(a, negative ? -up : -down)));
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

/* Compares each arm of a choice that has a constant in it with a constant or a table. */
static Term compare_arms(Op op, Term a, Term b) {
    for (int left = 1; left >= 0; left--) {
        Term split = left ? a : b, other = left ? b : a;
        if (split->op == OP_ITE && other->table && (is_const(other) || split->table))
            return over_arms(MEMO_COMPARE, op, a, b, left);
    }
    return NULL;
}

/* The atom also says that `a` is none of the constants that it was compared with before. That is
 * no news, but it lets the diagrams see that the cases of a switch exclude each other. */
static Term equals_constant(Term a, Term b) {
    Term atom = term_node(a->terms, OP_EQ, 1, 0, TERMS(a, b));
    if (!atom->link) {
        Term none = a->negation ? a->negation : a->terms->yes;
        atom->link = bool_and(atom, none);
        if (none->depth < a->depth + 300)
            a->negation = bool_and(bool_not(atom), none);
    }
    return atom->link;
}

static Term equal_by_parts(Term a, Term b) {
    Term all = a->terms->yes;
    for (unsigned i = 0, at = 0; i < a->count; at += a->args[i++]->width)
        all = bool_and(all, bv_eq(a->args[i], bv_extract(b, at, a->args[i]->width)));
    return all;
}

static bool is_linear(Term a) {
    return a->op == OP_SUM || (a->op == OP_MUL && is_value(a->args[1], word_mask(a->width)));
}

static Term equal_by_difference(Term a, Term b) {
    Linear sum = {0};
    add_scaled(&sum, a, 1);
    add_scaled(&sum, b, ~(Word)0);
    Word mask = word_mask(a->width);
    if (sum.count && sum.factors[0] & word_sign(a->width)) {
        for (size_t i = 0; i < sum.count; i++)
            sum.factors[i] = -sum.factors[i] & mask;
        sum.constant = -sum.constant;
    }
    Term right = bv_like(a, -sum.constant);
    sum.constant = 0;
    if (sum.count == 2 && !right->value && sum.factors[0] == 1 && sum.factors[1] == mask &&
        !is_linear(sum.terms[0]) && !is_linear(sum.terms[1]))
        return bv_eq(sum.terms[0], sum.terms[1]);
    Term left = linear_term(&sum, a);
    return is_linear(left) ? equals_constant(left, right) : bv_eq(left, right);
}

Term bv_eq(Term a, Term b) {
    Terms *terms = a->terms;
    if (a == b || (is_const(a) && is_const(b)))
        return a == b ? terms->yes : terms->no;
    if (a->width == 1)
        return bool_not(bool_xor(a, b));
    if (!is_const(b) && (is_const(a) || a->id > b->id))
        return bv_eq(b, a);
    if (is_const(b) && b->value > a->max)
        return terms->no;
    Term result = compare_arms(OP_EQ, a, b);
    if (result)
        return result;
    if (a->op == OP_ITE && b->op == OP_ITE && a->args[0] == b->args[0]) {
        result = memo_get(MEMO_COMPARE, a, b, NULL);
        if (result)
            return result;
        result = bv_eq(a->args[1], b->args[1]);
        return memo_put(MEMO_COMPARE, a, b, NULL,
                        term_ite(a->args[0], result, bv_eq(a->args[2], b->args[2])));
    }
    if (is_linear(a) || is_linear(b))
        return equal_by_difference(a, b);
    if (a->op == OP_CONCAT && (is_const(b) || b->op == OP_CONCAT))
        return equal_by_parts(a, b);
    if (a->op == OP_SEXT && (is_const(b) || b->op == OP_SEXT)) {
        Term narrow = bv_extract(b, 0, a->args[0]->width);
        if (bv_sext(narrow, b->width) == b)
            return bv_eq(a->args[0], narrow);
        if (is_const(b))
            return terms->no;
    }
    if (a->op == OP_XOR && is_const(b) && (is_const(a->args[1]) || !b->value))
        return bv_eq(a->args[0], bv_bitwise(OP_XOR, a->args[1], b));
    return is_const(b) ? equals_constant(a, b) : term_node(terms, OP_EQ, 1, 0, TERMS(a, b));
}

Term bv_ne(Term a, Term b) {
    return bool_not(bv_eq(a, b));
}

Term bv_is(Term a, Word value) {
    return bv_eq(a, bv_like(a, value));
}

/* The width below any leading zeros that are spelt out. */
static unsigned spelt_width(Term a) {
    if (is_const(a))
        return word_length(a->value);
    Term top = a->op == OP_CONCAT ? a->args[a->count - 1] : NULL;
    return top && is_value(top, 0) ? a->width - top->width : a->width;
}

Term bv_ult(Term a, Term b) {
    Terms *terms = a->terms;
    if (a == b || (is_const(a) && a->value >= b->max) || !b->max)
        return terms->no;
    if (is_const(b) && a->max < b->value)
        return terms->yes;
    if (a->width == 1)
        return bool_and(bool_not(a), b);
    if (is_const(a))
        return bool_not(bv_ult(b, bv_like(a, a->value + 1)));
    Term result = compare_arms(OP_ULT, a, b);
    if (result)
        return result;
    unsigned width = spelt_width(a) > spelt_width(b) ? spelt_width(a) : spelt_width(b);
    if (width < a->width) {
        Term left = bv_extract(a, 0, width);
        return bv_ult(left, bv_extract(b, 0, width));
    }
    if (is_const(b) && !(b->value & (b->value - 1))) {
        unsigned low = trailing_zeros(b->value);
        return bv_is(bv_extract(a, low, width - low), 0);
    }
    if (is_value(b, word_mask(width)))
        return bv_ne(a, b);
    return term_node(terms, OP_ULT, 1, 0, TERMS(a, b));
}

Term bv_ule(Term a, Term b) {
    return bool_not(bv_ult(b, a));
}

Term bv_slt(Term a, Term b) {
    Terms *terms = a->terms;
    Word sign = word_sign(a->width);
    if (a == b || is_value(a, sign - 1) || is_value(b, sign))
        return terms->no;
    if (is_const(a) && is_const(b))
        return term_const(terms, 1, (a->value ^ sign) < (b->value ^ sign));
    if (a->width == 1)
        return bool_and(a, bool_not(b));
    if (is_const(a))
        return bool_not(bv_slt(b, bv_like(a, a->value + 1)));
    if (a->max < sign && (b->max < sign || is_const(b)))
        return b->max < sign ? bv_ult(a, b) : terms->no;
    if (is_value(b, 0))
        return bv_sign(a);
    if (is_value(b, sign - 1) || is_value(b, sign + 1))
        return b->value == sign - 1 ? bv_ne(a, b) : bv_is(a, sign);
    Term result = compare_arms(OP_SLT, a, b);
    if (result)
        return result;
    if (a->op == OP_SEXT && (is_const(b) || b->op == OP_SEXT)) {
        Term narrow = bv_extract(b, 0, a->args[0]->width);
        if (bv_sext(narrow, b->width) == b)
            return bv_slt(a->args[0], narrow);
        if (is_const(b))
            return term_const(terms, 1, b->value < sign);
    }
    return term_node(terms, OP_SLT, 1, 0, TERMS(a, b));
}

Term bv_binary(Op op, Term a, Term b) {
    switch (op) {
    case OP_SUM:
        return bv_add(a, b);
    case OP_MUL:
        return bv_mul(a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return bv_bitwise(op, a, b);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return bv_shift(op, a, b);
    case OP_EQ:
        return bv_eq(a, b);
    case OP_ULT:
        return bv_ult(a, b);
    case OP_SLT:
        return bv_slt(a, b);
    case OP_UMUL_WRAPS:
    case OP_SMUL_WRAPS:
        return product_wraps(op, a, b);
    default:
        return divide(op, a, b);
    }
}

Term bv_float(FloatOp op, unsigned width, const Term *args, size_t count) {
    Term sorted[3] = {args[0]};
    Word values[3] = {0};
    bool known = true;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = args[i];
        values[i] = args[i]->value;
        known &= is_const(args[i]);
    }
    if (known) {
        unsigned integer_width = op.action >= FLOAT_TO_SIGNED ? width : args[0]->width;
        return term_const(args[0]->terms, width, shim_float(op, integer_width, values));
    }
    bool commutes = op.action == FLOAT_ADD || op.action == FLOAT_MUL || op.action == FLOAT_FMA;
    if (commutes && count > 1 && args[0]->id > args[1]->id) {
        sorted[0] = args[1];
        sorted[1] = args[0];
    }
    return term_node(args[0]->terms, OP_FLOAT, width, op.packed, sorted, count);
}
