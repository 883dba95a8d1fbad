/* Signatures and calls, in the C calling convention. Only scalars are passed, so the IR is the same
 * for every target. */
#include "lower.h"

const MtlcType *lower_result_type(const Symbol *symbol) {
    const MtlcType *declared = symbol->type->fn_return_type;
    return declared->kind == MTLC_TYPE_VOID && symbol->defined && text_equals(symbol->name, "main")
               ? SCALAR(INT32)
               : declared;
}

/* Code from clang expects a narrow integer to arrive widened. Ours does not rely on that. */
static void widen(LLVMValueRef function_or_call, unsigned index, const MtlcType *type) {
    if (type_bits(type) && type_bits(type) < 32)
        lower_attribute(function_or_call, index, type_is_unsigned(type) ? "zeroext" : "signext");
}

/* Front ends often declare printf with just the parameters that they use. On x86-64 it would then
 * not be told of floats in registers. */
static bool is_printf(const Symbol *symbol) {
    return symbol && !symbol->defined &&
           words_contain("printf fprintf dprintf sprintf snprintf asprintf", symbol->name);
}

LLVMValueRef lower_declare_function(Lowering *l, const Symbol *symbol) {
    const MtlcType *signature = symbol->type, *result = lower_result_type(symbol);
    l->types.count = 0;
    for (size_t i = 0; i < signature->fn_param_count; i++)
        VEC_PUSH(l->types, lower_type(l, signature->fn_param_types[i]));
    LLVMValueRef function = LLVMAddFunction(
        l->module, symbol->name,
        LLVMFunctionType(lower_type(l, result), l->types.items, (unsigned)l->types.count,
                         signature->fn_is_variadic || is_printf(symbol)));
    if (symbol->defined)
        widen(function, LLVMAttributeReturnIndex, result);
    return function;
}

static bool check_signature(Lowering *l, const MtlcType *signature, const char *name) {
    size_t given = (size_t)l->op->count - 1, wanted = signature->fn_param_count;
    if (signature->fn_is_variadic ? given < wanted : given != wanted)
        return LOWER_FAIL(l, "'%s' takes %s%zu argument%s, but is given %zu", name,
                          signature->fn_is_variadic ? "at least " : "", wanted,
                          wanted == 1 ? "" : "s", given);
    bool ok =
        signature->fn_return_type->kind == MTLC_TYPE_VOID || type_bits(signature->fn_return_type);
    for (size_t i = 0; i < wanted; i++)
        ok &= signature->fn_param_types && type_bits(signature->fn_param_types[i]);
    return ok || LOWER_FAIL(l, "a call can pass and return only scalars and pointers");
}

/* The type in which an argument goes where no parameter is declared for it. */
static const MtlcType *own_type(Operand argument, bool promoted) {
    const MtlcType *type = argument.type;
    if (mtlc_type_is_float(type))
        return promoted ? SCALAR(FLOAT64) : type;
    if (argument.ir && type_is_pointer(type))
        return type;
    bool is_narrow = type_bits(type) && type_bits(type) < 64 &&
                     (argument.ir || argument.literal == (int32_t)argument.literal);
    return promoted && is_narrow ? SCALAR(INT32) : SCALAR(INT64);
}

Operand lower_call(Lowering *l) {
    const Value *named = lower_operand_value(l, 0);
    const Symbol *symbol =
        named->kind == VALUE_SYMBOL ? &l->program->symbols.items[named->symbol] : NULL;
    bool is_implicit = symbol && symbol->kind == SYMBOL_UNDECLARED;
    Operand callee = is_implicit ? (Operand){0} : lower_operand(l, 0);
    const MtlcType *signature = callee.type;
    if (!signature || signature->kind != MTLC_TYPE_FUNCTION_POINTER || !signature->fn_return_type)
        signature = NULL;
    if (signature && !check_signature(l, signature, symbol ? symbol->name : "the callee"))
        return (Operand){0};

    bool variadic = (signature && signature->fn_is_variadic) || is_printf(symbol);
    size_t declared = signature ? signature->fn_param_count : 0;
    l->types.count = l->arguments.count = 0;
    for (size_t i = 0; i + 1 < (size_t)l->op->count; i++) {
        Operand argument = lower_operand(l, (int)i + 1);
        const MtlcType *type =
            i < declared ? signature->fn_param_types[i] : own_type(argument, variadic);
        VEC_PUSH(l->arguments, lower_convert(l, argument, type));
        if (i < declared || !variadic || (!signature && i == 0))
            VEC_PUSH(l->types, lower_type(l, type));
    }
    const MtlcType *result = !signature ? l->op->type
                             : symbol   ? lower_result_type(symbol)
                                        : signature->fn_return_type;
    LLVMTypeRef type =
        LLVMFunctionType(lower_type(l, result), l->types.items, (unsigned)l->types.count, variadic);
    LLVMValueRef target = is_implicit ? lower_function_symbol(l, named->symbol, type)
                                      : lower_convert(l, callee, &type_address);
    LLVMValueRef call = LLVMBuildCall2(l->builder, type, target, l->arguments.items,
                                       (unsigned)l->arguments.count, "");
    for (size_t i = 0; i < declared; i++)
        widen(call, (unsigned)i + 1, signature->fn_param_types[i]);
    return result->kind == MTLC_TYPE_VOID ? (Operand){0} : (Operand){call, .type = result};
}
