/* Function bodies, regions and blocks. */
#include "abi.h"
#include "ops.h"

static LoweredBlock *reach(Lower *lower, Block *block) {
    LoweredBlock *lowered = block->lowered;
    if (!lowered->is_reached) {
        lowered->is_reached = true;
        lowered->block = new_block(lower);
        lowered->slots = cir_scratch(lower->cir, block->argument_count, sizeof(*lowered->slots));
        for (uint32_t i = 0; i < block->argument_count; i++)
            lowered->slots[i] = new_slot(lower, block->arguments[i]->type);
        CIR_PUSH(lower->cir, lower->reached, block);
    }
    return lowered;
}

LLVMBasicBlockRef successor_with(Lower *lower, const Item *item, const Value *implied) {
    if (!item || item->kind != ITEM_BLOCK)
        FAIL(lower, "expected a block to go to");
    Block *block = item->block;
    if (block == block->region->first)
        cir_fail(lower->cir, item->at, "the first block of a region cannot be branched to");
    const LoweredBlock *lowered = reach(lower, block);
    const Item *given = item_of_kind(item->first, ITEM_VALUE);
    if (!block->argument_count && !given)
        return lowered->block;
    LLVMBasicBlockRef edge = new_block(lower);
    Detour detour = detour_begin(lower, edge);
    for (uint32_t i = 0; i < block->argument_count || given; i++) {
        const Value *value = given ? given->value : i == 0 ? implied : NULL;
        if (!value || i >= block->argument_count ||
            !types_agree(lower, value->type, block->arguments[i]->type))
            cir_fail(lower->cir, item->at, "the arguments do not match those of the block");
        store_value(lower, value->type, value->lowered, lowered->slots[i]);
        given = given ? item_of_kind(given->next, ITEM_VALUE) : NULL;
    }
    branch_to(lower, lowered->block);
    detour_end(lower, detour);
    return edge;
}

LLVMBasicBlockRef successor(Lower *lower, const Item *item) {
    return successor_with(lower, item, NULL);
}

static void lower_ops(Lower *lower, const Block *block) {
    for (Op *op = block->first; op; op = op->next)
        lower_op(lower, op);
}

static void lower_later_block(Lower *lower, Block *block) {
    LoweredBlock *lowered = reach(lower, block);
    if (lowered->is_done)
        return;
    lowered->is_done = true;
    lower->function.block = block;
    start_block(lower, lowered->block);
    for (uint32_t i = 0; i < block->argument_count; i++)
        block->arguments[i]->lowered =
            load_value(lower, block->arguments[i]->type, lowered->slots[i]);
    lower_ops(lower, block);
    if (lower->is_open)
        cir_fail(lower->cir, block->first_mention, "this block does not end with a terminator");
}

/* A block comes after one that branches to it, and so after all whose values it may use. */
static void lower_blocks(Lower *lower, const Region *region) {
    size_t base = lower->reached.count;
    for (Block *block = region->first; block; block = block->next)
        block->lowered = cir_scratch(lower->cir, 1, sizeof(LoweredBlock));
    lower_ops(lower, region->first);
    if (lower->is_open)
        cir_fail(lower->cir, region->begin, "this block does not end with a terminator");
    for (Block *block = region->first->next; block; block = block->next)
        if (block->lowered->is_reached)
            lower_later_block(lower, block);
    for (Block *root = region->first->next; root || lower->reached.count > base;) {
        if (lower->reached.count > base) {
            lower_later_block(lower, lower->reached.items[--lower->reached.count]);
        } else {
            lower_later_block(lower, root);
            root = root->next;
        }
    }
}

static void lower_body(Lower *lower, const Region *region) {
    if (region->first->next)
        lower_blocks(lower, region);
    else
        lower_ops(lower, region->first);
}

void lower_region(Lower *lower, const Region *region, Type *type, LLVMValueRef slot) {
    Flow *flow = &lower->function.flow, outer = *flow;
    const char *at = lower->at;
    Target end = {.at = region->begin};
    const Op *last = region->first->next ? NULL : region->first->last;
    flow->on_yield = &end;
    flow->last = last;
    flow->yield_type = type;
    flow->yield_slot = slot;
    LLVMMetadataRef scope = lines_enter(lower, region);
    lower_body(lower, region);
    lines_leave(lower, scope);
    lower->at = at;
    if (slot && lower->is_open && !(last && op_is(last, "yield")))
        FAIL(lower, "a region of this operation yields no value");
    arrive(lower, &end);
    *flow = outer;
}

Label *find_label(Lower *lower, Symbol *function, const Name *name) {
    Label *label = cir_label(lower->cir, function->name, name);
    if (label->lowered)
        return label;
    if (!LLVMIsAFunction(function->global) || !item_of_kind(function->op->items, ITEM_REGION))
        FAIL(lower, "'%s' has no body, and so no labels", function->name->text);
    label->lowered = LLVMAppendBasicBlockInContext(lower->context, function->global, "");
    if (!label->at)
        CIR_PUSH(lower->cir, lower->unseen_labels,
                 (LabelUse){label, function->name, name, lower->at});
    return label;
}

void check_labels(Lower *lower) {
    for (size_t i = 0; i < lower->unseen_labels.count; i++) {
        const LabelUse *use = &lower->unseen_labels.items[i];
        if (!use->label->at)
            cir_fail(lower->cir, use->at, "the function '%s' has no label '%s'",
                     use->function->text, use->name->text);
    }
}

