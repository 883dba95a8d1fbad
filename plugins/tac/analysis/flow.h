/* The control-flow graph. A block starts at the entry, at each label, and after each jump or
 * return.
 */
#ifndef MTLC_TAC_FLOW_H
#define MTLC_TAC_FLOW_H

#include "program.h"
#include "solver.h"

typedef enum { EXIT_FALL, EXIT_JUMP, EXIT_COUNT } Exit;

typedef struct {
    uint32_t first, end;             /* its statements */
    uint32_t successors[EXIT_COUNT]; /* NONE where it has no such exit, or falls off the end */
    uint32_t ranks[EXIT_COUNT];      /* the place of each exit in its successor's `entries` */
    bool reachable;
} Block;

/* After the program's blocks comes an empty one, the start, which falls into the first. So the
 * first is entered by an edge like any other, even if it is the head of a loop. */
typedef struct {
    const MtlcTac *tac;
    Block *blocks;
    uint32_t start;     /* also the number of the program's blocks */
    uint32_t *block_of; /* by statement */
    Lists entries;      /* by block: the edges into it */
} Flow;

static inline uint32_t edge_of(uint32_t block, Exit exit) {
    return block * EXIT_COUNT + exit;
}

static inline uint32_t edge_source(uint32_t edge) {
    return edge / EXIT_COUNT;
}

void flow_build(Flow *flow, const MtlcTac *tac);
void flow_destroy(Flow *flow);

/* Lists, by variable, the block of each assignment, and of each read that comes before any
 * assignment in its block. */
void flow_find_accesses(const Flow *flow, Lists *assigning, Lists *reading);

/* Each block's immediate dominator; NONE for the start and for what is unreachable. free() it. */
uint32_t *flow_find_dominators(const Flow *flow);

/* Lists, by block, the variables that are live on entry, in the order of `variables`. False if
 * there would be more than `limit` in all. */
bool flow_find_liveness(const Flow *flow, const Numbers *variables, size_t limit, Lists *live);

#endif
