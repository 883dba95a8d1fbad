/* Making, walking, pricing and printing expressions. */
#include "expr.h"

#include <string.h>

const OpInfo op_info[OP_COUNT] = {
#define X(op, name, arity, swapped, bytes, cycles) {name, arity, OP_##swapped, bytes, cycles},
    OPS(X)
#undef X
};

const char *const flag_names[FLAG_COUNT] = {"nuw",  "nsw",      "exact", "disjoint",
                                            "nneg", "samesign", "edge"};

unsigned op_flags(Op op) {
    static const uint8_t allowed[OP_COUNT] = {[OP_ADD] = FLAG_NUW | FLAG_NSW,
                                              [OP_SUB] = FLAG_NUW | FLAG_NSW,
                                              [OP_MUL] = FLAG_NUW | FLAG_NSW,
                                              [OP_SHL] = FLAG_NUW | FLAG_NSW,
                                              [OP_TRUNC] = FLAG_NUW | FLAG_NSW,
                                              [OP_LSHR] = FLAG_EXACT,
                                              [OP_ASHR] = FLAG_EXACT,
                                              [OP_UDIV] = FLAG_EXACT,
                                              [OP_SDIV] = FLAG_EXACT,
                                              [OP_OR] = FLAG_DISJOINT,
                                              [OP_ZEXT] = FLAG_NNEG,
                                              [OP_ABS] = FLAG_EDGE,
                                              [OP_CTLZ] = FLAG_EDGE,
                                              [OP_CTTZ] = FLAG_EDGE};
    return op_is_compare(op) ? FLAG_SAMESIGN : allowed[op];
}

/* Constants go last, and otherwise the earlier operand first. */
static void order_operands(const Expr *expr, Node *node) {
    if (op_info[node->op].swapped == OP_INPUT)
        return;
    uint8_t a = node->args[0], b = node->args[1];
    bool a_fixed = expr->nodes[a].op == OP_CONST || expr->nodes[a].op == OP_SYMBOL;
    bool b_fixed = expr->nodes[b].op == OP_CONST || expr->nodes[b].op == OP_SYMBOL;
    if (a_fixed == b_fixed ? a <= b : b_fixed)
        return;
    node->op = op_info[node->op].swapped;
    node->args[0] = b;
    node->args[1] = a;
}

uint8_t expr_add(Expr *expr, Node node) {
    for (unsigned i = 0; i < COUNT_OF(node.args); i++) {
        if (i >= op_info[node.op].arity)
            node.args[i] = 0;
        else if (node.args[i] == NO_NODE)
            return NO_NODE;
    }
    order_operands(expr, &node);
    for (uint8_t i = 0; i < expr->count; i++)
        if (memcmp(&expr->nodes[i], &node, sizeof(node)) == 0)
            return i;
    if (expr->count == MAX_NODES)
        return NO_NODE;
    expr->nodes[expr->count] = node;
    return expr->count++;
}

uint8_t expr_constant(Expr *expr, unsigned width, uint64_t value) {
    return expr_add(expr, (Node){value & width_mask(width), OP_CONST, .width = (uint8_t)width});
}

uint8_t expr_input(Expr *expr, Op op, unsigned width) {
    if (expr->input_count == MAX_INPUTS || expr->count == MAX_NODES)
        return NO_NODE;
    expr->known[expr->input_count] = (Knowledge){.span = width_mask(width)};
    return expr_add(expr, (Node){expr->input_count++, op, .width = (uint8_t)width});
}

uint8_t expr_binary(Expr *expr, Op op, uint8_t a, uint8_t b) {
    if (a == NO_NODE)
        return NO_NODE;
    return expr_add(
        expr, (Node){.op = op, .width = op_is_test(op) ? 1 : expr->nodes[a].width, .args = {a, b}});
}

Nodes expr_cone(const Expr *expr, Nodes nodes) {
    for (unsigned i = expr->count; i-- > 0;)
        for (unsigned j = 0; nodes & NODE(i) && j < op_info[expr->nodes[i].op].arity; j++)
            nodes |= NODE(expr->nodes[i].args[j]);
    return nodes;
}

Nodes expr_inputs(const Expr *expr, Nodes among) {
    Nodes inputs = 0;
    FOR_EACH_ITEM (i, among)
        inputs |= expr->nodes[i].op == OP_INPUT ? NODE(i) : 0;
    return inputs;
}

