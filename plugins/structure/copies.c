/* Makes each phi a variable, which is assigned on the edges into its node. An edge that leaves a
 * branch gets a node of its own for that, unless the variables' old values are dead anyway. */
#include "body.h"

enum { LONGEST_LOOP = 200 };

static Node *split_edge(Body *b, Edge *edge) {
    Node *node = scratch(b, 1, sizeof *node), *from = edge->from;
    *node = (Node){.name = "",
                   .exit_kind = EXIT_JUMP,
                   .edge_count = 1,
                   .next = from->next,
                   .index = edge->to->index};
    node->exit = op_create(b, OP_EXIT, from->exit->ir, 0);
    node->edges = scratch(b, 1, sizeof(Edge));
    node->edges->to = edge->to;
    edge->to = from->next = node;
    return node;
}

static Op *append_read(Body *b, Node *node, Op *phi) {
    Op *op = op_create(b, OP_SAME, phi->ir, 1);
    op->operands[0] = phi;
    op->uses = 1;
    note_effects(b, op);
    ops_append(&node->ops, op);
    return op;
}

static void note_use_at(Op *op, size_t index) {
    op->last_use = index > op->last_use ? index : op->last_use;
}

static void note_phi_uses(Ops ops, const Op *exit, size_t index) {
    if (exit->count)
        note_use_at(exit->operands[0], index + 1);
    FOR_EACH_OP(op, ops) {
        for (uint32_t i = 0; i < op->count; i++)
            note_use_at(op->operands[i], index);
        for (int i = 0; op->kind == OP_CHOICE && i < 2; i++)
            note_phi_uses(op->arms[i].ops, op->arms[i].exit, index);
    }
}

/* Whether the edge closes a loop, and nothing reads the phis on the other way out of its branch. */
static bool may_copy_early(const Body *b, const Edge *edge) {
    const Node *latch = edge->from, *header = edge->to;
    const Node *exit = latch->edges[latch->edges == edge].to;
    bool may = latch->exit_kind == EXIT_BRANCH && header->index <= latch->index &&
               latch->index - header->index < LONGEST_LOOP && exit->index > latch->index;
    for (uint32_t i = 0; may && i < header->phi_count; i++)
        may = header->phis[i]->last_use <= latch->index;
    for (size_t i = header->index + 1; may && i <= latch->index; i++)
        for (const Edge *in = b->live.items[i]->first_in; in; in = in->next_in)
            may &= in->from->index <= latch->index;
    return may;
}

/* After early copies, the test can read the variables in place of the values that went into them.
 */
static void test_last(Body *b, Node *latch, const Node *header, Op *const *values) {
    Op *test = latch->exit->operands[0];
    bool can_move = test->opcode == LLVMICmp && test->uses == 1 && test->home == latch;
    for (uint32_t i = 0; can_move && i < 2; i++)
        can_move = test->operands[i]->kind != OP_PHI || test->operands[i]->home != header;
    if (!can_move)
        return;
    Op *operands[] = {test->operands[0], test->operands[1]};
    ops_remove(&latch->ops, test);
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t k = 0;
        while (k < header->phi_count && operands[i] != values[k])
            k++;
        op_set(test, i, k < header->phi_count ? header->phis[k] : operands[i]);
    }
    ops_append(&latch->ops, test);
    note_effects(b, test);
}

/* In the order that their values are computed, which leaves the fewest in need of a temporary. */
static int by_value(const void *a, const void *b) {
    const Op *x = *(Op *const *)a, *y = *(Op *const *)b;
    if (x->operands[0] != y->operands[0])
        return x->operands[0]->number < y->operands[0]->number ? -1 : 1;
    return x->number < y->number ? -1 : 1;
}

static void place_copies(Body *b, Edge *edge) {
    Node *to = edge->to, *node = edge->from;
    Op **values = edge->values;
    bool copies = false;
    for (uint32_t i = 0; i < to->phi_count; i++) {
        if (values[i] == to->phis[i])
            values[i] = NULL;
        copies |= values[i] != NULL;
    }
    if (!copies)
        return;
    bool is_early = node->edge_count == 2 && may_copy_early(b, edge);
    if (node->edge_count > 1 && !is_early)
        node = split_edge(b, edge);
    /* A phi that only passes on what it is given to a return needs no variable. */
    if (to->exit_kind == EXIT_RETURN && !to->ops.first && to->phi_count == 1 && to->exit->count &&
        to->exit->operands[0] == to->phis[0]) {
        node->exit = op_create(b, OP_EXIT, to->exit->ir, 1);
        node->exit->operands[0] = values[0];
        node->exit_kind = EXIT_RETURN;
        node->edge_count = 0;
        return;
    }
    /* The copies happen at once, so all read before any writes. */
    for (uint32_t i = 0; i < to->phi_count; i++)
        if (values[i] && values[i]->kind == OP_PHI && values[i]->home == to)
            values[i] = append_read(b, node, values[i]);
    Op **ordered = scratch(b, to->phi_count, sizeof *ordered);
    size_t count = 0;
    for (uint32_t i = 0; i < to->phi_count; i++) {
        if (values[i]) {
            Op *copy = ordered[count++] = op_create(b, OP_COPY, node->exit->ir, 1);
            copy->operands[0] = values[i];
            copy->target = to->phis[i];
            note_effects(b, copy);
        }
    }
    qsort((void *)ordered, count, sizeof *ordered, by_value);
    for (size_t i = 0; i < count; i++)
        ops_append(&node->ops, ordered[i]);
    if (is_early)
        test_last(b, node, to, values);
}

void copies_place(Body *b) {
    for (size_t i = 0; i < b->live.count; i++) {
        const Node *node = b->live.items[i];
        note_phi_uses(node->ops, node->exit, i);
        for (const Edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
            for (uint32_t k = 0; k < edge->to->phi_count; k++)
                note_use_at(edge->values[k], edge->to->index > i ? i + 1 : i);
    }
    for (size_t i = 0; i < b->live.count; i++) {
        Node *node = b->live.items[i];
        for (uint32_t k = 0; k < node->edge_count; k++)
            place_copies(b, &node->edges[k]);
    }
    graph_refresh(b);
}
