/* Collapses the branches that stand for &&, || and ?: into single operations, and joins nodes that
 * then follow each other. Nodes are visited after their successors, so that an arm is whole by the
 * time that its branch is looked at. */
#include "body.h"

enum { MOST_COMMAS = 8, TALLEST_ARM = 50 };

/* One way out of a branch: straight along its edge, or through a node that can become an arm. */
typedef struct {
    Node *node; /* or NULL */
    Edge *edges;
    uint32_t edge_count;
} Side;

static bool was_expression(const Node *node) {
    return is_named(node, "land.") || is_named(node, "lor.") || is_named(node, "cond.");
}

static bool may_be_arm(Body *b, const Node *node) {
    return node->entries == 1 && !node->phi_count && !node->label && !node->mark &&
           node->exit_kind <= EXIT_BRANCH && (!b->is_source_like || was_expression(node));
}

static Side side_of(Edge *edge, bool through) {
    return through ? (Side){edge->to, edge->to->edges, edge->to->edge_count}
                   : (Side){NULL, edge, 1};
}

static bool same_edge(const Edge *a, const Edge *b) {
    bool same = a->to == b->to;
    for (uint32_t i = 0; same && i < a->to->phi_count; i++)
        same = a->values[i] == b->values[i] ||
               (a->values[i]->kind == OP_CONSTANT && a->values[i]->ir == b->values[i]->ir);
    return same;
}

/* Makes a choice whose arms give `values`. NULL if an arm is more than an expression. */
static Op *make_choice(Body *b, Node *head, const Side sides[2], Op *const values[2],
                       LLVMValueRef ir) {
    Op *op = op_create(b, OP_CHOICE, ir, 1);
    op->arms = scratch(b, 2, sizeof(Arm));
    op->operands[0] = head->exit->operands[0];
    note_effects(b, op);
    for (int i = 0; i < 2; i++) {
        Node *node = sides[i].node;
        Arm *arm = &op->arms[i];
        arm->ops = node ? node->ops : (Ops){0};
        arm->exit = op_create(b, OP_EXIT, head->exit->ir, 1);
        arm->exit->operands[0] = values[i];
        Folding folding = fold(b, arm->ops, arm->exit);
        if (folding.has_loners || folding.height > TALLEST_ARM ||
            folding.statements > (node && was_expression(node) ? MOST_COMMAS : 0)) {
            if (node)
                node->mark = 1;
            return NULL;
        }
        op->assigns |= folding.assigns;
        op->effects.reads |= folding.effects.reads;
        op->effects.writes |= folding.effects.writes;
        op->height = folding.height + 1 > op->height ? folding.height + 1 : op->height;
    }
    op->uses = 1;
    ops_append(&head->ops, op);
    return op;
}

static bool collapse_value(Body *b, Node *head, const Side sides[2]) {
    Node *join = sides[0].edges->to;
    if (sides[0].edge_count != 1 || sides[1].edge_count != 1 || sides[1].edges->to != join ||
        join->phi_count != 1)
        return false;
    Op *values[] = {sides[0].edges->values[0], sides[1].edges->values[0]};
    Op *op = make_choice(b, head, sides, values, join->phis[0]->ir);
    if (!op)
        return false;
    head->edges[0] = *sides[0].edges;
    head->edges[0].values[0] = op;
    head->edge_count = 1;
    head->exit_kind = EXIT_JUMP;
    head->exit = op_create(b, OP_EXIT, head->exit->ir, 0);
    join->entries--;
    return true;
}

static bool collapse_branch(Body *b, Node *head, const Side sides[2]) {
    int lead = sides[0].edge_count == 2 ? 0 : 1;
    const Side *other = &sides[!lead];
    if (sides[lead].edge_count != 2 || (other->node && other->edge_count != 2))
        return false;
    Edge targets[] = {sides[lead].edges[0], sides[lead].edges[1]};
    bool is_opposite = !same_edge(other->edges, &targets[0]);
    for (uint32_t i = 0; i < other->edge_count; i++)
        if (!same_edge(&other->edges[i], &targets[i ^ is_opposite]))
            return false;

    LLVMTypeRef truth = LLVMInt1TypeInContext(LLVMGetModuleContext(b->unit->ir));
    Op *values[2];
    values[lead] = sides[lead].node->exit->operands[0];
    values[!lead] =
        other->node ? other->node->exit->operands[0] : op_of(b, LLVMConstInt(truth, 1, false));
    Op *op = make_choice(b, head, sides, values, head->exit->ir);
    if (!op)
        return false;
    op->arms[!lead].is_negated = is_opposite;
    for (uint32_t i = 0; i < other->edge_count; i++) {
        other->edges[i].to->entries--;
        for (uint32_t k = 0; k < other->edges[i].to->phi_count; k++)
            other->edges[i].values[k]->uses--;
    }
    head->exit->operands[0] = op;
    head->edges[0] = targets[0];
    head->edges[1] = targets[1];
    return true;
}

static bool collapse(Body *b, Node *head) {
    /* Through both successors, or through just one. */
    for (int through = 3; through > 0 && head->exit_kind == EXIT_BRANCH; through--) {
        Side sides[2];
        bool is_possible = true;
        for (int i = 0; i < 2; i++) {
            sides[i] = side_of(&head->edges[i], through >> i & 1);
            is_possible &= !sides[i].node || may_be_arm(b, sides[i].node);
        }
        if (is_possible && (collapse_value(b, head, sides) || collapse_branch(b, head, sides))) {
            for (int i = 0; i < 2; i++)
                if (sides[i].node)
                    sides[i].node->is_live = false;
            return true;
        }
    }
    return false;
}

static Node *next_in_text(Node *node) {
    while (node->next && !node->next->is_live)
        node->next = node->next->next;
    return node->next;
}

static bool absorb_successor(Body *b, Node *node) {
    Node *next = node->exit_kind == EXIT_JUMP ? node->edges->to : NULL;
    if (!next || next->entries != 1 || next->label || next == node ||
        (b->is_source_like && (next != next_in_text(node) || is_named(next, "for.inc") ||
                               is_named(next, "do.body") || is_named(next, "sw.epilog"))))
        return false;
    for (uint32_t i = 0; i < next->phi_count; i++) {
        Op *phi = next->phis[i];
        phi->kind = OP_SAME;
        phi->count = 1;
        phi->operands = &node->edges->values[i];
        note_effects(b, phi);
        ops_append(&node->ops, phi);
    }
    if (next->ops.first) {
        next->ops.first->previous = node->ops.last;
        *(node->ops.last ? &node->ops.last->next : &node->ops.first) = next->ops.first;
        node->ops.last = next->ops.last;
    }
    node->exit_kind = next->exit_kind;
    node->exit = next->exit;
    node->edges = next->edges;
    node->edge_count = next->edge_count;
    node->cases = next->cases;
    node->case_count = next->case_count;
    next->is_live = false;
    return true;
}

void conditions_collapse(Body *b) {
    /* A node's `mark` says that it has failed as an arm. */
    for (size_t i = 0; i < b->live.count; i++)
        b->live.items[i]->mark = 0;
    for (size_t i = b->live.count; i-- > 0;) {
        Node *node = b->live.items[i];
        while (node->is_live && (collapse(b, node) || absorb_successor(b, node))) {
        }
    }
    graph_refresh(b);
}
