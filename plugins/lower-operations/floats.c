/* The floating-point intrinsics, as calls of libm or as comparisons. Bits are looked at only where
 * no comparison can tell, since verifiers follow comparisons far better. */
#include "operations.h"

#include <string.h>

typedef struct {
    LLVMTypeKind kind;
    unsigned quiet_bit;
    const char *suffix;  /* of libm's functions; NULL if they must work in float */
    const char *machine; /* in the names of libgcc's */
    const char *least_normal;
} Format;

static const Format formats[] = {
    {LLVMHalfTypeKind, 9, NULL, NULL, "0x1p-14"},
    {LLVMBFloatTypeKind, 6, NULL, NULL, "0x1p-126"},
    {LLVMFloatTypeKind, 22, "f", "sf", "0x1p-126"},
    {LLVMDoubleTypeKind, 51, "", "df", "0x1p-1022"},
    {LLVMX86_FP80TypeKind, 62, "l", "xf", "0x1p-16382"},
    {LLVMFP128TypeKind, 111, "f128", "tf", "0x1p-16382"},
};

static const Format *format_of(LLVMValueRef value) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (edit_has_kind(value, formats[i].kind))
            return &formats[i];
    return NULL;
}

static LLVMValueRef convert(Editor *editor, LLVMValueRef value, LLVMTypeRef type) {
    return format_of(value) ? LLVMBuildFPCast(editor->builder, value, type, "")
                            : LLVMBuildIntCast2(editor->builder, value, type, true, "");
}

static LLVMValueRef for_libm(Editor *editor, LLVMValueRef value) {
    bool is_short = format_of(value) && !format_of(value)->suffix;
    return is_short ? convert(editor, value, LLVMFloatTypeInContext(editor->context)) : value;
}

/* The first argument chooses among sqrtf, sqrt and sqrtl. With no `result`, it is of that type. */
static LLVMValueRef call_libm(Editor *editor, const char *stem, LLVMTypeRef result,
                              LLVMValueRef *args, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        args[i] = for_libm(editor, args[i]);
    if (!format_of(args[0]))
        return NULL;
    const char *name = pool_printf(&editor->pool, "%s%s", stem, format_of(args[0])->suffix);
    LLVMValueRef own = ir_find_global(editor->ir, name, strlen(name));
    /* The program has something of that name, which the operation never meant. */
    if (own && !(LLVMIsAFunction(own) && LLVMIsDeclaration(own))) {
        const char *other = pool_printf(&editor->pool, "%s.own", name);
        LLVMSetValueName2(own, other, strlen(other));
    }
    return edit_call(editor, name, result ? result : LLVMTypeOf(args[0]), args, count);
}

static LLVMValueRef same_in_libm(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef result =
        call_libm(editor, name, NULL, edit_arguments(editor, call), LLVMGetNumArgOperands(call));
    return result ? convert(editor, result, LLVMTypeOf(LLVMGetOperand(call, 0))) : NULL;
}

void lower_remainder(Editor *editor, LLVMValueRef frem) {
    edit_before(editor, frem);
    LLVMValueRef result =
        call_libm(editor, "fmod", NULL, VALUES(LLVMGetOperand(frem, 0), LLVMGetOperand(frem, 1)));
    if (result)
        edit_replace(frem, convert(editor, result, LLVMTypeOf(frem)));
    else
        edit_refuse(editor, frem, "the remainder of a %s has no model",
                    edit_type_name(editor, LLVMTypeOf(frem)));
}

static LLVMValueRef to_integer(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMValueRef result = call_libm(editor, name, editor->i64, VALUES(LLVMGetOperand(call, 0)));
    return result ? convert(editor, result, LLVMTypeOf(call)) : NULL;
}

/* The second result comes back through a pointer. */
static LLVMValueRef two_parts(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMTypeRef pair = LLVMTypeOf(call);
    LLVMValueRef value = for_libm(editor, LLVMGetOperand(call, 0));
    LLVMTypeRef type = text_equals(name, "frexp") ? editor->i32 : LLVMTypeOf(value);
    LLVMValueRef slot = edit_alloca(editor, type, "part");
    LLVMValueRef first = call_libm(editor, name, NULL, VALUES(value, slot));
    if (!first)
        return NULL;
    first = convert(editor, first, LLVMStructGetTypeAtIndex(pair, 0));
    LLVMValueRef second = LLVMBuildLoad2(editor->builder, type, slot, "");
    return edit_pair(editor, pair, first,
                     convert(editor, second, LLVMStructGetTypeAtIndex(pair, 1)));
}

static LLVMValueRef sine_and_cosine(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    LLVMValueRef sine = same_in_libm(editor, call, "sin");
    return sine ? edit_pair(editor, LLVMTypeOf(call), sine, same_in_libm(editor, call, "cos"))
                : NULL;
}

