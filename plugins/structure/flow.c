/* Turns runs of nodes into loops, ifs and switches. Each node is emitted once, in order, behind a
 * label, and each edge becomes nothing, a break, a continue or a goto, whichever gets there. So the
 * result is right however the runs are chosen, and a good choice only leaves fewer gotos. */
#include "body.h"

#include <assert.h>

/* Nesting has a budget, past which the flow is left as gotos. An else-if takes little of it. */
enum { NESTING_COST = 8, NESTING_BUDGET = 1000, CHAIN_BUDGET = 800 };

typedef struct {
    Body *body;
    Node **order;
    bool is_textual; /* the order is clang's, with the empty nodes that its statements leave */
    size_t gotos;    /* other than the source's own */
} Flow;

/* The nodes from `start` up to `end`, and where control goes from their end, a break and a
 * continue.
 */
typedef struct {
    size_t start, end;
    Node *next, *exit, *again;
    int depth;
} Run;

static TreeStmt *emit_run(Flow *f, Run run, bool is_opened);

static TreeStmt *add(Flow *f, List *list, TreeStmtKind kind, TreeExpr *value, const Node *source) {
    TreeStmt *statement =
        &statement_create(f->body, kind, value, source ? &source->exit_statement->tree : NULL)
             ->tree;
    list_append(list, statement);
    return statement;
}

static void add_all(List *list, TreeStmt *first) {
    for (; first; first = first->next)
        list_append(list, first);
}

static Node *node_at(const Flow *f, Run run, size_t index) {
    return index < run.end ? f->order[index] : run.next;
}

static Run part_of(Run run, size_t start, size_t end, Node *next, int cost) {
    return (Run){start, end, next, run.exit, run.again, run.depth + cost};
}

static bool is_inside(Run run, size_t after, const Node *node) {
    return node->index > after && node->index < run.end;
}

static TreeExpr *condition_for(Flow *f, const Node *node, const Node *target) {
    TreeExpr *condition = node->exit_statement->tree.value;
    return node->edges[0].to == target ? condition : negation(f->body->unit, condition);
}

static Node *other_target(const Node *branch, const Node *target) {
    return branch->edges[branch->edges[0].to == target].to;
}

static bool branches_to(const Node *node, const Node *a, const Node *b) {
    return node->exit_kind == EXIT_BRANCH && a != b &&
           (node->edges[0].to == a || node->edges[1].to == a) && other_target(node, a) == b;
}

bool is_bare_return(const Node *node) {
    const TreeExpr *value = node->exit_statement->tree.value;
    while (value && value->op == TREE_CAST)
        value = value->operands[0];
    return node->exit_kind == EXIT_RETURN && !node->statements.first && !node->label &&
           (!value || value->op == TREE_NUMBER || value->op == TREE_SYMBOL);
}

static bool is_named_return(const Flow *f, const Node *node) {
    return f->is_textual && text_equals(node->name, "return") && is_bare_return(node);
}

static void jump(Flow *f, List *list, Run run, const Node *from, Node *to, const Node *fall) {
    if (to == fall && !(is_named_return(f, to) && run.depth))
        return;
    if (to == run.exit || to == run.again) {
        add(f, list, to == run.exit ? TREE_BREAK : TREE_CONTINUE, NULL, from);
    } else if (is_bare_return(to) && !f->body->unit->flatten) {
        add(f, list, TREE_RETURN, to->exit_statement->tree.value, from);
    } else {
        ((Statement *)add(f, list, TREE_GOTO, NULL, from))->node = to;
        f->gotos += !to->label;
    }
}

static void jump_if(Flow *f, List *list, Run run, const Node *from, TreeExpr *condition, Node *to) {
    List body = {0};
    jump(f, &body, run, from, to, NULL);
    add(f, list, TREE_IF, condition, from)->body = body.first;
}

static void add_label(Flow *f, List *list, Node *node) {
    if (node->entries)
        ((Statement *)add(f, list, TREE_LABEL, NULL, NULL))->node = node;
}

/* Copies, since the function may be structured a second time. */
static void add_statements(Flow *f, List *list, const TreeStmt *first, const TreeStmt *end) {
    for (; first != end; first = first->next) {
        Statement *copy = statement_create(f->body, first->kind, first->value, first);
        copy->tree.symbol = first->symbol;
        copy->in_cycle = ((const Statement *)first)->in_cycle;
        list_append(list, &copy->tree);
    }
}

