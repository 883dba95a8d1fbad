/* Calls and variable arguments. */
#include "abi.h"
#include "ops.h"

static bool arguments_fit(Lower *lower, const Type *function, Value *const *arguments,
                          size_t count) {
    if (count < function->count || (count > function->count && !function->is_variadic))
        return false;
    for (size_t i = 0; i < function->count; i++)
        if (arguments[i]->type != function->members[i].type &&
            (is_aggregate(arguments[i]->type) ||
             !types_agree(lower, arguments[i]->type, function->members[i].type)))
            return false;
    return true;
}

static const Signature *signature_for(Lower *lower, const Op *op, const Symbol *callee,
                                      Type *function) {
    size_t first = callee ? 0 : 1, count = op->operand_count - first;
    Value *const *arguments = op->operands + first;
    require(lower, op, function->kind == TYPE_FUNCTION);
    if (op->type_count > op->input_type_count)
        require(lower, op, types_agree(lower, op->types[op->input_type_count], function->element));
    if (!arguments_fit(lower, function, arguments, count)) {
        if (!callee || !op_has(callee->op, "no_proto"))
            FAIL(lower, "the arguments do not match the function's parameters");
        return signature_of_call(lower, function->element, arguments, count, count, true);
    }
    if (count == function->count)
        return signature_of(lower, function);
    return signature_of_call(lower, function->element, arguments, count, function->count, true);
}

static LLVMValueRef receive_result(Lower *lower, const Op *op, const Passing *result,
                                   LLVMValueRef call, LLVMValueRef memory) {
    if (!op->results[0] || result->type->kind == TYPE_VOID)
        return NULL;
    LLVMValueRef values[2] = {memory ? memory : call};
    for (unsigned i = 0; result->kind == PASS_PIECES && result->piece_count == 2 && i < 2; i++)
        values[i] = LLVMBuildExtractValue(lower->builder, call, i, "");
    return abi_receive(lower, result, values,
                       !memory && is_aggregate(op->type) ? result_home(lower, op) : NULL);
}

/* Nothing may come between a musttail call and its return. */
static LLVMValueRef finish_tail_call(Lower *lower, const Op *op, LLVMValueRef call,
                                     LLVMValueRef memory) {
    LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
    bool is_void = LLVMTypeOf(call) == lower->void_type;
    if (is_void)
        LLVMBuildRetVoid(lower->builder);
    else
        LLVMBuildRet(lower->builder, call);
    close_block(lower);
    if (op->type->kind == TYPE_VOID)
        return NULL;
    return is_aggregate(op->type) ? (memory ? memory : new_slot(lower, op->type))
                                  : LLVMGetPoison(result_llvm_type(lower, op));
}

/* cir.call, and cir.try_call, which names the blocks to go on in. */
static LLVMValueRef lower_call(Lower *lower, Op *op) {
    const Item *name = item_of_kind(op->items, ITEM_SYMBOL),
               *convention = item_find(op->items, "cc");
    const Symbol *callee = name ? find_symbol(lower, name->name) : NULL;
    require(lower, op, callee || (op->operand_count && operand_type(op, 0)->kind == TYPE_POINTER));
    if (convention && !item_is(convention->first, ITEM_WORD, "c"))
        cir_fail(lower->cir, convention->at, "only the C calling convention is supported");
    size_t first = callee ? 0 : 1;
    const Signature *signature =
        signature_for(lower, op, callee, callee ? callee->type : operand_type(op, 0)->element);
    op->type = signature->result.type;
    bool is_tail = op_has(op, "musttail") && !row_of(op)->code;

    Arguments arguments = {cir_scratch(lower->cir, signature->llvm_count, sizeof(LLVMValueRef)),
                           signature->llvm_count};
    LLVMValueRef memory = NULL;
    if (returns_in_memory(signature)) {
        /* A callee may write its result before it has read all else, so a plain one gets its own
         * memory. */
        if (is_tail && returns_in_memory(lower->function.signature))
            memory = lower->function.return_slot;
        else
            memory = signature->result.kind == PASS_ADDRESS ? result_home(lower, op)
                                                            : new_slot(lower, op->type);
        arguments.items[0] = memory;
    }
    for (size_t i = 0; i < signature->count; i++)
        abi_pass(lower, &signature->parameters[i], operand(op, first + i),
                 &arguments.items[signature->parameters[i].index]);

    const Item *normal = row_of(op)->code ? op_item(lower, op, ITEM_BLOCK) : NULL;
    LLVMBasicBlockRef unwind = NULL;
    if (normal)
        unwind = successor(lower, normal->next);
    else if (lower->function.scope && !is_tail && !(callee && callee->is_nothrow) &&
             !says_nothrow(op))
        unwind = landing_pad(lower);
    LLVMValueRef call = build_call(lower, signature->type, callee ? callee->global : operand(op, 0),
                                   arguments, unwind);
    signature_annotate(lower, signature, call, op, first);
    add_function_attributes(lower, call, op);
    if (is_tail)
        return finish_tail_call(lower, op, call, memory);
    LLVMValueRef result = receive_result(lower, op, &signature->result, call, memory);
    if (normal)
        branch_to(lower, successor(lower, normal));
    return result;
}

static LLVMValueRef lower_va_start(Lower *lower, Op *op) {
    call_intrinsic(lower, "llvm.va_start", lower->void_type, ARGUMENTS(operand(op, 0)));
    return NULL;
}

static LLVMValueRef lower_va_copy(Lower *lower, Op *op) {
    call_intrinsic(lower, "llvm.va_copy", lower->void_type,
                   ARGUMENTS(operand(op, 1), operand(op, 0)));
    return NULL;
}

static LLVMValueRef lower_va_arg(Lower *lower, Op *op) {
    return abi_next_variadic(lower, operand(op, 0), op->type);
}

const OpRow call_ops[] = {
    {"call", "*", OWN_TYPE, "@ () exception musttail cc", lower_call, false},
    {"try_call", "*", OWN_TYPE, "@ () ^ cc", lower_call, true},
    {"va_start", "p?a", 0, "", lower_va_start},
    {"va_end", "p", 0, "", lower_intrinsic, .intrinsic = "llvm.va_end"},
    {"va_copy", "pp", 0, "to", lower_va_copy},
    {"va_arg", "p", 'a', "", lower_va_arg},
    {0},
};
