/* Branches, switches, phis and landing pads.
 *
 * An edge into a block with phis gets a block of its own for the copies. Allocation empties most of
 * those, and the layout then skips them. */
#include "../machine/dwarf.h"
#include "lowering.h"

#include <string.h>

#define MAX_COMPARED 3 /* cases that are tried one by one */
#define MAX_SPLIT 3    /* levels of && and || that become branches */
#define MIN_DENSITY 8  /* entries of a jump table for each case */

static Node *current_node(const Lowering *l) {
    return &l->nodes.items[l->node];
}

LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from, unsigned guess) {
    if (LLVMGetIncomingBlock(phi, guess) != from)
        for (guess = 0; LLVMGetIncomingBlock(phi, guess) != from;)
            guess++;
    return LLVMGetIncomingValue(phi, guess);
}

/* The key of the registers in which a phi's value arrives. */
static const void *inbox_of(LLVMValueRef phi) {
    return (const char *)phi + 1;
}

static void copy_into_phis(Lowering *l, const Edge *edge) {
    for (LLVMValueRef phi = l->nodes.items[edge->to].first;
         LLVMGetInstructionOpcode(phi) == LLVMPHI; phi = LLVMGetNextInstruction(phi)) {
        if (!slot_of(l, inbox_of(phi))->key)
            define(l, inbox_of(phi), value_fresh(l, shape_of(l, phi)));
        if (l->left)
            continue;
        Value to = slot_of(l, inbox_of(phi))->value;
        Value from = value_of(l, incoming_value(phi, current_node(l)->block, edge->phi_index));
        for (uint32_t i = 0; i < to.shape->part_count; i++)
            move(l, part(l, to, i), part(l, from, i));
    }
}

/* At the head of a loop the value is copied out of its inbox. So phis may be each other's sources;
 * and where the old and the new value are both needed, the copy is not on the edge. */
Value lower_phi(Lowering *l, LLVMValueRef phi) {
    if (!current_node(l)->has_phis)
        return operand(l, phi, 0);
    Value inbox = slot_of(l, inbox_of(phi))->value;
    if (!current_node(l)->is_head)
        return inbox;
    Reg parts[MAX_PARTS];
    for (uint32_t i = 0; i < inbox.shape->part_count; i++)
        parts[i] = copy_of(l, part(l, inbox, i));
    return value_gather(l, inbox.shape, parts);
}

uint32_t exception_type_number(Lowering *l, LLVMValueRef type) {
    Numbers *types = &l->function.types;
    uint32_t symbol = LLVMIsNull(type) ? 0 : symbol_of(l, type);
    for (uint32_t i = 0; i < types->count; i++)
        if (types->items[i] == symbol)
            return i + 1;
    *APPEND(*types) = symbol;
    return (uint32_t)types->count;
}

/* A clause's number in the action table: positive to catch a type, negative for a filter. */
static int64_t clause_number(Lowering *l, LLVMValueRef clause) {
    if (LLVMGetTypeKind(LLVMTypeOf(clause)) != LLVMArrayTypeKind)
        return exception_type_number(l, clause);
    Buffer *filters = &l->function.filters;
    int64_t found = -1 - (int64_t)filters->size;
    uint64_t length = LLVMGetArrayLength2(LLVMTypeOf(clause));
    if (length && !LLVMIsAConstantArray(clause))
        refuse(l, "an exception filter without types");
    for (unsigned i = 0; i < length; i++)
        leb_add(filters, exception_type_number(l, LLVMGetOperand(clause, i)), false);
    leb_add(filters, 0, false);
    return found;
}

static void prepare_pad(Lowering *l, Node *pad) {
    LLVMValueRef instruction = pad->first;
    while (LLVMGetInstructionOpcode(instruction) == LLVMPHI)
        instruction = LLVMGetNextInstruction(instruction);
    if (LLVMGetInstructionOpcode(instruction) != LLVMLandingPad)
        refuse(l, "exception handling with funclets");
    pad->exception = reg_fresh(l, false);
    pad->selector = reg_fresh(l, false);
    Buffer *actions = &l->function.actions;
    unsigned clauses = LLVMGetNumClauses(instruction);
    unsigned count = clauses ? clauses + (LLVMIsCleanup(instruction) != 0) : 0;
    pad->action = count ? (uint32_t)actions->size + 1 : 0;
    for (unsigned i = 0; i < count; i++) {
        leb_add(actions, i < clauses ? clause_number(l, LLVMGetClause(instruction, i)) : 0, true);
        leb_add(actions, i + 1 < count, true); /* the next record is the next byte */
    }
}

/* Begins a block that the unwinder enters. */
static void land(Lowering *l, const Node *pad, Block *block) {
    block->action = pad->action;
    add(l, (Ins){.op = OP_LANDING});
    move(l, pad->exception, RAX);
    move(l, pad->selector, RDX);
}