/* libgcc's, since pow would round differently. */
static LLVMValueRef integer_power(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    LLVMValueRef base = for_libm(editor, LLVMGetOperand(call, 0));
    if (!format_of(base))
        return NULL;
    name = pool_printf(&editor->pool, "__powi%s2", format_of(base)->machine);
    LLVMValueRef exponent = convert(editor, LLVMGetOperand(call, 1), editor->i32);
    return convert(editor, edit_call(editor, name, LLVMTypeOf(base), VALUES(base, exponent)),
                   LLVMTypeOf(call));
}

/* Either rounding is allowed. This is the one that a processor without FMA gives. */
static LLVMValueRef multiply_and_add(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    LLVMValueRef *args = edit_arguments(editor, call);
    return LLVMBuildFAdd(editor->builder, LLVMBuildFMul(editor->builder, args[0], args[1], ""),
                         args[2], "");
}

static LLVMValueRef canonical(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    return LLVMBuildFMul(editor->builder, LLVMGetOperand(call, 0),
                         LLVMConstReal(LLVMTypeOf(call), 1), "");
}

static LLVMValueRef compare(Editor *editor, LLVMRealPredicate how, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildFCmp(editor->builder, how, a, b, "");
}

static LLVMValueRef compare_number(Editor *editor, LLVMRealPredicate how, LLVMValueRef a,
                                   const char *number) {
    return compare(editor, how, a, LLVMConstRealOfString(LLVMTypeOf(a), number));
}

static LLVMValueRef bits_of(Editor *editor, LLVMValueRef value) {
    unsigned width = LLVMSizeOfTypeInBits(editor->layout, LLVMTypeOf(value));
    return LLVMBuildBitCast(editor->builder, value, LLVMIntTypeInContext(editor->context, width),
                            "");
}

static LLVMValueRef has_sign(Editor *editor, LLVMValueRef value) {
    LLVMValueRef bits = bits_of(editor, value);
    return LLVMBuildICmp(editor->builder, LLVMIntSLT, bits, integer_like(bits, 0), "");
}

/* Unlike fmin and fmax, these put -0 below +0. Without "num", a NaN wins. */
static LLVMValueRef extreme(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    bool least = text_starts_with(name, "min");
    LLVMValueRef tie = compare(editor, LLVMRealOEQ, a, b);
    tie = LLVMBuildAnd(builder, tie, has_sign(editor, least ? a : b), "");
    LLVMValueRef wins = compare(editor, least ? LLVMRealOLT : LLVMRealOGT, a, b);
    LLVMValueRef decider = text_ends_with(name, "num") ? b : a;
    wins = LLVMBuildOr(builder, wins, tie, "");
    wins = LLVMBuildOr(builder, wins, compare(editor, LLVMRealUNO, decider, decider), "");
    return LLVMBuildSelect(builder, wins, a, b, "");
}

static LLVMValueRef saturated(Editor *editor, LLVMValueRef call, const char *name) {
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef value = for_libm(editor, LLVMGetOperand(call, 0));
    LLVMTypeRef type = LLVMTypeOf(call);
    bool is_signed = text_equals(name, "fptosi.sat");
    const char *end = pool_printf(&editor->pool, "-0x1p%u", integer_width(call) - is_signed);
    LLVMValueRef high = compare_number(editor, LLVMRealOGE, value, end + 1);
    LLVMValueRef low = compare_number(editor, LLVMRealOLE, value, is_signed ? end : "0");
    LLVMValueRef outside = LLVMBuildOr(builder, high, low, "");
    outside = LLVMBuildOr(builder, outside, compare(editor, LLVMRealUNO, value, value), "");
    value = LLVMBuildSelect(builder, outside, LLVMConstNull(LLVMTypeOf(value)), value, "");
    LLVMValueRef result =
        LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    if (is_signed)
        result = LLVMBuildSelect(builder, low, integer_limit(editor, type, false), result, "");
    return LLVMBuildSelect(builder, high,
                           is_signed ? integer_limit(editor, type, true) : LLVMConstAllOnes(type),
                           result, "");
}

/* ---- Classes -------------------------------------------------------------------------------- */

/* The bits of llvm.is.fpclass. After the NaNs they go up the number line. */
enum { SIGNALING_NAN, QUIET_NAN, FIRST_NUMBER, NEGATIVE_ZERO = 5, POSITIVE_ZERO, LAST_NUMBER = 9 };

typedef struct {
    LLVMRealPredicate how;
    const char *number;
} Bound;

/* NULL stands for "true". */
static LLVMValueRef both(Editor *editor, LLVMValueRef a, LLVMValueRef b) {
    return a && b ? LLVMBuildAnd(editor->builder, a, b, "") : a ? a : b;
}

