/* For a verifier that will never run the program, and so needs a model of every C function: links
 * those of models/libc.c, and turns sprintf and snprintf into the writing of unknown characters.
 *
 * Such models and the stubs are copied into their callers. LLVM gives code that has no debug
 * information the place of the call, so a fault in one is reported on the program's own line. */
#include "library.h"

#include <limits.h>
#include <string.h>

PLAIN_EMBED(c_models, MODELS_BITCODE)

/* An attribute of the functions that are to be copied. */
#define STAND_IN "mtlc-stand-in"
/* A wider field is taken to have any length. */
#define MAX_WIDTH 4096

/* One conversion of a format, such as %-8ld. */
typedef struct {
    char letter;
    bool has_sign;      /* even if it is not negative */
    bool has_precision; /* which only a string's length can follow exactly */
    bool is_unknown;    /* its length cannot be worked out here */
    unsigned stars;     /* the arguments that come before its own */
    unsigned long width, precision;
} Conversion;

static unsigned long read_count(const char **at, Conversion *conversion) {
    if (**at == '*') {
        ++*at;
        conversion->stars++;
        conversion->is_unknown = true;
        return 0;
    }
    unsigned long count = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        count = count > MAX_WIDTH ? count : count * 10 + (unsigned long)(**at - '0');
    conversion->is_unknown |= count > MAX_WIDTH;
    return count;
}

/* From just after the %. Leaves `at` on the letter. */
static Conversion read_conversion(const char **at) {
    Conversion conversion = {0};
    for (; **at && strchr("-+ #0'", **at); ++*at) {
        conversion.has_sign |= **at == '+' || **at == ' ';
        conversion.is_unknown |= **at == '#' || **at == '\'';
    }
    conversion.width = read_count(at, &conversion);
    if (**at == '.') {
        ++*at;
        conversion.has_precision = true;
        conversion.precision = read_count(at, &conversion);
    }
    for (; **at && strchr("hljztL", **at); ++*at)
        conversion.is_unknown |= **at == 'h' || (*at)[1] == 's' || (*at)[1] == 'c';
    conversion.letter = **at;
    return conversion;
}

/* Whether each conversion only prints, and has its arguments. */
static bool is_plain_format(const char *format, unsigned arguments) {
    for (const char *at = format; (at = strchr(at, '%')); at++) {
        at++;
        Conversion conversion = read_conversion(&at);
        unsigned taken = conversion.stars + (conversion.letter != '%');
        if (!conversion.letter || !strchr("%cdiuxXospaAeEfFgG", conversion.letter) ||
            taken > arguments)
            return false;
        arguments -= taken;
    }
    return true;
}

static LLVMValueRef length_of(Editor *editor, uint64_t length) {
    return LLVMConstInt(editor->i64, length, false);
}

static LLVMValueRef plus(Editor *editor, LLVMValueRef length, LLVMValueRef more) {
    more = LLVMBuildZExtOrBitCast(editor->builder, more, editor->i64, "");
    return LLVMBuildAdd(editor->builder, length, more, "");
}

static LLVMValueRef pick(Editor *editor, LLVMIntPredicate order, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(editor->builder, LLVMBuildICmp(editor->builder, order, a, b, ""), a, b,
                           "");
}

/* With no loop, so that it needs no unwinding. */
static LLVMValueRef number_length(Editor *editor, Conversion conversion, LLVMValueRef number) {
    LLVMBuilderRef builder = editor->builder;
    bool is_signed = strchr("di", conversion.letter);
    LLVMValueRef length = length_of(editor, 1), zero = length_of(editor, 0);
    number = LLVMBuildIntCast2(builder, number, editor->i64, is_signed, "");
    if (is_signed) {
        LLVMValueRef is_negative = LLVMBuildICmp(builder, LLVMIntSLT, number, zero, "");
        length = plus(editor, length, conversion.has_sign ? length : is_negative);
        number = LLVMBuildSelect(builder, is_negative, LLVMBuildSub(builder, zero, number, ""),
                                 number, "");
    }
    uint64_t base = conversion.letter == 'o' ? 8 : strchr("xX", conversion.letter) ? 16 : 10;
    for (uint64_t power = 1; !__builtin_mul_overflow(power, base, &power);)
        length = plus(editor, length,
                      LLVMBuildICmp(builder, LLVMIntUGE, number, length_of(editor, power), ""));
    return length;
}

