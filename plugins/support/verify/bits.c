/* Moving and masking bits. Extensions, constant masks and constant shifts all become slices laid
 * side by side, so the many ways to spell a bit field give one term. */
#include "term.h"

/* A mask with more runs of ones and zeros than this stays a mask. */
#define MAX_RUNS 9

enum { MEMO_EXTRACT = 2 << 16 };

static Term extract_parts(Term a, unsigned low, unsigned width) {
    Term parts[MAX_WIDTH];
    size_t count = 0;
    for (unsigned i = 0, at = 0; i < a->count; at += a->args[i++]->width) {
        unsigned from = low > at ? low : at, end = at + a->args[i]->width;
        unsigned to = low + width < end ? low + width : end;
        if (from < to)
            parts[count++] = bv_extract(a->args[i], from - at, to - from);
    }
    return bv_concat(parts, count);
}

/* NULL if the slice is best left on top of `a`. */
static Term extract_inside(Term a, unsigned low, unsigned width) {
    if (!a->count)
        return NULL;
    Term first = a->args[0], result = NULL;
    switch (a->op) {
    case OP_EXTRACT:
        return bv_extract(first, (unsigned)a->value + low, width);
    case OP_CONCAT:
        return extract_parts(a, low, width);
    case OP_SEXT:
        low = low < first->width ? low : first->width - 1U;
        return bv_sext(bv_extract(first, low, first->width - low), width);
    case OP_ITE:
        result = bv_extract(a->args[1], low, width);
        return term_ite(first, result, bv_extract(a->args[2], low, width));
    case OP_SUM:
        if (low)
            return NULL;
        result = term_const(a->terms, width, a->value);
        for (size_t i = 0; i < a->count; i++)
            result = bv_add(result, bv_extract(a->args[i], 0, width));
        return result;
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        if (low && a->op == OP_MUL)
            return NULL;
        result = bv_extract(first, low, width);
        return bv_binary(a->op, result, bv_extract(a->args[1], low, width));
    default:
        return NULL;
    }
}

Term bv_extract(Term a, unsigned low, unsigned width) {
    assert(low < MAX_WIDTH);
    if (width == a->width)
        return a;
    if (is_const(a) || !(a->max >> low))
        return term_const(a->terms, width, a->max >> low);
    unsigned key = MEMO_EXTRACT | low << 8 | width;
    Term result = memo_get(key, a, NULL, NULL);
    if (result)
        return result;
    result = extract_inside(a, low, width);
    return memo_put(key, a, NULL, NULL,
                    result ? result : term_node(a->terms, OP_EXTRACT, width, low, &a, 1));
}

/* The one slice that two neighbours make, or NULL. */
static Term join(Term low, Term high) {
    unsigned width = low->width + high->width;
    if (is_const(low) && is_const(high))
        return term_const(low->terms, width, high->value << low->width | low->value);
    if (high->op != OP_EXTRACT || high->value < low->width)
        return NULL;
    unsigned from = (unsigned)high->value - low->width;
    if (bv_extract(high->args[0], from, low->width) != low)
        return NULL;
    Term whole = bv_extract(high->args[0], from, width);
    return whole->op == OP_CONCAT ? NULL : whole;
}

Term bv_concat(const Term *parts, size_t count) {
    assert(count);
    Term flat[MAX_WIDTH];
    size_t used = 0;
    unsigned width = 0;
    for (size_t i = 0; i < count; i++) {
        bool nested = parts[i]->op == OP_CONCAT;
        width += parts[i]->width;
        for (size_t k = 0; k < (nested ? parts[i]->count : 1U); k++) {
            Term part = nested ? parts[i]->args[k] : parts[i];
            for (Term joined; used && (joined = join(flat[used - 1], part)); used--)
                part = joined;
            flat[used++] = part;
        }
    }
    return used == 1 ? flat[0] : term_node(parts[0]->terms, OP_CONCAT, width, 0, flat, used);
}

Term bv_zext(Term a, unsigned width) {
    if (width <= a->width)
        return bv_extract(a, 0, width);
    if (a->op == OP_ITE && a->table && a->width > 1 && a->depth < 64) {
        Term known = memo_get(MEMO_EXTRACT | 0xff00 | width, a, NULL, NULL);
        if (known)
            return known;
        Term then = bv_zext(a->args[1], width);
        return memo_put(MEMO_EXTRACT | 0xff00 | width, a, NULL, NULL,
                        term_ite(a->args[0], then, bv_zext(a->args[2], width)));
    }
    return bv_concat(TERMS(a, term_const(a->terms, width - a->width, 0)));
}

