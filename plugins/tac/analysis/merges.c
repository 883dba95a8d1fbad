/* A variable needs a merge in the iterated dominance frontier of the blocks that assign it. The
 * work that this may take is bounded by the size of the program. */
#include "ssa.h"

/* Steps of work for each statement or assignment, and some more that all share. The latter keep a
 * program of ordinary size exact, whatever its shape. */
#define STEPS_EACH 16
#define SPARE_STEPS 2000000

typedef struct {
    Ssa *ssa;
    Lists frontiers; /* by block */
    Lists assigning, reading;
    uint32_t *merged, *visited; /* by block: the last variable for which it was */
    Numbers pending;
    int64_t spare;
} Placer;

/* A block's frontier is where its dominance ends. False if that takes too long to find. */
static bool find_frontiers(Placer *placer) {
    const Ssa *ssa = placer->ssa;
    const Flow *flow = ssa->flow;
    uint32_t *latest = numbers_create(flow->start + 1);
    size_t limit = (size_t)STEPS_EACH * flow->tac->count + SPARE_STEPS;
    for (uint32_t b = 0; b < flow->start && placer->frontiers.items.count <= limit; b++) {
        FOR_EACH_LISTED (edge, &flow->entries, b) {
            for (uint32_t above = edge_source(*edge);
                 flow->blocks[above].reachable && above != ssa->dominators[b] && latest[above] != b;
                 above = ssa->dominators[above])
                lists_add(&placer->frontiers, above, latest[above] = b);
        }
    }
    lists_close(&placer->frontiers, flow->start + 1);
    free(latest);
    return placer->frontiers.items.count <= limit;
}

static void visit_block(Placer *placer, uint32_t block, uint32_t variable) {
    if (placer->visited[block] != variable)
        VEC_PUSH(placer->pending, block);
    placer->visited[block] = variable;
}

/* False, having placed none, if the variable goes over its budget. */
static bool place(Placer *placer, uint32_t variable) {
    Ssa *ssa = placer->ssa;
    size_t before = ssa->merges.count;
    int64_t steps = placer->spare + STEPS_EACH * (int64_t)lists_count(&placer->assigning, variable);
    placer->pending.count = 0;
    FOR_EACH_LISTED (block, &placer->assigning, variable)
        visit_block(placer, *block, variable);
    while (placer->pending.count && steps >= 0) {
        uint32_t from = placer->pending.items[--placer->pending.count];
        if ((steps -= lists_count(&placer->frontiers, from)) < 0)
            break;
        FOR_EACH_LISTED (block, &placer->frontiers, from) {
            if (placer->merged[*block] == variable)
                continue;
            placer->merged[*block] = variable;
            steps -= lists_count(&ssa->flow->entries, *block);
            VEC_PUSH(ssa->merges, (Merge){.variable = variable, .block = *block});
            visit_block(placer, *block, variable);
        }
    }
    /* What one variable leaves of its share, the next may use. */
    placer->spare = steps > 0 ? steps : 0;
    if (steps < 0)
        ssa->merges.count = before;
    return steps >= 0;
}

void ssa_place_merges(Ssa *ssa) {
    const Flow *flow = ssa->flow;
    Placer placer = {.ssa = ssa,
                     .merged = numbers_create(flow->start),
                     .visited = numbers_create(flow->start),
                     .spare = SPARE_STEPS};
    bool has_frontiers = find_frontiers(&placer);
    flow_find_accesses(flow, &placer.assigning, &placer.reading);
    /* A variable that never leaves the block which assigns it needs no merges. */
    for (uint32_t variable = 0; variable < flow->tac->name_count; variable++)
        if (!has_frontiers || !lists_count(&placer.reading, variable) || !place(&placer, variable))
            ssa->tracking[variable] =
                lists_count(&placer.assigning, variable) == 1 ? UNTRACKED_SINGLE : UNTRACKED;
    lists_destroy(&placer.frontiers);
    lists_destroy(&placer.assigning);
    lists_destroy(&placer.reading);
    free(placer.merged);
    free(placer.visited);
    free(placer.pending.items);
}