static LLVMValueRef printed_length(Editor *editor, Conversion conversion, LLVMValueRef value) {
    LLVMValueRef length = NULL;
    bool is_string = conversion.letter == 's' && LLVMTypeOf(value) == editor->pointer;
    bool is_number = strchr("diuxXo", conversion.letter) && !conversion.has_precision &&
                     (LLVMTypeOf(value) == editor->i32 || LLVMTypeOf(value) == editor->i64);
    if (conversion.is_unknown || !(is_string || is_number || conversion.letter == 'c'))
        length = pick(editor, LLVMIntULT, plain_unknown(editor, editor->i64),
                      length_of(editor, INT_MAX));
    else if (is_number)
        length = number_length(editor, conversion, value);
    else if (!is_string)
        length = length_of(editor, 1);
    else if (conversion.has_precision)
        length = edit_call(editor, "strnlen", editor->i64,
                           VALUES(value, length_of(editor, conversion.precision)));
    else if (plain_text(value))
        length = length_of(editor, strlen(plain_text(value)));
    else
        length =
            edit_call(editor, "strnlen", editor->i64, VALUES(value, length_of(editor, SIZE_MAX)));
    return pick(editor, LLVMIntUGT, length, length_of(editor, conversion.width));
}

/* The format is the call's argument `index`, and a size stands before it if there is room. */
static void lower_printing(Editor *editor, LLVMValueRef call, unsigned index) {
    LLVMBuilderRef builder = editor->builder;
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *args = edit_arguments(editor, call);
    const char *format = index < count ? plain_text(args[index]) : NULL;
    if (!format || !is_plain_format(format, count - index - 1) || !LLVMIsACallInst(call) ||
        LLVMTypeOf(call) != editor->i32 || LLVMTypeOf(args[0]) != editor->pointer ||
        (index > 1 && LLVMTypeOf(args[1]) != editor->i64))
        return;
    edit_before(editor, call);
    plain_conservative(editor, "the characters that are printed to a string are unknown");
    LLVMValueRef length = length_of(editor, 0), one = length_of(editor, 1),
                 *next = &args[index + 1];
    uint64_t literal = 0;
    for (const char *at = format; *at; at++) {
        Conversion conversion = {.letter = '%'};
        if (*at == '%') {
            at++;
            conversion = read_conversion(&at);
        }
        next += conversion.stars;
        if (conversion.letter == '%')
            literal++;
        else
            length = plus(editor, length, printed_length(editor, conversion, *next++));
    }
    length = plus(editor, length, length_of(editor, literal));
    LLVMValueRef size = plus(editor, length, one);
    if (index > 1)
        size = pick(editor, LLVMIntULT, size, args[1]);
    edit_call(editor, "__mtlc_write_text", editor->none, VALUES(args[0], size));
    edit_replace(call, LLVMBuildTrunc(builder, length, editor->i32, ""));
}

/* ---- Copying into callers ------------------------------------------------------------------- */

void mark_as_stand_in(LLVMValueRef function) {
    LLVMAddTargetDependentFunctionAttr(function, STAND_IN, "");
}

static void prepare_for_copying(Editor *editor, LLVMValueRef function) {
    edit_remove_attributes(function, LLVMAttributeFunctionIndex, "noinline optnone");
    edit_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
    LLVMSetSubprogram(function, NULL);
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function)) {
        LLVMInstructionSetDebugLoc(instruction, NULL);
        /* A loop's metadata holds places too. */
        LLVMSetMetadata(instruction,
                        LLVMGetMDKindIDInContext(editor->context, "llvm.loop", strlen("llvm.loop")),
                        NULL);
    }
}

void model_c_library(Editor *editor) {
    FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, "sprintf")))
        lower_printing(editor, call, 1);
    FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, "snprintf")))
        lower_printing(editor, call, 2);

    LLVMModuleRef models = ir_parse(editor->host, editor->context, c_models(), "library models");
    if (!models) {
        editor->failed = true;
        return;
    }
    LLVMStripModuleDebugInfo(models);
    FOR_EACH_FUNCTION (model, models)
        if (!LLVMIsDeclaration(model) && !text_equals(ir_name(model), "__mtlc_allocate"))
            mark_as_stand_in(model);
    plain_link_module(editor, models);

    FOR_EACH_FUNCTION (function, editor->ir) {
        if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, STAND_IN,
                                          strlen(STAND_IN)))
            prepare_for_copying(editor, function);
        else
            edit_remove_attributes(function, LLVMAttributeFunctionIndex, "alwaysinline");
    }
    if (!editor->failed)
        edit_run_passes(editor, NULL, "always-inline");
}
