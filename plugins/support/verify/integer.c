/* Integer instructions and intrinsics, one lane at a time. */
#include "machine.h"

#include <string.h>

Lane lane_from(Term bits, const Lane *operands, size_t count) {
    Lane lane = lane_of(bits);
    for (size_t i = 0; i < count; i++)
        lane.poison = bool_or(lane.poison, operands[i].poison);
    return lane;
}

static Term signed_sum_wraps(bool subtract, Term a, Term b) {
    Word sign = word_sign(a->width);
    if (!subtract && is_const(a) && !is_const(b))
        return signed_sum_wraps(false, b, a);
    if (a->max < sign && b->max < sign && (subtract || a->max + b->max < sign))
        return a->terms->no;
    if (is_const(b)) {
        Word step = subtract ? -b->value : b->value;
        bool rises = (b->value >= sign) == subtract;
        return rises ? bv_slt(bv_like(a, sign - 1 - step), a) : bv_slt(a, bv_like(a, sign - step));
    }
    Term result = subtract ? bv_sub(a, b) : bv_add(a, b);
    Term unlike = bool_xor(bv_sign(a), bv_sign(b));
    return bool_and(subtract ? unlike : bool_not(unlike), bool_xor(bv_sign(a), bv_sign(result)));
}

Term does_not_fit(Term a, unsigned width, bool is_signed) {
    if (width == a->width || a->max <= word_mask(width - is_signed))
        return a->terms->no;
    if (!is_signed)
        return bv_ult(bv_like(a, word_mask(width)), a);
    return bool_or(bv_slt(bv_like(a, word_sign(width) - 1), a),
                   bv_slt(a, bv_like(a, -word_sign(width))));
}

Term integer_wraps(LLVMOpcode opcode, bool is_signed, Term a, Term b) {
    if (opcode == LLVMMul)
        return bv_binary(is_signed ? OP_SMUL_WRAPS : OP_UMUL_WRAPS, a, b);
    if (opcode == LLVMShl && is_const(b) && b->value < a->width)
        return does_not_fit(a, a->width - (unsigned)b->value, is_signed);
    if (opcode == LLVMShl)
        return bv_ne(bv_shift(is_signed ? OP_ASHR : OP_LSHR, bv_shift(OP_SHL, a, b), b), a);
    if (is_signed)
        return signed_sum_wraps(opcode == LLVMSub, a, b);
    if (opcode == LLVMSub)
        return bv_ult(a, b);
    if (a->max <= word_mask(a->width) - b->max)
        return a->terms->no;
    return is_const(b) || (!is_const(a) && a->id < b->id) ? bv_ult(bv_not(b), a)
                                                          : bv_ult(bv_not(a), b);
}

Term integer_saturate(LLVMOpcode opcode, bool is_signed, Term a, Term b) {
    Word sign = word_sign(a->width);
    Term limit = is_signed ? term_ite(bv_sign(a), bv_like(a, sign), bv_like(a, sign - 1))
                           : bv_like(a, opcode == LLVMSub ? 0 : ~(Word)0);
    Term plain =
        opcode == LLVMSub ? bv_sub(a, b) : bv_binary(opcode == LLVMAdd ? OP_SUM : OP_SHL, a, b);
    return term_ite(integer_wraps(opcode, is_signed, a, b), limit, plain);
}

static Term too_far(Term amount) {
    return amount->width == 1 ? amount : bv_ule(bv_like(amount, amount->width), amount);
}

static Lane divide(Machine *m, Op op, bool exact, Lane a, Lane b) {
    bool is_signed = op == OP_SDIV || op == OP_SREM;
    undefined_if(m, b.poison, "the divisor is poison");
    undefined_if(m, bv_is(b.bits, 0), "the divisor is zero");
    if (is_signed) {
        Term least = bool_or(a.poison, bv_is(a.bits, word_sign(a.bits->width)));
        undefined_if(m, bool_and(least, bv_is(b.bits, ~(Word)0)), "a signed division overflows");
    }
    Word by = b.bits->value;
    if (exact && is_const(b.bits) && by && !(by & (by - 1)) && by < word_sign(b.bits->width))
        return integer_binary(m, is_signed ? LLVMAShr : LLVMLShr, EXACT, a,
                              lane_of(bv_like(a.bits, word_length(by) - 1)));
    Lane result = lane_from(bv_binary(op, a.bits, b.bits), &a, 1);
    if (exact) {
        Term rest = bv_binary(is_signed ? OP_SREM : OP_UREM, a.bits, b.bits);
        result.poison = bool_or(result.poison, bool_not(bv_is(rest, 0)));
    }
    return result;
}

