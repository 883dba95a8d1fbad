/* Integers too wide for one term. Such a value is a lane for each limb, lowest first, and all its
 * limbs are poison together. Only the instructions here may look inside one. */
#include "machine.h"

#define MAX_LIMBS (2 * MAX_WIDE / LIMB)

/* Whole limbs, of which there may be more than the value needs. */
typedef struct {
    Term limbs[MAX_LIMBS];
    size_t count;
} Wide;

static unsigned width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

bool wide_is_involved(LLVMValueRef user) {
    bool wide = width_of(user) > MAX_WIDTH;
    for (int i = 0; i < LLVMGetNumOperands(user); i++)
        wide |= width_of(LLVMGetOperand(user, i)) > MAX_WIDTH;
    return wide;
}

void wide_unify(Value value, const Shape *shape) {
    for (size_t i = 1; i < shape->count && shape->leaves[0].is_limb; i++)
        value[0].poison = bool_or(value[0].poison, value[i].poison);
    for (size_t i = 1; i < shape->count && shape->leaves[0].is_limb; i++)
        value[i].poison = value[0].poison;
}

/* The low `width` bits, extended to `count` limbs. */
static Wide extended(Wide a, unsigned width, size_t count, bool is_signed) {
    size_t top = (width - 1) / LIMB;
    a.limbs[top] =
        (is_signed ? bv_sext : bv_zext)(bv_extract(a.limbs[top], 0, width - top * LIMB), LIMB);
    for (size_t i = top + 1; i < count; i++)
        a.limbs[i] = is_signed ? bv_sext(bv_sign(a.limbs[top]), LIMB) : bv_like(a.limbs[top], 0);
    a.count = count;
    return a;
}

static Wide gathered(const Lane *lanes) {
    Wide a = {0};
    for (; lanes->bits; lanes++)
        for (unsigned at = 0; at < lanes->bits->width; at += LIMB)
            a.limbs[a.count++] =
                bv_zext(bv_extract(lanes->bits, at, lanes->bits->width - at), LIMB);
    return a;
}

static Term differs(const Wide *a, const Wide *b) {
    Term any = a->limbs[0]->terms->no;
    for (size_t i = 0; i < a->count; i++)
        any = bool_or(any, bv_ne(a->limbs[i], b->limbs[i]));
    return any;
}

static Term overflows(Wide a, unsigned width, bool is_signed) {
    Wide kept = extended(a, width, a.count, is_signed);
    return differs(&a, &kept);
}

/* Adds `b * factor` to the limbs of `a` from `from` on. */
static void accumulate(Wide *a, size_t from, const Wide *b, Term factor, bool carry_in) {
    Term carry = term_const(factor->terms, LIMB, carry_in);
    for (size_t i = from; i < a->count; i++) {
        Term sum = bv_mul(bv_zext(b->limbs[i - from], 2 * LIMB), bv_zext(factor, 2 * LIMB));
        sum = bv_add(bv_add(sum, bv_zext(a->limbs[i], 2 * LIMB)), bv_zext(carry, 2 * LIMB));
        a->limbs[i] = bv_extract(sum, 0, LIMB);
        carry = bv_extract(sum, LIMB, LIMB);
    }
}

static Wide computed(LLVMOpcode opcode, Wide a, Wide b) {
    Term one = bv_like(a.limbs[0], 1);
    Wide result = a;
    for (size_t i = 0; i < a.count; i++) {
        if (opcode == LLVMSub)
            b.limbs[i] = bv_not(b.limbs[i]);
        else if (opcode == LLVMMul)
            result.limbs[i] = bv_like(one, 0);
        else if (opcode != LLVMAdd)
            result.limbs[i] = bv_bitwise(opcode == LLVMAnd  ? OP_AND
                                         : opcode == LLVMOr ? OP_OR
                                                            : OP_XOR,
                                         a.limbs[i], b.limbs[i]);
    }
    if (opcode == LLVMAdd || opcode == LLVMSub)
        accumulate(&result, 0, &b, one, opcode == LLVMSub);
    for (size_t i = 0; opcode == LLVMMul && i < a.count; i++)
        accumulate(&result, i, &a, b.limbs[i], false);
    return result;
}

/* Limb `i`, where zeros lie below the value and `fill` above it. */
static Term limb_at(const Wide *a, long i, Term fill) {
    return i < 0 ? bv_like(fill, 0) : (size_t)i < a->count ? a->limbs[i] : fill;
}

static Wide shifted(LLVMOpcode opcode, Wide a, Term amount) {
    Term fill =
        opcode == LLVMAShr ? bv_sext(bv_sign(a.limbs[a.count - 1]), LIMB) : bv_like(amount, 0);
    for (unsigned bit = 0; 1U << bit < MAX_WIDE; bit++) {
        Wide before = a;
        Term taken = bv_extract(amount, bit, 1);
        for (size_t i = 0; i < a.count && !is_false(taken); i++) {
            long from = (long)i * LIMB + MAX_WIDE + (opcode == LLVMShl ? -(1L << bit) : 1L << bit);
            long limb = from / LIMB - MAX_WIDE / LIMB;
            Term two =
                bv_concat(TERMS(limb_at(&before, limb, fill), limb_at(&before, limb + 1, fill)));
            a.limbs[i] = term_ite(taken, bv_extract(two, from % LIMB, LIMB), before.limbs[i]);
        }
    }
    return a;
}

