/* Variables, constants, loads, stores, copies and pointer arithmetic. */
#include "abi.h"
#include "ops.h"

static bool is_volatile(const Op *op) {
    return op_has(op, "volatile") || op_has(op, "is_volatile");
}

/* It comes first, so a later one is the user's own. */
static const Item *variable_name(const Op *op) {
    return op->items && op->items->kind == ITEM_LIST ? op->items->first : op->items;
}

static bool is_return_variable(Lower *lower, const Op *op, Type *type) {
    const Item *name = variable_name(op);
    return returns_in_memory(lower->function.signature) && !lower->function.has_return_variable &&
           type == lower->function.symbol->type->element && item_is(name, ITEM_STRING, "__retval");
}

/* alloca "x" align(4) size(%n)? : P, or alloca T, P, (%n : I,)? ["x"] {alignment = 4} */
static LLVMValueRef slot_of_alloca(Lower *lower, Op *op) {
    op->type = op_printed_type(lower, op, op->type_count > 1);
    require(lower, op, op->type->kind == TYPE_POINTER);
    Type *type = op->type->element;
    const Layout *layout = layout_of(lower, type);
    uint64_t align = op_alignment(lower, op, layout->align);
    if (op->operand_count) {
        LLVMValueRef slot =
            LLVMBuildArrayAlloca(lower->builder, layout->memory, operand(op, 0), "");
        LLVMSetAlignment(slot, (unsigned)align);
        return named(slot, variable_name(op));
    }
    if (op->lowered)
        return op->lowered;
    if (is_return_variable(lower, op, type) && align <= align_of(lower, type)) {
        lower->function.has_return_variable = true;
        return lower->function.return_slot;
    }
    return named(new_raw_slot(lower, layout->memory, align), variable_name(op));
}

static LLVMValueRef lower_alloca(Lower *lower, Op *op) {
    LLVMValueRef slot = slot_of_alloca(lower, op);
    lines_declare(lower, op, variable_name(op), slot);
    return slot;
}

static LLVMValueRef aggregate_constant(Lower *lower, const Op *op, const Item *attribute) {
    const Layout *layout = layout_of(lower, op->type);
    LLVMValueRef value = constant_memory(lower, attribute);
    if (LLVMIsUndef(value) || LLVMIsNull(value)) {
        LLVMValueRef home = result_home(lower, op);
        if (LLVMIsNull(value))
            LLVMBuildMemSet(lower->builder, home, LLVMConstNull(lower->i8),
                            int64(lower, (int64_t)layout->size), (unsigned)layout->align);
        return home;
    }
    LLVMValueRef global = LLVMAddGlobal(lower->module, LLVMTypeOf(value), "__const");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(global, (unsigned)align_of(lower, op->type));
    /* A callee may change an object that it gets by address. */
    return is_nontrivial(lower, op->type) ? load_value(lower, op->type, global) : global;
}

static LLVMValueRef lower_const(Lower *lower, Op *op) {
    const Item *attribute = op_item(lower, op, ITEM_ATTRIBUTE);
    op->type = attribute->type;
    return op->type && is_aggregate(op->type) ? aggregate_constant(lower, op, attribute)
                                              : constant_value(lower, attribute);
}

static LLVMValueRef lower_get_global(Lower *lower, Op *op) {
    const Symbol *symbol = find_symbol(lower, op_item(lower, op, ITEM_SYMBOL)->name);
    if (symbol->is_function || !LLVMIsAGlobalVariable(symbol->global) ||
        !LLVMIsThreadLocal(symbol->global))
        return symbol->global;
    return call_intrinsic(lower, "llvm.threadlocal.address", lower->ptr, ARGUMENTS(symbol->global));
}

static LLVMValueRef copy_as(Lower *lower, const Op *op, LLVMValueRef to, uint64_t to_align,
                            LLVMValueRef from, uint64_t from_align, uint64_t size) {
    if (op_has(op, "atomic"))
        FAIL(lower, "a record or an array cannot be accessed atomically");
    LLVMValueRef call = copy_bytes(lower, to, to_align, from, from_align, size);
    if (is_volatile(op))
        LLVMSetOperand(call, 3, boolean(lower, true));
    return to;
}

static LLVMValueRef finish_access(Lower *lower, const Op *op, LLVMValueRef access) {
    /* Nearly all have one item, their alignment. */
    if (op->items && (op->items->next || !item_is(op->items, ITEM_WORD, "align"))) {
        LLVMSetVolatile(access, is_volatile(op));
        set_atomic_access(lower, op, access);
    }
    return access;
}

