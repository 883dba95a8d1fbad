/* A variable is live where some path reads it before assigning it. A fact is the set of live
 * variables at a block's entry, for 64 variables at a time. */
#include "flow.h"

#define BATCH 64

typedef struct {
    const Flow *flow;
    Lists assigning, reading;
    Fact *assigned; /* by block, for this batch */
} Liveness;

/* Backward: what is live here is live before each predecessor that does not assign it. */
static void follow_live(Solver *solver, uint32_t block) {
    const Liveness *liveness = solver->problem;
    FOR_EACH_LISTED (edge, &liveness->flow->entries, block)
        solver_raise(solver, edge_source(*edge),
                     solver->facts[block] & ~liveness->assigned[edge_source(*edge)]);
}

static void solve_batch(Solver *solver, const uint32_t *variables, size_t count, Lists *live) {
    const Liveness *liveness = solver->problem;
    for (size_t bit = 0; bit < count; bit++) {
        FOR_EACH_LISTED (block, &liveness->assigning, variables[bit])
            liveness->assigned[*block] |= (Fact)1 << bit;
        FOR_EACH_LISTED (block, &liveness->reading, variables[bit])
            solver_raise(solver, *block, (Fact)1 << bit);
    }
    solver_run(solver);
    for (size_t i = 0; i < solver->risen.count; i++)
        for (Fact set = solver->facts[solver->risen.items[i]]; set; set &= set - 1)
            lists_add(live, solver->risen.items[i], variables[__builtin_ctzll(set)]);

    solver_clear(solver);
    for (size_t bit = 0; bit < count; bit++)
        FOR_EACH_LISTED (block, &liveness->assigning, variables[bit])
            liveness->assigned[*block] = 0;
}

bool flow_find_liveness(const Flow *flow, const Numbers *variables, size_t limit, Lists *live) {
    Liveness liveness = {.flow = flow, .assigned = mem_alloc(flow->start + 1, sizeof(Fact))};
    flow_find_accesses(flow, &liveness.assigning, &liveness.reading);
    Solver solver = {.follow = follow_live, .problem = &liveness};
    solver_start(&solver, flow->start + 1);
    for (size_t done = 0; done < variables->count && live->items.count <= limit; done += BATCH) {
        size_t left = variables->count - done;
        solve_batch(&solver, variables->items + done, left < BATCH ? left : BATCH, live);
    }
    lists_close(live, flow->start + 1);
    solver_destroy(&solver);
    lists_destroy(&liveness.assigning);
    lists_destroy(&liveness.reading);
    free(liveness.assigned);
    return live->items.count <= limit;
}
