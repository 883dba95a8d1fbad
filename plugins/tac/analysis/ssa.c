#include "ssa.h"

const Merge *ssa_merge(const Ssa *ssa, uint32_t value) {
    return value >= ssa->first_merge ? &ssa->merges.items[value - ssa->first_merge] : NULL;
}

bool ssa_is_exact(const Ssa *ssa, uint32_t value) {
    return value != NONE && value != ssa->unset && value != ssa->unknown;
}

uint32_t ssa_variable(const Ssa *ssa, uint32_t value) {
    const Merge *merge = ssa_merge(ssa, value);
    return merge ? merge->variable : ssa->flow->tac->statements[value].name;
}

bool ssa_read_may_trap(const Ssa *ssa, uint32_t statement, unsigned side) {
    uint32_t value = ssa->reads[statement][side];
    return value != NONE && ssa->may_be_unset[value];
}

/* ---- Walking down the dominator tree -------------------------------------------------------- */

uint32_t ssa_current(const Ssa *ssa, uint32_t variable) {
    uint32_t value = ssa->current[variable];
    bool is_plain = ssa->tracking[variable] != UNTRACKED || value == ssa->unset ||
                    ssa->flow->block_of[value] == ssa->block;
    return is_plain ? value : ssa->unknown;
}

/* What to put back on leaving a block's subtree. */
typedef struct {
    uint32_t block, variable, value;
} Undo;
typedef VEC(Undo) Undos;

static void assign(Ssa *ssa, Undos *undos, uint32_t variable, uint32_t value) {
    VEC_PUSH(*undos, (Undo){ssa->block, variable, ssa->current[variable]});
    ssa->current[variable] = value;
}

/* Climbs from the last block to the next one's dominator. */
static void climb(Ssa *ssa, Undos *undos, uint32_t next) {
    for (uint32_t b = ssa->block; b != ssa->dominators[next]; b = ssa->dominators[b]) {
        for (; undos->count && undos->items[undos->count - 1].block == b; undos->count--) {
            const Undo *undo = &undos->items[undos->count - 1];
            ssa->current[undo->variable] = undo->value;
        }
    }
    ssa->block = next;
}

void ssa_walk(Ssa *ssa, SsaVisitor *visit, SsaVisitor *leave, void *context) {
    const MtlcTac *tac = ssa->flow->tac;
    Undos undos = {0};
    for (uint32_t variable = 0; variable < tac->name_count; variable++)
        ssa->current[variable] = ssa->unset;
    ssa->block = NONE;
    for (size_t n = 0; n < ssa->order.count; n++) {
        climb(ssa, &undos, ssa->order.items[n]);
        const Block *block = &ssa->flow->blocks[ssa->block];
        FOR_EACH_LISTED (merge, &ssa->merges_in, ssa->block)
            assign(ssa, &undos, ssa_variable(ssa, *merge), *merge);
        for (uint32_t i = block->first; i < block->end; i++) {
            visit(context, i);
            if (op_assigns(tac->statements[i].op))
                assign(ssa, &undos, tac->statements[i].name, i);
        }
        if (leave)
            leave(context, ssa->block);
    }
    free(undos.items);
}

/* ---- Building ------------------------------------------------------------------------------- */

static void order_blocks(Ssa *ssa) {
    const Flow *flow = ssa->flow;
    Lists children = {0};
    for (uint32_t b = flow->start; b-- > 0;)
        if (flow->blocks[b].reachable)
            lists_add(&children, ssa->dominators[b], b);
    lists_close(&children, flow->start + 1);
    Numbers pending = {0};
    VEC_PUSH(pending, flow->start);
    while (pending.count) {
        uint32_t block = pending.items[--pending.count];
        VEC_PUSH(ssa->order, block);
        FOR_EACH_LISTED (child, &children, block)
            VEC_PUSH(pending, *child);
    }
    free(pending.items);
    lists_destroy(&children);
}