/* Whether the next operation, and nothing else, reads the result before memory can change. */
static bool is_consumed_at_once(const Op *op) {
    const Value *result = op->results[0];
    const Op *next = op->next;
    return result && result->uses == 1 && result->first_use == next && next &&
           (op_is(next, "store") || op_is(next, "call") || op_is(next, "return") ||
            op_is(next, "extract_member"));
}

static LLVMValueRef lower_load(Lower *lower, Op *op) {
    Type *type = op->type = operand_type(op, 0)->element;
    if (op->type_count > 1)
        require(lower, op, types_agree(lower, type, op->types[1]));
    const Layout *layout = layout_of(lower, type);
    uint64_t align = op_alignment(lower, op, layout->align);
    if (!is_aggregate(type))
        return from_stored(
            lower, type,
            finish_access(lower, op, load_raw(lower, layout->stored, operand(op, 0), align)));
    if (is_nontrivial(lower, type) || (is_consumed_at_once(op) && align >= layout->align &&
                                       !is_volatile(op) && !op_has(op, "atomic")))
        return operand(op, 0);
    return copy_as(lower, op, new_slot(lower, type), layout->align, operand(op, 0), align,
                   layout->size);
}

static void store_aggregate(Lower *lower, const Op *op, uint64_t align) {
    const Value *value = op->operands[0];
    const Layout *layout = layout_of(lower, value->type);
    if (is_nontrivial(lower, value->type) &&
        (!value->definition || op_is(value->definition, "call")))
        FAIL(lower, "this object may not be moved, and its place was not known when it was made");
    copy_as(lower, op, operand(op, 1), align, operand(op, 0), layout->align, layout->size);
}

static LLVMValueRef lower_store(Lower *lower, Op *op) {
    Type *type = operand_type(op, 0);
    const Layout *layout = layout_of(lower, type);
    uint64_t align = op_alignment(lower, op, layout->align);
    require(lower, op, types_agree(lower, type, operand_type(op, 1)->element));
    if (!is_aggregate(type))
        finish_access(
            lower, op,
            store_raw(lower, to_stored(lower, type, operand(op, 0)), operand(op, 1), align));
    else if (operand(op, 0) != operand(op, 1))
        store_aggregate(lower, op, align);
    return NULL;
}

const Value *stored_into(Lower *lower, const Op *user, const Value *value, Type *type) {
    uint64_t align = layout_of(lower, type)->align;
    bool is_plain = op_is(user, "store") && user->operand_count == 2 &&
                    user->operands[0] == value && !is_volatile(user) &&
                    op_alignment(lower, user, align) >= align;
    return is_plain ? user->operands[1] : NULL;
}

/* The size less the padding at the end, where a derived class may have put its own members. */
static uint64_t data_size(Lower *lower, Type *type) {
    const Layout *layout = layout_of(lower, type);
    if (type->kind != TYPE_STRUCT || !type->count)
        return layout->size;
    size_t last = type->count - 1;
    const Member *member = &type->members[last];
    if (member->role == MEMBER_PADDING ||
        (type->is_padded && !member->role && is_bytes(member->type)))
        return layout->offsets[last];
    return layout->offsets[last] + layout_of(lower, member->type)->size;
}

/* `%source align(N)? to %destination align(N)?`: the alignment on one side of the word. */
static uint64_t side_alignment(Lower *lower, const Op *op, bool of_destination, uint64_t fallback) {
    bool is_after = false;
    FOR_EACH_ITEM (item, op->items) {
        is_after |= item_is(item, ITEM_WORD, "to");
        if (is_after == of_destination && item_is(item, ITEM_WORD, "align"))
            return item_alignment(lower, item);
    }
    return fallback;
}

static LLVMValueRef lower_copy(Lower *lower, Op *op) {
    Type *type = operand_type(op, 1)->element;
    uint64_t size =
        op_has(op, "skip_tail_padding") ? data_size(lower, type) : layout_of(lower, type)->size;
    /* Either side may be a member of a packed record, and the text need not say. */
    copy_as(lower, op, operand(op, 1), side_alignment(lower, op, true, 1), operand(op, 0),
            side_alignment(lower, op, false, 1), size);
    return NULL;
}

static LLVMValueRef lower_libc_copy(Lower *lower, Op *op) {
    (row_of(op)->code ? LLVMBuildMemMove : LLVMBuildMemCpy)(
        lower->builder, operand(op, 2), (unsigned)side_alignment(lower, op, true, 1),
        operand(op, 1), (unsigned)side_alignment(lower, op, false, 1), operand(op, 0));
    return NULL;
}

static LLVMValueRef lower_memset(Lower *lower, Op *op) {
    LLVMValueRef byte = resize_integer(lower, operand_type(op, 2), operand(op, 2), lower->i8);
    LLVMBuildMemSet(lower->builder, operand(op, 1), byte, operand(op, 0),
                    (unsigned)op_alignment(lower, op, 1));
    return NULL;
}

