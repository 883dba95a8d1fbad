/* Polishes structured statements: names the labels that are used and drops the rest, and gives back
 * the source's else-ifs and assertions. No step changes what the function does. */
#include "body.h"

enum { LONGEST_ELSE_CHAIN = 200 };

static void name_labels(Body *b, TreeStmt *list) {
    for (TreeStmt *statement = list; statement; statement = statement->next) {
        if (statement->kind == TREE_GOTO) {
            Node *node = ((Statement *)statement)->node;
            /* Flat code has no loops, so it has no labels that are named for them. */
            const char *name = node->label ? node->label : b->unit->flatten ? "" : node->name;
            if (!node->goto_label)
                node->goto_label =
                    unique_name(b->unit, &b->label_names, identifier(b->unit, name, "block"));
            statement->text = node->goto_label;
        }
        name_labels(b, statement->body);
        name_labels(b, statement->other);
    }
}

static bool is_jump(const TreeStmt *statement) {
    return statement && statement->kind >= TREE_BREAK && statement->kind != TREE_LABEL;
}

static TreeStmt *last_of(TreeStmt *list) {
    while (list && list->next)
        list = list->next;
    return list;
}

/* Whether control never gets past the statement. */
static bool leaves(TreeStmt *statement) {
    for (; statement && statement->kind == TREE_IF; statement = last_of(statement->other))
        if (!is_jump(last_of(statement->body)))
            return false;
    return is_jump(statement);
}

/* After an arm that leaves, the source's `else` is not in the flow any more. */
static void restore_else(TreeStmt *branch) {
    TreeStmt *tail = branch;
    for (int length = 0; length < LONGEST_ELSE_CHAIN; length++) {
        TreeStmt *next = branch->next;
        if (tail->kind != TREE_IF || tail->other || !is_jump(last_of(tail->body)) || !next ||
            !((Statement *)next)->was_else ||
            (next->kind != TREE_IF && next->kind != TREE_RETURN) || next->other)
            return;
        branch->next = next->next;
        next->next = NULL;
        tail = tail->other = next;
    }
}

/* `if (c) { assert(0); unreachable }` is `assert(!c)`. */
static void restore_assertion(Unit *u, TreeStmt *branch) {
    const TreeStmt *failure = branch->kind == TREE_IF && !branch->other ? branch->body : NULL;
    if (!failure || failure->kind != TREE_EVALUATE || failure->value->op != TREE_CALL ||
        !failure->next || failure->next->kind != TREE_UNREACHABLE || failure->next->next)
        return;
    const TreeExpr *call = failure->value;
    if (!tree_callee(call) || !text_equals(tree_callee(call)->link_name, "__mtlc_assert") ||
        call->count < 2 || call->operands[1]->op != TREE_NUMBER || call->operands[1]->bits)
        return;
    TreeExpr *assertion = tree_expr(u->program, TREE_CALL, call->type, call->count);
    memcpy((void *)assertion->operands, (void *)call->operands, call->count * sizeof(TreeExpr *));
    assertion->operands[1] = convert(u, negation(u, branch->value), call->operands[1]->type);
    assertion->location = branch->location = failure->location;
    branch->kind = TREE_EVALUATE;
    branch->value = assertion;
    branch->body = NULL;
}

static TreeStmt *tidy_list(Body *b, TreeStmt *first) {
    Unit *u = b->unit;
    List list = {0};
    bool is_reached = true;
    for (TreeStmt *statement = first, *next; statement; statement = next) {
        next = statement->next;
        statement->next = NULL;
        if (statement->kind == TREE_LABEL &&
            !(statement->text = ((Statement *)statement)->node->goto_label))
            continue;
        if (!is_reached && is_jump(statement))
            continue;
        statement->body = tidy_list(b, statement->body);
        statement->other = tidy_list(b, statement->other);
        if (statement->kind == TREE_IF && !statement->body && statement->other) {
            statement->value = negation(u, statement->value);
            statement->body = statement->other;
            statement->other = NULL;
        }
        restore_assertion(u, statement);
        list_append(&list, statement);
        is_reached = !leaves(statement);
    }
    for (TreeStmt *statement = list.first; statement; statement = statement->next)
        restore_else(statement);
    return list.first;
}

/* A function with a result may fall off its end, but may not say `return;`. */
static void fill_returns(Unit *u, TreeStmt *list, const TreeType *result) {
    for (TreeStmt *statement = list; statement; statement = statement->next) {
        if (statement->kind == TREE_RETURN && !statement->value)
            statement->value = zero(u, result);
        fill_returns(u, statement->body, result);
        fill_returns(u, statement->other, result);
    }
}

static void drop_last_return(TreeStmt **list) {
    while (*list && (*list)->next)
        list = &(*list)->next;
    TreeStmt *last = *list;
    if (last && last->kind == TREE_RETURN && !last->value)
        *list = NULL;
    for (int i = 0; last && last->kind == TREE_IF && i < 2; i++) {
        TreeStmt **arm = i ? &last->other : &last->body;
        if (*arm && (i || (*arm)->next || (*arm)->kind == TREE_IF))
            drop_last_return(arm);
    }
}

TreeStmt *tidy_flow(Body *b, TreeStmt *body) {
    name_labels(b, body);
    body = tidy_list(b, body);
    drop_last_return(&body);
    if (b->symbol->type->target->kind != TREE_VOID)
        fill_returns(b->unit, body, b->symbol->type->target);
    return body;
}
