/* Rules: rewrites that hold for any constants and for several widths, and so need no solver.
 * docs/ml-rewrite.md gives the file's format. */
#ifndef MTLC_REWRITE_RULES_H
#define MTLC_REWRITE_RULES_H

#include "expr.h"

#define RULES_VERSION 1
#define RULES_MAX_BYTES ((size_t)4 << 20)

/* One line of the file, at one choice of its widths. */
typedef struct {
    const char *name, *widths;
    unsigned line;
    uint64_t hash; /* of its name, by which the network knows it */
    enum { RULE_UNCHECKED, RULE_PROVEN, RULE_UNPROVEN } state;
    Expr expr;
} Rule;

typedef struct {
    VEC(Rule) all;
    VEC(size_t) by_op[OP_COUNT]; /* the rules that could fit a root of each operation */
    Pool pool;
} Rules;

/* False after setting `why`, which starts with the line's number and lasts as long as `rules`. */
bool rules_parse(Rules *rules, const char *text, const char **why);
void rules_destroy(Rules *rules);

/* The greatest unsigned value that a node of the expression can have, unless it is poison. */
typedef uint64_t Ceiling(void *context, uint8_t node);

/* Whether the rule fits the expression's source. If so, `result` is the expression with a target,
 * and with the inputs that must not be undef as `frozen`. */
bool rule_match(const Rule *rule, const Expr *expr, Ceiling *ceiling, void *context, Expr *result);

#endif
