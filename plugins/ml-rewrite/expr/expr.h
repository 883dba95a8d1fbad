/* Expressions over integers of up to 64 bits: what synthesis, rules and proofs all speak.
 *
 * An operation means what LLVM's of that name means, poison included. Equal nodes are one node, and
 * a node's operands stand before it. An Expr holds no pointers, so it may be copied and compared as
 * bytes. */
#ifndef MTLC_REWRITE_EXPR_H
#define MTLC_REWRITE_EXPR_H

#include "base.h"

#define MAX_NODES 64
#define MAX_INPUTS 10
#define NO_NODE 0xff
/* The width of a pointer or a float, which an expression can only select. */
#define WIDTH_OPAQUE 65

/* A set of nodes. */
typedef uint64_t Nodes;
#define NODE(index) ((Nodes)1 << (index))
#define FOR_EACH_ITEM(index, set)                                                                  \
    for (uint64_t index##_rest = (set), (index) = 0;                                               \
         index##_rest && ((index) = (uint64_t)__builtin_ctzll(index##_rest), 1);                   \
         index##_rest &= index##_rest - 1)

/* Operation, name, operands, the one that takes them the other way round, x86-64 bytes, cycles. */
// clang-format off
#define OPS(X) \
    X(INPUT,   "",        0, INPUT,   0,  0) X(SYMBOL,  "",        0, INPUT,   0,  0) \
    X(CONST,   "",        0, INPUT,   0,  0) \
    X(ADD,     "add",     2, ADD,     2,  1) X(SUB,     "sub",     2, INPUT,   2,  1) \
    X(AND,     "and",     2, AND,     2,  1) X(OR,      "or",      2, OR,      2,  1) \
    X(XOR,     "xor",     2, XOR,     2,  1) X(SHL,     "shl",     2, INPUT,   2,  1) \
    X(LSHR,    "lshr",    2, INPUT,   2,  1) X(ASHR,    "ashr",    2, INPUT,   2,  1) \
    X(MUL,     "mul",     2, MUL,     3,  3) X(UMIN,    "umin",    2, UMIN,    5,  2) \
    X(UMAX,    "umax",    2, UMAX,    5,  2) X(SMIN,    "smin",    2, SMIN,    5,  2) \
    X(SMAX,    "smax",    2, SMAX,    5,  2) X(USUBSAT, "usubsat", 2, INPUT,   7,  2) \
    X(UADDSAT, "uaddsat", 2, UADDSAT, 8,  2) X(UDIV,    "udiv",    2, INPUT,   6, 20) \
    X(UREM,    "urem",    2, INPUT,   7, 20) X(SDIV,    "sdiv",    2, INPUT,   6, 20) \
    X(SREM,    "srem",    2, INPUT,   7, 20) X(SADDSAT, "saddsat", 2, SADDSAT, 16, 4) \
    X(SSUBSAT, "ssubsat", 2, INPUT,  16,  4) \
    X(EQ,      "eq",      2, EQ,      2,  1) X(NE,      "ne",      2, NE,      2,  1) \
    X(UGT,     "ugt",     2, ULT,     2,  1) X(UGE,     "uge",     2, ULE,     2,  1) \
    X(ULT,     "ult",     2, UGT,     2,  1) X(ULE,     "ule",     2, UGE,     2,  1) \
    X(SGT,     "sgt",     2, SLT,     2,  1) X(SGE,     "sge",     2, SLE,     2,  1) \
    X(SLT,     "slt",     2, SGT,     2,  1) X(SLE,     "sle",     2, SGE,     2,  1) \
    X(UADDO,   "uaddo",   2, UADDO,   3,  1) X(USUBO,   "usubo",   2, INPUT,   3,  1) \
    X(UMULO,   "umulo",   2, UMULO,   6,  4) X(SADDO,   "saddo",   2, SADDO,   3,  1) \
    X(SSUBO,   "ssubo",   2, INPUT,   3,  1) X(SMULO,   "smulo",   2, SMULO,   4,  4) \
    X(UCMP,    "ucmp",    2, INPUT,   9,  3) X(SCMP,    "scmp",    2, INPUT,  11,  3) \
    X(ZEXT,    "zext",    1, INPUT,   2,  1) X(SEXT,    "sext",    1, INPUT,   2,  1) \
    X(TRUNC,   "trunc",   1, INPUT,   0,  0) X(ABS,     "abs",     1, INPUT,   7,  2) \
    X(CTPOP,   "ctpop",   1, INPUT,  40, 10) X(CTLZ,    "ctlz",    1, INPUT,   9,  4) \
    X(CTTZ,    "cttz",    1, INPUT,   6,  3) X(BSWAP,   "bswap",   1, INPUT,   2,  1) \
    X(REVERSE, "reverse", 1, INPUT,  60, 12) \
    X(SELECT,  "select",  3, INPUT,   3,  1) X(FSHL,    "fshl",    3, INPUT,   3,  2) \
    X(FSHR,    "fshr",    3, INPUT,   3,  2)
// clang-format on

/* A SYMBOL is an input of a rule that only a constant matches. */
typedef enum {
#define X(op, ...) OP_##op,
    OPS(X)
#undef X
        OP_COUNT
} Op;

typedef struct {
    const char *name;
    uint8_t arity, swapped; /* OP_INPUT where the operands cannot change places */
    uint8_t bytes, cycles;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

/* What makes an operation give poison. EDGE is the second argument of abs, ctlz and cttz. */
enum {
    FLAG_NUW = 1,
    FLAG_NSW = 2,
    FLAG_EXACT = 4,
    FLAG_DISJOINT = 8,
    FLAG_NNEG = 16,
    FLAG_SAMESIGN = 32,
    FLAG_EDGE = 64,
};
#define FLAG_COUNT 7
extern const char *const flag_names[FLAG_COUNT];

typedef struct {
    uint64_t value; /* a constant's, or the number of an input */
    uint8_t op, width, flags, unused[2];
    uint8_t args[3];
} Node;

/* Unless it is poison, an input has these bits, and lies from `low` to `low + span`, wrapping. */
typedef struct {
    uint64_t zeros, ones, low, span;
} Knowledge;

typedef struct {
    Node nodes[MAX_NODES];
    Knowledge known[MAX_INPUTS];
    /* Conditions that are true wherever the source runs, unless one of their inputs is poison. */
    Nodes facts;
    Nodes alive;   /* what other code needs in any case */
    Nodes defined; /* inputs that are neither poison nor undef */
    Nodes frozen;  /* inputs that the target must freeze */
    uint8_t count, input_count;
    uint8_t source, target;
    uint8_t unused[4];
} Expr;

typedef enum { GOAL_SIZE, GOAL_SPEED } Goal;

static inline uint64_t width_mask(unsigned width) {
    return width >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << width) - 1;
}

static inline int64_t as_signed(uint64_t value, unsigned width) {
    return width >= 64 ? (int64_t)value : (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline bool op_is_compare(Op op) {
    return op >= OP_EQ && op <= OP_SLE;
}

/* Whether it leaves its one bit in the processor's flags. */
static inline bool op_is_test(Op op) {
    return op >= OP_EQ && op <= OP_SMULO;
}

static inline bool op_is_cast(Op op) {
    return op >= OP_ZEXT && op <= OP_TRUNC;
}

/* The flags that it can have. */
unsigned op_flags(Op op);

/* These give NO_NODE if the expression is full or an operand is NO_NODE. */
uint8_t expr_add(Expr *expr, Node node);
uint8_t expr_constant(Expr *expr, unsigned width, uint64_t value);
uint8_t expr_input(Expr *expr, Op op, unsigned width);
uint8_t expr_binary(Expr *expr, Op op, uint8_t a, uint8_t b);

/* The nodes, and all that they are made of. */
Nodes expr_cone(const Expr *expr, Nodes nodes);
Nodes expr_inputs(const Expr *expr, Nodes among);
/* The inputs that `root` reads more than once, each of which could be undef in two ways. */
Nodes expr_repeated_inputs(const Expr *expr, uint8_t root);

/* Equal for nodes that are the same but for flags, wherever they stand. */
uint64_t expr_hash(const Expr *expr, uint8_t root);
uint64_t knowledge_ceiling(const Knowledge *known, unsigned width);

/* An estimate that guides the search. Only the code generator's own figures decide. */
unsigned op_cost(Goal goal, const Node *node, const Node *const operands[3]);
unsigned expr_node_cost(const Expr *expr, Goal goal, unsigned index);
/* Of what lives for the sake of `root` alone. */
unsigned expr_cost(const Expr *expr, Goal goal, uint8_t root);

/* Adds "SOURCE if FACT, FACT => TARGET", as the rules file has it. */
void expr_print(Buffer *text, const Expr *expr);

#endif
