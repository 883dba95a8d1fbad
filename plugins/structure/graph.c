/* A function's blocks and instructions as nodes and operations. Unreachable blocks are left out,
 * and a phi's values stand on the edges into its node. */
#include "body.h"

#include <assert.h>

Op *op_create(Body *b, OpKind kind, LLVMValueRef ir, uint32_t count) {
    Op *op = scratch(b, 1, sizeof *op + count * sizeof(Op *));
    op->kind = kind;
    op->ir = ir;
    op->count = count;
    op->operands = (Op **)(op + 1);
    op->number = b->op_count++;
    op->is_free = kind == OP_CONSTANT || kind == OP_VARIABLE;
    return op;
}

Op *op_of(Body *b, LLVMValueRef value) {
    Op *op = LLVMIsAConstant(value) ? NULL : lookup(&b->ops, value);
    if (!op)
        return op_create(b, OP_CONSTANT, value, 0);
    return op->forward ? op->forward : op;
}

void op_set(Op *op, uint32_t index, Op *operand) {
    if (op->operands[index])
        op->operands[index]->uses--;
    op->operands[index] = operand;
    if (operand)
        operand->uses++;
}

void ops_append(Ops *ops, Op *op) {
    op->previous = ops->last;
    op->next = NULL;
    *(ops->last ? &ops->last->next : &ops->first) = op;
    ops->last = op;
}

void ops_remove(Ops *ops, Op *op) {
    *(op->previous ? &op->previous->next : &ops->first) = op->next;
    *(op->next ? &op->next->previous : &ops->last) = op->previous;
    for (uint32_t i = 0; i < op->count; i++)
        op_set(op, i, NULL);
}

bool is_simple_access(const Op *op, LLVMOpcode opcode) {
    return op && op->opcode == opcode && !LLVMGetVolatile(op->ir) &&
           LLVMGetOrdering(op->ir) == LLVMAtomicOrderingNotAtomic;
}

/* ---- Nodes and edges ------------------------------------------------------------------------ */

void graph_refresh(Body *b) {
    assert(b->entry);
    for (Node *node = b->entry; node; node = node->next) {
        node->is_live = false;
        node->entries = 0;
        node->first_in = NULL;
        node->mark = 0;
    }
    b->live.count = 0;
    /* `mark` counts the edges that have been followed, from the last, so that the first leads. */
    Nodes stack = {0};
    VEC_PUSH(stack, b->entry);
    b->entry->is_live = true;
    while (stack.count) {
        Node *node = stack.items[stack.count - 1];
        if (node->mark == node->edge_count) {
            node->mark = 0;
            VEC_PUSH(b->live, stack.items[--stack.count]);
            continue;
        }
        Edge *edge = &node->edges[node->edge_count - ++node->mark];
        edge->from = node;
        edge->next_in = edge->to->first_in;
        edge->to->first_in = edge;
        edge->to->entries++;
        if (!edge->to->is_live)
            VEC_PUSH(stack, edge->to);
        edge->to->is_live = true;
    }
    free(stack.items);
    for (size_t i = 0, k = b->live.count - 1; i < k; i++, k--) {
        Node *node = b->live.items[i];
        b->live.items[i] = b->live.items[k];
        b->live.items[k] = node;
    }
    for (size_t i = 0; i < b->live.count; i++)
        b->live.items[i]->index = i;
    for (Node *node = b->entry; node; node = node->next)
        while (node->next && !node->next->is_live)
            node->next = node->next->next;
}

/* A node has one edge to each of its successors, however many cases lead there. */
static uint32_t add_edge(Body *b, Node *node, LLVMBasicBlockRef block) {
    Node *to = lookup(&b->nodes, block);
    if (to->first_in && to->first_in->from == node)
        return (uint32_t)(to->first_in - node->edges);
    to->first_in = &node->edges[node->edge_count];
    *to->first_in = (Edge){.from = node, .to = to};
    return node->edge_count++;
}

