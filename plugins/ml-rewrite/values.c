/* Proposals to compute one value in another way.
 *
 * A proof covers poison but not undef. That is enough where the target reads an input once, since
 * the source could have made the same choice in each of its reads. Any other input that may be
 * undef is frozen, for all its users, which is always allowed. */
#include "proposal.h"

#include <string.h>

/* A source that costs less than this has nothing cheaper but an existing value. */
#define LEAST_WORTH_A_SEARCH 3
#define MAX_RULES_AT_A_PLACE 3

typedef struct {
    const Graph *graph;
    const Slice *slice;
} Place;

static uint64_t ceiling_of(void *context, uint8_t index) {
    const Place *place = context;
    const Expr *expr = &place->slice->expr;
    const Node *node = &expr->nodes[index];
    if (!place->slice->values[index])
        return node->op == OP_CONST ? node->value : width_mask(node->width);
    Knowledge known = value_knowledge(place->graph, place->slice->values[index],
                                      place->slice->values[expr->source]);
    return knowledge_ceiling(&known, node->width);
}

bool propose_target(Proposals *proposals, const Slice *slice, Goal goal, Rule *rule) {
    Slice *kept = pool_alloc(&proposals->pool, 1, sizeof(Slice));
    Expr *expr = &kept->expr;
    *kept = *slice;
    expr->frozen |= rule ? 0 : expr_repeated_inputs(expr, expr->target);
    expr->frozen &= ~expr->defined;
    FOR_EACH_ITEM (i, expr->frozen)
        if (!can_freeze(kept->values[i]))
            return false;
    Proposal proposal = {rule ? KIND_RULE : KIND_FOUND,
                         kept->values[expr->source],
                         .slice = kept,
                         .rule = rule,
                         .estimate = (int)expr_cost(expr, goal, expr->source) -
                                     (int)expr_cost(expr, goal, expr->target),
                         .amount = (unsigned)__builtin_popcountll(expr->frozen)};
    Nodes dying =
        expr_cone(expr, NODE(expr->source)) & ~expr->alive & ~expr_cone(expr, NODE(expr->target));
    FOR_EACH_ITEM (i, dying & slice_usable(kept))
        if (expr->nodes[i].op != OP_INPUT)
            VEC_PUSH(proposal.spots, (Spot){kept->values[i], .operand = WHOLE_INSTRUCTION});
    proposals_add(proposals, proposal);
    return true;
}

/* The file has its best rules first. Which of those that fit is best here, the network says. */
static bool propose_rules(Proposals *proposals, const Slice *slice, Rules *rules, Goal goal) {
    const Expr *expr = &slice->expr;
    Op op = expr->nodes[expr->source].op;
    unsigned cost = expr_cost(expr, goal, expr->source), count = 0;
    uint64_t targets[MAX_RULES_AT_A_PLACE];
    Slice match;
    for (size_t i = 0; i < rules->by_op[op].count && count < MAX_RULES_AT_A_PLACE; i++) {
        Rule *rule = &rules->all.items[rules->by_op[op].items[i]];
        if (!rule_match(rule, expr, ceiling_of, &(Place){proposals->graph, slice}, &match.expr) ||
            expr_cost(&match.expr, goal, match.expr.target) >= cost)
            continue;
        unsigned same = 0;
        targets[count] = expr_hash(&match.expr, match.expr.target);
        while (targets[same] != targets[count])
            same++;
        memcpy(match.values, slice->values, sizeof(match.values));
        match.lanes = slice->lanes;
        if (same == count && match.expr.frozen)
            slice_find_defined(&match, proposals->graph);
        count += same == count && propose_target(proposals, &match, goal, rule);
    }
    return count;
}

/* What the def-use graph shows only faintly: whether paths meet again, and whether facts bear. */
static unsigned search_detail(const Expr *expr) {
    Nodes cone = expr_cone(expr, NODE(expr->source));
    unsigned repeated = (unsigned)__builtin_popcountll(expr_repeated_inputs(expr, expr->source));
    unsigned inputs = (unsigned)__builtin_popcountll(expr_inputs(expr, cone));
    unsigned facts = (unsigned)__builtin_popcountll(expr->facts);
    return (repeated < 2 ? repeated : 2) * 12 + (facts < 2 ? facts : 2) * 4 +
           (inputs < 4 ? inputs : 0);
}

void propose_values(Proposals *proposals, Rules *rules, Goal goal) {
    const Graph *graph = proposals->graph;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Slice slice;
        const Expr *expr = &slice.expr;
        if (!LLVMGetFirstUse(graph->nodes.items[i]) ||
            !slice_take(&slice, graph, graph->nodes.items[i], false))
            continue;
        bool has_rule = propose_rules(proposals, &slice, rules, goal);
        unsigned cost = expr_cost(expr, goal, expr->source), operations = 0, dying = 0;
        FOR_EACH_ITEM (j, expr_cone(expr, NODE(expr->source))) {
            operations += op_info[expr->nodes[j].op].arity > 0;
            dying += op_info[expr->nodes[j].op].arity > 0 && !(expr->alive & NODE(j));
        }
        /* LLVM misses next to nothing in one operation of which nothing else is known. */
        if (cost >= LEAST_WORTH_A_SEARCH && (operations > 1 || expr->facts || !graph->has_loops))
            proposals_add(proposals, (Proposal){KIND_SEARCH, graph->nodes.items[i],
                                                .estimate = (int)cost, .is_covered = has_rule,
                                                .amount = dying, .detail = search_detail(expr)});
    }
}

void apply_target(Edit *edit, const Proposal *proposal) {
    const Slice *slice = proposal->slice;
    const Expr *expr = &slice->expr;
    LLVMValueRef root = edit_copy(edit, proposal->anchor), values[MAX_NODES] = {0};
    FOR_EACH_ITEM (i, expr_cone(expr, NODE(expr->target)) & slice_usable(slice)) {
        values[i] = edit_current(edit, slice->values[i]);
        if (expr->frozen & NODE(i) && !can_freeze(values[i]))
            return;
        if (expr->frozen & NODE(i))
            values[i] = edit_freeze(edit, values[i]);
        if (expr->nodes[i].op == OP_INPUT)
            continue;
        /* The proof knew the operation and its flags, and no more. */
        LLVMValueRef reused = edit_copy(edit, slice->values[i]);
        shim_forget_promises(opcode_of(reused) == LLVMExtractValue ? LLVMGetOperand(reused, 0)
                                                                   : reused);
    }
    edit_position(edit, root);
    edit_replace(edit, root, expr_build(edit->builder, expr, expr->target, values, slice->lanes));
}
