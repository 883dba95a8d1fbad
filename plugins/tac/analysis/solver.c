#include "solver.h"

/* A wave is large if it has more than one node in this many. */
#define LARGE_WAVE 64

void solver_start(Solver *solver, size_t node_count) {
    solver->node_count = node_count;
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

/* The time goes on waiting for memory. The nodes of one wave do not wait for each other, and a
 * large wave is taken in the order in which its nodes lie. */
void solver_run(Solver *solver) {
    Numbers wave = {0};
    while (solver->waiting.count) {
        Numbers empty = wave;
        wave = solver->waiting;
        solver->waiting = empty;
        if (wave.count > solver->node_count / LARGE_WAVE) {
            wave.count = 0;
            for (uint32_t node = 0; node < solver->node_count; node++)
                if (solver->is_waiting[node])
                    wave.items[wave.count++] = node;
        }
        for (size_t i = 0; i < wave.count; i++) {
            solver->is_waiting[wave.items[i]] = false;
            solver->follow(solver, wave.items[i]);
        }
        wave.count = 0;
    }
    free(wave.items);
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