static Term is_less(const Wide *a, const Wide *b, bool is_signed) {
    Term less = a->limbs[0]->terms->no;
    for (size_t i = 0; i < a->count; i++) {
        Term here = (is_signed && i + 1 == a->count ? bv_slt : bv_ult)(a->limbs[i], b->limbs[i]);
        less = term_ite(bv_eq(a->limbs[i], b->limbs[i]), less, here);
    }
    return less;
}

/* The operands, each with room for any result: first as unsigned, then as signed. */
typedef struct {
    Wide x[2][2];
    unsigned width;
    Term poison;
} Operands;

static void poison_if(Operands *in, Term condition) {
    in->poison = bool_or(in->poison, condition);
}

static Term sign_of(const Operands *in, size_t index) {
    return bv_sign(in->x[true][index].limbs[in->x[true][index].count - 1]);
}

static Wide run_compare(LLVMValueRef icmp, Operands *in) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(icmp);
    bool is_signed = predicate >= LLVMIntSGT;
    const Wide *x = in->x[is_signed];
    if (LLVMGetICmpSameSign(icmp))
        poison_if(in, bool_xor(sign_of(in, 0), sign_of(in, 1)));
    /* Two small numbers that compare as the operands do. */
    Term below = bv_zext(is_less(&x[0], &x[1], is_signed), 2);
    Term above = bv_zext(is_less(&x[1], &x[0], is_signed), 2);
    return (Wide){{bv_zext(integer_compare(predicate, above, below), LIMB)}, 1};
}

static Wide run_shift(LLVMOpcode opcode, unsigned flags, Operands *in) {
    const Wide *amount = &in->x[false][1];
    poison_if(in, bv_ule(bv_like(amount->limbs[0], in->width), amount->limbs[0]));
    poison_if(in, overflows(*amount, LIMB, false));
    for (int is_signed = 0; is_signed < 2; is_signed++)
        if (flags & (is_signed ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP))
            poison_if(in, overflows(shifted(opcode, in->x[is_signed][0], amount->limbs[0]),
                                    in->width, is_signed));
    const Wide *a = &in->x[opcode == LLVMAShr][0];
    Wide result = shifted(opcode, *a, amount->limbs[0]);
    if (flags & EXACT) {
        Wide back = shifted(LLVMShl, result, amount->limbs[0]);
        poison_if(in, differs(a, &back));
    }
    return result;
}

static Wide run_operation(Machine *m, LLVMValueRef user, LLVMOpcode opcode, Operands *in) {
    unsigned flags = integer_flags(m, user, opcode);
    switch (opcode) {
    case LLVMICmp:
        return run_compare(user, in);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return run_shift(opcode, flags, in);
    case LLVMZExt:
        poison_if(in, LLVMGetNNeg(user) ? sign_of(in, 0) : m->terms->no);
        return in->x[false][0];
    case LLVMSExt:
        return in->x[true][0];
    default:
        break;
    }
    if (flags & DISJOINT) {
        Wide sum = computed(LLVMXor, in->x[0][0], in->x[0][1]),
             any = computed(LLVMOr, in->x[0][0], in->x[0][1]);
        poison_if(in, differs(&sum, &any));
    }
    for (int is_signed = 1;; is_signed--) {
        bool checked = flags & (is_signed ? NO_SIGNED_WRAP : NO_UNSIGNED_WRAP);
        if (is_signed && !checked)
            continue;
        const Wide *x = in->x[is_signed];
        Wide result = opcode == LLVMTrunc ? x[0] : computed(opcode, x[0], x[1]);
        if (checked)
            poison_if(in, overflows(result, width_of(user), is_signed));
        if (!is_signed)
            return result;
    }
}

Value wide_run(Machine *m, LLVMValueRef user, LLVMOpcode opcode) {
    bool casts = opcode >= LLVMTrunc && opcode <= LLVMSExt;
    bool computes = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul ||
                    opcode == LLVMICmp || (opcode >= LLVMShl && opcode <= LLVMXor);
    if (!casts && !computes)
        unsupported(m, "this use of an integer of over 128 bits");
    Operands in = {.width = width_of(LLVMGetOperand(user, 0)), .poison = m->terms->no};
    const Shape *shape = shape_of(m, LLVMTypeOf(user));
    Value given[] = {operand(m, user, 0), casts ? NULL : operand(m, user, 1)};
    size_t count = casts ? 1 : 2;
    for (size_t i = 0; i < count; i++)
        for (Lane *lane = given[i]; lane->bits; lane++)
            *lane = lane_pick(m, *lane);
    undef_meet_all(m, given, count);
    unsigned room = opcode == LLVMMul || opcode == LLVMShl ? 2 * in.width : in.width + 1;
    room = room > width_of(user) ? room : width_of(user);
    for (size_t i = 0; i < count; i++) {
        for (const Lane *lane = given[i]; lane->bits; lane++)
            poison_if(&in, lane->poison);
        for (int is_signed = 0; is_signed < 2; is_signed++)
            in.x[is_signed][i] =
                extended(gathered(given[i]), in.width, (room + LIMB - 1) / LIMB, is_signed);
    }
    Wide made = run_operation(m, user, opcode, &in);
    Value result = value_create(m, shape->count);
    for (size_t i = 0; i < shape->count; i++) {
        unsigned width = shape->leaves[i].width;
        result[i] = lane_of(bv_extract(bv_concat(&made.limbs[i], width > LIMB ? 2 : 1), 0, width));
        result[i].poison = in.poison;
    }
    return result;
}
