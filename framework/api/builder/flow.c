/* Dominators by Cooper, Harvey and Kennedy's iteration; then a phi wherever a live variable's
 * assignment reaches the edge of what it dominates. Nothing here recurses. */
#include "flow.h"

static void link_blocks(Flow *flow, const MtlcFn *fn) {
    flow->blocks.count = 0;
    for (size_t i = 0; i < fn->blocks.count; i++) {
        const Block *block = &fn->blocks.items[i];
        bool is_last = i + 1 == fn->blocks.count;
        int end = is_last ? (int)fn->ops.count : block[1].first;
        OpCode last = end > block->first ? fn->ops.items[end - 1].code : OP_BRANCH;
        int next = is_last || last == OP_JUMP || last == OP_RETURN ? NO_INDEX : (int)i + 1;
        int target =
            block->label == NO_INDEX ? NO_INDEX : fn->builder->labels.items[block->label].block;
        VEC_PUSH(flow->blocks, (FlowBlock){.first = block->first,
                                           .end = end,
                                           .successors = {next, target == next ? NO_INDEX : target},
                                           .rank = NO_INDEX,
                                           .predecessors = NO_INDEX,
                                           .dominator = NO_INDEX,
                                           .tree_size = 1});
    }
}

static void order_blocks(Flow *flow) {
    FlowBlock *blocks = flow->blocks.items;
    flow->order.count = 0;
    blocks[0].rank = 0;
    VEC_PUSH(flow->stack, 0);
    while (flow->stack.count) {
        int top = flow->stack.items[flow->stack.count - 1], unseen = NO_INDEX;
        for (int i = 0; i < 2; i++)
            if (blocks[top].successors[i] != NO_INDEX &&
                blocks[blocks[top].successors[i]].rank == NO_INDEX)
                unseen = blocks[top].successors[i];
        if (unseen == NO_INDEX) {
            VEC_PUSH(flow->order, top);
            flow->stack.count--;
        } else {
            blocks[unseen].rank = 0;
            VEC_PUSH(flow->stack, unseen);
        }
    }
    int *order = flow->order.items;
    for (size_t low = 0, high = flow->order.count - 1; low < high; low++, high--) {
        int block = order[low];
        order[low] = order[high];
        order[high] = block;
    }
    /* Predecessors end up latest first, which keeps the walks up the tree short. */
    for (size_t rank = 0; rank < flow->order.count; rank++) {
        FlowBlock *block = &blocks[order[rank]];
        block->rank = (int)rank;
        for (int i = 0; i < 2; i++) {
            if (block->successors[i] == NO_INDEX)
                continue;
            block->next_edge[i] = blocks[block->successors[i]].predecessors;
            blocks[block->successors[i]].predecessors = 2 * order[rank] + i;
        }
    }
}

static int common_dominator(const FlowBlock *blocks, int a, int b) {
    while (a != b) {
        if (blocks[a].rank > blocks[b].rank)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a;
}

static void find_dominators(Flow *flow) {
    FlowBlock *blocks = flow->blocks.items;
    blocks[0].dominator = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t rank = 1; rank < flow->order.count; rank++) {
            FlowBlock *block = &blocks[flow->order.items[rank]];
            int found = NO_INDEX;
            FOR_EACH_EDGE (edge, flow, block)
                if (blocks[edge / 2].dominator != NO_INDEX)
                    found =
                        found == NO_INDEX ? edge / 2 : common_dominator(blocks, found, edge / 2);
            changed |= block->dominator != found;
            block->dominator = found;
        }
    }
}

/* Gives each subtree of the dominator tree a range of numbers. */
static void number_tree(Flow *flow) {
    FlowBlock *blocks = flow->blocks.items;
    for (size_t rank = flow->order.count; rank-- > 1;) {
        const FlowBlock *block = &blocks[flow->order.items[rank]];
        blocks[block->dominator].tree_size += block->tree_size;
    }
    blocks[0].tree_next = 1;
    for (size_t rank = 1; rank < flow->order.count; rank++) {
        FlowBlock *block = &blocks[flow->order.items[rank]];
        block->tree_start = blocks[block->dominator].tree_next;
        block->tree_next = block->tree_start + 1;
        blocks[block->dominator].tree_next += block->tree_size;
    }
}

