/* What lowering must know of a function's control flow, so that it can write SSA form at once. That
 * is half as many instructions as loads and stores would be, and no pass has to remove them. */
#ifndef MTLC_API_FLOW_H
#define MTLC_API_FLOW_H

#include "program.h"

/* A bit for each promoted variable. Those past the first 64 stay in memory, which keeps the cost
 * linear; the optimizer promotes them. */
typedef uint64_t Slots;
#define SLOT_COUNT 64

typedef struct {
    int first, end;    /* ops */
    int successors[2]; /* the next block and the label's, or NO_INDEX */
    int rank;          /* in `order`, or NO_INDEX if it never runs */
    int predecessors;  /* an edge, or NO_INDEX */
    int next_edge[2];  /* edge 2 * b + i leaves block b for its successor i */
    int dominator;     /* the immediate one */
    int tree_start, tree_size, tree_next;
    int seen_from;
    Slots assigned, live, phis;
} FlowBlock;

/* Start it at {0}. It can be used for one function after another. */
typedef struct {
    VEC(FlowBlock) blocks;
    VEC(int) order; /* the blocks that can run, in reverse postorder */
    VEC(int) stack;
    VEC(int) slots; /* by variable; NO_INDEX for one in memory */
    int slot_count;
    /* Temporaries that are used where some path has not defined them. They need memory. */
    VEC(MtlcValue) strays;
} Flow;

#define FOR_EACH_EDGE(edge, flow, block)                                                           \
    for (int(edge) = (block)->predecessors; (edge) != NO_INDEX;                                    \
         (edge) = (flow)->blocks.items[(edge) / 2].next_edge[(edge) % 2])

/* False after latching an error. */
bool flow_analyze(Flow *flow, const MtlcFn *fn);
void flow_destroy(Flow *flow);

#endif