/* Where the nodes from `start` up to `end` first meet what comes after `end`; 0 if they do not. */
static size_t find_join(const Flow *f, Run run, size_t start, size_t end) {
    size_t join = SIZE_MAX;
    for (size_t i = start; i < end; i++) {
        for (uint32_t k = 0; k < f->order[i]->edge_count; k++) {
            const Node *to = f->order[i]->edges[k].to;
            if (f->is_textual &&
                (to->label || is_named_return(f, to) || to == run.exit || to == run.again))
                continue;
            size_t at = is_inside(run, end, to) ? to->index : to == run.next ? run.end : SIZE_MAX;
            join = at < join ? at : join;
        }
    }
    return join == SIZE_MAX ? 0 : join;
}

/* ---- Branches ------------------------------------------------------------------------------- */

static size_t forward_entries(const Node *node, size_t from, size_t to) {
    size_t count = 0;
    for (const Edge *edge = node->first_in; edge && count < 2; edge = edge->next_in)
        count += edge->from->index >= from && edge->from->index < to;
    return count;
}

/* These return the index of the first node that they have not emitted. */
static size_t emit_branch(Flow *f, List *list, Run run, Node *node) {
    size_t start = node->index + 1;
    Node *first = node_at(f, run, start);
    bool is_false_first = node->edges[1].to == first;
    Node *near = node->edges[is_false_first].to, *far = node->edges[!is_false_first].to;
    assert(near && far);
    bool leaves = far == run.exit && (f->is_textual || far != run.next);
    size_t middle = is_inside(run, start, far) ? far->index : run.end;
    bool encloses = middle < run.end || (far == run.next && !leaves);
    if (near == far) {
        add(f, list, TREE_EVALUATE, condition_for(f, node, near), node);
    } else if (start == run.end || near != first || !encloses || run.depth > NESTING_BUDGET) {
        jump_if(f, list, run, node, condition_for(f, node, far), far);
    } else {
        bool may_have_else =
            middle < run.end && forward_entries(far, 0, middle) == 1 && run.depth < CHAIN_BUDGET;
        size_t join = may_have_else ? find_join(f, run, start, middle) : 0;
        size_t end = join ? join : middle;
        TreeStmt *branch = add(f, list, TREE_IF, condition_for(f, node, near), node);
        branch->body =
            emit_run(f, part_of(run, start, middle, node_at(f, run, end), NESTING_COST), false);
        if (join)
            branch->other = emit_run(f,
                                     part_of(run, middle, end, node_at(f, run, end),
                                             far->statements.first ? NESTING_COST : 1),
                                     false);
        return end;
    }
    jump(f, list, run, node, near, first);
    return start;
}

typedef struct {
    TreeExpr *value; /* NULL for the default */
    Node *target;
    size_t position, order;
} Label;

static int by_position(const void *a, const void *b) {
    const Label *x = a, *y = b;
    if (x->position != y->position)
        return x->position < y->position ? -1 : 1;
    if (x->target != y->target)
        return x->target->index < y->target->index ? -1 : 1;
    return x->order < y->order ? -1 : 1;
}

/* The index of the node that the switch's breaks lead to. */
static size_t find_switch_end(const Flow *f, Run run, const Node *node) {
    size_t start = node->index + 1, last = 0;
    for (uint32_t k = 0; k < node->edge_count; k++)
        if (is_inside(run, node->index, node->edges[k].to) && node->edges[k].to->index > last)
            last = node->edges[k].to->index;
    if (!last || run.depth > NESTING_BUDGET)
        return start;
    const Node *final = f->order[last];
    if (is_named(final, "sw.epilog") || (!f->is_textual && forward_entries(final, start, last - 1)))
        return last;
    if (node->edges[0].to == run.next)
        return run.end;
    size_t join = find_join(f, run, start, last);
    if (join || !final->edge_count)
        return join ? join : last + 1;
    if (final->exit_kind == EXIT_JUMP && (final->edges->to->index == last + 1 || f->is_textual))
        return last + 1;
    return final == node->edges[0].to ? last : run.end;
}

static size_t emit_switch(Flow *f, List *list, Run run, Node *node) {
    size_t start = node->index + 1, end = find_switch_end(f, run, node), count = 0;
    Run inner = part_of(run, start, end, node_at(f, run, end), 2 * NESTING_COST);
    inner.exit = inner.next;
    /* Cases that lead elsewhere come first, and a default that does nothing is left out. */
    Label *labels = mem_alloc(node->case_count + 1, sizeof *labels);
    for (uint32_t i = 0; i <= node->case_count; i++) {
        const Case *arm = i < node->case_count ? &node->cases[i] : NULL;
        Node *target = node->edges[arm ? arm->edge : 0].to;
        if (arm || target != inner.exit)
            labels[count++] = (Label){arm ? arm->number : NULL, target,
                                      is_inside(inner, node->index, target) ? target->index : 0, i};
    }
    qsort(labels, count, sizeof *labels, by_position);

    List arms = {0};
    for (size_t i = 0, done = start; i < count; i++) {
        TreeStmt *arm = add(f, &arms, TREE_CASE, labels[i].value, NULL);
        if (i + 1 < count && labels[i + 1].target == labels[i].target)
            continue;
        size_t stop = !labels[i].position && i + 1 < count ? done
                      : i + 1 < count                      ? labels[i + 1].position
                                                           : end;
        List body = {0};
        jump(f, &body, inner, node, labels[i].target, done < stop ? f->order[done] : NULL);
        if (done < stop)
            add_all(&body,
                    emit_run(f, part_of(inner, done, stop, stop < end ? f->order[stop] : NULL, 0),
                             false));
        arm->body = body.first;
        done = stop;
    }
    free(labels);
    add(f, list, TREE_SWITCH, node->exit_statement->tree.value, node)->body = arms.first;
    return end;
}

