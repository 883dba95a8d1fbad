/* The passes. Each keeps a program's outcome: the value that it returns, the reason and the line of
 * its trap, that it falls off the end, or that it never stops. None adds a statement.
 *
 * A pass returns whether it changed the program. It keeps the analyses true, or else drops them. */
#ifndef MTLC_TAC_PASSES_H
#define MTLC_TAC_PASSES_H

#include "ssa.h"

/* A program, and its analyses once someone has asked for them. Start it at {tac}. */
typedef struct {
    MtlcTac *tac;
    Flow flow;
    Ssa ssa;
    /* Constant propagation saw every value plainly, and no other pass makes a new constant. */
    bool constants_are_done;
} Subject;

const Flow *subject_flow(Subject *subject);
Ssa *subject_ssa(Subject *subject);
void subject_drop_analyses(Subject *subject);
/* As tac_remove. */
bool subject_remove(Subject *subject, bool *doomed);

bool propagate_constants(Subject *subject);
bool fold_branches(Subject *subject);
bool remove_unreachable(Subject *subject);
bool share_subexpressions(Subject *subject);
bool propagate_copies(Subject *subject);
bool remove_dead_assignments(Subject *subject);

#endif
