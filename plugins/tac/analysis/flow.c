#include "flow.h"

static bool ends_block(MtlcTacOp op) {
    return op_jumps(op) || op == MTLC_TAC_RETURN;
}

static void find_blocks(Flow *flow) {
    const Statement *statements = flow->tac->statements;
    VEC(Block) blocks = {0};
    flow->block_of = mem_alloc(flow->tac->count, sizeof(*flow->block_of));
    for (uint32_t i = 0; i < flow->tac->count; i++) {
        if (i == 0 || statements[i].op == MTLC_TAC_LABEL || ends_block(statements[i - 1].op))
            VEC_PUSH(blocks, (Block){.first = i, .successors = {NONE, NONE}});
        blocks.items[blocks.count - 1].end = i + 1;
        flow->block_of[i] = (uint32_t)blocks.count - 1;
    }
    flow->start = (uint32_t)blocks.count;
    VEC_PUSH(blocks, (Block){.successors = {flow->start ? 0 : NONE, NONE}});
    flow->blocks = blocks.items;
}

static void find_edges(Flow *flow) {
    uint32_t *labels = tac_find_labels(flow->tac);
    for (uint32_t b = 0; b < flow->start; b++) {
        Block *block = &flow->blocks[b];
        const Statement *last = &flow->tac->statements[block->end - 1];
        if (op_jumps(last->op))
            block->successors[EXIT_JUMP] = flow->block_of[labels[last->name]];
        if (last->op != MTLC_TAC_GOTO && last->op != MTLC_TAC_RETURN && b + 1 < flow->start)
            block->successors[EXIT_FALL] = b + 1;
    }
    free(labels);

    uint32_t *counts = mem_alloc(flow->start, sizeof(*counts));
    for (uint32_t b = 0; b <= flow->start; b++) {
        for (Exit exit = 0; exit < EXIT_COUNT; exit++) {
            uint32_t successor = flow->blocks[b].successors[exit];
            if (successor == NONE)
                continue;
            flow->blocks[b].ranks[exit] = counts[successor]++;
            lists_add(&flow->entries, successor, edge_of(b, exit));
        }
    }
    lists_close(&flow->entries, flow->start + 1);
    free(counts);
}

/* Forward: what a reachable block leads to is reachable. */
static void follow_reachable(Solver *solver, uint32_t b) {
    const Flow *flow = solver->problem;
    flow->blocks[b].reachable = true;
    for (Exit exit = 0; exit < EXIT_COUNT; exit++)
        if (flow->blocks[b].successors[exit] != NONE)
            solver_raise(solver, flow->blocks[b].successors[exit], true);
}

void flow_build(Flow *flow, const MtlcTac *tac) {
    *flow = (Flow){.tac = tac};
    find_blocks(flow);
    find_edges(flow);
    Solver solver = {.follow = follow_reachable, .problem = flow};
    solver_start(&solver, flow->start + 1);
    solver_raise(&solver, flow->start, true);
    solver_run(&solver);
    solver_destroy(&solver);
}

void flow_find_accesses(const Flow *flow, Lists *assigning, Lists *reading) {
    uint32_t *assigned_in = numbers_create(flow->tac->name_count);
    for (uint32_t i = 0; i < flow->tac->count; i++) {
        const Statement *statement = &flow->tac->statements[i];
        uint32_t block = flow->block_of[i];
        for (unsigned side = 0; side < 2; side++) {
            uint32_t variable = statement_reads(statement, side);
            if (variable != NONE && assigned_in[variable] != block)
                lists_add(reading, variable, block);
        }
        if (op_assigns(statement->op))
            lists_add(assigning, statement->name, assigned_in[statement->name] = block);
    }
    lists_close(assigning, flow->tac->name_count);
    lists_close(reading, flow->tac->name_count);
    free(assigned_in);
}

void flow_destroy(Flow *flow) {
    free(flow->blocks);
    free(flow->block_of);
    lists_destroy(&flow->entries);
    *flow = (Flow){0};
}
