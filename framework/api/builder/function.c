/* One function: its storage, its blocks and their phis, and the ops that are not arithmetic.
 * Blocks are laid out as they were written, but lowered so that a block follows its dominator. */
#include "lower.h"

#include <string.h>

#define FOR_EACH_SLOT(slot, slots)                                                                 \
    for (Slots left = (slots), (slot) = 0; left && ((slot) = __builtin_ctzll(left), true);         \
         left &= left - 1)

/* ---- Storage -------------------------------------------------------------------------------- */

static MtlcValue operand_handle(const Lowering *l, int index) {
    return l->program->operands.items[l->op->first + index];
}

const Value *lower_operand_value(const Lowering *l, int index) {
    return &l->program->values.items[operand_handle(l, index)];
}

static LLVMValueRef load(Lowering *l, LLVMValueRef address, const MtlcType *type,
                         size_t alignment) {
    LLVMValueRef loaded = LLVMBuildLoad2(l->builder, lower_type(l, type), address, "");
    LLVMSetAlignment(loaded, (unsigned)alignment);
    return loaded;
}

static void store(Lowering *l, LLVMValueRef address, LLVMValueRef value, size_t alignment) {
    LLVMSetAlignment(LLVMBuildStore(l->builder, value, address), (unsigned)alignment);
}

/* Where storage is: a promoted variable's entry among the current values, or else an address. */
typedef struct {
    const MtlcType *type;
    LLVMValueRef *promoted;
    LLVMValueRef address;
} Storage;

static Storage find_storage(Lowering *l, MtlcValue handle) {
    const Value *value = &l->program->values.items[handle];
    if (value->kind == VALUE_GLOBAL) {
        const Symbol *symbol = &l->program->symbols.items[value->symbol];
        if (symbol->kind == SYMBOL_GLOBAL)
            return (Storage){symbol->type, .address = l->symbols[value->symbol]};
        LOWER_FAIL(l, "no global '%s' is declared", symbol->name);
        return (Storage){SCALAR(INT64), .address = LLVMConstNull(l->pointer)};
    }
    int slot = value->kind == VALUE_VARIABLE ? l->flow.slots.items[value->variable] : NO_INDEX;
    return (Storage){value->type, slot == NO_INDEX ? NULL : &l->current[slot], l->values[handle]};
}

static void storage_write(Lowering *l, Storage storage, Operand operand) {
    LLVMValueRef value = lower_convert(l, operand, storage.type);
    if (storage.promoted)
        *storage.promoted = value;
    else
        store(l, storage.address, value, type_alignment(storage.type));
}

static Operand symbol_address(Lowering *l, int index) {
    const Symbol *symbol = &l->program->symbols.items[index];
    if (symbol->kind == SYMBOL_GLOBAL)
        LOWER_FAIL(l, "'%s' is a global, not a function", symbol->name);
    if (symbol->kind == SYMBOL_UNDECLARED)
        lower_function_symbol(l, index, LLVMFunctionType(lower_type(l, SCALAR(VOID)), NULL, 0, 1));
    return (Operand){l->symbols[index],
                     .type = symbol->kind == SYMBOL_FUNCTION ? symbol->type : &type_address};
}

Operand lower_operand(Lowering *l, int index) {
    MtlcValue handle = operand_handle(l, index);
    const Value *value = &l->program->values.items[handle];
    if (value->kind == VALUE_INTEGER)
        return (Operand){NULL, value->type, value->integer};
    if (value->kind == VALUE_FLOAT)
        return (Operand){LLVMConstReal(lower_type(l, value->type), value->real),
                         .type = value->type};
    if (value->kind == VALUE_SYMBOL)
        return symbol_address(l, value->symbol);
    if (value->kind == VALUE_TEMPORARY && !l->is_stray[handle])
        return (Operand){l->values[handle], .type = value->type};

    Storage storage = find_storage(l, handle);
    if (storage.promoted)
        return (Operand){*storage.promoted, .type = storage.type};
    if (type_bits(storage.type))
        return (Operand){load(l, storage.address, storage.type, type_alignment(storage.type)),
                         .type = storage.type};
    LOWER_FAIL(l, "storage of the type %s cannot be read as a value; take its address",
               type_name(storage.type));
    return (Operand){0};
}

static LLVMValueRef byte_count(const Lowering *l, const MtlcType *type) {
    return LLVMConstInt(lower_type(l, SCALAR(INT64)), type_bytes(type), false);
}

static void lower_assign(Lowering *l) {
    Storage to = find_storage(l, operand_handle(l, 0));
    if (type_bits(to.type)) {
        storage_write(l, to, lower_operand(l, 1));
        return;
    }
    ValueKind kind = lower_operand_value(l, 1)->kind;
    Storage from = {0};
    if (kind == VALUE_VARIABLE || kind == VALUE_GLOBAL)
        from = find_storage(l, operand_handle(l, 1));
    if (mtlc_type_is_aggregate(from.type) && type_bytes(from.type) == type_bytes(to.type))
        LLVMBuildMemCpy(l->builder, to.address, (unsigned)type_alignment(to.type), from.address,
                        (unsigned)type_alignment(from.type), byte_count(l, to.type));
    else
        LOWER_FAIL(l, "storage of the type %s can be assigned only from an aggregate of its size",
                   type_name(to.type));
}