Value lower_landing_pad(Lowering *l, LLVMValueRef instruction) {
    const Shape *shape = shape_of(l, instruction);
    if (shape->part_count != 2 || shape->parts[0].xmm || shape->parts[1].xmm)
        refuse(l, "a landing pad of an unusual type");
    return value_gather(l, shape, (Reg[]){current_node(l)->exception, current_node(l)->selector});
}

void node_begin(Lowering *l) {
    const Node *node = current_node(l);
    Block *block = block_begin(l, l->node, node->frequency, node->cold);
    block->loop_head = node->is_head && !node->holds_loop;
    l->function.has_loops |= node->is_head;
    if (node->is_pad && !node->has_phis)
        land(l, node, block);
}

static bool goes_back(const Lowering *l, const Edge *edge) {
    return l->nodes.items[edge->to].rank <= current_node(l)->rank;
}

static void add_edge_blocks(Lowering *l) {
    const Node *node = current_node(l);
    const Edge *first = &l->edges.items[node->first_edge];
    const Edge *end = first + (node->end_edge - node->first_edge);
    bool ends_loop = end - first == 2 && (goes_back(l, first) || goes_back(l, first + 1));
    for (const Edge *edge = first; edge < end; edge++) {
        const Node *target = &l->nodes.items[edge->to];
        if (!target->has_phis)
            continue;
        /* The way out of a loop must not stand in the way around it. */
        bool aside = edge->unlikely || target->cold || (target->depth < node->depth && !ends_loop);
        Block *block = block_begin(l, edge->label, edge->frequency, node->cold || aside);
        if (target->is_pad)
            land(l, target, block);
        copy_into_phis(l, edge);
        block_jump(l, edge->to);
    }
}

/* The edge for a successor of a terminator that has two. */
static const Edge *edge_for(const Lowering *l, unsigned successor) {
    const Edge *first = &l->edges.items[current_node(l)->first_edge];
    return first->successor == successor ? first : first + 1;
}

static void finish_invoke(Lowering *l) {
    Node *pad = &l->nodes.items[edge_for(l, 1)->to];
    if (!pad->exception)
        prepare_pad(l, pad);
    l->function.frame.catches = true;
    block_add_successor(l, edge_for(l, 0)->label);
    block_jump(l, edge_for(l, 1)->label);
    add_edge_blocks(l);
}

/* a && b and a || b of comparisons become two branches, which spares computing either as a value.
 */
static void branch_on(Lowering *l, Reg truth, uint32_t yes, uint32_t no, uint32_t origin,
                      int depth) {
    const Ins source = *definition(l, truth);
    bool splits = depth < MAX_SPLIT && reg_at(l, truth)->def > origin &&
                  (source.op == OP_AND || source.op == OP_OR) &&
                  reg_at(l, truth)->uses == (depth > 0) && reg_at(l, source.a)->bits == 1 &&
                  reg_at(l, source.b)->bits == 1;
    if (splits) {
        uint32_t second = label_create(l);
        branch_on(l, source.a, source.op == OP_AND ? second : yes,
                  source.op == OP_AND ? no : second, origin, depth + 1);
        block_continue(l, second);
        branch_on(l, source.b, yes, no, origin, depth + 1);
        return;
    }
    l->block_first = origin;
    block_branch(l, test_truth(l, truth), yes, no);
}

static void lower_branch(Lowering *l, LLVMValueRef instruction) {
    const Node *node = current_node(l);
    if (node->end_edge - node->first_edge == 1) {
        const Edge *edge = &l->edges.items[node->first_edge];
        if (l->nodes.items[edge->to].has_phis)
            copy_into_phis(l, edge);
        if (l->left)
            block_end(l, EXIT_OWN);
        else
            block_jump(l, edge->to);
        return;
    }
    Reg truth = value_of(l, LLVMGetCondition(instruction)).reg;
    branch_on(l, truth, edge_for(l, 0)->label, edge_for(l, 1)->label, l->block_first, 0);
    add_edge_blocks(l);
}

typedef struct {
    Reg value;
    unsigned size;
    uint32_t otherwise;
} Switch;

static void jump_through_table(Lowering *l, const Switch *choice, const Case *cases, size_t count) {
    Function *function = &l->function;
    uint32_t length = (uint32_t)((uint64_t)cases[count - 1].value - (uint64_t)cases[0].value) + 1;
    Reg index = cases[0].value
                    ? compute_with(l, OP_SUB, choice->size, choice->value, cases[0].value)
                    : zero_extend(l, choice->value, 8 * choice->size);
    uint32_t inside = label_create(l);
    set_flags(l, OP_CMP, choice->size, index, number(l, length));
    block_branch(l, CC_AE, choice->otherwise, inside);
    block_continue(l, inside);

    JumpTable table = {(uint32_t)function->constants.size, length};
    *APPEND(function->tables) = table;
    /* Rounded up to keep the constants aligned. */
    for (uint32_t i = 0, next = 0; i < length || i % 4; i++) {
        bool listed = next < count && (uint64_t)cases[next].value - (uint64_t)cases[0].value == i;
        uint32_t label = listed ? cases[next++].label : choice->otherwise;
        buffer_add(&function->constants, &label, sizeof(label));
        if (listed)
            block_add_successor(l, label);
    }
    add(l, (Ins){.op = OP_JUMP_TABLE, .a = index, .disp = (int32_t)table.offset});
    block_add_successor(l, choice->otherwise);
    block_end(l, EXIT_OWN);
}

