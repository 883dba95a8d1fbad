/* Floating-point instructions and intrinsics, one lane at a time. A value is its bits, and only
 * arithmetic needs the solver's theory of floats. A NaN result has any sign, and any payload that
 * LLVM's rules for propagation allow. */
#include "machine.h"

#define APPROXIMATE                                                                                \
    (LLVMFastMathAllowReassoc | LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract |          \
     LLVMFastMathApproxFunc)

static unsigned flags_of(const Machine *m) {
    return LLVMCanValueUseFastMathFlags(m->at) ? LLVMGetFastMathFlags(m->at) : 0;
}

static Term magnitude(Term a) {
    return bv_extract(a, 0, a->width - 1U);
}

static Term with_sign(Term a, Term sign) {
    return bv_concat(TERMS(magnitude(a), sign));
}

static Term negate(Term a) {
    return with_sign(a, bool_not(bv_sign(a)));
}

static Term below(Term a, Word limit) {
    return bv_ult(magnitude(a), term_const(a->terms, a->width - 1U, limit));
}

static Term is_nan(Term a, unsigned format) {
    unsigned fraction = format_fraction(format);
    Term exponent = bv_extract(a, fraction, a->width - fraction - 1);
    return bool_and(bv_is(exponent, ~(Word)0), bool_not(bv_is(bv_extract(a, 0, fraction), 0)));
}

static Term is_zero(Term a) {
    return bv_is(magnitude(a), 0);
}

Term float_in_classes(Term bits, unsigned format, unsigned classes) {
    Term nan = is_nan(bits, format), quiet = bv_extract(bits, format_fraction(format) - 1, 1);
    Term zero = is_zero(bits), tiny = below(bits, (Word)1 << format_fraction(format));
    Term finite = below(bits, format_infinity(format)), no = bits->terms->no;
    Term sizes[] = {zero, bool_and(tiny, bool_not(zero)), bool_and(finite, bool_not(tiny)),
                    bv_is(magnitude(bits), format_infinity(format))};
    Term found = bool_and(nan, term_ite(quiet, bv_like(no, classes >> 1), bv_like(no, classes)));
    for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
        Term wanted = term_ite(bv_sign(bits), bv_like(no, classes >> (5 - i)),
                               bv_like(no, classes >> (6 + i)));
        found = bool_or(found, bool_and(sizes[i], wanted));
    }
    return found;
}

/* For numbers, with -0 below +0. */
static Term precedes(Term a, Term b) {
    Term x = magnitude(a), y = magnitude(b);
    Term if_negative = bool_or(bool_not(bv_sign(b)), bv_ult(y, x));
    return term_ite(bv_sign(a), if_negative, bool_and(bool_not(bv_sign(b)), bv_ult(x, y)));
}

/* What is left of an operation that is not modelled: the same operands give the same result. */
static Term opaque(Machine *m, const char *name, uint64_t detail, const Lane *x, size_t count,
                   unsigned width) {
    doubt(m, "fast-math, a denormal mode or a long double is only approximated");
    Term bits[3];
    for (size_t i = 0; i < count; i++)
        bits[i] = x[i].bits;
    uint64_t hash = hash_with(detail, count);
    for (; *name; name++)
        hash = hash_with(hash, (unsigned char)*name);
    return term_input(m->terms, INPUT_NAME(INPUT_BITS, hash), width, bits, count);
}

static Lane relax(Machine *m, Lane lane, Leaf leaf, unsigned flags) {
    if (leaf.kind < KIND_FLOAT || !(flags & ~(unsigned)APPROXIMATE))
        return lane;
    if (leaf.kind == KIND_ODD_FLOAT)
        unsupported(m, "fast-math on a long double");
    lane = lane_pick(m, lane);
    if (flags & LLVMFastMathNoNaNs)
        lane.poison = bool_or(lane.poison, is_nan(lane.bits, leaf.format));
    if (flags & LLVMFastMathNoInfs)
        lane.poison =
            bool_or(lane.poison, bv_is(magnitude(lane.bits), format_infinity(leaf.format)));
    if (flags & LLVMFastMathNoSignedZeros && !is_false(is_zero(lane.bits)))
        lane.bits = with_sign(
            lane.bits, bool_xor(bool_and(is_zero(lane.bits), choose(m, magnitude(lane.bits), 1)),
                                bv_sign(lane.bits)));
    return lane;
}

