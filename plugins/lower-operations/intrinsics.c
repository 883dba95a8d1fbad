/* Finds each intrinsic's expander, and has those of the ones that do not compute. */
#include "operations.h"

#include <string.h>

#define KEPT "memcpy memmove memset va_start va_copy va_end stacksave stackrestore"

enum { SIGNAL_ILLEGAL = 4, SIGNAL_TRAP = 5 };

const char *intrinsic_name(LLVMValueRef function, size_t *length) {
    unsigned id = LLVMGetIntrinsicID(function);
    *length = 0;
    if (!id)
        return "";
    const char *name = shim_intrinsic_base_name(id, length);
    *length -= strlen("llvm.");
    return name + strlen("llvm.");
}

LLVMValueRef intrinsic_call(Editor *editor, const char *name, LLVMValueRef *args, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return edit_call_function(editor, LLVMGetIntrinsicDeclaration(editor->ir, id, &type, 1), args,
                              count);
}

static LLVMValueRef zero(Editor *editor, LLVMValueRef call, const char *detail) {
    (void)detail;
    return LLVMConstNull(LLVMTypeOf(call) == editor->none ? editor->i1 : LLVMTypeOf(call));
}

static LLVMValueRef first_argument(Editor *editor, LLVMValueRef call, const char *detail) {
    (void)editor, (void)detail;
    return LLVMGetOperand(call, 0);
}

static LLVMValueRef is_constant(Editor *editor, LLVMValueRef call, const char *detail) {
    (void)detail;
    LLVMValueRef value = LLVMGetOperand(call, 0);
    return LLVMConstInt(editor->i1, LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value), false);
}

/* "Unknown", as in a build that does not optimize. */
static LLVMValueRef object_size(Editor *editor, LLVMValueRef call, const char *detail) {
    (void)editor, (void)detail;
    return integer_like(call, LLVMIsNull(LLVMGetOperand(call, 1)) ? -1 : 0);
}

/* By an offset, so that the result still points into the same object. */
static LLVMValueRef mask_pointer(Editor *editor, LLVMValueRef call, const char *detail) {
    (void)detail;
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef pointer = LLVMGetOperand(call, 0), mask = LLVMGetOperand(call, 1);
    LLVMValueRef address = LLVMBuildPtrToInt(builder, pointer, LLVMTypeOf(mask), "");
    LLVMValueRef excess = LLVMBuildAnd(builder, address, LLVMBuildNot(builder, mask, ""), "");
    LLVMValueRef back = LLVMBuildNeg(builder, excess, "");
    return LLVMBuildGEP2(builder, editor->i8, pointer, &back, 1, "");
}

static LLVMValueRef inline_memory(Editor *editor, LLVMValueRef call, const char *detail) {
    LLVMValueRef *args = edit_arguments(editor, call);
    return text_equals(detail, "copy")
               ? LLVMBuildMemCpy(editor->builder, args[0], 1, args[1], 1, args[2])
               : LLVMBuildMemSet(editor->builder, args[0], args[1], args[2], 1);
}

/* A run dies of the same signal as the original. */
#define SANITIZER_SHIFT 20 /* clang's number for that check, as llvm.ubsantrap has it */

static LLVMValueRef trap(Editor *editor, LLVMValueRef call, const char *detail) {
    bool is_fatal = !text_equals(detail, "debug");
    bool is_illegal = is_fatal && text_starts_with(LLVMGetTarget(editor->ir), "x86");
    if (LLVMGetNumArgOperands(call) &&
        LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)) == SANITIZER_SHIFT)
        plain_property(editor, PLAIN_CHECK, NULL, "undefined-shift", "a left shift's result fits");
    else
        plain_property(editor, PLAIN_CHECK, NULL, "trap", "no trap is reached");
    edit_call(editor, "raise", editor->i32,
              VALUES(LLVMConstInt(editor->i32, is_illegal ? SIGNAL_ILLEGAL : SIGNAL_TRAP, false)));
    return is_fatal ? edit_call(editor, "abort", editor->none, NULL, 0) : call;
}

/* These only inform the optimizer or the processor. */
#define HINTS                                                                                      \
    "lifetime.start lifetime.end invariant.start invariant.end assume donothing sideeffect "       \
    "experimental.noalias.scope.decl prefetch var.annotation fake.use pseudoprobe clear_cache "    \
    "codeview.annotation x86.sse2.pause x86.sse.sfence x86.sse2.lfence x86.sse2.mfence "           \
    "x86.avx.vzeroupper"

static const Intrinsic other_intrinsics[] = {
    {HINTS, zero, NULL},
    {"expect expect.with.probability launder.invariant.group strip.invariant.group annotation "
     "ptr.annotation threadlocal.address arithmetic.fence",
     first_argument, NULL},
    {"is.constant", is_constant, NULL},
    {"objectsize", object_size, NULL},
    {"ptrmask", mask_pointer, NULL},
    {"memcpy.inline", inline_memory, "copy"},
    {"memset.inline", inline_memory, "set"},
    {"trap ubsantrap", trap, "fatal"},
    {"debugtrap", trap, "debug"},
    {0},
};

static const Intrinsic *find_intrinsic(const char *name) {
    const Intrinsic *tables[] = {other_intrinsics, integer_intrinsics, float_intrinsics};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Intrinsic *row = tables[i]; row->name; row++)
            if (words_contain(row->name, name))
                return row;
    return NULL;
}

static bool has_vector(LLVMValueRef function) {
    for (LLVMValueRef param = LLVMGetFirstParam(function); param; param = LLVMGetNextParam(param))
        if (edit_has_kind(param, LLVMVectorTypeKind))
            return true;
    return false;
}

/* A pair that is only taken apart need never be made. */
static void give_result(Editor *editor, LLVMValueRef call, LLVMValueRef result) {
    if (LLVMTypeOf(call) == editor->none)
        LLVMInstructionEraseFromParent(call);
    else
        edit_replace_aggregate(editor, call, result);
}

void lower_intrinsics(Editor *editor) {
    FOR_EACH_FUNCTION (function, editor->ir) {
        if (!text_starts_with(ir_name(function), "llvm."))
            continue;
        size_t length = 0;
        const char *name = intrinsic_name(function, &length);
        name = pool_printf(&editor->pool, "%.*s", (int)length, name);
        if (length && words_contain(KEPT, name))
            continue;
        const Intrinsic *row = length && !has_vector(function) ? find_intrinsic(name) : NULL;
        FOR_EACH_VALUE (call, edit_calls_of(editor, function)) {
            edit_before(editor, call);
            LLVMValueRef result =
                row ? row->expand(editor, call, row->detail ? row->detail : name) : NULL;
            if (!result) {
                edit_refuse(editor, call, "the intrinsic '%s' has no model", ir_name(function));
                return;
            }
            give_result(editor, call, result);
        }
    }
}