Nodes expr_repeated_inputs(const Expr *expr, uint8_t root) {
    Nodes once = NODE(root), again = 0;
    for (unsigned i = root + 1U; i-- > 0;) {
        for (unsigned j = 0; once & NODE(i) && j < op_info[expr->nodes[i].op].arity; j++) {
            Nodes operand = NODE(expr->nodes[i].args[j]);
            again |= once & operand || again & NODE(i) ? operand : 0;
            once |= operand;
        }
    }
    return expr_inputs(expr, again);
}

uint64_t expr_hash(const Expr *expr, uint8_t root) {
    uint64_t hashes[MAX_NODES] = {0};
    FOR_EACH_ITEM (i, expr_cone(expr, NODE(root))) {
        const Node *node = &expr->nodes[i];
        uint64_t parts[] = {node->value, node->op, node->width, 0, 0, 0};
        for (unsigned j = 0; j < op_info[node->op].arity; j++)
            parts[op_info[node->op].swapped == node->op ? 3 : 3 + j] += hashes[node->args[j]];
        hashes[i] = hash_bytes(0, parts, sizeof(parts));
    }
    return hashes[root];
}

uint64_t knowledge_ceiling(const Knowledge *known, unsigned width) {
    uint64_t all = width_mask(width), by_bits = all & ~known->zeros;
    uint64_t by_range = known->span <= all - known->low ? known->low + known->span : all;
    return by_bits < by_range ? by_bits : by_range;
}

/* ---- Cost ----------------------------------------------------------------------------------- */

static bool fits_bits(const Node *constant, unsigned bits) {
    int64_t value = as_signed(constant->value, constant->width);
    return value == as_signed((uint64_t)value, bits);
}

static unsigned bytes_to_load(const Node *constant) {
    if (!constant->value || constant->width <= 8)
        return 2;
    if (fits_bits(constant, 8))
        return 3;
    return constant->value <= UINT32_MAX ? 5 : fits_bits(constant, 32) ? 7 : 10;
}

static unsigned bytes_of_constant(Op op, const Node *constant, unsigned position) {
    uint64_t value = constant->value, all = width_mask(constant->width);
    bool is_immediate = op_is_compare(op) || (op >= OP_ADD && op <= OP_MUL && position == 1) ||
                        (op >= OP_FSHL && position == 2);
    if (!is_immediate)
        return op == OP_SUB && !value ? 0 : bytes_to_load(constant);
    if ((op_is_compare(op) && (!value || (op == OP_SGT && value == all))) ||
        (op == OP_XOR && value == all) || (op == OP_ADD && (value == 1 || value == all)) ||
        (op >= OP_SHL && op <= OP_ASHR && value == 1) || (op == OP_AND && value == UINT32_MAX))
        return 0;
    if (fits_bits(constant, 8) || (op == OP_AND && (value == UINT8_MAX || value == UINT16_MAX)))
        return 1;
    if (fits_bits(constant, 32) || (op == OP_AND && value <= UINT32_MAX))
        return constant->width == 16 ? 2 : 4;
    /* The high bits are tested by shifting. */
    if ((op == OP_UGT && !(value & (value + 1))) || (op == OP_ULT && !(value & (value - 1))))
        return 4;
    return bytes_to_load(constant);
}

/* A truncation to one bit is a test too. */
static bool sets_flags(const Node *node) {
    return op_is_test(node->op) || (node->op == OP_TRUNC && node->width == 1);
}

/* The arithmetic before it has compared its result with zero already. */
static bool is_free_test(const Node *node, const Node *const operands[3]) {
    return (node->op == OP_EQ || node->op == OP_NE) && operands[1]->op == OP_CONST &&
           !operands[1]->value && operands[0]->op >= OP_ADD && operands[0]->op <= OP_XOR;
}

