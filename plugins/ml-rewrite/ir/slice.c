/* Cuts an expression out of a function, with the conditions under which it runs. */
#include "slice.h"

#include <string.h>

#define SHALLOW_OPS 10
#define DEEP_OPS 18
/* The rest of the nodes are for a target. */
#define MAX_SLICE_NODES 46
#define MAX_FACTS 4
#define MAX_FACT_DEPTH 2
#define MAX_DOMINATORS 10
#define MAX_ASSUMES 64
#define MAX_NEIGHBOURS 5
#define MAX_USES_SEEN 12
#define MAX_HEADER_LENGTH 32

typedef struct {
    Slice *slice;
    const Graph *graph;
    LLVMValueRef root;
    LLVMValueRef opened[DEEP_OPS]; /* the instructions that become operations */
    unsigned opened_count;
} Cutter;

static uint8_t find_value(const Slice *slice, LLVMValueRef value) {
    for (uint8_t i = 0; i < slice->expr.count; i++)
        if (slice->values[i] == value)
            return i;
    return NO_NODE;
}

static LLVMValueRef integer_constant(LLVMValueRef value) {
    if (!LLVMIsConstant(value) || value_width(value) == WIDTH_OPAQUE)
        return NULL;
    value = value_lanes(value) ? shim_splat(value) : value;
    return value ? LLVMIsAConstantInt(value) : NULL;
}

static bool is_opened(const Cutter *cutter, LLVMValueRef value) {
    for (unsigned i = 0; i < cutter->opened_count; i++)
        if (cutter->opened[i] == value)
            return true;
    return false;
}

/* Breadth first, so that what is nearest to the root gets in. */
static void choose_operations(Cutter *cutter, unsigned most) {
    LLVMValueRef inputs[MAX_INPUTS + 2] = {cutter->root};
    unsigned input_count = 1, closed = 0;
    while (closed < input_count && cutter->opened_count < most) {
        LLVMValueRef value = inputs[closed], operands[3];
        Node node;
        if (input_count + 4 > MAX_INPUTS || !node_of_instruction(value, &node, operands)) {
            closed++;
            continue;
        }
        cutter->opened[cutter->opened_count++] = value;
        memmove(&inputs[closed], &inputs[closed + 1], (--input_count - closed) * sizeof(*inputs));
        for (unsigned i = 0; i < op_info[node.op].arity; i++) {
            unsigned at = 0;
            while (at < input_count && inputs[at] != operands[i])
                at++;
            if (at == input_count && !integer_constant(operands[i]) &&
                !is_opened(cutter, operands[i]))
                inputs[input_count++] = operands[i];
        }
    }
}

/* Beyond the chosen operations, `depth` more levels become operations too. */
static uint8_t add_value(Cutter *cutter, LLVMValueRef value, unsigned depth) {
    Slice *slice = cutter->slice;
    LLVMValueRef constant = integer_constant(value), operands[3];
    uint8_t index = find_value(slice, value);
    if (index != NO_NODE || slice->expr.count >= MAX_SLICE_NODES)
        return index;
    if (constant)
        return expr_constant(&slice->expr, value_width(value), LLVMConstIntGetZExtValue(constant));
    Node node;
    if ((depth || is_opened(cutter, value)) && node_of_instruction(value, &node, operands)) {
        for (unsigned i = 0; i < op_info[node.op].arity; i++)
            node.args[i] = add_value(cutter, operands[i], depth ? depth - 1 : 0);
        index = expr_add(&slice->expr, node);
    } else {
        index = expr_input(&slice->expr, OP_INPUT, value_width(value));
    }
    /* An earlier twin of the root must not take its place. */
    if (index != NO_NODE && (!slice->values[index] || value == cutter->root))
        slice->values[index] = value;
    return index;
}

/* ---- Facts ---------------------------------------------------------------------------------- */

static bool touches_source(const Cutter *cutter, LLVMValueRef value, unsigned depth) {
    Node node;
    LLVMValueRef operands[3];
    if (LLVMIsConstant(value))
        return false;
    if (find_value(cutter->slice, value) <= cutter->slice->expr.source)
        return true;
    for (unsigned i = 0;
         depth && (i || node_of_instruction(value, &node, operands)) && i < op_info[node.op].arity;
         i++)
        if (touches_source(cutter, operands[i], depth - 1))
            return true;
    return false;
}

static void note_fact(Expr *expr, uint8_t fact) {
    if (fact != NO_NODE)
        expr->facts |= NODE(fact);
}

