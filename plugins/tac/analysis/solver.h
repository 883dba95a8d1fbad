/* The one dataflow solver. Every analysis is a graph of numbered nodes, each with a fact that
 * starts at 0 and only rises. The analysis says how two facts join, and what follows when a node's
 * fact has risen; that decides its direction.
 *
 * It ends because no fact can rise for ever, and it touches only the nodes whose facts do rise. */
#ifndef MTLC_TAC_SOLVER_H
#define MTLC_TAC_SOLVER_H

#include "lists.h"

typedef uint64_t Fact;

typedef struct Solver {
    /* NULL where facts are sets of bits, which join by union. */
    Fact (*join)(Fact old, Fact added);
    /* Raises the facts that follow from this node's. */
    void (*follow)(struct Solver *solver, uint32_t node);
    const void *problem;

    size_t node_count;
    Fact *facts;
    bool *is_waiting;
    Numbers waiting;
    Numbers risen; /* the nodes whose facts are not 0 */
} Solver;

/* The caller has set the first three fields, and the rest to zero. */
void solver_start(Solver *solver, size_t node_count);
void solver_raise(Solver *solver, uint32_t node, Fact fact);
/* Follows what was raised until nothing changes. */
void solver_run(Solver *solver);
/* Puts every fact back to 0. */
void solver_clear(Solver *solver);
void solver_destroy(Solver *solver);

#endif
