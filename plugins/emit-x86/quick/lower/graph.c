/* The function's flow graph: an order of its blocks that keeps close to the source's, its loops,
 * and a guess at how often each block runs. Only the order bears on whether the code is right. */
#include "lowering.h"

#include <string.h>

#define LOOP_TRIPS 8.0F
#define RARE (1.0F / 64)
#define LEAST_FREQUENCY 1e-4F
#define MOST_FREQUENCY 1e9F
#define LOOP_EFFORT 64 /* steps for each edge, in finding loops */
#define LISTS_AT_ONCE 32

/* An instruction's operands lie before it. */
static void prefetch_instruction(LLVMValueRef instruction) {
    __builtin_prefetch((const char *)instruction - 56);
    __builtin_prefetch(instruction);
    __builtin_prefetch((const char *)instruction + 56);
}

/* Following one list waits for memory at every step, so the blocks' lists take turns. That brings
 * the instructions into the cache several times sooner than lowering them would. */
static size_t count_instructions(Lowering *l) {
    size_t count = 0;
    for (size_t first = 0; first < l->nodes.count; first += LISTS_AT_ONCE) {
        LLVMValueRef next[LISTS_AT_ONCE];
        size_t lists = 0;
        for (; lists < LISTS_AT_ONCE && first + lists < l->nodes.count; lists++)
            next[lists] = l->nodes.items[first + lists].first;
        while (lists) {
            size_t left = 0;
            for (size_t i = 0; i < lists; i++) {
                next[left] = LLVMGetNextInstruction(next[i]);
                prefetch_instruction(next[left] ? next[left] : l->source);
                left += next[left] != NULL;
            }
            count += lists;
            lists = left;
        }
    }
    return count;
}

static void add_nodes(Lowering *l) {
    l->nodes.count = l->taken.count = 0;
    FOR_EACH_BLOCK (block, l->source) {
        Node *node = APPEND(l->nodes);
        *node = (Node){.block = block,
                       .first = LLVMGetFirstInstruction(block),
                       .last = LLVMGetLastInstruction(block),
                       .incoming = NO_NODE,
                       .rank = NO_NODE,
                       .loop = NO_NODE,
                       .mark = NO_NODE,
                       .address = (uint32_t)l->nodes.count - 1};
        prefetch_instruction(node->first);
        prefetch_instruction(node->last);
    }
    values_reset(l, count_instructions(l) + l->nodes.count);
    RESET(l->function.labels, l->nodes.count);
    for (uint32_t i = 0; i < l->nodes.count; i++) {
        Node *node = &l->nodes.items[i];
        define(l, node->block, (Value){.reg = i});
        node->has_phis =
            LLVMGetInstructionOpcode(node->first) == LLVMPHI && LLVMCountIncoming(node->first) > 1;
    }
}

/* The only successor of a branch on a constant, or -1. Code behind llvm.is.constant must go even
 * without optimization, since it may name symbols that do not exist. */
static int settled_successor(LLVMValueRef branch) {
    LLVMValueRef condition = LLVMGetCondition(branch);
    if (LLVMIsAConstantInt(condition))
        return LLVMConstIntGetZExtValue(condition) ? 0 : 1;
    if (LLVMIsAIntrinsicInst(condition) &&
        text_starts_with(ir_name(LLVMGetCalledValue(condition)), "llvm.is.constant"))
        return is_manifest_constant(LLVMGetOperand(condition, 0)) ? 0 : 1;
    return -1;
}

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return (a->to > b->to) - (a->to < b->to);
}

