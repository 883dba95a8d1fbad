/* The interpreter that filters candidates. It is quick rather than trusted: all that it lets
 * through is still proven. */
#ifndef MTLC_REWRITE_INTERPRET_H
#define MTLC_REWRITE_INTERPRET_H

#include "expr.h"

/* How many inputs a term of the search is evaluated on at once. */
#define LANES 48

/* A second copy of a function for wider vectors, chosen when the plugin is loaded. */
#ifdef __x86_64__
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

typedef uint64_t Lanes[LANES];

typedef struct {
    uint64_t values[MAX_NODES];
    Nodes poison;
} State;

static inline uint64_t clamp_signed(__int128 value, unsigned width) {
    int64_t most = (int64_t)(width_mask(width) >> 1);
    return (uint64_t)(value > most ? most : value < -most - 1 ? -most - 1 : (int64_t)value);
}

static inline bool overflows_signed(__int128 value, unsigned width) {
    return value != as_signed((uint64_t)value, width);
}

uint64_t bits_reversed(uint64_t bits);

/* The result before it is cut to its width, where `width` is that of the last operand. Where LLVM
 * has no value, any will do. */
__attribute__((always_inline)) static inline uint64_t op_apply(Op op, unsigned width, uint64_t a,
                                                               uint64_t b, uint64_t c) {
    uint64_t all = width_mask(width);
    int64_t x = as_signed(a, width), y = as_signed(b, width);
    // clang-format off
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SHL: return a << (b & 63);
    case OP_LSHR: return a >> (b & 63);
    case OP_ASHR: return (uint64_t)(x >> (b & 63));
    case OP_MUL: return a * b;
    case OP_UMIN: return a < b ? a : b;
    case OP_UMAX: return a > b ? a : b;
    case OP_SMIN: return x < y ? a : b;
    case OP_SMAX: return x > y ? a : b;
    case OP_USUBSAT: return a > b ? a - b : 0;
    case OP_UADDSAT: return a > all - b ? all : a + b;
    case OP_UDIV: return b ? a / b : 0;
    case OP_UREM: return b ? a % b : 0;
    case OP_SDIV: return !y || y == -1 ? -a : (uint64_t)(x / y);
    case OP_SREM: return !y || y == -1 ? 0 : (uint64_t)(x % y);
    case OP_SADDSAT: return clamp_signed((__int128)x + y, width);
    case OP_SSUBSAT: return clamp_signed((__int128)x - y, width);
    case OP_EQ: return a == b;
    case OP_NE: return a != b;
    case OP_UGT: return a > b;
    case OP_UGE: return a >= b;
    case OP_ULT: case OP_USUBO: return a < b;
    case OP_ULE: return a <= b;
    case OP_SGT: return x > y;
    case OP_SGE: return x >= y;
    case OP_SLT: return x < y;
    case OP_SLE: return x <= y;
    case OP_UADDO: return a > all - b;
    case OP_UMULO: return (unsigned __int128)a * b > all;
    case OP_SADDO: return overflows_signed((__int128)x + y, width);
    case OP_SSUBO: return overflows_signed((__int128)x - y, width);
    case OP_SMULO: return overflows_signed((__int128)x * y, width);
    case OP_UCMP: return (uint64_t)(a > b) - (a < b);
    case OP_SCMP: return (uint64_t)(x > y) - (x < y);
    case OP_SEXT: return (uint64_t)x;
    case OP_ABS: return x < 0 ? -a : a;
    case OP_CTPOP: return (uint64_t)__builtin_popcountll(a);
    case OP_CTLZ: return a ? (uint64_t)__builtin_clzll(a) + width - 64 : width;
    case OP_CTTZ: return a ? (uint64_t)__builtin_ctzll(a) : width;
    case OP_BSWAP: return __builtin_bswap64(a) >> (64 - width);
    case OP_REVERSE: return bits_reversed(a) >> (64 - width);
    case OP_SELECT: return a ? b : c;
    case OP_FSHL: return c % width ? a << c % width | b >> (width - c % width) : a;
    case OP_FSHR: return c % width ? b >> c % width | a << (width - c % width) : b;
    default: return a;
    }
    // clang-format on
}

/* Evaluates `which` of the nodes, but for inputs, whose values and poison the state must hold.
 * False if that is undefined behaviour. */
bool expr_run(const Expr *expr, Nodes which, State *state);
/* One operation in every lane, with no regard to poison. Unused operands must still be readable. */
void lanes_apply(const Node *node, unsigned operand_width, const uint64_t *a, const uint64_t *b,
                 const uint64_t *c, uint64_t *result);
/* The same for one node of an expression. */
void lanes_run(const Expr *expr, unsigned index, Lanes *lanes);

#endif