static void allocate(Lowering *l, MtlcValue handle) {
    const MtlcType *type = l->program->values.items[handle].type;
    l->values[handle] = LLVMBuildAlloca(l->builder, lower_type(l, type), "");
    LLVMSetAlignment(l->values[handle], (unsigned)type_alignment(type));
}

static void clear(Lowering *l, MtlcValue handle) {
    Storage storage = find_storage(l, handle);
    if (type_bits(storage.type))
        storage_write(l, storage, (Operand){0});
    else
        LLVMBuildMemSet(l->builder, storage.address, LLVMConstNull(l->integers[0]),
                        byte_count(l, storage.type), (unsigned)type_alignment(storage.type));
}

static Operand parameter(Lowering *l, size_t index) {
    Operand given = {LLVMGetParam(l->function, (unsigned)index),
                     .type = l->fn->signature->fn_param_types[index]};
    /* The C library passes argc as an int, whatever type it is declared with. */
    if (index == 0 && l->fn->signature->fn_param_count == 2 && text_equals(l->fn->name, "main"))
        return (Operand){lower_convert(l, given, SCALAR(INT32)), .type = SCALAR(INT32)};
    return given;
}

static void begin_storage(Lowering *l) {
    const Variable *variables = l->fn->variables.items;
    size_t strays = 0;
    for (size_t i = 0; i < l->fn->variables.count; i++)
        if (l->flow.slots.items[i] == NO_INDEX)
            allocate(l, variables[i].value);
    for (size_t i = 0; i < l->flow.strays.count; i++) {
        MtlcValue handle = l->flow.strays.items[i];
        if (l->is_stray[handle])
            continue;
        l->is_stray[handle] = true;
        l->flow.strays.items[strays++] = handle;
        allocate(l, handle);
    }
    for (size_t i = 0; i < strays; i++)
        clear(l, l->flow.strays.items[i]);
    for (size_t i = 0; i < l->fn->variables.count; i++) {
        if (i < l->fn->signature->fn_param_count)
            storage_write(l, find_storage(l, variables[i].value), parameter(l, i));
        else
            clear(l, variables[i].value);
    }
}

/* ---- Ops ------------------------------------------------------------------------------------ */

static LLVMValueRef operand_as(Lowering *l, int index, const MtlcType *type) {
    return lower_convert(l, lower_operand(l, index), type);
}