static void read_edges(Body *b, Node *node) {
    LLVMValueRef exit = b->unit->current = LLVMGetBasicBlockTerminator(node->block);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(exit);
    unsigned count = LLVMGetNumSuccessors(exit);
    node->edges = scratch(b, count, sizeof(Edge));
    if (opcode == LLVMSwitch)
        node->cases = scratch(b, count, sizeof(Case));
    /* Clang's way out of a cleanup always takes one of its cases. */
    bool is_cleanup = opcode == LLVMSwitch && count > 1 &&
                      text_starts_with(ir_name(LLVMGetOperand(exit, 0)), "cleanup.dest") &&
                      LLVMIsAUnreachableInst(LLVMGetFirstInstruction(LLVMGetSuccessor(exit, 0)));
    for (unsigned i = is_cleanup; i < count; i++) {
        uint32_t edge = add_edge(b, node, LLVMGetSuccessor(exit, i));
        if (opcode == LLVMSwitch && i && (edge || !is_cleanup))
            node->cases[node->case_count++] = (Case){LLVMGetSwitchCaseValue(exit, i), edge, NULL};
    }
    if (opcode == LLVMSwitch || opcode == LLVMBr)
        node->exit_kind = node->edge_count == 1 ? EXIT_JUMP
                          : opcode == LLVMBr    ? EXIT_BRANCH
                                                : EXIT_SWITCH;
    else
        node->exit_kind = opcode == LLVMRet ? EXIT_RETURN : EXIT_UNREACHABLE;
    if (node->exit_kind == EXIT_UNREACHABLE && opcode != LLVMUnreachable)
        refuse_instruction(b->unit);
}

/* ---- Operations ----------------------------------------------------------------------------- */

static bool has_two_uses(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    use = use ? LLVMGetNextUse(use) : NULL;
    return use && !LLVMGetNextUse(use);
}

/* The 1 or -1 in `old + 1`, or NULL. */
static LLVMValueRef step_of(const Op *sum, const Op *old) {
    if ((sum->opcode != LLVMAdd && sum->opcode != LLVMGetElementPtr) || sum->count != 2 ||
        sum->operands[0] != old || !LLVMIsAConstantInt(sum->operands[1]->ir))
        return NULL;
    LLVMValueRef step = sum->operands[1]->ir;
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(step));
    TreeBits value = shim_constant_bits(step);
    return bits > 1 && (value == 1 || value == tree_mask(bits)) ? step : NULL;
}

/* Lets a store give the value that goes on to be used: the new one, or for x++ the old one. */
static void forward_store(Node *node, Op *store) {
    Op *value = store->operands[0], *address = store->operands[1], *old = value->previous;
    if (value->kind > OP_SAME || value->is_free || value->home != node || value->kind == OP_PHI ||
        value->opcode == LLVMStore || element_count(LLVMTypeOf(value->ir)))
        return;
    if (value == store->previous && is_simple_access(old, LLVMLoad) && old->uses == 1 &&
        old->operands[0] == address && has_two_uses(old->ir) && only_user(value->ir) &&
        step_of(value, old)) {
        store->kind = OP_STEP;
        store->opcode = 0;
        store->step = value->ir;
        op_set(store, 0, address);
        op_set(store, 1, NULL);
        store->count = 1;
        ops_remove(&node->ops, value);
        ops_remove(&node->ops, old);
        old->forward = store;
    } else if (value->uses == 1 && value->opcode != LLVMAlloca && has_two_uses(value->ir)) {
        value->forward = store;
    }
}

static void read_records(Body *b, Node *node, LLVMValueRef instruction) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        LLVMValueRef value;
        DebugEntity entity = shim_debug_record(record, &value);
        Op *local = LLVMIsAAllocaInst(value) ? lookup(&b->ops, value) : NULL;
        if (LLVMDbgRecordGetKind(record) == LLVMDbgRecordLabel && *entity.name) {
            node->label = entity.name;
            b->has_source_labels = true;
        } else if (local && local->kind == OP_VARIABLE && b->is_raw &&
                   LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare) {
            Op *declare = op_create(b, OP_DECLARE, instruction, 0);
            declare->target = local;
            ops_append(&node->ops, declare);
        }
    }
}

