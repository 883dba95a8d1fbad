/* Verifiers cannot follow x86-64's va_arg, which reads saved registers. So a variadic function
 * whose callers are all known takes a pointer to its extra arguments, laid out as they would be on
 * the stack, and va_start says that the registers are used up. Such a va_list is also right for
 * vprintf. */
#include "operations.h"

#include <string.h>

enum { SLOT = 8, INTEGER_REGISTERS_END = 48, FLOAT_REGISTERS_END = 176, LIST_SIZE = 24 };

static LLVMTypeRef copied_type(LLVMValueRef call, unsigned index) {
    LLVMAttributeRef by_value = edit_attribute(call, index + 1, "byval");
    return by_value ? LLVMGetTypeAttributeValue(by_value) : NULL;
}

static uint64_t alignment_of(Editor *editor, LLVMValueRef call, unsigned index) {
    LLVMTypeRef copied = copied_type(call, index);
    LLVMAttributeRef stated = copied ? edit_attribute(call, index + 1, "align") : NULL;
    uint64_t own =
        stated ? LLVMGetEnumAttributeValue(stated)
               : LLVMABIAlignmentOfType(editor->layout,
                                        copied ? copied : LLVMTypeOf(LLVMGetOperand(call, index)));
    return own > SLOT ? own : SLOT;
}

static uint64_t round_up(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* Where each extra argument goes, and after the last of them the size of all. */
static uint64_t *lay_out(Editor *editor, LLVMValueRef call, unsigned fixed) {
    unsigned count = LLVMGetNumArgOperands(call);
    uint64_t *offsets = pool_alloc(&editor->pool, count + 1, sizeof(*offsets)), end = 0;
    for (unsigned i = fixed; i < count; i++) {
        LLVMTypeRef type = copied_type(call, i);
        offsets[i] = round_up(end, alignment_of(editor, call, i));
        end = offsets[i] +
              LLVMABISizeOfType(editor->layout, type ? type : LLVMTypeOf(LLVMGetOperand(call, i)));
    }
    offsets[count] = round_up(end, SLOT);
    return offsets;
}

/* A struct that travels as two scalars does not say how it is aligned. Such pieces alone lack
 * `noundef`. */
static bool may_be_misplaced(Editor *editor, LLVMValueRef call, unsigned fixed) {
    const uint64_t *offsets = lay_out(editor, call, fixed);
    for (unsigned i = fixed; i < LLVMGetNumArgOperands(call); i++)
        if (offsets[i] % (2UL * SLOT) && !edit_attribute(call, i + 1, "noundef"))
            return true;
    return false;
}

static bool can_lower(Editor *editor, LLVMValueRef function, bool realigns) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    if (LLVMIsDeclaration(function) || !LLVMIsFunctionVarArg(type) ||
        LLVMGetFunctionCallConv(function) == LLVMWin64CallConv || edit_address_is_taken(function) ||
        !(ir_is_local(function) || edit_defined(editor, "main")) ||
        text_equals(ir_name(function), "main"))
        return false;
    FOR_EACH_VALUE (call, edit_calls_of(editor, function))
        if (LLVMGetCalledFunctionType(call) != type ||
            (realigns && may_be_misplaced(editor, call, LLVMCountParams(function))))
            return false;
    return true;
}

