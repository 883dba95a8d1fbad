/* Constant propagation: puts literals in place of variables, and folds what then has only literals.
 *
 * An edge counts only once its condition can hold, so a whole chain of branches that depend on each
 * other is settled in one run. A variable that may be unset varies, so its read stays, and traps.
 */
#include "passes.h"

#include <string.h>

/* A value's fact is 0 until it is reached, then a constant, and then VARIES. */
#define CONSTANT ((Fact)1 << 32)
#define VARIES ((Fact)1 << 33)

/* The nodes are the values, then the blocks, then the edges. The latter two are just reached or
 * not.
 */
typedef struct {
    const MtlcTac *tac;
    const Ssa *ssa;
    Lists readers; /* by value: statements */
    uint32_t first_block, first_edge;
} Constants;

static Fact constant(int32_t number) {
    return CONSTANT | (uint32_t)number;
}

static Fact join(Fact old, Fact added) {
    return old == added ? old : VARIES;
}

static Fact operand_fact(const Solver *solver, uint32_t i, unsigned side) {
    const Constants *constants = solver->problem;
    uint32_t value = constants->ssa->reads[i][side];
    return value == NONE ? constant(constants->tac->statements[i].operands[side].value)
                         : solver->facts[value];
}

static void take_exit(Solver *solver, uint32_t block, Exit exit) {
    const Constants *constants = solver->problem;
    if (constants->ssa->flow->blocks[block].successors[exit] != NONE)
        solver_raise(solver, constants->first_edge + edge_of(block, exit), true);
}

static void evaluate(Solver *solver, uint32_t i) {
    const Constants *constants = solver->problem;
    MtlcTacOp op = constants->tac->statements[i].op;
    Fact left = operand_fact(solver, i, 0), right = operand_fact(solver, i, 1);
    if (!left || !right)
        return;
    int32_t result = 0;
    if (op_assigns(op)) {
        bool known = left != VARIES && right != VARIES &&
                     op_evaluate(op, (int32_t)left, (int32_t)right, &result);
        solver_raise(solver, i, known ? constant(result) : VARIES);
    } else if (op == MTLC_TAC_IF) {
        uint32_t block = constants->ssa->flow->block_of[i];
        if (left != constant(0))
            take_exit(solver, block, EXIT_JUMP);
        if (left == constant(0) || left == VARIES)
            take_exit(solver, block, EXIT_FALL);
    }
}

static void follow_value(Solver *solver, uint32_t value) {
    const Constants *constants = solver->problem;
    const Ssa *ssa = constants->ssa;
    const Lists *entries = &ssa->flow->entries;
    FOR_EACH_LISTED (reader, &constants->readers, value)
        if (solver->facts[constants->first_block + ssa->flow->block_of[*reader]])
            evaluate(solver, *reader);
    FOR_EACH_LISTED (input, &ssa->inputs_of_value, value) {
        uint32_t merged = ssa->input_merges.items[*input];
        const Merge *merge = ssa_merge(ssa, merged);
        uint32_t edge =
            entries->items.items[entries->starts[merge->block] + *input - merge->first_input];
        if (solver->facts[constants->first_edge + edge])
            solver_raise(solver, merged, solver->facts[value]);
    }
}

static void follow_block(Solver *solver, uint32_t b) {
    const Constants *constants = solver->problem;
    const Block *block = &constants->ssa->flow->blocks[b];
    for (uint32_t i = block->first; i < block->end; i++)
        evaluate(solver, i);
    if (block->first == block->end || constants->tac->statements[block->end - 1].op != MTLC_TAC_IF)
        for (Exit exit = 0; exit < EXIT_COUNT; exit++)
            take_exit(solver, b, exit);
}

static void follow_edge(Solver *solver, uint32_t edge) {
    const Constants *constants = solver->problem;
    const Ssa *ssa = constants->ssa;
    const Block *from = &ssa->flow->blocks[edge_source(edge)];
    Exit exit = edge % EXIT_COUNT;
    solver_raise(solver, constants->first_block + from->successors[exit], true);
    FOR_EACH_LISTED (merged, &ssa->merges_in, from->successors[exit]) {
        uint32_t input = ssa_merge(ssa, *merged)->first_input + from->ranks[exit];
        solver_raise(solver, *merged, solver->facts[ssa->inputs.items[input]]);
    }
}

static void follow(Solver *solver, uint32_t node) {
    const Constants *constants = solver->problem;
    if (node < constants->first_block)
        follow_value(solver, node);
    else if (node < constants->first_edge)
        follow_block(solver, node - constants->first_block);
    else
        follow_edge(solver, node - constants->first_edge);
}

static bool rewrite(Statement *statement, uint32_t reads[2], const Fact *facts, Fact own) {
    bool changed = false;
    for (unsigned side = 0; side < 2; side++) {
        if (reads[side] == NONE || !(facts[reads[side]] & CONSTANT))
            continue;
        statement->operands[side] = (Operand){.value = (int32_t)facts[reads[side]]};
        reads[side] = NONE;
        changed = true;
    }
    if (statement->op <= MTLC_TAC_COPY || !(own & CONSTANT))
        return changed;
    statement->op = MTLC_TAC_COPY;
    statement->operands[0] = (Operand){.value = (int32_t)own};
    return true;
}

bool propagate_constants(Subject *subject) {
    if (subject->constants_are_done)
        return false;
    MtlcTac *tac = subject->tac;
    Ssa *ssa = subject_ssa(subject);
    uint32_t block_count = ssa->flow->start + 1;
    Constants constants = {tac, ssa, .first_block = ssa->count,
                           .first_edge = ssa->count + block_count};
    for (uint32_t i = 0; i < tac->count; i++)
        for (unsigned side = 0; side < 2; side++)
            if (ssa->reads[i][side] != NONE)
                lists_add(&constants.readers, ssa->reads[i][side], i);
    lists_close(&constants.readers, ssa->count);

    Solver solver = {.join = join, .follow = follow, .problem = &constants};
    solver_start(&solver, constants.first_edge + (size_t)block_count * EXIT_COUNT);
    solver_raise(&solver, ssa->unset, VARIES);
    solver_raise(&solver, ssa->unknown, VARIES);
    solver_raise(&solver, constants.first_block + ssa->flow->start, true);
    solver_run(&solver);

    bool changed = false;
    for (uint32_t i = 0; i < tac->count; i++)
        changed |= rewrite(&tac->statements[i], ssa->reads[i], solver.facts, solver.facts[i]);
    subject->constants_are_done = !memchr(ssa->read_blindly, true, tac->name_count);
    solver_destroy(&solver);
    lists_destroy(&constants.readers);
    return changed;
}