static void build_return(Lower *lower, LLVMValueRef value) {
    const Signature *signature = lower->function.signature;
    const Passing *result = &signature->result;
    LLVMValueRef pieces[2] = {0};
    if (!returns_in_memory(signature))
        abi_pass(lower, result, value, pieces);
    else if (value)
        store_value(lower, result->type, value, lower->function.return_slot);
    if (pieces[1])
        pieces[0] = make_pair(lower, LLVMGetReturnType(signature->type), pieces[0], pieces[1]);
    if (pieces[0])
        LLVMBuildRet(lower->builder, pieces[0]);
    else
        LLVMBuildRetVoid(lower->builder);
    close_block(lower);
}

void lower_return(Lower *lower, LLVMValueRef value) {
    Function *function = &lower->function;
    Type *type = function->symbol->type->element;
    const Scope *scope = function->scope;
    while (scope && !scope->on_jump)
        scope = scope->outer;
    if (!scope) {
        build_return(lower, value);
        return;
    }
    if (value && !function->return_slot)
        function->return_slot = new_slot(lower, type);
    if (value)
        store_value(lower, type, value, function->return_slot);
    jump(lower, &function->on_return);
}

/* An object with an identity is stored into the parameter's variable only on paper: the variable
 * is the caller's temporary. */
static void adopt_variable(Lower *lower, Value *argument) {
    const Value *variable = argument->first_use
                                ? stored_into(lower, argument->first_use, argument, argument->type)
                                : NULL;
    if (variable && variable->definition && op_is(variable->definition, "alloca"))
        variable->definition->lowered = argument->lowered;
}

static void receive_arguments(Lower *lower, const Block *entry) {
    const Signature *signature = lower->function.signature;
    if (entry->argument_count != signature->count)
        FAIL(lower, "a function with a body must name its parameters");
    LLVMValueRef *values = cir_scratch(lower->cir, signature->llvm_count + 1, sizeof(*values));
    LLVMGetParams(lower->function.function, values);
    if (returns_in_memory(signature))
        lower->function.return_slot = values[0];
    for (size_t i = 0; i < signature->count; i++) {
        const Passing *passing = &signature->parameters[i];
        Value *argument = entry->arguments[i];
        if (argument->type != passing->type)
            FAIL(lower, "the first block's arguments do not match the parameters");
        argument->lowered = abi_receive(lower, passing, &values[passing->index], NULL);
        if (passing->kind == PASS_ADDRESS)
            adopt_variable(lower, argument);
    }
}

/* Until July 2026, clang gave the trivial assignment of a union a body that copies nothing, and so
 * lost every move of a libc++ string. What the function is declared to be says what it must do. */
static void assign_union(Lower *lower, const Op *op, const Block *entry) {
    const Item *kind = special_member_of(op);
    if (!item_is(kind, ITEM_ATTRIBUTE, "#cir.cxx_assign") || !item_find(kind->first, "trivial") ||
        kind->first->type->kind != TYPE_UNION || entry->argument_count != 2)
        return;
    Type *type = kind->first->type;
    Value *const *sides = entry->arguments;
    require(lower, op, sides[0]->type == type->pointer && sides[1]->type == type->pointer);
    uint64_t size = 0;
    for (size_t i = 0; i < type->count; i++)
        if (type->members[i].role != MEMBER_PADDING &&
            layout_of(lower, type->members[i].type)->size > size)
            size = layout_of(lower, type->members[i].type)->size;
    copy_bytes(lower, sides[0]->lowered, 1, sides[1]->lowered, 1, size);
}

static void finish_shared_blocks(Lower *lower) {
    Function *function = &lower->function;
    if (function->on_return.block) {
        Type *type = function->symbol->type->element;
        arrive(lower, &function->on_return);
        bool is_in_place = !function->return_slot || returns_in_memory(function->signature);
        build_return(lower, is_in_place          ? NULL
                            : is_aggregate(type) ? function->return_slot
                                                 : load_value(lower, type, function->return_slot));
    }
    if (function->on_indirect_goto.block) {
        size_t count = function->symbol->addressed_labels.count;
        arrive(lower, &function->on_indirect_goto);
        LLVMValueRef branch = LLVMBuildIndirectBr(
            lower->builder, load_raw(lower, lower->ptr, function->address_slot, 8),
            (unsigned)count);
        for (size_t i = 0; i < count; i++)
            LLVMAddDestination(branch, function->symbol->addressed_labels.items[i]);
        close_block(lower);
    }
}

void lower_function(Lower *lower, Symbol *symbol) {
    const Region *region = cir_read_body(lower->cir, symbol->op);
    Function *function = &lower->function;
    *function = (Function){.symbol = symbol,
                           .function = symbol->global,
                           .signature = signature_of(lower, symbol->type),
                           .on_return = {.at = symbol->op->at}};
    /* Labels whose address a global holds have their blocks already. */
    LLVMBasicBlockRef entry = new_block(lower), body = new_block(lower);
    if (LLVMGetFirstBasicBlock(symbol->global) != entry)
        LLVMMoveBasicBlockBefore(entry, LLVMGetFirstBasicBlock(symbol->global));
    LLVMPositionBuilderAtEnd(lower->alloca_builder, entry);
    LLVMPositionBuilderAtEnd(lower->builder, entry);
    lines_begin_function(lower, symbol->op);
    start_block(lower, body);
    receive_arguments(lower, region->first);
    assign_union(lower, symbol->op, region->first);

    /* Before LLVM 24, the text does not show that leaving a noexcept function terminates. */
    bool terminates = symbol->is_nothrow && lower->is_cxx;
    Scope no_exception;
    if (terminates)
        terminate_scope_enter(lower, &no_exception);
    lower_body(lower, region);
    if (lower->is_open)
        cir_fail(lower->cir, region->end, "the function ends without a terminator");
    if (terminates)
        terminate_scope_leave(lower, &no_exception);
    finish_shared_blocks(lower);
    LLVMBuildBr(lower->alloca_builder, body);
    cir_drop_bodies(lower->cir);
}