Term bv_sext(Term a, unsigned width) {
    if (width <= a->width || a->max < word_sign(a->width))
        return bv_zext(a, width);
    if (is_const(a))
        return term_const(a->terms, width, (Word)word_signed(a->value, a->width));
    if (a->width == 1)
        return term_ite(a, term_const(a->terms, width, ~(Word)0), term_const(a->terms, width, 0));
    return term_node(a->terms, OP_SEXT, width, 0, a->op == OP_SEXT ? a->args : &a, 1);
}

Term bv_sign(Term a) {
    return bv_extract(a, a->width - 1U, 1);
}

Term bv_not(Term a) {
    return bv_bitwise(OP_XOR, a, bv_like(a, ~(Word)0));
}

/* Bit i is set where a constant run or part of `a` begins or ends, for 0 < i < width. */
static Word seams(Term a) {
    if (is_const(a))
        return (a->value ^ a->value << 1) & word_mask(a->width) & ~(Word)1;
    Word found = 0;
    for (unsigned i = 0, at = 0; a->op == OP_CONCAT && i < a->count; at += a->args[i++]->width)
        if (i && (is_const(a->args[i]) || is_const(a->args[i - 1])))
            found |= (Word)1 << at;
    return found;
}

static unsigned count_ones(Word value) {
    return (unsigned)(__builtin_popcountll((uint64_t)value) +
                      __builtin_popcountll((uint64_t)(value >> 64)));
}

static Term bitwise_by_slices(Op op, Term a, Term b, Word cuts) {
    Term parts[MAX_RUNS];
    size_t count = 0;
    for (unsigned from = 0, at = 1; at <= a->width; at++) {
        if (at < a->width && !(cuts >> at & 1))
            continue;
        Term left = bv_extract(a, from, at - from);
        parts[count++] = bv_bitwise(op, left, bv_extract(b, from, at - from));
        from = at;
    }
    return bv_concat(parts, count);
}

Term bv_bitwise(Op op, Term a, Term b) {
    if (a->width == 1)
        return (op == OP_AND ? bool_and : op == OP_OR ? bool_or : bool_xor)(a, b);
    if (is_const(a) && is_const(b))
        return bv_like(a, op == OP_AND  ? a->value & b->value
                          : op == OP_OR ? a->value | b->value
                                        : a->value ^ b->value);
    if (is_const(a) || (!is_const(b) && a->id > b->id))
        return bv_bitwise(op, b, a);
    if (a == b)
        return op == OP_XOR ? bv_like(a, 0) : a;
    if (is_value(b, 0))
        return op == OP_AND ? b : a;
    if (is_value(b, word_mask(b->width)) && op != OP_XOR)
        return op == OP_AND ? a : b;
    if (is_const(b) && a->op == op && is_const(a->args[1]))
        return bv_bitwise(op, a->args[0], bv_bitwise(op, a->args[1], b));
    Term result = bv_over_table(op, a, b);
    if (result)
        return result;
    Word cuts = seams(a) | seams(b);
    if (cuts && count_ones(cuts) < MAX_RUNS)
        return bitwise_by_slices(op, a, b, cuts);
    return term_node(a->terms, op, a->width, 0, TERMS(a, b));
}

Term bv_shift(Op op, Term a, Term amount) {
    unsigned width = a->width;
    if (is_value(a, 0) || is_value(amount, 0))
        return a;
    if (width == 1)
        return op == OP_ASHR ? a : bool_and(a, bool_not(amount));
    Term result = bv_over_table(op, a, amount);
    if (result)
        return result;
    if (op == OP_ASHR && a->max < word_sign(width))
        op = OP_LSHR;
    if (!is_const(amount))
        return term_node(a->terms, op, width, 0, TERMS(a, amount));
    if (amount->value >= width)
        return op == OP_ASHR ? bv_sext(bv_sign(a), width) : bv_like(a, 0);
    unsigned by = (unsigned)amount->value;
    if (op != OP_SHL)
        return (op == OP_ASHR ? bv_sext : bv_zext)(bv_extract(a, by, width - by), width);
    if (a->op == OP_SUM || (a->op == OP_MUL && is_const(a->args[1])))
        return bv_mul(a, bv_like(a, (Word)1 << by));
    return bv_concat(TERMS(term_const(a->terms, by, 0), bv_extract(a, 0, width - by)));
}