static unsigned op_bytes(const Node *node, const Node *const operands[3]) {
    enum { SET_FROM_FLAGS = 3, TEST_A_BYTE = 3, MOVE_A_COUNT = 2 };
    Op op = node->op;
    if (is_free_test(node, operands))
        return 0;
    if (op == OP_TRUNC)
        return node->width == 1 ? TEST_A_BYTE + 1 : 0;
    if (op == OP_SELECT && node->width == 1 &&
        (operands[1]->op == OP_CONST || operands[2]->op == OP_CONST))
        op = OP_AND;
    /* One more for each operation stands for the copies that two-address code needs. */
    unsigned bytes = op_info[op].bytes + 1U;
    unsigned width = op_is_test(op) ? operands[0]->width : node->width;
    if (op_is_cast(op))
        bytes += op == OP_ZEXT ? operands[0]->width != 32 : operands[0]->width == 1 ? 3 : 1;
    else
        bytes += width > 32 ? 1 + (op >= OP_UMIN && op <= OP_UADDSAT) : 0;
    bytes += op >= OP_SHL && op <= OP_ASHR && operands[1]->op != OP_CONST ? MOVE_A_COUNT : 0;
    for (unsigned i = 0; i < op_info[node->op].arity; i++) {
        bool is_condition = op == OP_SELECT && i == 0;
        if (operands[i]->op == OP_CONST)
            bytes += operands[i]->width == 1 ? 0 : bytes_of_constant(op, operands[i], i);
        else if (sets_flags(operands[i]) != is_condition)
            bytes += is_condition ? TEST_A_BYTE : SET_FROM_FLAGS;
    }
    return bytes;
}

/* In thirds of a cycle, so that a free operation still costs something. */
static unsigned op_time(const Node *node, const Node *const operands[3]) {
    enum { BY_MULTIPLYING = 6 };
    bool divides = node->op >= OP_UDIV && node->op <= OP_SREM;
    unsigned cycles = op_info[node->op].cycles;
    if (divides && operands[1]->op == OP_CONST)
        cycles = BY_MULTIPLYING;
    else if (divides && node->width > 32)
        cycles *= 2;
    for (unsigned i = 0; i < op_info[node->op].arity; i++)
        cycles += op_is_test(operands[i]->op) && !(node->op == OP_SELECT && i == 0);
    return 3 * cycles + 1;
}

unsigned op_cost(Goal goal, const Node *node, const Node *const operands[3]) {
    if (!op_info[node->op].arity)
        return 0;
    return goal == GOAL_SIZE ? op_bytes(node, operands) : op_time(node, operands);
}

unsigned expr_node_cost(const Expr *expr, Goal goal, unsigned index) {
    const Node *nodes = expr->nodes, *node = &nodes[index];
    const Node *operands[3] = {&nodes[node->args[0]], &nodes[node->args[1]], &nodes[node->args[2]]};
    return op_cost(goal, node, operands);
}

unsigned expr_cost(const Expr *expr, Goal goal, uint8_t root) {
    /* A bit that is not in the flags must be tested by the branch that is likely to follow. */
    const Node *top = &expr->nodes[root];
    bool is_flag = sets_flags(top) || top->op == OP_CONST;
    unsigned cost = goal == GOAL_SIZE && top->width == 1 && !is_flag ? 2 : 0;
    FOR_EACH_ITEM (i, expr_cone(expr, NODE(root)) & ~expr->alive)
        cost += expr_node_cost(expr, goal, (unsigned)i);
    return cost;
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void print_node(Buffer *text, const Expr *expr, uint8_t index) {
    const Node *node = &expr->nodes[index];
    if (node->op == OP_CONST)
        buffer_printf(text, "%lld",
                      (long long)as_signed(node->value, node->width == 1 ? 64 : node->width));
    else if (!op_info[node->op].arity)
        buffer_printf(text, "%c", (node->op == OP_INPUT ? 'a' : 'C') + (int)node->value);
    buffer_printf(text, "%s", op_info[node->op].name);
    FOR_EACH_ITEM (flag, node->flags)
        buffer_printf(text, ".%s", flag_names[flag]);
    if (node->width == WIDTH_OPAQUE && node->op == OP_INPUT)
        buffer_printf(text, ":any");
    else if (!op_info[node->op].arity || (node->op >= OP_UCMP && node->op <= OP_TRUNC))
        buffer_printf(text, ":%u", node->width);
    for (unsigned i = 0; i < op_info[node->op].arity; i++) {
        buffer_printf(text, i ? ", " : "(");
        print_node(text, expr, node->args[i]);
    }
    buffer_printf(text, "%s", op_info[node->op].arity ? ")" : "");
}

void expr_print(Buffer *text, const Expr *expr) {
    const char *lead = " if ";
    print_node(text, expr, expr->source);
    FOR_EACH_ITEM (fact, expr->facts) {
        buffer_printf(text, "%s", lead);
        print_node(text, expr, (uint8_t)fact);
        lead = ", ";
    }
    buffer_printf(text, " => ");
    print_node(text, expr, expr->target);
}
