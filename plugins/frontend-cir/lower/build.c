/* Blocks, stack slots, memory and calls: what every family of operations builds with. */
#include "checks_shim.h"
#include "ops.h"

#include <string.h>

LLVMValueRef int32(Lower *lower, int64_t number) {
    return LLVMConstInt(lower->i32, (uint32_t)number, false);
}

LLVMValueRef int64(Lower *lower, int64_t number) {
    return LLVMConstInt(lower->i64, (uint64_t)number, false);
}

LLVMValueRef boolean(Lower *lower, bool truth) {
    return LLVMConstInt(lower->i1, truth, false);
}

LLVMBasicBlockRef new_block(Lower *lower) {
    return LLVMAppendBasicBlockInContext(lower->context, lower->function.function, "");
}

LLVMValueRef close_block(Lower *lower) {
    lower->is_open = false;
    return NULL;
}

void branch_to(Lower *lower, LLVMBasicBlockRef block) {
    if (lower->is_open)
        LLVMBuildBr(lower->builder, block);
    close_block(lower);
}

void start_block(Lower *lower, LLVMBasicBlockRef block) {
    branch_to(lower, block);
    /* Keep the order of the text, which is how an unoptimized program is laid out. */
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(lower->builder));
    LLVMPositionBuilderAtEnd(lower->builder, block);
    lower->is_open = true;
}

LLVMValueRef new_raw_slot(Lower *lower, LLVMTypeRef type, uint64_t align) {
    LLVMValueRef slot = LLVMBuildAlloca(lower->alloca_builder, type, "");
    LLVMSetAlignment(slot, (unsigned)align);
    return slot;
}

LLVMValueRef new_slot(Lower *lower, Type *type) {
    return new_raw_slot(lower, layout_of(lower, type)->memory, align_of(lower, type));
}

LLVMValueRef add_offset(Lower *lower, LLVMValueRef pointer, int64_t bytes) {
    if (!bytes)
        return pointer;
    return LLVMBuildGEP2(lower->builder, lower->i8, pointer, (LLVMValueRef[]){int64(lower, bytes)},
                         1, "");
}

LLVMValueRef load_raw(Lower *lower, LLVMTypeRef type, LLVMValueRef address, uint64_t align) {
    LLVMValueRef load = LLVMBuildLoad2(lower->builder, type, address, "");
    LLVMSetAlignment(load, (unsigned)align);
    return load;
}

LLVMValueRef store_raw(Lower *lower, LLVMValueRef value, LLVMValueRef address, uint64_t align) {
    LLVMValueRef store = LLVMBuildStore(lower->builder, value, address);
    LLVMSetAlignment(store, (unsigned)align);
    return store;
}

LLVMValueRef resize_integer(Lower *lower, const Type *from, LLVMValueRef value, LLVMTypeRef to) {
    bool is_signed = (from->kind == TYPE_VECTOR ? from->element : from)->is_signed;
    return LLVMBuildIntCast2(lower->builder, value, to, is_signed, "");
}

LLVMValueRef to_stored(Lower *lower, Type *type, LLVMValueRef value) {
    const Layout *layout = layout_of(lower, type);
    return layout->stored == layout->value ? value
                                           : resize_integer(lower, type, value, layout->stored);
}

LLVMValueRef from_stored(Lower *lower, Type *type, LLVMValueRef value) {
    const Layout *layout = layout_of(lower, type);
    return layout->stored == layout->value
               ? value
               : LLVMBuildTrunc(lower->builder, value, layout->value, "");
}

LLVMValueRef copy_bytes(Lower *lower, LLVMValueRef to, uint64_t to_align, LLVMValueRef from,
                        uint64_t from_align, uint64_t size) {
    return LLVMBuildMemCpy(lower->builder, to, (unsigned)to_align, from, (unsigned)from_align,
                           int64(lower, (int64_t)size));
}

LLVMValueRef load_value(Lower *lower, Type *type, LLVMValueRef address) {
    const Layout *layout = layout_of(lower, type);
    if (!is_aggregate(type))
        return from_stored(lower, type, load_raw(lower, layout->stored, address, layout->align));
    LLVMValueRef copy = new_slot(lower, type);
    store_value(lower, type, address, copy);
    return copy;
}

