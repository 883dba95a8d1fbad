/* GIMPLE comes before any of GCC's own cleaning: it computes sizes that nothing reads, and keeps
 * temporaries in variables. This drops the first and turns the second into values, in the dump
 * itself, so that there is less IR to build, to optimize and to read. */
#include "lower.h"

/* How far back a use looks for the block that has the definition. */
#define MAX_ANCESTORS 16

static bool is_temporary(const Node *node) {
    return node->kind == NODE_SSA_NAME ||
           (node->kind == NODE_VAR_DECL && !type_is_aggregate(node->type) &&
            (node->flags & (IS_ARTIFICIAL | IS_STATIC | IS_VOLATILE)) == IS_ARTIFICIAL);
}

static bool has_uses_inside(const Node *node) {
    return (node->kind >= NODE_COMPONENT_REF && node->kind <= NODE_UNORDERED_EXPR) ||
           node->kind == NODE_LIST || node->kind == NODE_OPERAND;
}

static Node *target_of(const Node *statement) {
    return statement->kind == NODE_ASSIGN || statement->kind == NODE_CALL ? statement->operands[1]
                                                                          : NULL;
}

/* ---- Predecessors --------------------------------------------------------------------------- */

static void add_edges(Block *blocks, const Node *node, const Node *from) {
    if (node->kind == NODE_GOTO || node->kind == NODE_CASE || node->kind == NODE_CATCH ||
        node->kind == NODE_PAD) {
        Block *to = &blocks[node->value];
        /* An exception leaves a block before its end. */
        to->parent = to->last_entry || node->kind == NODE_PAD ? NULL : from;
        to->last_entry = from;
    }
    for (size_t i = 0; node->kind >= NODE_ASSIGN && i < node->count; i++)
        if (node->operands[i])
            add_edges(blocks, node->operands[i], from);
}

/* Loops are laid out in one piece, and end with a jump back. */
static void mark_loops(Lower *lower, Block *blocks, const Node *list) {
    int *opened = pool_alloc(&lower->pool, list->count + 1, sizeof(int));
    for (size_t i = 0; i < list->count; i++)
        blocks[list->operands[i]->value].position = i;
    for (size_t i = 0; i < list->count; i++) {
        const Node *latch = blocks[list->operands[i]->value].last_entry;
        if (latch && blocks[latch->value].position >= i) {
            opened[i]++;
            opened[blocks[latch->value].position + 1]--;
        }
    }
    for (size_t i = 0, depth = 0; i < list->count; i++)
        blocks[list->operands[i]->value].in_loop = (depth += opened[i]) > 0;
}

/* ---- Dead temporaries ----------------------------------------------------------------------- */

static void count_reads(Node *node, int step) {
    if (is_temporary(node))
        node->reads += step;
    for (size_t i = 0; has_uses_inside(node) && i < node->count; i++)
        if (node->operands[i])
            count_reads(node->operands[i], step);
}

static void count_statement(const Node *statement, int step) {
    for (size_t i = 0; i < statement->count; i++) {
        Node *operand = statement->operands[i];
        if (operand && !(i == 1 && target_of(statement) && is_temporary(operand)))
            count_reads(operand, step);
    }
}

static bool is_dead(const Node *statement) {
    if (statement->kind != NODE_ASSIGN)
        return false;
    const Node *target = statement->operands[1], *value = statement->operands[2];
    return node_has(value, IS_CLOBBER) ||
           (is_temporary(target) && !target->reads && !node_has(value, IS_VOLATILE));
}

static void drop_dead(Node *block) {
    size_t kept = block->count;
    for (size_t i = block->count; i-- > 0;) {
        if (is_dead(block->operands[i]))
            count_statement(block->operands[i], -1);
        else
            block->operands[--kept] = block->operands[i];
    }
    block->operands += kept;
    block->count -= kept;
}

/* ---- Variables that can be values ----------------------------------------------------------- */

/* A candidate's `described` is the block of its only definition, or itself once it is ruled out. */
static void rule_out(Node *variable) {
    variable->described = variable;
}

static void check_uses(const Block *blocks, const Node *block, Node *node, bool as_place) {
    if (node->kind == NODE_VAR_DECL && is_temporary(node)) {
        for (int i = 0; block && block != node->described && i < MAX_ANCESTORS; i++)
            block = blocks[block->value].parent;
        if (as_place || !block || block != node->described)
            rule_out(node);
    }
    bool takes_place =
        node->kind == NODE_ADDR_EXPR || node->kind == NODE_OPERAND ||
        (node_is_place(node) && node->kind != NODE_MEM_REF &&
         (as_place || (node->kind != NODE_REALPART_EXPR && node->kind != NODE_IMAGPART_EXPR)));
    for (size_t i = 0; has_uses_inside(node) && i < node->count; i++)
        if (node->operands[i])
            check_uses(blocks, block, node->operands[i], takes_place && i == 0);
}

static void check_statement(const Block *blocks, Node *block, const Node *statement) {
    Node *target = target_of(statement);
    for (size_t i = 0; i < statement->count; i++)
        if (statement->operands[i] && !(i == 1 && target))
            check_uses(blocks, block, statement->operands[i], false);
    if (target && target->kind == NODE_VAR_DECL && is_temporary(target))
        target->described = target->described ? target : block;
    else if (target)
        check_uses(blocks, block, target, true);
}

Block *tidy_body(Lower *lower, Node *body) {
    const Node *list = body->operands[3];
    Block *blocks = pool_alloc(&lower->pool, (size_t)body->value, sizeof(Block));
    FOR_EACH_ITEM (block, list)
        FOR_EACH_ITEM (statement, *block) {
            add_edges(blocks, *statement, *block);
            count_statement(*statement, 1);
        }
    mark_loops(lower, blocks, list);
    for (size_t i = list->count; i-- > 0;)
        drop_dead(list->operands[i]);
    FOR_EACH_ITEM (block, list)
        FOR_EACH_ITEM (statement, *block)
            check_statement(blocks, *block, *statement);
    FOR_EACH_ITEM (block, list)
        FOR_EACH_ITEM (statement, *block) {
            Node *target = target_of(*statement);
            if (target && target->kind == NODE_VAR_DECL && target->described == *block) {
                target->kind = NODE_SSA_NAME;
                target->described = NULL;
            }
        }
    return blocks;
}
