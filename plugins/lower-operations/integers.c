/* The integer intrinsics, for any width. The forms are straight-line code that wraps and never
 * divides by zero or shifts too far. None needs a wider type than its operands', since some
 * verifiers have no 128-bit integers. */
#include "operations.h"

#include <string.h>

LLVMValueRef integer_like(LLVMValueRef like, int64_t value) {
    LLVMTypeRef type = LLVMTypeOf(like);
    unsigned width = LLVMGetIntTypeWidth(type);
    uint64_t bits = width < 64 ? (uint64_t)value & ((1ULL << width) - 1) : (uint64_t)value;
    return LLVMConstInt(type, bits, width >= 64);
}

unsigned integer_width(LLVMValueRef value) {
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

LLVMValueRef integer_limit(Editor *editor, LLVMTypeRef type, bool greatest) {
    LLVMValueRef ones = LLVMConstAllOnes(type);
    LLVMValueRef least =
        LLVMBuildShl(editor->builder, ones, integer_like(ones, integer_width(ones) - 1), "");
    return greatest ? LLVMConstNot(least) : least;
}

static LLVMValueRef apply(Editor *editor, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildBinOp(editor->builder, opcode, a, b, "");
}

static LLVMValueRef apply_number(Editor *editor, LLVMOpcode opcode, LLVMValueRef a, int64_t b) {
    return apply(editor, opcode, a, integer_like(a, b));
}

static LLVMValueRef compare(Editor *editor, LLVMIntPredicate how, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildICmp(editor->builder, how, a, b, "");
}

static LLVMValueRef choose(Editor *editor, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(editor->builder, condition, a, b, "");
}

static LLVMValueRef is_negative(Editor *editor, LLVMValueRef value) {
    return compare(editor, LLVMIntSLT, value, integer_like(value, 0));
}

static LLVMValueRef magnitude(Editor *editor, LLVMValueRef value) {
    LLVMValueRef negative = is_negative(editor, value);
    return choose(editor, negative, LLVMBuildNeg(editor->builder, value, ""), value);
}

static LLVMValueRef absolute(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    LLVMValueRef value = LLVMGetOperand(call, 0);
    if (LLVMIsNull(LLVMGetOperand(call, 1)))
        return magnitude(editor, value);
    /* As in C, the least value has none, and a verifier should see that overflow. */
    LLVMValueRef negative = is_negative(editor, value);
    return choose(editor, negative, LLVMBuildNSWNeg(editor->builder, value, ""), value);
}

/* In the names below, the first letter says whether the operands are signed. */

static LLVMValueRef extreme(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    LLVMValueRef less = compare(editor, *name == 's' ? LLVMIntSLT : LLVMIntULT, a, b);
    return text_ends_with(name, "min") ? choose(editor, less, a, b) : choose(editor, less, b, a);
}

static LLVMValueRef three_way(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    LLVMValueRef less = compare(editor, *name == 's' ? LLVMIntSLT : LLVMIntULT, a, b);
    LLVMValueRef differs =
        LLVMBuildZExt(editor->builder, compare(editor, LLVMIntNE, a, b), LLVMTypeOf(call), "");
    return choose(editor, less, integer_like(call, -1), differs);
}

static LLVMValueRef product_overflows(Editor *editor, bool is_signed, LLVMValueRef a,
                                      LLVMValueRef b) {
    LLVMValueRef limit = integer_like(a, -1);
    if (is_signed) {
        LLVMValueRef negative = is_negative(editor, apply(editor, LLVMXor, a, b));
        limit = choose(editor, negative, integer_limit(editor, LLVMTypeOf(a), false),
                       integer_limit(editor, LLVMTypeOf(a), true));
        a = magnitude(editor, a);
        b = magnitude(editor, b);
    }
    LLVMValueRef factor = LLVMIsAConstantInt(a) ? a : b, other = factor == a ? b : a;
    LLVMValueRef is_zero = LLVMBuildIsNull(editor->builder, factor, "");
    LLVMValueRef divisor = choose(editor, is_zero, integer_like(a, 1), factor);
    LLVMValueRef too_large =
        compare(editor, LLVMIntUGT, other, apply(editor, LLVMUDiv, limit, divisor));
    return choose(editor, is_zero, LLVMConstNull(editor->i1), too_large);
}

typedef struct {
    LLVMValueRef result, overflows;
} Checked;

/* Up to 32 bits, the exact result fits in 64, where verifiers follow it best. */
static Checked compute_widely(Editor *editor, LLVMOpcode opcode, bool is_signed, LLVMValueRef a,
                              LLVMValueRef b) {
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef wide_a = LLVMBuildIntCast2(builder, a, editor->i64, is_signed, "");
    LLVMValueRef exact =
        apply(editor, opcode, wide_a, LLVMBuildIntCast2(builder, b, editor->i64, is_signed, ""));
    if (is_signed && LLVMIsAInstruction(exact))
        LLVMSetNSW(exact, true);
    LLVMValueRef result = LLVMBuildTrunc(builder, exact, LLVMTypeOf(a), "");
    LLVMValueRef back = LLVMBuildIntCast2(builder, result, editor->i64, is_signed, "");
    return (Checked){result, compare(editor, LLVMIntNE, exact, back)};
}

static Checked compute_checked(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    bool is_signed = *name == 's';
    LLVMOpcode opcode = strstr(name, "add") ? LLVMAdd : strstr(name, "sub") ? LLVMSub : LLVMMul;
    if (strstr(name, "shl")) {
        LLVMValueRef shifted = apply(editor, LLVMShl, a, b);
        LLVMValueRef back = apply(editor, is_signed ? LLVMAShr : LLVMLShr, shifted, b);
        return (Checked){shifted, compare(editor, LLVMIntNE, a, back)};
    }
    if (integer_width(a) <= 32)
        return compute_widely(editor, opcode, is_signed, a, b);
    LLVMValueRef result = apply(editor, opcode, a, b);
    if (opcode == LLVMMul)
        return (Checked){result, product_overflows(editor, is_signed, a, b)};
    if (!is_signed)
        return (Checked){result, opcode == LLVMAdd ? compare(editor, LLVMIntULT, result, a)
                                                   : compare(editor, LLVMIntULT, a, b)};
    /* The result moved the wrong way. */
    LLVMValueRef moved = compare(editor, opcode == LLVMAdd ? LLVMIntSLT : LLVMIntSGT, result, a);
    return (Checked){result, apply(editor, LLVMXor, moved, is_negative(editor, b))};
}

static LLVMValueRef with_overflow(Editor *editor, LLVMValueRef call, const char *name) {
    Checked checked = compute_checked(editor, call, name);
    return edit_pair(editor, LLVMTypeOf(call), checked.result, checked.overflows);
}

static LLVMValueRef saturated(Editor *editor, LLVMValueRef call, const char *name) {
    Checked checked = compute_checked(editor, call, name);
    LLVMValueRef bound = integer_like(call, text_equals(name, "usub.sat") ? 0 : -1);
    if (*name == 's')
        bound = choose(editor, is_negative(editor, LLVMGetOperand(call, 0)),
                       integer_limit(editor, LLVMTypeOf(call), false),
                       integer_limit(editor, LLVMTypeOf(call), true));
    return choose(editor, checked.overflows, bound, checked.result);
}

static LLVMValueRef funnel(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef high = LLVMGetOperand(call, 0), low = LLVMGetOperand(call, 1);
    unsigned width = integer_width(call);
    bool left = text_equals(name, "fshl");
    if (width == 1)
        return left ? high : low;
    LLVMValueRef amount = apply_number(editor, LLVMURem, LLVMGetOperand(call, 2), width);
    /* The other part moves in two steps, since one of the whole width is undefined. */
    LLVMValueRef rest = apply(editor, LLVMSub, integer_like(call, width - 1), amount);
    high = apply(editor, LLVMShl, left ? high : apply_number(editor, LLVMShl, high, 1),
                 left ? amount : rest);
    low = apply(editor, LLVMLShr, left ? apply_number(editor, LLVMLShr, low, 1) : low,
                left ? rest : amount);
    return apply(editor, LLVMOr, high, low);
}

/* ---- Bits. These work in a width that is a power of two, on groups that double. ------------- */

/* The low half of each pair of groups: 0x55..., 0x33..., 0x0f... */
static LLVMValueRef low_groups(Editor *editor, LLVMValueRef like, unsigned group) {
    LLVMValueRef bit = apply_number(editor, LLVMShl, integer_like(like, 1), group);
    return apply(editor, LLVMUDiv, integer_like(like, -1), apply_number(editor, LLVMAdd, bit, 1));
}

static LLVMValueRef count_ones(Editor *editor, LLVMValueRef value) {
    for (unsigned group = 1; group < integer_width(value); group *= 2) {
        LLVMValueRef mask = low_groups(editor, value, group);
        LLVMValueRef high =
            apply(editor, LLVMAnd, apply_number(editor, LLVMLShr, value, group), mask);
        value = apply(editor, LLVMAdd, apply(editor, LLVMAnd, value, mask), high);
    }
    return value;
}

static LLVMValueRef reverse_groups(Editor *editor, LLVMValueRef value, unsigned group) {
    for (; group < integer_width(value); group *= 2) {
        LLVMValueRef mask = low_groups(editor, value, group);
        LLVMValueRef high =
            apply(editor, LLVMAnd, apply_number(editor, LLVMLShr, value, group), mask);
        LLVMValueRef low =
            apply_number(editor, LLVMShl, apply(editor, LLVMAnd, value, mask), group);
        value = apply(editor, LLVMOr, low, high);
    }
    return value;
}

static LLVMValueRef compute_bits(Editor *editor, LLVMValueRef value, const char *name) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned width = integer_width(value), room = 8;
    while (room < width)
        room *= 2;
    if (text_equals(name, "ctlz")) {
        for (unsigned reach = 1; reach < width; reach *= 2)
            value = apply(editor, LLVMOr, value, apply_number(editor, LLVMLShr, value, reach));
        value = LLVMBuildNot(editor->builder, value, "");
    } else if (text_equals(name, "cttz")) {
        LLVMValueRef below = apply_number(editor, LLVMSub, value, 1);
        value = apply(editor, LLVMAnd, LLVMBuildNot(editor->builder, value, ""), below);
    }
    value = LLVMBuildZExt(editor->builder, value, LLVMIntTypeInContext(editor->context, room), "");
    if (text_starts_with(name, "ct"))
        return LLVMBuildTrunc(editor->builder, count_ones(editor, value), type, "");
    value = reverse_groups(editor, value, text_equals(name, "bswap") ? 8 : 1);
    if (room > width)
        value = apply_number(editor, LLVMLShr, value, room - width);
    return LLVMBuildTrunc(editor->builder, value, type, "");
}