static LLVMValueRef lower_atomic(Lowering *l) {
    /* By MtlcAtomicOp: signed, then unsigned. */
    static const LLVMAtomicRMWBinOp operators[][2] = {
        {LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
        {LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
        {LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
        {LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
        {LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
        {LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
        {LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax},
        {LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
    };
    const LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    const MtlcType *type = l->op->type;
    LLVMValueRef address = operand_as(l, 0, &type_address), value = operand_as(l, 1, type);
    if (l->op->code == OP_COMPARE_EXCHANGE)
        return LLVMBuildExtractValue(l->builder,
                                     LLVMBuildAtomicCmpXchg(l->builder, address, value,
                                                            operand_as(l, 2, type), relaxed,
                                                            relaxed, false),
                                     0, "");
    LLVMAtomicRMWBinOp which = mtlc_type_is_float(type)
                                   ? LLVMAtomicRMWBinOpFAdd
                                   : operators[l->op->which][type_is_unsigned(type)];
    return LLVMBuildAtomicRMW(l->builder, which, address, value, relaxed, false);
}

static LLVMValueRef element_address(Lowering *l) {
    LLVMValueRef base = operand_as(l, 0, &type_address), index = operand_as(l, 1, SCALAR(INT64));
    return lower_offset(l, base, lower_type(l, l->op->type), index);
}

static void lower_return(Lowering *l) {
    const MtlcType *declared = l->fn->signature->fn_return_type;
    const MtlcType *real = lower_result_type(&l->program->symbols.items[l->fn->symbol]);
    if (real->kind == MTLC_TYPE_VOID)
        LLVMBuildRetVoid(l->builder);
    else if (declared->kind == MTLC_TYPE_VOID)
        LLVMBuildRet(l->builder, LLVMConstNull(lower_type(l, real)));
    else if (l->op->count)
        LLVMBuildRet(l->builder, operand_as(l, 0, real));
    else
        LOWER_FAIL(l, "a return has no value, but the function returns %s", type_name(declared));
}

/* Gives the op's result, if it has one. */
static Operand lower_op(Lowering *l) {
    const Op *op = l->op;
    Operand result = {.type = op->type};
    switch ((OpCode)op->code) {
    case OP_BINARY:
        return lower_binary(l);
    case OP_UNARY:
        return lower_unary(l);
    case OP_CAST:
        return lower_operand(l, 0);
    case OP_CALL:
        return lower_call(l);
    case OP_ADDRESS:
        return (Operand){find_storage(l, operand_handle(l, 0)).address, .type = &type_address};
    case OP_OFFSET:
        return (Operand){element_address(l), .type = &type_address};
    case OP_LOAD:
        result.ir = load(l, operand_as(l, 0, &type_address), op->type, 1);
        break;
    case OP_STORE:
        result.ir = operand_as(l, 0, &type_address);
        store(l, result.ir, operand_as(l, 1, op->type), 1);
        break;
    case OP_ASSIGN:
        lower_assign(l);
        break;
    case OP_ATOMIC:
    case OP_COMPARE_EXCHANGE:
        result.ir = lower_atomic(l);
        break;
    case OP_GPU_INDEX:
        result.ir = kernel_index(l->builder, op->which, (unsigned)lower_operand(l, 0).literal);
        break;
    case OP_GPU_BARRIER:
        kernel_barrier(l->builder);
        break;
    case OP_RETURN:
        lower_return(l);
        break;
    case OP_BRANCH:
    case OP_JUMP:
        break;
    }
    return result;
}

/* A truth value stays an i1, which is what a branch wants, until something else reads it. */
static void define_result(Lowering *l, Operand result) {
    MtlcValue handle = l->op->result;
    if (l->is_stray[handle])
        storage_write(l, find_storage(l, handle), result);
    else if (result.ir && LLVMTypeOf(result.ir) == l->bit)
        l->values[handle] = result.ir;
    else
        l->values[handle] = lower_convert(l, result, l->program->values.items[handle].type);
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static void lower_block(Lowering *l, int index) {
    const FlowBlock *block = &l->flow.blocks.items[index];
    LoweredBlock *blocks = l->blocks.items;
    LLVMPositionBuilderAtEnd(l->builder, blocks[index].first);
    l->current = blocks[index].values;
    if (index == 0)
        begin_storage(l);
    else
        memcpy(l->current, blocks[block->dominator].values,
               (size_t)l->flow.slot_count * sizeof(LLVMValueRef));
    FOR_EACH_SLOT (slot, block->phis)
        l->current[slot] = LLVMBuildPhi(l->builder, LLVMTypeOf(l->current[slot]), "");

    for (int at = block->first; at < block->end; at++) {
        l->op = &l->fn->ops.items[at];
        lines_move_to(l, l->op->place);
        Operand result = lower_op(l);
        if (l->op->result != MTLC_NO_VALUE)
            define_result(l, result);
    }
    int next = block->successors[0], target = block->successors[1];
    if (next != NO_INDEX && target != NO_INDEX)
        LLVMBuildCondBr(l->builder, lower_truth(l, lower_operand(l, 0)), blocks[next].first,
                        blocks[target].first);
    else if (next != target)
        LLVMBuildBr(l->builder, blocks[next == NO_INDEX ? target : next].first);
    blocks[index].last = LLVMGetInsertBlock(l->builder);
}

static void fill_phis(Lowering *l, int index) {
    const FlowBlock *block = &l->flow.blocks.items[index];
    LLVMValueRef phi = LLVMGetFirstInstruction(l->blocks.items[index].first);
    FOR_EACH_SLOT (slot, block->phis) {
        FOR_EACH_EDGE (edge, &l->flow, block) {
            LoweredBlock *from = &l->blocks.items[edge / 2];
            LLVMAddIncoming(phi, &from->values[slot], &from->last, 1);
        }
        phi = LLVMGetNextInstruction(phi);
    }
}

void lower_function(Lowering *l, const MtlcFn *fn) {
    Flow *flow = &l->flow;
    if (!flow_analyze(flow, fn))
        return;
    l->fn = fn;
    l->function = l->symbols[fn->symbol];
    l->division_fault = NULL;
    l->block_values.items =
        mem_reserve(l->block_values.items, &l->block_values.capacity,
                    flow->order.count * (size_t)flow->slot_count, sizeof(LLVMValueRef));
    l->blocks.count = 0;
    for (size_t i = 0; i < flow->blocks.count; i++) {
        LoweredBlock lowered = {0};
        int rank = flow->blocks.items[i].rank;
        if (rank != NO_INDEX) {
            lowered.first = LLVMAppendBasicBlockInContext(l->context, l->function, "");
            lowered.values = &l->block_values.items[(size_t)rank * (size_t)flow->slot_count];
        }
        VEC_PUSH(l->blocks, lowered);
    }
    lines_begin_function(l);
    for (size_t rank = 0; rank < flow->order.count; rank++)
        lower_block(l, flow->order.items[rank]);
    for (size_t rank = 0; rank < flow->order.count; rank++)
        fill_phis(l, flow->order.items[rank]);
}
