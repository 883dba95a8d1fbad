/* Fits a rule to an expression. The result is an instance of what was proven: an operation may have
 * more flags than the rule asks for, since they only add poison to the source, and each of the
 * rule's facts must be established in one of three ways. */
#include "interpret.h"
#include "rules.h"

#include <string.h>

/* For each node of the rule, a node of the expression or NO_NODE. */
typedef struct {
    uint8_t nodes[MAX_NODES];
} Binding;

typedef struct {
    const Expr *rule, *expr;
    Binding bound;
} Match;

static bool unify(Match *match, uint8_t in_rule, uint8_t in_expr);

static bool unify_operands(Match *match, const Node *pattern, const Node *node, bool swapped) {
    Binding before = match->bound;
    for (unsigned i = 0; i < op_info[pattern->op].arity; i++) {
        if (!unify(match, pattern->args[i], node->args[swapped ? 1 - i : i])) {
            match->bound = before;
            return false;
        }
    }
    return true;
}

static bool unify(Match *match, uint8_t in_rule, uint8_t in_expr) {
    const Node *pattern = &match->rule->nodes[in_rule], *node = &match->expr->nodes[in_expr];
    if (match->bound.nodes[in_rule] != NO_NODE)
        return match->bound.nodes[in_rule] == in_expr;
    if (pattern->width != node->width || pattern->flags & ~node->flags)
        return false;
    bool fits = true;
    if (pattern->op == OP_SYMBOL || pattern->op == OP_CONST)
        fits = node->op == OP_CONST && (pattern->op == OP_SYMBOL || pattern->value == node->value);
    else if (pattern->op != OP_INPUT)
        fits = (pattern->op == node->op && unify_operands(match, pattern, node, false)) ||
               (pattern->op == op_info[node->op].swapped &&
                unify_operands(match, pattern, node, true));
    if (fits)
        match->bound.nodes[in_rule] = in_expr;
    return fits;
}

/* False unless the rule's node is made of constants that are known by now, and has a value. */
static bool fold(const Match *match, uint8_t root, uint64_t *value) {
    Nodes cone = expr_cone(match->rule, NODE(root));
    if (expr_inputs(match->rule, cone))
        return false;
    State state = {0};
    FOR_EACH_ITEM (i, cone) {
        if (match->rule->nodes[i].op != OP_SYMBOL)
            continue;
        if (match->bound.nodes[i] == NO_NODE)
            return false;
        state.values[i] = match->expr->nodes[match->bound.nodes[i]].value;
    }
    if (!expr_run(match->rule, cone, &state) || state.poison & NODE(root))
        return false;
    *value = state.values[root];
    return true;
}

static bool establish(Match *match, uint8_t fact, Ceiling *ceiling, void *context) {
    uint64_t value = 0;
    if (fold(match, fact, &value))
        return value;
    FOR_EACH_ITEM (known, match->expr->facts)
        if (unify(match, fact, (uint8_t)known))
            return true;
    const Node *node = &match->rule->nodes[fact];
    unsigned side = node->op == OP_UGE;
    uint8_t input = node->args[side];
    return (node->op == OP_ULE || node->op == OP_UGE) && !node->flags &&
           match->rule->nodes[input].op == OP_INPUT && match->bound.nodes[input] != NO_NODE &&
           fold(match, node->args[!side], &value) &&
           ceiling(context, match->bound.nodes[input]) <= value;
}

static uint8_t instantiate(const Match *match, Expr *into, uint8_t in_rule) {
    Node node = match->rule->nodes[in_rule];
    uint64_t value = 0;
    if (fold(match, in_rule, &value))
        return expr_constant(into, node.width, value);
    if (!op_info[node.op].arity)
        return match->bound.nodes[in_rule];
    for (unsigned i = 0; i < op_info[node.op].arity; i++)
        node.args[i] = instantiate(match, into, node.args[i]);
    return expr_add(into, node);
}

bool rule_match(const Rule *rule, const Expr *expr, Ceiling *ceiling, void *context, Expr *result) {
    Match match = {&rule->expr, .expr = expr};
    memset(&match.bound, NO_NODE, sizeof(match.bound));
    if (!unify(&match, rule->expr.source, expr->source))
        return false;
    FOR_EACH_ITEM (fact, rule->expr.facts)
        if (!establish(&match, (uint8_t)fact, ceiling, context))
            return false;
    *result = *expr;
    result->target = instantiate(&match, result, rule->expr.target);
    if (result->target == NO_NODE || expr_cone(result, NODE(result->target)) & NODE(result->source))
        return false;
    FOR_EACH_ITEM (input, expr_repeated_inputs(&rule->expr, rule->expr.target))
        result->frozen |= expr_inputs(result, expr_cone(result, NODE(match.bound.nodes[input])));
    return true;
}
