#include "solver.h"

void solver_start(Solver *solver, size_t node_count) {
    solver->facts = mem_alloc(node_count, sizeof(*solver->facts));
    solver->is_waiting = mem_alloc(node_count, sizeof(*solver->is_waiting));
}

void solver_raise(Solver *solver, uint32_t node, Fact fact) {
    Fact old = solver->facts[node];
    Fact joined = old && fact && solver->join ? solver->join(old, fact) : old | fact;
    if (joined == old)
        return;
    solver->facts[node] = joined;
    if (!old)
        VEC_PUSH(solver->risen, node);
    if (!solver->is_waiting[node])
        VEC_PUSH(solver->waiting, node);
    solver->is_waiting[node] = true;
}

void solver_run(Solver *solver) {
    while (solver->waiting.count) {
        uint32_t node = solver->waiting.items[--solver->waiting.count];
        solver->is_waiting[node] = false;
        solver->follow(solver, node);
    }
}

void solver_clear(Solver *solver) {
    while (solver->risen.count)
        solver->facts[solver->risen.items[--solver->risen.count]] = 0;
}

void solver_destroy(Solver *solver) {
    free(solver->facts);
    free(solver->is_waiting);
    free(solver->waiting.items);
    free(solver->risen.items);
}