Lane float_relax(Machine *m, Lane lane, Leaf leaf) {
    return leaf.kind < KIND_FLOAT ? lane : relax(m, lane, leaf, flags_of(m));
}

static Term compare(unsigned predicate, Term a, Term b, unsigned format) {
    Term unordered = bool_or(is_nan(a, format), is_nan(b, format));
    Term equal = bool_or(bv_eq(a, b), bool_and(is_zero(a), is_zero(b)));
    Term less = a->id < b->id ? precedes(a, b) : bool_not(precedes(b, a));
    /* The bits of a predicate stand for equal, greater, less and unordered. */
    Term ordered = term_ite(less, bv_like(less, predicate >> 2), bv_like(less, predicate >> 1));
    ordered = term_ite(equal, bv_like(less, predicate), ordered);
    return term_ite(unordered, bv_like(less, predicate >> 3), ordered);
}

Lane float_compare(Machine *m, LLVMRealPredicate predicate, Lane a, Lane b, Leaf leaf) {
    Lane x[] = {float_relax(m, a, leaf), float_relax(m, b, leaf)};
    if (leaf.kind == KIND_ODD_FLOAT || m->signature->whole.oddities & ODD_FLOATS)
        return lane_from(opaque(m, "fcmp", predicate, x, 2, 1), x, 2);
    return lane_from(compare(predicate, a.bits, b.bits, leaf.format), x, 2);
}

/* Replaces a NaN by the preferred one or by an operand's, quieted or not. */
static Term any_nan(Machine *m, Term result, const Lane *x, size_t count, Leaf from, Leaf to) {
    Term nan = is_nan(result, to.format);
    if (is_false(nan))
        return result;
    Term choice = choose(m, magnitude(result), 3), sign = choose(m, magnitude(result), 1);
    unsigned width = format_fraction(to.format), given = format_fraction(from.format);
    Term quiet = term_const(m->terms, width, format_quiet_bit(to.format)), payload = quiet;
    for (size_t i = 0; i < count; i++) {
        Term own = given >= width ? bv_extract(x[i].bits, given - width, width)
                                  : bv_concat(TERMS(term_const(m->terms, width - given, 0),
                                                    bv_extract(x[i].bits, 0, given)));
        Term quieted = bool_or(bv_extract(choice, 2, 1), bv_is(own, 0));
        Term taken =
            bool_and(bv_is(bv_extract(choice, 0, 2), i + 1), is_nan(x[i].bits, from.format));
        payload = term_ite(taken, term_ite(quieted, bv_bitwise(OP_OR, own, quiet), own), payload);
    }
    Term exponent = term_const(m->terms, to.width - width - 1U, ~(Word)0);
    return term_ite(nan, bv_concat(TERMS(payload, exponent, sign)), result);
}

static Term compute(FloatAction action, Rounding rounding, unsigned from, unsigned to,
                    unsigned width, const Term *args, size_t count) {
    FloatOp op = {.action = action, .from = from, .to = to, .rounding = rounding};
    return bv_float(op, width, args, count);
}

/* Plus or minus two to the power; an infinity if the format has no room for that. */
static Term power_of_two(Terms *terms, unsigned format, unsigned power, bool negative) {
    Word infinity = format_infinity(format), one = infinity >> 1 & infinity;
    Word bits = one + ((Word)power << format_fraction(format));
    return term_const(terms, format_width(format),
                      (bits < infinity ? bits : infinity) |
                          (negative ? word_sign(format_width(format)) : 0));
}

