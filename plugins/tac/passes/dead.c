/* Removes assignments whose values nothing needs, however long the chain or loop that they feed.
 *
 * An assignment that may trap is needed for that alone: it may read a variable that is unset, or
 * divide by anything but a literal other than zero. */
#include "passes.h"

static bool may_trap(const Ssa *ssa, uint32_t i) {
    const Statement *statement = &ssa->flow->tac->statements[i];
    const Operand *divisor = &statement->operands[1];
    return ssa_read_may_trap(ssa, i, 0) || ssa_read_may_trap(ssa, i, 1) ||
           (statement->op == MTLC_TAC_DIVIDE && (divisor->is_variable || divisor->value == 0));
}

/* Backward: a needed value needs all that it is made from. */
static void follow_needed(Solver *solver, uint32_t value) {
    const Ssa *ssa = solver->problem;
    if (!ssa_is_exact(ssa, value))
        return;
    const Merge *merge = ssa_merge(ssa, value);
    const uint32_t *sources = merge ? &ssa->inputs.items[merge->first_input] : ssa->reads[value];
    uint32_t count = merge ? lists_count(&ssa->flow->entries, merge->block) : 2;
    for (uint32_t i = 0; i < count; i++)
        if (sources[i] != NONE)
            solver_raise(solver, sources[i], true);
}

bool remove_dead_assignments(Subject *subject) {
    const MtlcTac *tac = subject->tac;
    const Ssa *ssa = subject_ssa(subject);
    Solver solver = {.follow = follow_needed, .problem = ssa};
    solver_start(&solver, ssa->count);
    for (uint32_t i = 0; i < tac->count; i++) {
        const Statement *statement = &tac->statements[i];
        if (!op_assigns(statement->op) || may_trap(ssa, i) || ssa->read_blindly[statement->name])
            solver_raise(&solver, i, true);
    }
    solver_run(&solver);

    bool *doomed = mem_alloc(tac->count, sizeof(*doomed));
    for (uint32_t i = 0; i < tac->count; i++) {
        const Statement *statement = &tac->statements[i];
        bool copies_itself =
            statement->op == MTLC_TAC_COPY && statement_reads(statement, 0) == statement->name;
        doomed[i] = !solver.facts[i] || (copies_itself && !may_trap(ssa, i));
    }
    solver_destroy(&solver);
    return subject_remove(subject, doomed);
}