Lane integer_binary(Machine *m, LLVMOpcode opcode, unsigned flags, Lane a, Lane b) {
    static const Op ops[] = {
        [LLVMAdd] = OP_SUM,   [LLVMSub] = OP_SUM,   [LLVMMul] = OP_MUL,   [LLVMUDiv] = OP_UDIV,
        [LLVMSDiv] = OP_SDIV, [LLVMURem] = OP_UREM, [LLVMSRem] = OP_SREM, [LLVMShl] = OP_SHL,
        [LLVMLShr] = OP_LSHR, [LLVMAShr] = OP_ASHR, [LLVMAnd] = OP_AND,   [LLVMOr] = OP_OR,
        [LLVMXor] = OP_XOR,
    };
    Op op = ops[opcode];
    if (op >= OP_UDIV && op <= OP_SREM)
        return divide(m, op, flags & EXACT, a, b);
    Term x = a.bits, y = b.bits;
    Lane result =
        lane_from(opcode == LLVMSub ? bv_sub(x, y) : bv_binary(op, x, y), (Lane[]){a, b}, 2);
    Term poison = result.poison;
    if (op >= OP_SHL && op <= OP_ASHR)
        poison = bool_or(poison, too_far(y));
    if (flags & NO_UNSIGNED_WRAP)
        poison = bool_or(poison, integer_wraps(opcode, false, x, y));
    if (flags & NO_SIGNED_WRAP)
        poison = bool_or(poison, integer_wraps(opcode, true, x, y));
    if (flags & EXACT && is_const(y))
        poison = bool_or(poison, y->value < 64 ? is_misaligned(x, (uint64_t)1 << y->value)
                                               : bv_ne(bv_shift(OP_SHL, result.bits, y), x));
    else if (flags & EXACT)
        poison = bool_or(poison, bv_ne(bv_shift(OP_SHL, result.bits, y), x));
    if (flags & DISJOINT)
        poison = bool_or(poison, bool_not(bv_is(bv_bitwise(OP_AND, x, y), 0)));
    result.poison = poison;
    return result;
}

Term integer_compare(LLVMIntPredicate predicate, Term a, Term b) {
    switch (predicate) {
    case LLVMIntEQ:
        return bv_eq(a, b);
    case LLVMIntNE:
        return bv_ne(a, b);
    case LLVMIntULT:
        return bv_ult(a, b);
    case LLVMIntUGT:
        return bv_ult(b, a);
    case LLVMIntULE:
        return bv_ule(a, b);
    case LLVMIntUGE:
        return bv_ule(b, a);
    case LLVMIntSLT:
        return bv_slt(a, b);
    case LLVMIntSGT:
        return bv_slt(b, a);
    case LLVMIntSLE:
        return bool_not(bv_slt(b, a));
    default:
        return bool_not(bv_slt(a, b));
    }
}

static Term count_ones(Term a) {
    if (a->width == 1)
        return a;
    unsigned half = a->width / 2U, width = word_length(a->width);
    Term low = bv_zext(count_ones(bv_extract(a, 0, half)), width);
    return bv_add(low, bv_zext(count_ones(bv_extract(a, half, a->width - half)), width));
}

static Term count_zeros(Term a, bool leading) {
    Term count = bv_like(a, a->width);
    for (unsigned zeros = a->width; zeros-- > 0;)
        count = term_ite(bv_extract(a, leading ? a->width - 1 - zeros : zeros, 1),
                         bv_like(a, zeros), count);
    return count;
}

static Term reverse(Term a, unsigned unit) {
    Term parts[MAX_WIDTH];
    for (unsigned i = 0; i < a->width / unit; i++)
        parts[i] = bv_extract(a, a->width - (i + 1) * unit, unit);
    return bv_concat(parts, a->width / unit);
}

static Term funnel(bool left, Term high, Term low, Term amount) {
    if (amount->width == 1)
        return left ? high : low;
    Term width = bv_like(amount, amount->width), by = bv_binary(OP_UREM, amount, width);
    Term rest = bv_sub(width, by), upper = bv_shift(OP_SHL, high, left ? by : rest);
    return bv_bitwise(OP_OR, upper, bv_shift(OP_LSHR, low, left ? rest : by));
}

/* Those whose name starts with "s" or "u". NULL if `name`, which is the rest, is none of them. */
static Term by_signedness(const char *name, bool is_signed, Term a, Term b, unsigned width) {
    Term (*less)(Term, Term) = is_signed ? bv_slt : bv_ult;
    if (text_equals(name, "min"))
        return term_ite(less(a, b), a, b);
    if (text_equals(name, "max"))
        return term_ite(less(b, a), a, b);
    if (text_equals(name, "cmp"))
        return term_ite(less(a, b), term_const(a->terms, width, ~(Word)0),
                        bv_zext(bv_ne(a, b), width));
    if (words_contain("add.sat sub.sat shl.sat", name))
        return integer_saturate(name[0] == 'a'   ? LLVMAdd
                                : name[1] == 'u' ? LLVMSub
                                                 : LLVMShl,
                                is_signed, a, b);
    return NULL;
}

bool integer_intrinsic(const char *name, const Lane *x, size_t count, unsigned width,
                       Lane *result) {
    Term a = x[0].bits, bits = NULL, poison = a->terms->no;
    if (text_equals(name, "ctpop")) {
        bits = bv_zext(count_ones(a), width);
    } else if (words_contain("bswap bitreverse", name)) {
        bits = reverse(a, name[1] == 's' ? 8 : 1);
    } else if (words_contain("ctlz cttz", name)) {
        bits = count_zeros(a, name[2] == 'l');
        poison = bool_and(x[1].bits, bv_is(a, 0));
    } else if (text_equals(name, "abs")) {
        bits = term_ite(bv_sign(a), bv_sub(bv_like(a, 0), a), a);
        poison = bool_and(x[1].bits, bv_is(a, word_sign(width)));
    } else if (words_contain("fshl fshr", name)) {
        bits = funnel(name[3] == 'l', a, x[1].bits, x[2].bits);
    } else if (count == 2 && strchr("su", *name)) {
        bits = by_signedness(name + 1, *name == 's', a, x[1].bits, width);
        poison = text_equals(name + 1, "shl.sat") ? too_far(x[1].bits) : poison;
    }
    if (!bits)
        return false;
    *result = lane_from(bits, x, count);
    result->poison = bool_or(result->poison, poison);
    return true;
}