static Lane to_integer(Lane x, unsigned format, unsigned width, bool is_signed, bool saturate) {
    Terms *terms = x.bits->terms;
    Term high = power_of_two(terms, format, width - is_signed, false);
    Term low = power_of_two(terms, format, is_signed ? width - 1 : 0, true);
    /* Values truncate, so all that is less than one below the least integer fits too. */
    Term edge = is_signed ? compute(FLOAT_ADD, ROUND_DOWN, format, format, low->width,
                                    TERMS(low, power_of_two(terms, format, 0, true)))
                          : low;
    Term under = compare(LLVMRealOLE, x.bits, edge, format);
    Term over = compare(LLVMRealOGE, x.bits, high, format), nan = is_nan(x.bits, format);
    Term bits = compute(is_signed ? FLOAT_TO_SIGNED : FLOAT_TO_UNSIGNED, ROUND_ZERO, format, format,
                        width, &x.bits, 1);
    Word least = is_signed ? word_sign(width) : 0;
    bits = term_ite(over, bv_like(bits, least - 1), term_ite(under, bv_like(bits, least), bits));
    Lane result = lane_from(term_ite(nan, bv_like(bits, 0), bits), &x, 1);
    if (!saturate)
        result.poison = bool_or(result.poison, bool_or(nan, bool_or(under, over)));
    return result;
}

static Term extreme(Machine *m, const char *name, const Lane *x, Leaf leaf) {
    Term a = x[0].bits, b = x[1].bits;
    Term nans[] = {is_nan(a, leaf.format), is_nan(b, leaf.format)};
    Term first = name[1] == 'i' ? precedes(a, b) : precedes(b, a);
    Term nan = bv_like(a, format_infinity(leaf.format) | format_quiet_bit(leaf.format));
    if (text_ends_with(name, "imum"))
        return term_ite(bool_or(nans[0], nans[1]), nan, term_ite(first, a, b));
    if (text_ends_with(name, "mumnum"))
        return term_ite(nans[0], b, term_ite(bool_or(first, nans[1]), a, b));
    /* Targets disagree on zeros of unlike sign and on signalling NaNs. */
    Term zeros = bool_and(bool_and(is_zero(a), is_zero(b)), bv_ne(a, b));
    Term signals =
        bool_or(float_in_classes(a, leaf.format, 1), float_in_classes(b, leaf.format, 1));
    Term loose = bool_or(zeros, signals);
    doubt_if(m, loose, "minnum and maxnum are loosely defined on these operands");
    Term pick = is_false(loose) ? loose : choose(m, bv_bitwise(OP_XOR, a, b), 1);
    first = term_ite(zeros, pick, first);
    return term_ite(bool_and(signals, pick), nan,
                    term_ite(nans[0], b, term_ite(bool_or(first, nans[1]), a, b)));
}

static const struct {
    const char *names;
    FloatAction action;
    Rounding rounding;
} actions[] = {
    {"fadd fsub", FLOAT_ADD, ROUND_EVEN},
    {"fmul", FLOAT_MUL, ROUND_EVEN},
    {"fdiv", FLOAT_DIV, ROUND_EVEN},
    {"frem", FLOAT_REM, ROUND_EVEN},
    {"fma fmuladd", FLOAT_FMA, ROUND_EVEN},
    {"sqrt", FLOAT_SQRT, ROUND_EVEN},
    {"fpext fptrunc", FLOAT_CONVERT, ROUND_EVEN},
    {"floor", FLOAT_ROUND, ROUND_DOWN},
    {"ceil", FLOAT_ROUND, ROUND_UP},
    {"trunc", FLOAT_ROUND, ROUND_ZERO},
    {"round", FLOAT_ROUND, ROUND_AWAY},
    {"rint nearbyint roundeven", FLOAT_ROUND, ROUND_EVEN},
};

static const char extremes[] = "minnum maxnum minimum maximum minimumnum maximumnum";
static const char conversions[] = "sitofp uitofp fptosi fptoui fptosi.sat fptoui.sat";

static Term positive(Term a) {
    return with_sign(a, a->terms->no);
}

/* Rounding to the nearest is alike on both sides of zero, so the signs are worked out apart. Then
 * operands that differ only in sign give the same operation. */
