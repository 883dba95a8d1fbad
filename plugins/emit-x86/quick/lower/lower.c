/* Walks a function's instructions, and hands each to the code for its operation and shape. */
#include "lowering.h"

#include <llvm-c/DebugInfo.h>

/* Those that read the tables which frame.c writes. */
#define PERSONALITIES "__gxx_personality_v0 __gcc_personality_v0"

_Noreturn void refuse(Lowering *l, const char *reason) {
    l->refusal = reason;
    longjmp(l->escape, 1);
}

Value arithmetic(Lowering *l, LLVMOpcode opcode, Value a, Value b) {
    if (a.shape->kind == SHAPE_INT)
        return (Value){a.shape, integer_arithmetic(l, opcode, a.shape->bits, a.reg, b.reg)};
    if (a.shape->kind == SHAPE_WIDE)
        return wide_arithmetic(l, opcode, a, b);
    return (is_vector(a.shape) ? vector_arithmetic : float_arithmetic)(l, opcode, a, b);
}

Value convert(Lowering *l, LLVMOpcode opcode, Value value, const Shape *to) {
    if (opcode == LLVMBitCast)
        return reinterpret(l, value, to);
    if (is_vector(to))
        return vector_convert(l, opcode, value, to);
    if (value.shape->kind <= SHAPE_WIDE && to->kind <= SHAPE_WIDE)
        return integer_resize(l, value, to, opcode == LLVMSExt);
    return float_convert(l, opcode, value, to);
}

Value select_value(Lowering *l, Value condition, Value yes, Value no) {
    if (is_vector(condition.shape))
        return vector_select(l, condition, yes, no);
    int64_t fixed = 0;
    if (yes.shape == condition.shape && is_number(l, no.reg, &fixed) && !(fixed & 1))
        return arithmetic(l, LLVMAnd, condition, yes);
    if (yes.shape == condition.shape && is_number(l, yes.reg, &fixed) && (fixed & 1))
        return arithmetic(l, LLVMOr, condition, no);
    Reg parts[MAX_PARTS];
    Condition holds = test_truth(l, condition.reg);
    for (uint32_t i = 0; i < yes.shape->part_count; i++)
        parts[i] = flag_select(l, holds, part(l, yes, i), part(l, no, i));
    return value_gather(l, yes.shape, parts);
}

/* The member that extractvalue or insertvalue names, and the index of its first part. */
static const Shape *find_member(LLVMValueRef instruction, const Shape *shape, uint32_t *first) {
    const unsigned *indices = LLVMGetIndices(instruction);
    for (unsigned i = 0, count = LLVMGetNumIndices(instruction); i < count; i++) {
        *first += shape->fields ? shape->fields[indices[i]].first_part
                                : indices[i] * shape->element->part_count;
        shape = shape->fields ? shape->fields[indices[i]].shape : shape->element;
    }
    return shape;
}

static Value lower_member(Lowering *l, LLVMValueRef instruction, bool inserts) {
    Value whole = operand(l, instruction, 0);
    uint32_t first = 0;
    const Shape *shape = find_member(instruction, whole.shape, &first);
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < whole.shape->part_count; i++)
        parts[i] = part(l, whole, i);
    if (!inserts)
        return value_gather(l, shape, parts + first);
    Value member = operand(l, instruction, 1);
    for (uint32_t i = 0; i < shape->part_count; i++)
        parts[first + i] = part(l, member, i);
    return value_gather(l, whole.shape, parts);
}