/* Numbers the merges in the order of their blocks, which keeps each analysis's reads together. */
static void number_merges(Ssa *ssa) {
    Lists *by_block = &ssa->merges_in;
    for (size_t i = 0; i < ssa->merges.count; i++)
        lists_add(by_block, ssa->merges.items[i].block, ssa->merges.items[i].variable);
    lists_close(by_block, ssa->flow->start + 1);
    for (uint32_t b = 0, i = 0; b < ssa->flow->start; b++) {
        for (; i < by_block->starts[b + 1]; i++) {
            uint32_t *item = &by_block->items.items[i];
            ssa->merges.items[i] = (Merge){*item, b, (uint32_t)ssa->inputs.count};
            *item = ssa->first_merge + i;
            for (uint32_t left = lists_count(&ssa->flow->entries, b); left; left--) {
                VEC_PUSH(ssa->inputs, NONE);
                VEC_PUSH(ssa->input_merges, *item);
            }
        }
    }
    ssa->count = ssa->first_merge + (uint32_t)ssa->merges.count;
}

static void link_reads(void *context, uint32_t i) {
    Ssa *ssa = context;
    for (unsigned side = 0; side < 2; side++) {
        uint32_t variable = statement_reads(&ssa->flow->tac->statements[i], side);
        if (variable == NONE)
            continue;
        ssa->reads[i][side] = ssa_current(ssa, variable);
        ssa->read_blindly[variable] |=
            ssa->tracking[variable] != TRACKED && !ssa_is_exact(ssa, ssa->reads[i][side]);
    }
}

static void link_inputs(void *context, uint32_t b) {
    Ssa *ssa = context;
    const Block *block = &ssa->flow->blocks[b];
    for (Exit exit = 0; exit < EXIT_COUNT; exit++) {
        if (block->successors[exit] == NONE)
            continue;
        FOR_EACH_LISTED (value, &ssa->merges_in, block->successors[exit]) {
            const Merge *merge = ssa_merge(ssa, *value);
            uint32_t input = merge->first_input + block->ranks[exit];
            ssa->inputs.items[input] = ssa->current[merge->variable];
            lists_add(&ssa->inputs_of_value, ssa->inputs.items[input], input);
        }
    }
}

/* Forward: a merge may be unset if any of its inputs may. */
static void follow_unset(Solver *solver, uint32_t value) {
    const Ssa *ssa = solver->problem;
    ssa->may_be_unset[value] = true;
    FOR_EACH_LISTED (input, &ssa->inputs_of_value, value)
        solver_raise(solver, ssa->input_merges.items[*input], true);
}

void ssa_build(Ssa *ssa, const Flow *flow) {
    const MtlcTac *tac = flow->tac;
    *ssa = (Ssa){.flow = flow,
                 .unset = tac->count,
                 .unknown = tac->count + 1,
                 .first_merge = tac->count + 2,
                 .reads = (void *)numbers_create(2 * (size_t)tac->count),
                 .tracking = mem_alloc(tac->name_count, sizeof(uint8_t)),
                 .read_blindly = mem_alloc(tac->name_count, sizeof(bool)),
                 .dominators = flow_find_dominators(flow),
                 .current = numbers_create(tac->name_count)};
    order_blocks(ssa);
    ssa_place_merges(ssa);
    number_merges(ssa);
    ssa_walk(ssa, link_reads, link_inputs, ssa);
    lists_close(&ssa->inputs_of_value, ssa->count);

    ssa->may_be_unset = mem_alloc(ssa->count, sizeof(bool));
    Solver solver = {.follow = follow_unset, .problem = ssa};
    solver_start(&solver, ssa->count);
    solver_raise(&solver, ssa->unset, true);
    solver_run(&solver);
    solver_destroy(&solver);
}

void ssa_destroy(Ssa *ssa) {
    void *const arrays[] = {ssa->reads,        ssa->merges.items,       ssa->inputs.items,
                            ssa->may_be_unset, ssa->input_merges.items, ssa->tracking,
                            ssa->read_blindly, ssa->dominators,         ssa->order.items,
                            ssa->current};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    lists_destroy(&ssa->merges_in);
    lists_destroy(&ssa->inputs_of_value);
    *ssa = (Ssa){0};
}