/* Adds a node's edges, in the order of their targets. */
static void add_edges(Lowering *l, uint32_t from) {
    Node *node = &l->nodes.items[from];
    LLVMOpcode opcode = LLVMGetInstructionOpcode(node->last);
    unsigned first = 0, end = LLVMGetNumSuccessors(node->last);
    int unlikely = -1;
    if (opcode == LLVMBr && end == 2) {
        int settled = settled_successor(node->last);
        unlikely = shim_unlikely_successor(node->last);
        first = settled == 1;
        end -= settled == 0;
    }
    node->cold = opcode == LLVMUnreachable || opcode == LLVMResume;
    node->first_edge = (uint32_t)l->edges.count;
    for (unsigned i = first; i < end; i++) {
        uint32_t to = node_of(l, LLVMGetSuccessor(node->last, i));
        Node *target = &l->nodes.items[to];
        if (target->mark == from)
            continue;
        target->mark = from;
        target->is_pad = opcode == LLVMInvoke && i == 1;
        Edge *edge = APPEND(l->edges);
        *edge = (Edge){.from = from, .to = to, .successor = i, .label = to};
        edge->unlikely = (int)i == unlikely || target->is_pad;
        if (target->has_phis)
            edge->label = label_create(l);
        if (opcode != LLVMIndirectBr || !target->has_phis)
            continue;
        if (target->address != to)
            refuse(l, "a phi that several indirect branches reach");
        target->address = edge->label;
    }
    node->end_edge = (uint32_t)l->edges.count;
    Edge *edges = l->edges.items;
    size_t count = node->end_edge - node->first_edge;
    if (count > 2) {
        qsort(&edges[node->first_edge], count, sizeof(Edge), compare_edges);
    } else if (count == 2 && edges[node->first_edge].to > edges[node->first_edge + 1].to) {
        Edge earlier = edges[node->first_edge + 1];
        edges[node->first_edge + 1] = edges[node->first_edge];
        edges[node->first_edge] = earlier;
    }
}

static bool only_leads_to_cold(const Lowering *l, const Node *node) {
    for (uint32_t i = node->first_edge; i < node->end_edge; i++)
        if (!l->nodes.items[l->edges.items[i].to].cold)
            return false;
    return node->first_edge < node->end_edge;
}

/* Depth first, later blocks first, so that they come later in the reverse. While a node is on the
 * stack, its rank is the edge that it has come to. */
static void order_nodes(Lowering *l) {
    Node *nodes = l->nodes.items;
    RESERVE(l->stack, l->nodes.count);
    RESERVE(l->order, l->nodes.count);
    uint32_t *stack = l->stack.items, *order = l->order.items;
    size_t depth = 0, count = 0;
    l->edges.count = 0;
    add_edges(l, 0);
    nodes[0].rank = nodes[0].end_edge;
    for (stack[depth++] = 0; depth;) {
        Node *node = &nodes[stack[depth - 1]];
        if (node->rank == node->first_edge) {
            node->cold |= only_leads_to_cold(l, node);
            node->on_stack = false;
            order[count++] = stack[--depth];
            continue;
        }
        Edge *edge = &l->edges.items[--node->rank];
        uint32_t to = edge->to;
        nodes[to].is_head |= nodes[to].on_stack;
        edge->next_incoming = nodes[to].incoming;
        nodes[to].incoming = node->rank;
        if (nodes[to].rank == NO_NODE) {
            add_edges(l, to);
            nodes[to].rank = nodes[to].end_edge;
            nodes[to].on_stack = true;
            stack[depth++] = to;
        }
    }
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t other = order[count - 1 - i];
        order[count - 1 - i] = order[i];
        order[i] = other;
    }
    for (uint32_t i = 0; i < count; i++) {
        nodes[order[i]].rank = i;
        nodes[order[i]].mark = NO_NODE;
    }
    l->order.count = count;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define FOR_EACH_EDGE(edge, l, node)                                                               \
    for (Edge *edge = edge_at(l, (node)->incoming); edge;                                          \
         (edge) = edge_at(l, (edge)->next_incoming))
// NOLINTEND(bugprone-macro-parentheses)

static Edge *edge_at(const Lowering *l, uint32_t index) {
    return index == NO_NODE ? NULL : &l->edges.items[index];
}

/* Walks up from the edges that lead back to `head`. */
static void find_loop(Lowering *l, uint32_t head, int64_t *effort) {
    Node *nodes = l->nodes.items;
    size_t depth = 0;
    nodes[head].mark = head;
    for (l->stack.items[depth++] = head; depth;) {
        const Node *node = &nodes[l->stack.items[--depth]];
        FOR_EACH_EDGE (edge, l, node) {
            Node *from = &nodes[edge->from];
            --*effort;
            if (from->rank < nodes[head].rank)
                continue;
            if (from->mark == head)
                continue;
            from->mark = head;
            from->depth++;
            from->loop = from->loop == NO_NODE ? head : from->loop;
            nodes[head].holds_loop |= from->is_head;
            l->stack.items[depth++] = edge->from;
        }
    }
    nodes[head].depth++;
}