static uint8_t negation_of(Expr *expr, uint8_t index) {
    static const Op opposites[] = {OP_NE,  OP_EQ,  OP_ULE, OP_ULT, OP_UGE,
                                   OP_UGT, OP_SLE, OP_SLT, OP_SGE, OP_SGT};
    Node node = expr->nodes[index];
    return op_is_compare(node.op)
               ? expr_binary(expr, opposites[node.op - OP_EQ], node.args[0], node.args[1])
               : expr_binary(expr, OP_XOR, index, expr_constant(expr, 1, 1));
}

static void add_condition(Cutter *cutter, LLVMValueRef condition, bool holds, unsigned depth) {
    Expr *expr = &cutter->slice->expr;
    LLVMValueRef parts[2];
    if (__builtin_popcountll(expr->facts) >= MAX_FACTS)
        return;
    if (depth && is_logical(condition, !holds, parts)) {
        add_condition(cutter, parts[0], holds, depth - 1);
        add_condition(cutter, parts[1], holds, depth - 1);
    } else if (touches_source(cutter, condition, MAX_FACT_DEPTH)) {
        uint8_t node = add_value(cutter, condition, MAX_FACT_DEPTH);
        note_fact(expr, holds || node == NO_NODE ? node : negation_of(expr, node));
    }
}

static void add_dominating_conditions(Cutter *cutter) {
    const Graph *graph = cutter->graph;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(cutter->root);
    for (size_t i = 0; i < graph->assumes.count && i < MAX_ASSUMES; i++)
        if (shim_dominates(graph->analysis, graph->assumes.items[i], cutter->root))
            add_condition(cutter, LLVMGetOperand(graph->assumes.items[i], 0), true, MAX_FACT_DEPTH);
    for (unsigned steps = 0; block && steps < MAX_DOMINATORS; steps++) {
        LLVMValueRef branch = only_way_into(block);
        if (branch && is_fork(branch))
            add_condition(cutter, LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block,
                          MAX_FACT_DEPTH);
        block = shim_dominator(graph->analysis, block);
    }
}

/* The test that ends a loop at its head, which nothing before it can keep from running. */
static LLVMValueRef exit_test(LLVMValueRef phi, LLVMBasicBlockRef *onward) {
    LLVMValueRef at = phi;
    for (unsigned i = 0; !LLVMIsATerminatorInst(at); i++, at = LLVMGetNextInstruction(at))
        if (i == MAX_HEADER_LENGTH || shim_has_side_effects(at))
            return NULL;
    if (!is_fork(at) || opcode_of(LLVMGetCondition(at)) != LLVMICmp)
        return NULL;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(LLVMGetCondition(at));
    *onward = LLVMGetSuccessor(at, predicate == LLVMIntEQ);
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
    return is_equality && only_way_into(*onward) ? LLVMGetCondition(at) : NULL;
}

Knowledge value_knowledge(const Graph *graph, LLVMValueRef value, LLVMValueRef at) {
    uint64_t known[4];
    shim_knowledge(graph->analysis, value, at, known);
    return (Knowledge){known[0], known[1], known[2], known[3]};
}

static uint64_t least_value(const Graph *graph, LLVMValueRef value, LLVMValueRef at) {
    Knowledge known = value_knowledge(graph, value, at);
    if (known.low && known.span <= width_mask(value_width(value)) - known.low)
        return known.low;
    return opcode_of(value) == LLVMZExt ? least_value(graph, LLVMGetOperand(value, 0), at) : 0;
}

/* The bound of a counter that starts at or below it, goes up by one, and stops on reaching it. The
 * step of the induction is @src_counter in moves.ll. */
static LLVMValueRef bound_of_counter(const Graph *graph, LLVMValueRef phi) {
    LLVMBasicBlockRef onward = NULL;
    LLVMValueRef test = opcode_of(phi) == LLVMPHI ? exit_test(phi, &onward) : NULL;
    if (!test || (LLVMGetOperand(test, 0) != phi && LLVMGetOperand(test, 1) != phi))
        return NULL;
    LLVMValueRef bound = LLVMGetOperand(test, LLVMGetOperand(test, 0) == phi);
    if (LLVMIsAInstruction(bound) &&
        LLVMGetInstructionParent(bound) == LLVMGetInstructionParent(phi))
        return NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i), step = NULL;
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (opcode_of(value) == LLVMAdd && LLVMGetOperand(value, 0) == phi)
            step = integer_constant(LLVMGetOperand(value, 1));
        bool starts = integer_constant(value) &&
                      LLVMConstIntGetZExtValue(value) <= least_value(graph, bound, test);
        bool steps =
            step && LLVMConstIntGetZExtValue(step) == 1 &&
            (from == onward || shim_dominates(graph->analysis, LLVMGetFirstInstruction(onward),
                                              LLVMGetBasicBlockTerminator(from)));
        if (!starts && !steps)
            return NULL;
    }
    return bound;
}

