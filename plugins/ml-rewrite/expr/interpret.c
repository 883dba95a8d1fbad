/* Runs expressions: on one input with poison, or on many at once without. */
#include "interpret.h"

uint64_t bits_reversed(uint64_t bits) {
    uint64_t reversed = 0;
    FOR_EACH_ITEM (bit, bits)
        reversed |= NODE(63 - bit);
    return reversed;
}

static bool holds(Op op, unsigned width, uint64_t a, uint64_t b) {
    return op_apply(op, width, a, b, 0);
}

static bool wraps(const Node *node, unsigned width, uint64_t a, uint64_t b, uint64_t result) {
    bool nuw = node->flags & FLAG_NUW, nsw = node->flags & FLAG_NSW;
    int64_t signed_result = as_signed(result, node->width);
    switch (node->op) {
    case OP_ADD:
        return (nuw && holds(OP_UADDO, width, a, b)) || (nsw && holds(OP_SADDO, width, a, b));
    case OP_SUB:
        return (nuw && a < b) || (nsw && holds(OP_SSUBO, width, a, b));
    case OP_MUL:
        return (nuw && holds(OP_UMULO, width, a, b)) || (nsw && holds(OP_SMULO, width, a, b));
    case OP_SHL:
        return (nuw && result >> b != a) || (nsw && signed_result >> b != as_signed(a, width));
    default:
        return (nuw && result != a) || (nsw && signed_result != as_signed(a, width));
    }
}

static bool makes_poison(const Node *node, unsigned width, uint64_t a, uint64_t b,
                         uint64_t result) {
    bool shifts = node->op >= OP_SHL && node->op <= OP_ASHR;
    if (shifts && b >= width)
        return true;
    if (!node->flags)
        return false;
    uint64_t sign = NODE(width - 1);
    if (node->flags & FLAG_EXACT)
        return ((shifts ? result << b : result * b) & width_mask(width)) != a;
    if (node->flags & FLAG_DISJOINT)
        return a & b;
    if (node->flags & FLAG_NNEG)
        return a & sign;
    if (node->flags & FLAG_SAMESIGN)
        return (a ^ b) & sign;
    if (node->flags & FLAG_EDGE)
        return a == (node->op == OP_ABS ? sign : 0);
    return wraps(node, width, a, b, result);
}

static bool traps(const Node *node, uint64_t a, uint64_t b) {
    return !b ||
           (node->op >= OP_SDIV && b == width_mask(node->width) && a == NODE(node->width - 1));
}

static unsigned operand_width(const Expr *expr, const Node *node) {
    return expr->nodes[node->args[op_info[node->op].arity - 1]].width;
}

bool expr_run(const Expr *expr, Nodes which, State *state) {
    FOR_EACH_ITEM (i, which) {
        const Node *node = &expr->nodes[i];
        unsigned arity = op_info[node->op].arity;
        if (node->op == OP_CONST)
            state->values[i] = node->value;
        if (!arity)
            continue;
        uint64_t x[3] = {0};
        Nodes read = 0;
        for (unsigned j = 0; j < arity; j++) {
            x[j] = state->values[node->args[j]];
            read |= node->op == OP_SELECT && j == (x[0] ? 2U : 1U) ? 0 : NODE(node->args[j]);
        }
        if (node->op >= OP_UDIV && node->op <= OP_SREM &&
            (state->poison & NODE(node->args[1]) || traps(node, x[0], x[1])))
            return false;
        unsigned width = operand_width(expr, node);
        uint64_t result = op_apply(node->op, width, x[0], x[1], x[2]) & width_mask(node->width);
        bool poison = state->poison & read || makes_poison(node, width, x[0], x[1], result);
        state->values[i] = result;
        state->poison = (state->poison & ~NODE(i)) | (Nodes)poison << i;
    }
    return true;
}

VECTORIZED static void apply_in_lanes(Op op, unsigned width, uint64_t mask, const uint64_t *a,
                                      const uint64_t *b, const uint64_t *c,
                                      uint64_t *restrict result) {
    switch (op) {
#define X(name, ...)                                                                               \
    case OP_##name:                                                                                \
        for (unsigned i = 0; i < LANES; i++)                                                       \
            result[i] = op_apply(OP_##name, width, a[i], b[i], c[i]) & mask;                       \
        break;
        OPS(X) /* NOLINT(bugprone-branch-clone) */
#undef X
    default:
        break;
    }
}

void lanes_apply(const Node *node, unsigned operand_width, const uint64_t *a, const uint64_t *b,
                 const uint64_t *c, uint64_t *result) {
    apply_in_lanes(node->op, operand_width, width_mask(node->width), a, b, c, result);
}

void lanes_run(const Expr *expr, unsigned index, Lanes *lanes) {
    const Node *node = &expr->nodes[index];
    if (op_info[node->op].arity)
        lanes_apply(node, operand_width(expr, node), lanes[node->args[0]], lanes[node->args[1]],
                    lanes[node->args[2]], lanes[index]);
    for (unsigned i = 0; node->op == OP_CONST && i < LANES; i++)
        lanes[index][i] = node->value;
}