static Term without_signs(FloatAction action, unsigned format, const Term *args) {
    Term a = args[0], b = args[1], unlike = bool_xor(bv_sign(a), bv_sign(b));
    Term plain[] = {positive(a), positive(b), args[2]};
    if (action == FLOAT_FMA) {
        Term one = power_of_two(a->terms, format, 0, false);
        size_t older = plain[1]->id < plain[0]->id;
        if (plain[0] == one || plain[1] == one)
            return without_signs(FLOAT_ADD, format,
                                 (Term[3]){with_sign(plain[plain[0] == one], unlike), args[2]});
        if (is_value(args[2], word_sign(a->width)))
            return without_signs(FLOAT_MUL, format, args);
        plain[older] = with_sign(plain[older], unlike);
        return compute(action, ROUND_EVEN, format, format, a->width, plain, 3);
    }
    if (action == FLOAT_DIV && plain[0] == plain[1]) {
        Term usual = bool_and(below(a, format_infinity(format)), bool_not(is_zero(a)));
        return with_sign(term_ite(usual, power_of_two(a->terms, format, 0, false),
                                  bv_like(a, format_infinity(format) | format_quiet_bit(format))),
                         unlike);
    }
    if (action != FLOAT_ADD)
        return with_sign(compute(action, ROUND_EVEN, format, format, a->width, plain, 2),
                         action == FLOAT_REM ? bv_sign(a) : unlike);
    if (is_const(a) || is_const(b))
        return compute(action, ROUND_EVEN, format, format, a->width, args, 2);
    size_t older = plain[1]->id < plain[0]->id;
    plain[!older] = with_sign(plain[!older], unlike);
    Term sum = compute(action, ROUND_EVEN, format, format, a->width, plain, 2);
    Term cancels = bool_and(unlike, is_zero(sum));
    return with_sign(sum,
                     bool_and(bool_not(cancels), bool_xor(bv_sign(sum), bv_sign(args[older]))));
}

static Term arithmetic(Machine *m, const char *name, size_t row, const Lane *x, size_t count,
                       Leaf from, Leaf to) {
    Term args[] = {x->bits, x->bits, x->bits};
    for (size_t i = 0; i < count; i++)
        args[i] = i && text_equals(name, "fsub") ? negate(x[i].bits) : x[i].bits;
    for (size_t i = 0; i < count; i++)
        if (is_true(is_nan(args[i], from.format)))
            return term_const(m->terms, to.width,
                              format_infinity(to.format) | format_quiet_bit(to.format));
    if (count == 1)
        return compute(actions[row].action, actions[row].rounding, from.format, to.format, to.width,
                       args, 1);
    return without_signs(actions[row].action, to.format, args);
}

static Lane exact_operation(Machine *m, const char *name, size_t row, const Lane *x, size_t count,
                            Leaf from, Leaf to) {
    if (to.kind == KIND_INTEGER)
        return to_integer(x[0], from.format, to.width, name[4] == 's', text_ends_with(name, "sat"));
    if (from.kind == KIND_INTEGER)
        return lane_from(compute(*name == 's' ? FLOAT_FROM_SIGNED : FLOAT_FROM_UNSIGNED, ROUND_EVEN,
                                 to.format, to.format, to.width, &x[0].bits, 1),
                         x, 1);
    Term bits = row < COUNT_OF(actions) ? arithmetic(m, name, row, x, count, from, to)
                                        : extreme(m, name, x, to);
    /* A NaN may come from any operand, so their order is free. */
    Lane sorted[3] = {x[0], x[count > 1], x[count - 1]};
    if (count > 1 && magnitude(x[1].bits)->id < magnitude(x[0].bits)->id) {
        sorted[0] = x[1];
        sorted[1] = x[0];
    }
    return lane_from(any_nan(m, bits, sorted, count, from, to), x, count);
}

static size_t row_of(const char *name) {
    size_t row = 0;
    while (row < COUNT_OF(actions) && !words_contain(actions[row].names, name))
        row++;
    return row;
}

static Lane maybe_unfused(Machine *m, Lane fused, const Lane *x, Leaf leaf) {
    Lane product = exact_operation(m, "fmul", row_of("fmul"), x, 2, leaf, leaf);
    Lane parts[] = {lane_focus(product, m->state.path), x[2]};
    Lane sum = exact_operation(m, "fadd", row_of("fadd"), parts, 2, leaf, leaf);
    /* A source that picks as the target does has only its instructions to go by. */

    if (m->side == SOURCE && !m->run->mode.own_choices && !m->pair->target_may_fuse)
        return m->pair->target_fuses ? fused : sum;
    return lane_ite(choose(m, fused.bits, 1), fused, sum);
}