static void add_counter_bounds(Cutter *cutter) {
    Slice *slice = cutter->slice;
    FOR_EACH_ITEM (i, expr_inputs(&slice->expr, width_mask(slice->expr.source))) {
        LLVMValueRef bound = slice->expr.nodes[i].width == WIDTH_OPAQUE
                                 ? NULL
                                 : bound_of_counter(cutter->graph, slice->values[i]);
        if (bound && !(LLVMIsConstant(bound) && shim_has_undef(bound)))
            note_fact(&slice->expr,
                      expr_binary(&slice->expr, OP_ULE, (uint8_t)i, add_value(cutter, bound, 0)));
    }
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* What has a user outside the source stays, whatever becomes of the source. */
static void find_alive(Slice *slice) {
    Expr *expr = &slice->expr;
    Nodes source = expr_cone(expr, NODE(expr->source)), shared = 0;
    FOR_EACH_ITEM (i, slice_usable(slice) & ~NODE(expr->source)) {
        if (expr->nodes[i].op == OP_INPUT)
            continue;
        FOR_EACH_USE (use, slice->values[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            /* An operation with overflow is in the slice through its results. */
            if (LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMStructTypeKind && intrinsic_of(user) &&
                LLVMGetFirstUse(user))
                user = LLVMGetUser(LLVMGetFirstUse(user));
            uint8_t node = find_value(slice, user);
            if (node == NO_NODE || !(source & NODE(node))) {
                shared |= NODE(i);
                break;
            }
        }
    }
    expr->alive = expr_cone(expr, shared) & ~NODE(expr->source);
}

bool slice_take(Slice *slice, const Graph *graph, LLVMValueRef root, bool deep) {
    Cutter cutter = {slice, graph, .root = root};
    choose_operations(&cutter, deep ? DEEP_OPS : SHALLOW_OPS);
    if (!cutter.opened_count)
        return false;
    memset(slice, 0, sizeof(*slice));
    slice->lanes = value_lanes(root);
    slice->expr.source = add_value(&cutter, root, 0);
    if (slice->expr.source == NO_NODE)
        return false;
    if (!slice->lanes) {
        add_counter_bounds(&cutter);
        add_dominating_conditions(&cutter);
    }
    find_alive(slice);
    return true;
}

Nodes slice_usable(const Slice *slice) {
    Nodes usable = 0;
    for (unsigned i = 0; i < slice->expr.count; i++)
        usable |= slice->values[i] ? NODE(i) : 0;
    return usable;
}

static bool is_neighbour(const Cutter *cutter, LLVMValueRef value) {
    Node node;
    LLVMValueRef operands[3];
    if (find_value(cutter->slice, value) != NO_NODE ||
        map_get(&cutter->graph->numbers, value) == MAP_ABSENT ||
        !node_of_instruction(value, &node, operands) || value_lanes(value) != cutter->slice->lanes)
        return false;
    for (unsigned i = 0; i < op_info[node.op].arity; i++)
        if (!integer_constant(operands[i]) && find_value(cutter->slice, operands[i]) == NO_NODE)
            return false;
    return shim_dominates(cutter->graph->analysis, value, cutter->root);
}

void slice_find_defined(Slice *slice, const Graph *graph) {
    Expr *expr = &slice->expr;
    FOR_EACH_ITEM (i, expr_inputs(expr, width_mask(expr->count)))
        if (shim_is_defined(graph->analysis, slice->values[i], slice->values[expr->source]))
            expr->defined |= NODE(i);
}

void slice_enrich(Slice *slice, const Graph *graph) {
    Expr *expr = &slice->expr;
    Cutter cutter = {slice, graph, .root = slice->values[expr->source]};
    for (unsigned i = 0, added = 0; i < expr->count; i++) {
        unsigned seen = 0;
        if (!slice->values[i] || LLVMIsConstant(slice->values[i]))
            continue;
        FOR_EACH_USE (use, slice->values[i]) {
            if (seen++ == MAX_USES_SEEN || added == MAX_NEIGHBOURS)
                break;
            if (is_neighbour(&cutter, LLVMGetUser(use)))
                added += add_value(&cutter, LLVMGetUser(use), 1) != NO_NODE;
        }
    }
    find_alive(slice);
    slice_find_defined(slice, graph);
    FOR_EACH_ITEM (i, expr_inputs(expr, width_mask(expr->count)))
        if (expr->nodes[i].width != WIDTH_OPAQUE)
            expr->known[expr->nodes[i].value] =
                value_knowledge(graph, slice->values[i], cutter.root);
}
