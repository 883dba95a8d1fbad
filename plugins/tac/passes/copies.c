/* Copy propagation and common subexpressions, which both ask what is equal to what.
 *
 * Each value has a leader: the first value known to equal it. Another value can stand in for it
 * only while that one's variable still holds it, which also shows that it was computed. */
#include "passes.h"

#include <string.h>

typedef struct {
    MtlcTac *tac;
    Ssa *ssa;
    uint32_t *leaders; /* by value; NONE if it leads itself */
    Map expressions;   /* from an expression's hash to the last statement that computed it */
    bool changed;
} Equals;

static uint32_t leader_of(const Equals *equals, uint32_t value) {
    return equals->leaders[value] == NONE ? value : equals->leaders[value];
}

static bool is_at_hand(const Ssa *ssa, uint32_t value) {
    return ssa_is_exact(ssa, value) && !ssa->may_be_unset[value] &&
           ssa_current(ssa, ssa_variable(ssa, value)) == value;
}

static void read_instead(Equals *equals, uint32_t i, unsigned side, uint32_t value) {
    equals->ssa->reads[i][side] = value;
    equals->tac->statements[i].operands[side] =
        (Operand){.is_variable = true, .value = (int32_t)ssa_variable(equals->ssa, value)};
    equals->changed = true;
}

/* The value that a copy took, or NONE if this value is no copy of an exact one. */
static uint32_t copied_value(const Equals *equals, uint32_t value) {
    if (value >= equals->tac->count || equals->tac->statements[value].op != MTLC_TAC_COPY)
        return NONE;
    uint32_t source = equals->ssa->reads[value][0];
    return ssa_is_exact(equals->ssa, source) ? source : NONE;
}

static void note_copy(Equals *equals, uint32_t i) {
    if (copied_value(equals, i) != NONE)
        equals->leaders[i] = leader_of(equals, copied_value(equals, i));
}

static bool run_walk(Subject *subject, SsaVisitor *visit) {
    Ssa *ssa = subject_ssa(subject);
    Equals equals = {subject->tac, ssa, .leaders = numbers_create(ssa->count)};
    ssa_walk(ssa, visit, NULL, &equals);
    free(equals.leaders);
    free(equals.expressions.slots);
    return equals.changed;
}

/* ---- After `x = y`, a read of x reads y ------------------------------------------------------ */

static void visit_for_copies(void *context, uint32_t i) {
    Equals *equals = context;
    for (unsigned side = 0; side < 2; side++) {
        uint32_t value = equals->ssa->reads[i][side], source = copied_value(equals, value);
        if (source != NONE && is_at_hand(equals->ssa, leader_of(equals, value)))
            read_instead(equals, i, side, leader_of(equals, value));
        else if (source != NONE && is_at_hand(equals->ssa, source))
            read_instead(equals, i, side, source);
    }
    note_copy(equals, i);
}

bool propagate_copies(Subject *subject) {
    return run_walk(subject, visit_for_copies);
}

/* ---- After `x = a + b`, `y = a + b` becomes `y = x` ------------------------------------------ */

/* The first one did not trap, so the second would not. */
typedef struct {
    uint64_t op, operands[2];
} Expression;

/* False if the statement is no binary operation on literals and exact values. */
static bool expression_of(const Equals *equals, uint32_t i, Expression *expression) {
    const Statement *statement = &equals->tac->statements[i];
    uint64_t operands[2];
    for (unsigned side = 0; side < 2; side++) {
        uint32_t value = equals->ssa->reads[i][side];
        if (statement->op <= MTLC_TAC_COPY || (value != NONE && !ssa_is_exact(equals->ssa, value)))
            return false;
        operands[side] = value == NONE ? (uint32_t)statement->operands[side].value
                                       : (uint64_t)1 << 32 | leader_of(equals, value);
    }
    bool commutes = statement->op == MTLC_TAC_ADD || statement->op == MTLC_TAC_MULTIPLY ||
                    statement->op == MTLC_TAC_EQUAL || statement->op == MTLC_TAC_NOT_EQUAL;
    bool swap = commutes && operands[0] > operands[1];
    *expression = (Expression){statement->op, {operands[swap], operands[!swap]}};
    return true;
}

static void visit_for_subexpressions(void *context, uint32_t i) {
    Equals *equals = context;
    Expression own, other;
    if (expression_of(equals, i, &own)) {
        const void *key = map_key_of(hash_bytes(0, &own, sizeof(own)));
        size_t earlier = map_get(&equals->expressions, key);
        if (earlier != MAP_ABSENT && is_at_hand(equals->ssa, (uint32_t)earlier) &&
            expression_of(equals, (uint32_t)earlier, &other) &&
            !memcmp(&own, &other, sizeof(own))) {
            equals->tac->statements[i].op = MTLC_TAC_COPY;
            equals->ssa->reads[i][1] = NONE;
            read_instead(equals, i, 0, (uint32_t)earlier);
        } else {
            map_put(&equals->expressions, key, i);
        }
    }
    note_copy(equals, i);
}

bool share_subexpressions(Subject *subject) {
    return run_walk(subject, visit_for_subexpressions);
}