static Value lower_binary(Lowering *l, LLVMValueRef user, LLVMOpcode opcode) {
    Value a = operand(l, user, 0), b = operand(l, user, 1);
    if (opcode == LLVMICmp || opcode == LLVMFCmp) {
        if (is_vector(a.shape))
            return vector_compare(l, user, a, b);
        return opcode == LLVMICmp ? integer_compare(l, LLVMGetICmpPredicate(user), a, b)
                                  : float_compare(l, LLVMGetFCmpPredicate(user), a, b);
    }
    /* The difference of two pointers is divided exactly. */
    int64_t divisor = 0;
    if (opcode == LLVMSDiv && a.shape->kind == SHAPE_INT && is_number(l, b.reg, &divisor) &&
        divisor > 0 && LLVMGetExact(user)) {
        int zeros = __builtin_ctzll((uint64_t)divisor);
        uint64_t odd = (uint64_t)divisor >> zeros, inverse = odd;
        while (odd * inverse != 1)
            inverse *= 2 - odd * inverse;
        a = arithmetic(l, LLVMAShr, a, value_integer(l, a.shape, zeros));
        return arithmetic(l, LLVMMul, a, value_integer(l, a.shape, (int64_t)inverse));
    }
    return arithmetic(l, opcode, a, b);
}

static Value lower_select(Lowering *l, LLVMValueRef user) {
    Value condition = operand(l, user, 0), yes = operand(l, user, 1);
    return select_value(l, condition, yes, operand(l, user, 2));
}

static void lower_fence(Lowering *l, LLVMValueRef instruction) {
    bool orders_all = LLVMGetOrdering(instruction) == LLVMAtomicOrderingSequentiallyConsistent &&
                      !LLVMIsAtomicSingleThread(instruction);
    add(l, (Ins){.op = orders_all ? OP_MFENCE : OP_BARRIER});
}

Value lower_operation(Lowering *l, LLVMValueRef user, LLVMOpcode opcode) {
    switch (opcode) {
    case LLVMLoad:
        return lower_load(l, user);
    case LLVMStore:
        lower_store(l, user);
        return NO_VALUE;
    case LLVMGetElementPtr:
        return lower_element_address(l, user);
    case LLVMAlloca:
        return lower_alloca(l, user);
    case LLVMCall:
        return lower_call(l, user, false);
    case LLVMPHI:
        return lower_phi(l, user);
    case LLVMAdd ... LLVMXor:
    case LLVMICmp:
    case LLVMFCmp:
        return lower_binary(l, user, opcode);
    case LLVMTrunc ... LLVMBitCast:
    case LLVMPtrToAddr:
        return convert(l, opcode, operand(l, user, 0), shape_of(l, user));
    case LLVMSelect:
        return lower_select(l, user);
    case LLVMFNeg:
        return float_change_sign(l, OP_XOR, operand(l, user, 0));
    case LLVMFreeze:
        return operand(l, user, 0);
    case LLVMExtractValue:
    case LLVMInsertValue:
        return lower_member(l, user, opcode == LLVMInsertValue);
    case LLVMExtractElement:
        return lower_extract_element(l, user);
    case LLVMInsertElement:
        return lower_insert_element(l, user);
    case LLVMShuffleVector:
        return lower_shuffle(l, user);
    case LLVMLandingPad:
        return lower_landing_pad(l, user);
    case LLVMAtomicRMW:
        return lower_atomic_update(l, user);
    case LLVMAtomicCmpXchg:
        return lower_compare_exchange(l, user);
    case LLVMFence:
        lower_fence(l, user);
        return NO_VALUE;
    default:
        refuse(l, "an instruction that is not implemented");
    }
}

static void begin_instruction(Lowering *l, LLVMValueRef instruction) {
    l->instruction = instruction;
    LLVMMetadataRef location = l->notes_places ? LLVMInstructionGetDebugLoc(instruction) : NULL;
    if (location && LLVMDILocationGetLine(location))
        *APPEND(l->function.places) = (SourcePlace){(uint32_t)l->function.code.count, location};
}