/* Whether a value is in one of the classes from `first` to `last`. */
static LLVMValueRef is_between(Editor *editor, LLVMValueRef value, int first, int last) {
    const char *normal = format_of(value)->least_normal;
    const char *minus_normal = pool_printf(&editor->pool, "-%s", normal);
    const Bound lower[] = {{LLVMRealOGE, "-inf"},       {LLVMRealOGT, "-inf"},
                           {LLVMRealOGT, minus_normal}, {LLVMRealOGE, "0"},
                           {LLVMRealOGE, "0"},          {LLVMRealOGT, "0"},
                           {LLVMRealOGE, normal},       {LLVMRealOEQ, "inf"}};
    const Bound upper[] = {{LLVMRealOEQ, "-inf"}, {LLVMRealOLE, minus_normal},
                           {LLVMRealOLT, "0"},    {LLVMRealOLE, "0"},
                           {LLVMRealOLE, "0"},    {LLVMRealOLT, normal},
                           {LLVMRealOLT, "inf"},  {LLVMRealOLE, "inf"}};
    Bound from = lower[first - FIRST_NUMBER], to = upper[last - FIRST_NUMBER];
    LLVMValueRef test = NULL;
    if (first > FIRST_NUMBER || last == LAST_NUMBER)
        test = compare_number(editor, from.how, value, from.number);
    if (last < LAST_NUMBER)
        test = both(editor, test, compare_number(editor, to.how, value, to.number));
    if (first == POSITIVE_ZERO)
        test = both(editor, test, LLVMBuildNot(editor->builder, has_sign(editor, value), ""));
    return last == NEGATIVE_ZERO ? both(editor, test, has_sign(editor, value)) : test;
}

static LLVMValueRef is_nan(Editor *editor, LLVMValueRef value, unsigned kinds) {
    LLVMValueRef test = compare(editor, LLVMRealUNO, value, value);
    if (kinds == (1U << SIGNALING_NAN | 1U << QUIET_NAN))
        return test;
    LLVMValueRef bits = bits_of(editor, value);
    bits =
        LLVMBuildLShr(editor->builder, bits, integer_like(bits, format_of(value)->quiet_bit), "");
    LLVMValueRef quiet = LLVMBuildTrunc(editor->builder, bits, editor->i1, "");
    /* An x87 value whose integer bit, the next one up, is clear is a NaN but does not signal. */
    if (edit_has_kind(value, LLVMX86_FP80TypeKind)) {
        LLVMValueRef top = LLVMBuildAnd(editor->builder, bits, integer_like(bits, 3), "");
        quiet = LLVMBuildICmp(editor->builder, LLVMIntNE, top, integer_like(bits, 2), "");
    }
    return both(editor, test,
                kinds == 1U << QUIET_NAN ? quiet : LLVMBuildNot(editor->builder, quiet, ""));
}

static LLVMValueRef is_in_class(Editor *editor, LLVMValueRef call, const char *name) {
    (void)name;
    LLVMValueRef value = LLVMGetOperand(call, 0);
    if (!format_of(value))
        return NULL;
    unsigned classes = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
    unsigned nans = classes & ((1U << FIRST_NUMBER) - 1);
    LLVMValueRef found = nans ? is_nan(editor, value, nans) : NULL;
    for (int first = FIRST_NUMBER; first <= LAST_NUMBER; first++) {
        if (!(classes >> first & 1))
            continue;
        int last = first;
        while (last < LAST_NUMBER && classes >> (last + 1) & 1)
            last++;
        LLVMValueRef test = is_between(editor, value, first, last);
        found = found ? LLVMBuildOr(editor->builder, found, test, "") : test;
        first = last;
    }
    return found ? found : LLVMConstNull(editor->i1);
}

const Intrinsic float_intrinsics[] = {
    {"sqrt sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 exp10 log log2 log10 fma "
     "fabs copysign floor ceil trunc rint nearbyint round roundeven ldexp",
     same_in_libm, NULL},
    {"minnum", same_in_libm, "fmin"},
    {"maxnum", same_in_libm, "fmax"},
    {"lround llround", to_integer, "llround"},
    {"lrint llrint", to_integer, "llrint"},
    {"frexp modf", two_parts, NULL},
    {"sincos", sine_and_cosine, NULL},
    {"powi", integer_power, NULL},
    {"fmuladd", multiply_and_add, NULL},
    {"canonicalize", canonical, NULL},
    {"minimum maximum minimumnum maximumnum", extreme, NULL},
    {"fptosi.sat fptoui.sat", saturated, NULL},
    {"is.fpclass", is_in_class, NULL},
    {0},
};