bool float_operation(Machine *m, const char *name, Lane *x, size_t count, Leaf from, Leaf to,
                     Lane *result) {
    size_t row = row_of(name);
    bool on_sign = words_contain("fneg fabs copysign", name);
    bool classifies = text_equals(name, "is.fpclass");
    if (row == COUNT_OF(actions) && !on_sign && !classifies && !words_contain(extremes, name) &&
        !words_contain(conversions, name))
        return false;
    /* For these, the sign of a zero operand shows only in that of a zero result. */
    unsigned flags =
        flags_of(m) & ~(words_contain("fadd fsub fmul", name) ? LLVMFastMathNoSignedZeros : 0U);
    for (size_t i = 0; i < count && !classifies; i++)
        x[i] = relax(m, x[i], from, flags);

    unsigned loose = flags_of(m) & APPROXIMATE;
    bool odd = from.kind == KIND_ODD_FLOAT || to.kind == KIND_ODD_FLOAT ||
               (text_equals(name, "sqrt") && from.format == FORMAT_QUAD);
    if (loose && m->side == SOURCE)
        doubt(m, "fast-math is only approximated");
    /* The source need not use a licence that the target lacks, and the interpreter uses none. */
    loose &= m->side == SOURCE ? m->pair->approximates : ~0U;
    if (on_sign && !odd) {
        Term sign = *name == 'c' ? bv_sign(x[1].bits) : m->terms->no;
        Term bits = name[1] == 'n' ? negate(x[0].bits) : with_sign(x[0].bits, sign);
        *result = lane_from(bits, x, count);
    } else if (classifies && !odd) {
        *result = lane_from(float_in_classes(x[0].bits, from.format, x[1].bits->value), x, 1);
    } else if (odd || m->signature->whole.oddities & ODD_FLOATS ||
               (loose && !m->run->mode.concrete)) {
        uint64_t detail = loose << 24 | from.kind << 16 | from.format << 8 | to.format;
        if (!odd && text_equals(name, "fsub")) {
            x[1].bits = negate(x[1].bits);
            name = "fadd";
        }
        if (words_contain("fadd fmul", name) && x[1].bits->id < x[0].bits->id) {
            Lane first = x[1];
            x[1] = x[0];
            x[0] = first;
        }
        *result = lane_from(opaque(m, name, detail, x, count, to.width), x, count);
        if (to.kind == KIND_INTEGER && !classifies)
            result->poison = bool_or(result->poison, opaque(m, name, ~detail + to.width, x, 1, 1));
    } else {
        *result = exact_operation(m, name, row, x, count, from, to);
        if (text_equals(name, "fmuladd"))
            *result = maybe_unfused(m, *result, x, to);
    }
    *result = float_relax(m, *result, to);
    return true;
}

/* A plain instruction with one use, in the block that is running. */
static bool is_private_step(const Machine *m, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(m->at) &&
           (!LLVMCanValueUseFastMathFlags(value) || !LLVMGetFastMathFlags(value));
}

/* The operand as it was before it was widened from `type`, if nothing else sees it wide. */
static bool was_narrow(Machine *m, LLVMValueRef wide, LLVMTypeRef type, Lane *lane) {
    Leaf to = shape_of(m, type)->leaves[0], from = shape_of(m, LLVMTypeOf(wide))->leaves[0];
    if (LLVMIsAConstantFP(wide)) {
        Term bits = value_of(m, wide)->bits;
        *lane =
            lane_of(compute(FLOAT_CONVERT, ROUND_EVEN, from.format, to.format, to.width, &bits, 1));
        return bits == compute(FLOAT_CONVERT, ROUND_EVEN, to.format, from.format, from.width,
                               &lane->bits, 1);
    }
    if (!LLVMIsAFPExtInst(wide) || !is_private_step(m, wide) ||
        LLVMTypeOf(LLVMGetOperand(wide, 0)) != type)
        return false;
    *lane = lane_pick(m, *operand(m, wide, 0));
    return true;
}

/* Rounding twice is as good as once where the first keeps over twice the digits (Figueroa, 1995).
 */