static void read_instruction(Body *b, Node *node, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    uint32_t count = (uint32_t)LLVMGetNumOperands(instruction);
    Op *op;
    if (opcode == LLVMPHI) {
        op = op_create(b, OP_PHI, instruction, 0);
        node->phis[node->phi_count++] = op;
    } else if (opcode == LLVMAlloca && node == b->entry &&
               LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))) {
        op = op_create(b, OP_VARIABLE, instruction, 0);
        VEC_PUSH(b->variables, op);
    } else if (LLVMIsATerminatorInst(instruction)) {
        op = node->exit = op_create(b, OP_EXIT, instruction, 1);
        op->count = node->exit_kind == EXIT_RETURN ? count : node->edge_count > 1;
        if (op->count)
            op_set(op, 0,
                   op_of(b, opcode == LLVMBr ? LLVMGetCondition(instruction)
                                             : LLVMGetOperand(instruction, 0)));
    } else {
        if (opcode == LLVMCall && LLVMGetNumOperandBundles(instruction))
            count = LLVMGetNumArgOperands(instruction) + 1;
        op = op_create(b, OP_INSTRUCTION, instruction, count);
        op->opcode = opcode;
        for (uint32_t i = 0; i < count; i++)
            op_set(op, i,
                   op_of(b, opcode == LLVMCall && i + 1 == count ? LLVMGetCalledValue(instruction)
                                                                 : LLVMGetOperand(instruction, i)));
        ops_append(&node->ops, op);
    }
    op->home = node;
    if (LLVMGetFirstUse(instruction))
        remember(&b->ops, instruction, op);
    if (b->is_raw && is_simple_access(op, LLVMStore))
        forward_store(node, op);
}

static void read_block(Body *b, Node *node) {
    size_t count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(node->block); LLVMIsAPHINode(at);
         at = LLVMGetNextInstruction(at))
        count++;
    node->phis = scratch(b, count, sizeof(Op *));
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        read_records(b, node, instruction);
        read_instruction(b, node, instruction);
    }
}

static void read_phis(Body *b, Node *node) {
    /* For the moment, a predecessor knows its edge to this node. */
    for (Edge *edge = node->first_in; edge; edge = edge->next_in) {
        edge->values = scratch(b, node->phi_count, sizeof(Op *));
        edge->from->mark = (size_t)(edge - edge->from->edges);
    }
    for (uint32_t i = 0; i < node->phi_count; i++) {
        LLVMValueRef phi = node->phis[i]->ir;
        for (unsigned k = 0; k < LLVMCountIncoming(phi); k++) {
            Node *from = lookup(&b->nodes, LLVMGetIncomingBlock(phi, k));
            Op **value = from->is_live ? &from->edges[from->mark].values[i] : NULL;
            if (value && !*value)
                (*value = op_of(b, LLVMGetIncomingValue(phi, k)))->uses++;
        }
    }
}

/* Any optimizer's first act is to take the scalars out of memory. */
static bool seems_raw(Body *b) {
    if (b->unit->is_optimized || LLVMGetSubprogram(b->ir))
        return !b->unit->is_optimized;
    FOR_EACH_INSTRUCTION (local, LLVMGetEntryBasicBlock(b->ir)) {
        if (!LLVMIsAAllocaInst(local) || element_count(LLVMGetAllocatedType(local)))
            continue;
        LLVMUseRef use = LLVMGetFirstUse(local);
        while (
            use &&
            (LLVMIsALoadInst(LLVMGetUser(use)) || (LLVMIsAStoreInst(LLVMGetUser(use)) &&
                                                   LLVMGetOperand(LLVMGetUser(use), 0) != local)) &&
            !LLVMGetVolatile(LLVMGetUser(use)))
            use = LLVMGetNextUse(use);
        if (!use)
            return true;
    }
    return false;
}

void graph_build(Body *b) {
    Node **link = &b->entry;
    FOR_EACH_BLOCK (block, b->ir) {
        Node *node = *link = scratch(b, 1, sizeof *node);
        node->block = block;
        node->name = LLVMGetBasicBlockName(block);
        remember(&b->nodes, block, node);
        link = &node->next;
    }
    b->is_raw = seems_raw(b);
    b->is_source_like = b->is_raw && text_equals(b->entry->name, "entry");
    for (Node *node = b->entry; node; node = node->next)
        read_edges(b, node);
    graph_refresh(b);
    for (LLVMValueRef argument = LLVMGetFirstParam(b->ir); argument;
         argument = LLVMGetNextParam(argument))
        remember(&b->ops, argument, op_create(b, OP_VARIABLE, argument, 0));
    for (size_t i = 0; i < b->live.count; i++)
        read_block(b, b->live.items[i]);
    for (size_t i = 0; i < b->live.count; i++)
        if (b->live.items[i]->phi_count)
            read_phis(b, b->live.items[i]);
}