static void dispatch(Lowering *l, const Switch *choice, const Case *cases, size_t count) {
    if (count <= MAX_COMPARED) {
        for (size_t i = 0; i < count; i++) {
            uint32_t next = label_create(l);
            set_flags(l, OP_CMP, choice->size, choice->value, number(l, cases[i].value));
            block_branch(l, CC_E, cases[i].label, next);
            block_continue(l, next);
        }
        block_jump(l, choice->otherwise);
    } else if ((uint64_t)cases[count - 1].value - (uint64_t)cases[0].value < MIN_DENSITY * count &&
               !l->own->no_jump_tables) {
        jump_through_table(l, choice, cases, count);
    } else {
        /* The widest gap near the middle parts dense runs best. */
        size_t middle = count / 2;
        for (size_t i = (count + 3) / 4; i <= count - (count + 3) / 4; i++)
            if ((uint64_t)cases[i].value - (uint64_t)cases[i - 1].value >
                (uint64_t)cases[middle].value - (uint64_t)cases[middle - 1].value)
                middle = i;
        uint32_t lower = label_create(l), upper = label_create(l);
        set_flags(l, OP_CMP, choice->size, choice->value, number(l, cases[middle].value));
        block_branch(l, CC_GE, upper, lower);
        block_continue(l, lower);
        dispatch(l, choice, cases, middle);
        block_continue(l, upper);
        dispatch(l, choice, cases + middle, count - middle);
    }
}

static int compare_cases(const void *left, const void *right) {
    const Case *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void lower_switch(Lowering *l, LLVMValueRef instruction) {
    Value value = operand(l, instruction, 0);
    unsigned bits = value.shape->bits;
    if (value.shape->kind != SHAPE_INT)
        refuse(l, "a switch on more than 64 bits");
    const Node *node = current_node(l);
    for (uint32_t i = node->first_edge; i < node->end_edge; i++)
        l->nodes.items[l->edges.items[i].to].mark = l->edges.items[i].label;

    Switch choice = {value.reg, size_for(bits), 0};
    bool is_signed = bits == 8 * choice.size;
    if (!is_signed)
        choice.value = zero_extend(l, value.reg, bits);
    choice.otherwise = l->nodes.items[node_of(l, LLVMGetSuccessor(instruction, 0))].mark;
    l->cases.count = 0;
    for (unsigned i = 1, count = LLVMGetNumSuccessors(instruction); i < count; i++) {
        uint64_t listed = LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(instruction, i));
        *APPEND(l->cases) =
            (Case){is_signed ? sign_extended(listed, bits) : (int64_t)listed,
                   l->nodes.items[node_of(l, LLVMGetSuccessor(instruction, i))].mark};
    }
    if (l->cases.count > 1)
        qsort(l->cases.items, l->cases.count, sizeof(Case), compare_cases);
    dispatch(l, &choice, l->cases.items, l->cases.count);
    add_edge_blocks(l);
}

static void lower_indirect_branch(Lowering *l, LLVMValueRef instruction) {
    const Node *node = current_node(l);
    add(l, (Ins){.op = OP_JUMP, .size = 8, .b = operand(l, instruction, 0).reg});
    for (uint32_t i = node->first_edge; i < node->end_edge; i++)
        block_add_successor(l, l->edges.items[i].label);
    block_end(l, EXIT_OWN);
    if (node->first_edge < node->end_edge)
        add_edge_blocks(l);
}

void lower_terminator(Lowering *l, LLVMValueRef instruction, LLVMOpcode opcode) {
    switch (opcode) {
    case LLVMBr:
        lower_branch(l, instruction);
        return;
    case LLVMSwitch:
        lower_switch(l, instruction);
        return;
    case LLVMIndirectBr:
        lower_indirect_branch(l, instruction);
        return;
    case LLVMInvoke:
        define(l, instruction, lower_call(l, instruction, true));
        finish_invoke(l);
        return;
    case LLVMRet:
        if (!l->left)
            lower_return(l, instruction);
        break;
    case LLVMResume: {
        Value exception = {shape_integer(l, 64), part(l, operand(l, instruction, 0), 0)};
        call_library(l, "_Unwind_Resume", &shape_void, &exception, 1);
        add(l, (Ins){.op = OP_UD2});
        break;
    }
    case LLVMUnreachable:
        add(l, (Ins){.op = OP_UD2});
        break;
    default:
        refuse(l, "an unknown instruction");
    }
    block_end(l, EXIT_OWN);
}