static void lower_call(Editor *editor, LLVMValueRef call, LLVMValueRef callee) {
    unsigned fixed = LLVMCountParams(callee) - 1, count = LLVMGetNumArgOperands(call);
    const uint64_t *offsets = lay_out(editor, call, fixed);
    edit_before(editor, call);
    LLVMValueRef area = LLVMConstNull(editor->pointer);
    if (offsets[count]) {
        area = edit_alloca(editor, LLVMArrayType2(editor->i64, offsets[count] / SLOT), "arguments");
        LLVMSetAlignment(area, SLOT);
    }
    for (unsigned i = fixed; i < count; i++) {
        LLVMValueRef at = edit_offset(editor, area, (int64_t)offsets[i]);
        if (alignment_of(editor, call, i) > LLVMGetAlignment(area))
            LLVMSetAlignment(area, alignment_of(editor, call, i));
        if (copied_type(call, i)) {
            uint64_t size = LLVMABISizeOfType(editor->layout, copied_type(call, i));
            LLVMBuildMemCpy(editor->builder, at, 1, LLVMGetOperand(call, i), 1,
                            LLVMConstInt(editor->i64, size, false));
        } else {
            LLVMBuildStore(editor->builder, LLVMGetOperand(call, i), at);
        }
    }
    LLVMValueRef *args = pool_alloc(&editor->pool, fixed + 2, sizeof(*args));
    for (unsigned i = 0; i < fixed; i++)
        args[i] = LLVMGetOperand(call, i);
    args[fixed] = area;
    LLVMValueRef fresh =
        edit_call_like(editor, call, LLVMGlobalGetValueType(callee), callee, args, false);
    for (unsigned i = 1; i <= fixed; i++)
        edit_copy_attributes(call, i, fresh, i);
    edit_remove_attributes(fresh, LLVMAttributeFunctionIndex, "memory");
    edit_replace(call, fresh);
}

static void lower_start(Editor *editor, LLVMValueRef start, LLVMValueRef area) {
    LLVMValueRef fields[] = {LLVMConstInt(editor->i32, INTEGER_REGISTERS_END, false),
                             LLVMConstInt(editor->i32, FLOAT_REGISTERS_END, false), area,
                             LLVMConstNull(editor->pointer)};
    static const int offsets[] = {0, 4, 8, 16};
    edit_before(editor, start);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        LLVMBuildStore(editor->builder, fields[i],
                       edit_offset(editor, LLVMGetOperand(start, 0), offsets[i]));
    edit_replace(start, NULL);
}

static void lower_function(Editor *editor, LLVMValueRef old) {
    unsigned fixed = LLVMCountParams(old);
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    LLVMTypeRef *params = pool_alloc(&editor->pool, fixed + 1, sizeof(*params));
    LLVMGetParamTypes(type, params);
    params[fixed] = editor->pointer;
    LLVMValueRef function = shim_function_retype(
        old, LLVMFunctionType(LLVMGetReturnType(type), params, fixed + 1, false));
    for (unsigned i = 0; i < fixed; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));
    LLVMDeleteFunction(old);
    /* The C library may call a function of the same name, the old way. */
    LLVMSetLinkage(function, LLVMInternalLinkage);
    edit_remove_attributes(function, LLVMAttributeFunctionIndex, "memory");
    LLVMValueRef area = LLVMGetParam(function, fixed);
    LLVMSetValueName2(area, "arguments", strlen("arguments"));
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function))
        if (ir_callee(instruction) &&
            text_starts_with(ir_name(ir_callee(instruction)), "llvm.va_start"))
            lower_start(editor, instruction, area);
    FOR_EACH_VALUE (call, edit_calls_of(editor, function))
        lower_call(editor, call, function);
}

void lower_variadic_functions(Editor *editor) {
    const char *target = LLVMGetTarget(editor->ir);
    if (!text_starts_with(target, "x86_64") || !strstr(target, "linux"))
        return;
    if (editor->host->setting(editor->host, SETTING_KEEP_VARIADIC) && restore_va_arg(editor))
        return;
    bool realigns = edit_declared(editor, "llvm.ptrmask.p0.i64");
    FOR_EACH_VALUE (function, edit_functions(editor))
        if (can_lower(editor, function, realigns))
            lower_function(editor, function);
    if (*edit_calls_of(editor, edit_declared(editor, "llvm.va_start.p0")))
        return;
    FOR_EACH_VALUE (copy, edit_calls_of(editor, edit_declared(editor, "llvm.va_copy.p0"))) {
        edit_before(editor, copy);
        LLVMBuildMemCpy(editor->builder, LLVMGetOperand(copy, 0), SLOT, LLVMGetOperand(copy, 1),
                        SLOT, LLVMConstInt(editor->i64, LIST_SIZE, false));
        edit_replace(copy, NULL);
    }
    FOR_EACH_VALUE (end, edit_calls_of(editor, edit_declared(editor, "llvm.va_end.p0")))
        edit_replace(end, NULL);
}