static bool dominates(const FlowBlock *above, const FlowBlock *below) {
    return above->rank != NO_INDEX && above->tree_start <= below->tree_start &&
           below->tree_start < above->tree_start + above->tree_size;
}

static Slots slot_of(const Flow *flow, const Value *value) {
    int slot = value->kind == VALUE_VARIABLE ? flow->slots.items[value->variable] : NO_INDEX;
    return slot == NO_INDEX ? 0 : (Slots)1 << slot;
}

static void scan_block(Flow *flow, const MtlcFn *fn, FlowBlock *block) {
    const Value *values = fn->builder->values.items;
    for (int at = block->first; at < block->end; at++) {
        const Op *op = &fn->ops.items[at];
        for (int i = op->code == OP_ASSIGN; i < op->count; i++) {
            MtlcValue handle = fn->builder->operands.items[op->first + i];
            const Value *value = &values[handle];
            block->live |= slot_of(flow, value) & ~block->assigned;
            if (value->kind == VALUE_TEMPORARY &&
                !dominates(&flow->blocks.items[value->block], block))
                VEC_PUSH(flow->strays, handle);
        }
        if (op->code == OP_ASSIGN)
            block->assigned |= slot_of(flow, &values[fn->builder->operands.items[op->first]]);
    }
}

static void find_live(Flow *flow) {
    FlowBlock *blocks = flow->blocks.items;
    for (size_t rank = 0; rank < flow->order.count; rank++)
        VEC_PUSH(flow->stack, flow->order.items[rank]);
    while (flow->stack.count) {
        const FlowBlock *block = &blocks[flow->stack.items[--flow->stack.count]];
        FOR_EACH_EDGE (edge, flow, block) {
            FlowBlock *before = &blocks[edge / 2];
            Slots added = block->live & ~before->assigned & ~before->live;
            before->live |= added;
            if (added)
                VEC_PUSH(flow->stack, edge / 2);
        }
    }
}

static void place_phis(Flow *flow) {
    FlowBlock *blocks = flow->blocks.items;
    int walk = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t rank = 1; rank < flow->order.count; rank++) {
            FlowBlock *block = &blocks[flow->order.items[rank]];
            Slots reaching = 0;
            walk++;
            FOR_EACH_EDGE (edge, flow, block) {
                for (int at = edge / 2; at != block->dominator && blocks[at].seen_from != walk;
                     at = blocks[at].dominator) {
                    blocks[at].seen_from = walk;
                    reaching |= blocks[at].assigned | blocks[at].phis;
                }
            }
            changed |= block->phis != (reaching & block->live);
            block->phis = reaching & block->live;
        }
    }
}

bool flow_analyze(Flow *flow, const MtlcFn *fn) {
    link_blocks(flow, fn);
    order_blocks(flow);
    /* The last block is the one still open, so it has no return. */
    if (flow->blocks.items[flow->blocks.count - 1].rank != NO_INDEX)
        return FN_FAIL(fn, "a path reaches the end of the function without a return");

    flow->slots.count = flow->strays.count = 0;
    flow->slot_count = 0;
    for (size_t i = 0; i < fn->variables.count; i++) {
        bool promoted = !fn->variables.items[i].in_memory && flow->slot_count < SLOT_COUNT;
        VEC_PUSH(flow->slots, promoted ? flow->slot_count++ : NO_INDEX);
    }
    find_dominators(flow);
    number_tree(flow);
    for (size_t rank = 0; rank < flow->order.count; rank++)
        scan_block(flow, fn, &flow->blocks.items[flow->order.items[rank]]);
    find_live(flow);
    place_phis(flow);
    return true;
}

void flow_destroy(Flow *flow) {
    free(flow->blocks.items);
    free(flow->order.items);
    free(flow->stack.items);
    free(flow->slots.items);
    free(flow->strays.items);
}