static void emit_flat_switch(Flow *f, List *list, Run run, Node *node) {
    Unit *u = f->body->unit;
    for (const Case *arm = node->cases; arm < node->cases + node->case_count; arm++)
        jump_if(f, list, run, node,
                binary(u, TREE_EQUAL, u->bool_type, node->exit_statement->tree.value, arm->number),
                node->edges[arm->edge].to);
}

/* ---- Loops ---------------------------------------------------------------------------------- */

bool is_simple_update(const TreeStmt *statement) {
    TreeExpr *value = statement && statement->kind == TREE_EVALUATE ? statement->value : NULL;
    if (!value || value->op != TREE_ASSIGN || value->operands[0]->op != TREE_SYMBOL)
        return false;
    TreeExpr *sum = tree_without_casts(value->operands[1]);
    return (sum->op == TREE_ADD || sum->op == TREE_SUBTRACT || sum->op == TREE_OFFSET) &&
           tree_equal(tree_without_casts(sum->operands[0]), value->operands[0]) &&
           sum->operands[1]->op == TREE_NUMBER;
}

static bool ends_loop(const Node *node) {
    return is_named(node, "for.end") || is_named(node, "while.end") || is_named(node, "do.end");
}

/* The index after the loop that `header` starts, or 0 if it starts none. */
static size_t find_loop_end(const Flow *f, Run run, const Node *header, size_t *back_edges) {
    size_t end = 0;
    for (const Edge *edge = header->first_in; edge; edge = edge->next_in) {
        if (edge->from->index >= header->index && edge->from->index < run.end) {
            end = edge->from->index >= end ? edge->from->index + 1 : end;
            ++*back_edges;
        }
    }
    if (run.depth > NESTING_BUDGET || (f->is_textual && header->label))
        return 0;
    /* A do that runs once is a loop only for the sake of its breaks. */
    if (!end && !(f->is_textual && header->breaks_to && header->breaks_to->index <= run.end))
        return 0;
    if (!end)
        return header->breaks_to->index;
    if (!f->is_textual)
        return header->loop_end && is_inside(run, end - 1, header->loop_end)
                   ? header->loop_end->index + 1
                   : end;
    /* The body may go on after the last continue. */
    for (size_t i = header->index; i < end && !(end < run.end && ends_loop(f->order[end])); i++) {
        for (uint32_t k = 0; k < f->order[i]->edge_count; k++) {
            const Node *to = f->order[i]->edges[k].to;
            if (is_inside(run, end, to) && ends_loop(to))
                return to->index;
        }
    }
    return end;
}

static bool is_remark(const TreeExpr *expr) {
    return expr->op == TREE_CALL && tree_callee(expr) &&
           tree_is_remark(tree_callee(expr)->link_name);
}

/* The first of the latch's statements that make a for's third part, or NULL. */
static const TreeStmt *find_step(const Flow *f, const Node *header, const Node *latch,
                                 bool has_test) {
    if (latch == header || latch->exit_kind != EXIT_JUMP || latch->edges->to != header)
        return NULL;
    if (!f->is_textual || !is_named(latch, "for.inc"))
        return has_test && !is_named(header, "while.") && is_simple_update(latch->statements.last)
                   ? latch->statements.last
                   : NULL;
    for (const TreeStmt *statement = latch->statements.first; statement;
         statement = statement->next)
        if (statement->kind != TREE_EVALUATE || is_remark(statement->value))
            return NULL;
    return latch->statements.first;
}

