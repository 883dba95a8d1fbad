/* Which value each read of a variable sees: static single assignment, kept beside the program.
 *
 * A fact for every variable at every block would take their product in time and memory. Here a fact
 * belongs to a value, and goes straight from where that is made to where it is read.
 *
 * A value is an assignment, which has its statement's number; a merge, where paths meet that bring
 * different values of a variable; `unset`, which every variable has at the start; or `unknown`.
 *
 * Jumps can be so tangled that a variable would need a merge in most blocks. Past a budget it gets
 * none, and is `untracked`: where its value is not plain, a read sees `unknown` if some assignment
 * must have come before, and otherwise `unset`. That costs precision, never correctness. */
#ifndef MTLC_TAC_SSA_H
#define MTLC_TAC_SSA_H

#include "flow.h"

typedef struct {
    uint32_t variable, block;
    uint32_t first_input; /* it has one for each of the block's entries */
} Merge;

typedef enum {
    TRACKED,
    UNTRACKED,
    UNTRACKED_SINGLE, /* it has one assignment, which is its value wherever that must have run */
} Tracking;

typedef struct {
    const Flow *flow;
    uint32_t unset, unknown, first_merge, count;

    uint32_t (*reads)[2]; /* by statement and side; NONE for a literal, and in unreachable code */
    VEC(Merge) merges;
    Lists merges_in;       /* by block, as values */
    Numbers inputs;        /* the value that comes by an edge; NONE if the edge is unreachable */
    Numbers input_merges;  /* by input, as a value */
    Lists inputs_of_value; /* by value: the inputs that it is */
    bool *may_be_unset;    /* by value */

    uint8_t *tracking;  /* by variable */
    bool *read_blindly; /* by variable: some read does not know which assignment it sees */
    uint32_t *dominators;
    Numbers order; /* the reachable blocks, each dominator's subtree after it */

    /* During a walk. */
    uint32_t *current; /* by variable */
    uint32_t block;
} Ssa;

void ssa_build(Ssa *ssa, const Flow *flow);
void ssa_destroy(Ssa *ssa);

/* Sets `merges` and `tracking`, from `dominators`. */
void ssa_place_merges(Ssa *ssa);

/* NULL unless the value is a merge. */
const Merge *ssa_merge(const Ssa *ssa, uint32_t value);
/* Whether it stands for one value, and not for whatever the variable may hold. */
bool ssa_is_exact(const Ssa *ssa, uint32_t value);
/* The variable that an exact value is assigned to. */
uint32_t ssa_variable(const Ssa *ssa, uint32_t value);
/* Whether reading this operand may trap. */
bool ssa_read_may_trap(const Ssa *ssa, uint32_t statement, unsigned side);

/* Visits each reachable statement, after all those that must run before it. `leave`, which may be
 * NULL, is told of the end of each block. */
typedef void SsaVisitor(void *context, uint32_t number);
void ssa_walk(Ssa *ssa, SsaVisitor *visit, SsaVisitor *leave, void *context);
/* In a visitor: the value that a read of this variable would see. */
uint32_t ssa_current(const Ssa *ssa, uint32_t variable);

#endif