/* Counting the zeros of 0 is undefined, unless a select then puts the count aside, as in ffs. */
static bool needs_a_set_bit(LLVMValueRef call) {
    if (LLVMGetNumArgOperands(call) < 2 || LLVMIsNull(LLVMGetOperand(call, 1)))
        return false;
    LLVMValueRef at = call;
    for (int step = 0; step < 3 && LLVMGetFirstUse(at) && !LLVMIsASelectInst(at); step++)
        at = LLVMGetUser(LLVMGetFirstUse(at));
    return !LLVMIsASelectInst(at);
}

/* The long forms stand in a function of their own. */
static LLVMValueRef bits(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMTypeRef type = LLVMTypeOf(call);
    const char *symbol = pool_printf(&editor->pool, "__mtlc_%s%u", name, integer_width(call));
    LLVMValueRef helper = edit_defined(editor, symbol);
    if (!helper) {
        helper = edit_define(editor, symbol, LLVMFunctionType(type, &type, 1, false));
        LLVMBuildRet(editor->builder, compute_bits(editor, LLVMGetParam(helper, 0), name));
        edit_before(editor, call);
    }
    if (needs_a_set_bit(call))
        plain_property(editor, PLAIN_CHECK, LLVMGetOperand(call, 0), "bit-count",
                       "the operand is not zero");
    return edit_call_function(editor, helper, VALUES(LLVMGetOperand(call, 0)));
}

const Intrinsic integer_intrinsics[] = {
    {"abs", absolute, NULL},
    {"smax smin umax umin", extreme, NULL},
    {"scmp ucmp", three_way, NULL},
    {"sadd.with.overflow ssub.with.overflow smul.with.overflow uadd.with.overflow "
     "usub.with.overflow umul.with.overflow",
     with_overflow, NULL},
    {"sadd.sat ssub.sat sshl.sat uadd.sat usub.sat ushl.sat", saturated, NULL},
    {"fshl fshr", funnel, NULL},
    {"ctpop ctlz cttz bswap bitreverse", bits, NULL},
    {0},
};