static void emit_loop(Flow *f, List *list, Run run, size_t end, size_t back_edges) {
    Unit *u = f->body->unit;
    Node *header = f->order[run.start], *latch = f->order[end - 1], *exit = node_at(f, run, end);
    Run inner = {run.start, end, header, exit, header, run.depth + NESTING_COST};
    if (!back_edges) {
        inner.next = exit;
        inner.again = NULL;
        add(f, list, TREE_DO, zero(u, u->bool_type), NULL)->body = emit_run(f, inner, true);
        return;
    }
    bool has_test = !header->statements.first &&
                    branches_to(header, exit, node_at(f, inner, run.start + 1)) &&
                    !is_named(header, "do.body");
    bool ends_with_test = !has_test && back_edges == 1 && branches_to(latch, header, exit);
    const TreeStmt *step = back_edges == 1 ? find_step(f, header, latch, has_test) : NULL;
    TreeStmt *loop = add(f, list,
                         ends_with_test ? TREE_DO
                         : step         ? TREE_FOR
                                        : TREE_WHILE,
                         NULL, ends_with_test ? latch : header);
    if (has_test || ends_with_test) {
        const Node *tester = has_test ? header : latch;
        loop->value = condition_for(f, tester, other_target(tester, exit));
    }
    inner.start += has_test;
    if (ends_with_test || step) {
        inner.end--;
        inner.next = latch;
        inner.again = latch->statements.first == step ? latch : NULL;
    }
    List body = {0}, steps = {0};
    add_all(&body, emit_run(f, inner, !has_test));
    if (ends_with_test || step) {
        if (latch != header)
            add_label(f, &body, latch);
        add_statements(f, &body, latch->statements.first, step);
        add_statements(f, &steps, step, NULL);
    }
    loop->body = body.first;
    loop->step = steps.first;
}

/* ---- Runs ----------------------------------------------------------------------------------- */

static size_t emit_node(Flow *f, List *list, Run run, Node *node) {
    bool is_flat = f->body->unit->flatten;
    add_statements(f, list, node->statements.first, NULL);
    switch (node->exit_kind) {
    case EXIT_BRANCH:
        return emit_branch(f, list, run, node);
    case EXIT_SWITCH:
        if (!is_flat)
            return emit_switch(f, list, run, node);
        emit_flat_switch(f, list, run, node);
        /* fall through */
    case EXIT_JUMP:
        jump(f, list, run, node, node->edges->to, node_at(f, run, node->index + 1));
        break;
    default:
        add(f, list, node->exit_kind == EXIT_RETURN ? TREE_RETURN : TREE_UNREACHABLE,
            node->exit_statement->tree.value, node);
    }
    return node->index + 1;
}

/* With `is_opened`, the first node heads a loop that has been emitted, and has its label there. */
static TreeStmt *emit_run(Flow *f, Run run, bool is_opened) {
    List list = {0};
    for (; run.start < run.end; is_opened = false) {
        Node *node = f->order[run.start];
        size_t back_edges = 0, end = is_opened ? 0 : find_loop_end(f, run, node, &back_edges);
        if (!is_opened)
            add_label(f, &list, node);
        TreeStmt *label = list.last;
        if (end)
            emit_loop(f, &list, run, end, back_edges);
        run.start = end ? end : emit_node(f, &list, run, node);
        if (f->is_textual && is_named(node, "if.else") && label && label->next)
            ((Statement *)label->next)->was_else = true;
    }
    return list.first;
}

/* Pairs each `do.end` that a break leads to with the nearest `do.body` before all its breaks. */
static void find_single_pass_loops(Nodes order) {
    Nodes open = {0};
    for (size_t i = 0; i < order.count; i++) {
        Node *node = order.items[i];
        if (is_named(node, "do.end") && node->entries > 1) {
            size_t first = i;
            for (const Edge *edge = node->first_in; edge; edge = edge->next_in)
                first = edge->from->index < first ? edge->from->index : first;
            while (open.count && open.items[open.count - 1]->index > first)
                open.count--;
            if (open.count)
                open.items[--open.count]->breaks_to = node;
        }
        if (is_named(node, "do.body"))
            VEC_PUSH(open, node);
    }
    free(open.items);
}

static TreeStmt *attempt(Body *b, bool is_textual, size_t *gotos) {
    Nodes order = is_textual ? order_by_text(b) : order_by_dominance(b);
    Flow flow = {b, order.items, is_textual, 0};
    if (is_textual)
        find_single_pass_loops(order);
    Run all = {.end = order.count, .depth = b->unit->flatten ? 2 * NESTING_BUDGET : 0};
    TreeStmt *body = emit_run(&flow, all, false);
    free(order.items);
    *gotos = flow.gotos;
    return body;
}

TreeStmt *flow_structure(Body *b) {
    size_t gotos = SIZE_MAX, fewer = SIZE_MAX;
    TreeStmt *textual = b->is_source_like && !b->unit->flatten ? attempt(b, true, &gotos) : NULL;
    TreeStmt *dominated = gotos ? attempt(b, false, &fewer) : NULL;
    b->keeps_text_order = gotos <= fewer;
    return b->keeps_text_order ? textual : dominated;
}