static void lower_node(Lowering *l) {
    const Node *node = &l->nodes.items[l->node];
    l->left = false;
    node_begin(l);
    if (l->node == 0)
        lower_entry(l);
    LLVMValueRef instruction = node->first;
    for (; instruction != node->last; instruction = LLVMGetNextInstruction(instruction)) {
        begin_instruction(l, instruction);
        Value value = lower_operation(l, instruction, LLVMGetInstructionOpcode(instruction));
        if (value.shape != &shape_void)
            define(l, instruction, value);
    }
    begin_instruction(l, instruction);
    lower_terminator(l, instruction, LLVMGetInstructionOpcode(instruction));
}

static void check_function(Lowering *l) {
    LLVMValueRef source = l->source;
    if (l->own->refusal || l->own->body_refusal)
        refuse(l, l->own->refusal ? l->own->refusal : l->own->body_refusal);
    if (LLVMGetGC(source) || LLVMHasPrefixData(source) || LLVMHasPrologueData(source))
        refuse(l, "a garbage collector, or data before its code");
    if (LLVMHasPersonalityFn(source) &&
        !words_contain(PERSONALITIES, ir_name(LLVMGetPersonalityFn(source))))
        refuse(l, "an unknown personality function");
}

static void begin_function(Lowering *l, LLVMValueRef source) {
    Function *function = &l->function;
    function->code.count = function->blocks.count = function->edges.count = 0;
    function->tables.count = function->types.count = function->places.count = 0;
    function->constants.size = function->actions.size = function->filters.size = 0;
    function->frame = (struct Frame){0};
    function->has_loops = false;
    function->regs.count = FIRST_VIRTUAL;
    l->parts.count = l->arguments.count = l->mask_count = 0;
    l->saved_arguments = l->returned_struct = l->temporary = l->guard = 0;
    l->named = (Placer){0};
    l->source = source;
    l->instruction = NULL;
}

static void lower_body(Lowering *l) {
    Function *function = &l->function;
    l->own = attributes_of(l, l->source, false);
    function->frame.pointer = l->own->frame_pointer;
    check_function(l);
    graph_build(l);
    for (size_t i = 0; i < l->order.count; i++) {
        l->node = l->order.items[i];
        lower_node(l);
    }
    if (l->guard) {
        Reg place = local_reserve(l, 8, 8);
        reg_at(l, l->guard)->value = reg_at(l, place)->value;
    }
    for (size_t i = 0; i < function->edges.count; i++)
        function->edges.items[i] = function->labels.items[function->edges.items[i]];
}

Function *function_lower(Lowering *l, LLVMValueRef source, Refusal *refusal) {
    begin_function(l, source);
    if (setjmp(l->escape)) {
        *refusal = (Refusal){l->refusal, l->instruction};
        return NULL;
    }
    lower_body(l);
    return &l->function;
}

const TakenBlock *lowering_taken_blocks(const Lowering *l, size_t *count) {
    *count = l->taken.count;
    return l->taken.items;
}

Lowering *lowering_create(const Map *symbols, bool notes_places) {
    Lowering *l = mem_alloc(1, sizeof(*l));
    l->symbols = symbols;
    l->notes_places = notes_places;
    for (Reg id = 0; id < FIRST_VIRTUAL; id++)
        reg_add(l, (Register){.home = id < RAX ? HOME_NUMBER : HOME_REGISTER,
                              .xmm = id >= XMM0,
                              .bits = 64,
                              .reg = (uint8_t)id});
    return l;
}

void lowering_destroy(Lowering *l) {
    const Function *function = &l->function;
    void *arrays[] = {
        function->code.items,     function->regs.items,   function->blocks.items,
        function->edges.items,    function->labels.items, function->constants.data,
        function->tables.items,   function->actions.data, function->filters.data,
        function->types.items,    function->places.items, l->slots,
        l->parts.items,           l->shapes.slots,        l->attributes.slots,
        l->attribute_kinds.slots, l->nodes.items,         l->edges.items,
        l->order.items,           l->stack.items,         l->taken.items,
        l->cases.items,

        l->arguments.items,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pool_destroy(&l->pool);
    free(l);
}