static LLVMValueRef lower_memchr(Lower *lower, Op *op) {
    return call_runtime(lower, "memchr", lower->ptr, op_arguments(lower, op), NULL);
}

/* For `p - n`, ClangIR negates `n` in its own width, and means it to be widened first. */
static LLVMValueRef index_of(Lower *lower, const Value *index) {
    const Op *definition = index->definition;
    if (!index->type->is_signed && index->type->bits < 64 && definition &&
        op_is(definition, "minus"))
        return LLVMBuildNeg(lower->builder,
                            resize_integer(lower, index->type, operand(definition, 0), lower->i64),
                            "");
    return resize_integer(lower, index->type, index->lowered, lower->i64);
}

static LLVMValueRef step(Lower *lower, const Op *op, Type *element) {
    LLVMValueRef index = index_of(lower, op->operands[1]);
    LLVMTypeRef type =
        stride_of(lower, element) == 1 ? lower->i8 : layout_of(lower, element)->memory;
    LLVMGEPNoWrapFlags flags = (op_has(op, "inbounds") ? LLVMGEPFlagInBounds : 0) |
                               (op_has(op, "nuw") ? LLVMGEPFlagNUW : 0);
    return LLVMBuildGEPWithNoWrapFlags(lower->builder, type, operand(op, 0), &index, 1, "", flags);
}

static LLVMValueRef lower_stride(Lower *lower, Op *op) {
    return step(lower, op, op->type->element);
}

static LLVMValueRef lower_get_element(Lower *lower, Op *op) {
    Type *array = operand_type(op, 0)->element;
    require(lower, op, array->kind == TYPE_ARRAY);
    return step(lower, op, array->element);
}

static LLVMValueRef lower_difference(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    uint64_t stride = stride_of(lower, operand_type(op, 0)->element);
    LLVMValueRef left = LLVMBuildPtrToInt(builder, operand(op, 0), lower->i64, "");
    LLVMValueRef count =
        LLVMBuildSub(builder, left, LLVMBuildPtrToInt(builder, operand(op, 1), lower->i64, ""), "");
    if (stride > 1)
        count = LLVMBuildExactSDiv(builder, count, int64(lower, (int64_t)stride), "");
    return LLVMBuildIntCast2(builder, count, result_llvm_type(lower, op), true, "");
}

static LLVMValueRef lower_lifetime(Lower *lower, Op *op) {
    /* A variable that became the caller's memory has no lifetime here. */
    if (LLVMIsAAllocaInst(operand(op, 0)))
        lower_intrinsic(lower, op);
    return NULL;
}

#define ACCESS "align volatile nontemporal syncscope atomic "

const OpRow memory_ops[] = {
    {"alloca", "?i", OWN_TYPE, "\" align init const [ alignment size cleanup_dest_slot",
     lower_alloca, .builds_nothing = true},
    {"const", "", OWN_TYPE, "#", lower_const, .builds_nothing = true},
    {"get_global", "", 'p', "@ thread_local static_local", lower_get_global,
     .builds_nothing = true},
    {"load", "p", OWN_TYPE, ACCESS "deref invariant", lower_load},
    {"store", "ap", 0, ACCESS, lower_store},
    {"copy", "pp", 0, "to align volatile skip_tail_padding", lower_copy},
    {"libc.memcpy", "ipp", 0, "bytes from to align", lower_libc_copy, false},
    {"libc.memmove", "ipp", 0, "bytes from to align", lower_libc_copy, true},
    {"libc.memset", "ipi", 0, "bytes at to align", lower_memset},
    {"libc.memchr", "pii", AS_FIRST, "", lower_memchr},
    {"ptr_stride", "pi", AS_FIRST, "inbounds nuw", lower_stride},
    {"get_element", "pi", 'p', "[ inbounds nuw", lower_get_element},
    {"ptr_diff", "pp", 'i', "", lower_difference},
    {"ptr_mask", "pi", AS_FIRST, "", lower_intrinsic, .intrinsic = "llvm.ptrmask"},
    {"launder", "p", AS_FIRST, "", lower_identity},
    {"stacksave", "", A_POINTER, "", lower_intrinsic, .intrinsic = "llvm.stacksave"},
    {"stackrestore", "p", 0, "", lower_intrinsic, .intrinsic = "llvm.stackrestore"},
    {"lifetime.start", "p", 0, "", lower_lifetime, .intrinsic = "llvm.lifetime.start"},
    {"lifetime.end", "p", 0, "", lower_lifetime, .intrinsic = "llvm.lifetime.end"},
    {0},
};