void store_value(Lower *lower, Type *type, LLVMValueRef value, LLVMValueRef address) {
    const Layout *layout = layout_of(lower, type);
    if (!is_aggregate(type))
        store_raw(lower, to_stored(lower, type, value), address, layout->align);
    else if (value != address)
        copy_bytes(lower, address, layout->align, value, layout->align, layout->size);
}

LLVMValueRef result_home(Lower *lower, const Op *op) {
    Function *function = &lower->function;
    const Value *result = op->results[0];
    const Op *user = result ? result->first_use : NULL;
    /* Other code may run before a later user, which only an object with an identity can accept. */
    if (!user || !(is_nontrivial(lower, op->type) || (user == op->next && result->uses == 1)))
        return new_slot(lower, op->type);
    const Value *address = stored_into(lower, user, result, op->type);
    if (address && address->lowered && address->type->kind == TYPE_POINTER)
        return address->lowered;
    if (op_is(user, "return") && function->return_slot &&
        types_agree(lower, op->type, function->symbol->type->element))
        return function->return_slot;
    if (op_is(user, "yield") && user == op->next && function->flow.yield_type == op->type)
        return function->flow.yield_slot;
    return new_slot(lower, op->type);
}

LLVMTypeRef pair_type(Lower *lower, LLVMTypeRef first, LLVMTypeRef second) {
    return LLVMStructTypeInContext(lower->context, (LLVMTypeRef[]){first, second}, 2, false);
}

LLVMValueRef make_pair(Lower *lower, LLVMTypeRef type, LLVMValueRef first, LLVMValueRef second) {
    LLVMValueRef half = LLVMBuildInsertValue(lower->builder, LLVMGetPoison(type), first, 0, "");
    return LLVMBuildInsertValue(lower->builder, half, second, 1, "");
}

LLVMTypeRef type_of_call(Lower *lower, LLVMTypeRef result, Arguments arguments) {
    LLVMTypeRef *types = cir_scratch(lower->cir, arguments.count, sizeof(*types));
    for (unsigned i = 0; i < arguments.count; i++)
        types[i] = LLVMTypeOf(arguments.items[i]);
    return LLVMFunctionType(result, types, arguments.count, false);
}

LLVMValueRef build_call(Lower *lower, LLVMTypeRef type, LLVMValueRef callee, Arguments arguments,
                        LLVMBasicBlockRef unwind) {
    if (!unwind)
        return LLVMBuildCall2(lower->builder, type, callee, arguments.items, arguments.count, "");
    LLVMBasicBlockRef next = new_block(lower);
    LLVMValueRef invoke = LLVMBuildInvoke2(lower->builder, type, callee, arguments.items,
                                           arguments.count, next, unwind, "");
    close_block(lower);
    start_block(lower, next);
    return invoke;
}

LLVMValueRef call_intrinsic(Lower *lower, const char *name, LLVMTypeRef result,
                            Arguments arguments) {
    LLVMTypeRef type = type_of_call(lower, result, arguments);
    void **known = cir_memo(lower->cir, MEMO_INTRINSIC, name, type);
    if (!*known) {
        unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
        if (!id)
            FAIL(lower, "LLVM %d has no intrinsic '%s'", LLVM_VERSION_MAJOR, name);
        if (!(*known = shim_declare_intrinsic(lower->module, id, type)))
            FAIL(lower, "the intrinsic '%s' does not take these types", name);
    }
    return build_call(lower, type, *known, arguments, NULL);
}

LLVMValueRef runtime_function(Lower *lower, const char *name, LLVMTypeRef type) {
    const Symbol *symbol = cir_name(lower->cir, name, strlen(name))->symbol;
    LLVMValueRef function = symbol ? symbol->global : LLVMGetNamedFunction(lower->module, name);
    return function ? function : LLVMAddFunction(lower->module, name, type);
}

LLVMValueRef call_runtime(Lower *lower, const char *name, LLVMTypeRef result, Arguments arguments,
                          LLVMBasicBlockRef unwind) {
    LLVMTypeRef type = type_of_call(lower, result, arguments);
    return build_call(lower, type, runtime_function(lower, name, type), arguments, unwind);
}