bool float_narrowed(Machine *m, LLVMValueRef fptrunc, Lane *result) {
    static const char *const names[] = {
        [LLVMFAdd] = "fadd", [LLVMFSub] = "fsub", [LLVMFMul] = "fmul", [LLVMFDiv] = "fdiv"};
    LLVMValueRef wide = LLVMGetOperand(fptrunc, 0);
    LLVMTypeRef type = LLVMTypeOf(fptrunc);
    Leaf to = shape_of(m, type)->leaves[0], from = shape_of(m, LLVMTypeOf(wide))->leaves[0];
    if (m->run->mode.concrete || shape_of(m, type)->count != 1 || from.kind != KIND_FLOAT ||
        to.format == FORMAT_BRAIN || flags_of(m) || m->signature->whole.oddities & ODD_FLOATS ||
        format_fraction(from.format) < 2 * format_fraction(to.format) + 3 ||
        !is_private_step(m, wide))
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(wide);
    const char *name = opcode < COUNT_OF(names) ? names[opcode] : NULL;
    const Signature *call = opcode == LLVMCall ? signature_of(m->pair, wide) : NULL;
    if (call && call->bare && !LLVMHasMetadata(wide) && text_equals(call->intrinsic, "sqrt"))
        name = "sqrt";
    Lane x[2];
    size_t count = call ? 1 : 2;
    for (size_t i = 0; i < count; i++)
        if (!name || !was_narrow(m, LLVMGetOperand(wide, i), type, &x[i]))
            return false;
    if (count > 1)
        undef_meet(m, &x[0], &x[1]);
    return float_operation(m, name, x, count, to, to, result);
}

static Term rounded(Machine *m, FloatAction action, const char *mode, Leaf leaf, const Term *args) {
    static const char *const names[] = {"round.towardzero", "round.tonearest", "round.upward",
                                        "round.downward"};
    Term epoch = term_focus(m->state.last_write, m->state.path), result = NULL;
    Term current = term_input(m->terms, INPUT_ROUNDING, 2, &epoch, 1);
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        bool named = text_equals(mode, names[i]);
        if (named)
            undefined_if(m, bool_not(bv_is(current, i)), "the rounding mode is not as stated");
        else if (!text_equals(mode, "round.dynamic"))
            continue;
        Term one = compute(action, i, leaf.format, leaf.format, leaf.width, args, 2);
        result = result ? term_ite(bv_is(current, i), one, result) : one;
    }
    return result;
}

bool float_constrained(Machine *m, const char *name, const Value *arguments, Value result) {
    const Shape *shape = shape_of(m, LLVMTypeOf(m->at));
    if (!words_contain("fadd fsub fmul fdiv", name) || shape->leaves[0].kind != KIND_FLOAT ||
        flags_of(m) || m->signature->whole.abi)
        return false;
    const char *settings[2];
    for (unsigned i = 0; i < 2; i++) {
        unsigned length = 0;
        const char *text = LLVMGetMDString(LLVMGetOperand(m->at, 2 + i), &length);
        settings[i] = pool_printf(&m->terms->pool, "%.*s", (int)length, text);
    }
    if (text_equals(settings[0], "round.tonearestaway"))
        return false;
    if (!text_equals(settings[1], "fpexcept.ignore"))
        gap(m, "floating-point exceptions are not modelled");
    FloatAction action = name[1] == 'm' ? FLOAT_MUL : name[1] == 'd' ? FLOAT_DIV : FLOAT_ADD;
    for (size_t i = 0; i < shape->count; i++) {
        Leaf leaf = shape->leaves[i];
        Lane x[] = {lane_pick(m, arguments[0][i]), lane_pick(m, arguments[1][i])};
        Term args[] = {x[0].bits, name[1] == 's' ? negate(x[1].bits) : x[1].bits};
        result[i] = lane_from(
            any_nan(m, rounded(m, action, settings[0], leaf, args), x, 2, leaf, leaf), x, 2);
    }
    return true;
}

unsigned float_approximates(LLVMValueRef instruction) {
    return LLVMCanValueUseFastMathFlags(instruction)
               ? LLVMGetFastMathFlags(instruction) & APPROXIMATE
               : 0;
}
