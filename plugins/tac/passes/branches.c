/* The passes that change the shape of the control-flow graph. */
#include "passes.h"

/* `if 0` and a jump to the very next statement go, and `if` on any other literal becomes `goto`. */
bool fold_branches(Subject *subject) {
    MtlcTac *tac = subject->tac;
    uint32_t *labels = tac_find_labels(tac);
    bool *doomed = mem_alloc(tac->count, sizeof(*doomed)), changed = false;
    /* Backward, so that `next`, the next statement that does anything, is known. */
    for (uint32_t i = tac->count, next = tac->count; i-- > 0;) {
        Statement *statement = &tac->statements[i];
        const Operand *condition = &statement->operands[0];
        if (op_jumps(statement->op) && labels[statement->name] > i &&
            labels[statement->name] < next)
            doomed[i] = statement_reads(statement, 0) == NONE ||
                        !ssa_read_may_trap(subject_ssa(subject), i, 0);
        doomed[i] |= statement->op == MTLC_TAC_IF && !condition->is_variable && !condition->value;
        if (!doomed[i] && statement->op != MTLC_TAC_LABEL)
            next = i;
    }
    for (uint32_t i = 0; i < tac->count; i++) {
        Statement *statement = &tac->statements[i];
        if (statement->op == MTLC_TAC_IF && !statement->operands[0].is_variable) {
            statement->op = MTLC_TAC_GOTO;
            changed = true;
        }
    }
    free(labels);
    if (changed)
        subject_drop_analyses(subject);
    return subject_remove(subject, doomed) || changed;
}

bool remove_unreachable(Subject *subject) {
    const Flow *flow = subject_flow(subject);
    bool *doomed = mem_alloc(subject->tac->count, sizeof(*doomed));
    for (uint32_t i = 0; i < subject->tac->count; i++)
        doomed[i] = !flow->blocks[flow->block_of[i]].reachable;
    return subject_remove(subject, doomed);
}