static float share_of(const Lowering *l, const Edge *edge) {
    return edge->unlikely || l->nodes.items[edge->to].cold ? RARE : 1;
}

/* How many loops the edge leaves. */
static uint32_t loops_left(const Lowering *l, const Edge *edge) {
    const Node *from = &l->nodes.items[edge->from], *to = &l->nodes.items[edge->to];
    uint32_t depth = to->depth - (to->is_head && to->rank > from->rank);
    return from->depth > depth ? from->depth - depth : 0;
}

/* Edges that stay in the loop share the block's frequency. One that leaves is taken once. */
static void spread_frequency(Lowering *l, const Node *node) {
    if (node->end_edge - node->first_edge == 1 &&
        !loops_left(l, &l->edges.items[node->first_edge])) {
        l->edges.items[node->first_edge].frequency = node->frequency;
        return;
    }
    float shares = 0;
    for (uint32_t i = node->first_edge; i < node->end_edge; i++)
        shares += loops_left(l, &l->edges.items[i]) ? 0 : share_of(l, &l->edges.items[i]);
    for (uint32_t i = node->first_edge; i < node->end_edge; i++) {
        Edge *edge = &l->edges.items[i];
        uint32_t left = loops_left(l, edge);
        edge->frequency = node->frequency * share_of(l, edge) / (left ? 1 : shares);
        for (; left && edge->frequency > LEAST_FREQUENCY; left--)
            edge->frequency /= LOOP_TRIPS;
    }
}

static void estimate_frequency(Lowering *l, Node *node) {
    const Node *nodes = l->nodes.items;
    float sum = 0, most = node->loop == NO_NODE ? 1 : nodes[node->loop].frequency;
    bool only_cold_ways_in = true;
    FOR_EACH_EDGE (edge, l, node) {
        if (nodes[edge->from].rank >= node->rank)
            continue;
        sum += edge->frequency;
        only_cold_ways_in &= edge->unlikely || nodes[edge->from].cold;
    }
    sum = sum > most || node->rank == 0 ? most : sum;
    sum *= node->is_head && sum < MOST_FREQUENCY ? LOOP_TRIPS : 1;
    node->frequency = sum > LEAST_FREQUENCY ? sum : LEAST_FREQUENCY;
    node->cold = node->rank > 0 && (node->cold || only_cold_ways_in);
}

/* Phis of one block nearly always list their blocks in one order, so the first phi's is noted. */
static void find_phi_indices(Lowering *l, const Node *node) {
    LLVMValueRef phi = node->first;
    for (unsigned i = LLVMCountIncoming(phi); i-- > 0;)
        l->nodes.items[node_of(l, LLVMGetIncomingBlock(phi, i))].mark = i;
    FOR_EACH_EDGE (edge, l, node)
        edge->phi_index = l->nodes.items[edge->from].mark;
}

void graph_build(Lowering *l) {
    add_nodes(l);
    order_nodes(l);
    int64_t effort = LOOP_EFFORT * (int64_t)l->edges.count;
    for (size_t i = l->order.count; i-- > 1 && effort > 0;)
        if (l->nodes.items[l->order.items[i]].is_head)
            find_loop(l, l->order.items[i], &effort);
    for (size_t i = 0; i < l->order.count; i++) {
        Node *node = &l->nodes.items[l->order.items[i]];
        estimate_frequency(l, node);
        spread_frequency(l, node);
        if (node->has_phis)
            find_phi_indices(l, node);
    }
    for (size_t i = 1; i < l->nodes.count; i++)
        if (shim_address_is_taken(l->nodes.items[i].block))
            *APPEND(l->taken) = (TakenBlock){l->nodes.items[i].block, l->nodes.items[i].address};
}
