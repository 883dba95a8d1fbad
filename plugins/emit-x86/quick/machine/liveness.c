/* One backward sweep over the instructions, and then one walk up the blocks for each register that
 * is live into any. The walk costs as much as the ranges that it finds. */
#include "machine.h"

#include <string.h>

/* Steps allowed for each instruction. Past that, long-lived registers simply stay in memory. */
#define EFFORT 400
#define EDGE_COST 4.0F

typedef struct {
    Allocator *allocator;
    Function *function;
    Register *regs;
    uint32_t block, block_first;
    float frequency;
    bool only_moves;  /* from here to a jump */
    uint32_t live;    /* physical registers */
    uint32_t barrier; /* the next instruction that may write memory */
} Sweep;

/* There is room: no instruction adds more than one range for each of its registers. */
static void add_range(Sweep *sweep, Register *reg, uint32_t from, uint32_t to, bool live_in) {
    uint32_t added = (uint32_t)sweep->allocator->ranges.count++;
    sweep->allocator->ranges.items[added] = (Range){from, to, reg->ranges, sweep->block, live_in};
    reg->ranges = added;
    reg->open_ranges += live_in;
}

/* The range from the start of this block to a use that the sweep has passed, if there is one. */
static Range *open_range(Sweep *sweep, const Register *reg) {
    Range *range = &sweep->allocator->ranges.items[reg->ranges];
    return range->live_in && range->block == sweep->block ? range : NULL;
}

static inline uint32_t physical_bit(Reg id) {
    return (uint32_t)(id - RAX < FIRST_VIRTUAL - RAX) << (id & 31);
}

static inline void note_use(Sweep *sweep, Reg id, uint32_t at) {
    Register *reg = &sweep->regs[id];
    if (reg->home != HOME_VIRTUAL)
        return;
    reg->weight += sweep->frequency;
    Range *range = open_range(sweep, reg);
    if (!range)
        add_range(sweep, reg, sweep->block_first, at - 1, true);
    else if (range->to < at - 1)
        range->to = at - 1;
}

static void note_definition(Sweep *sweep, Register *reg, uint32_t at) {
    reg->weight += sweep->frequency;
    Range *range = open_range(sweep, reg);
    if (!range) {
        add_range(sweep, reg, at, at, false);
    } else {
        range->from = at;
        range->live_in = false;
        reg->open_ranges--;
    }
}

static void note_hint(Register *reg, Reg other) {
    *(reg->hint ? &reg->other_hint : &reg->hint) = other;
}

static void note_hints(Sweep *sweep, const Ins *ins) {
    Register *d = &sweep->regs[ins->d], *a = &sweep->regs[ins->a];
    if (a->home > HOME_REGISTER || a->xmm != d->xmm)
        return;
    if (ins->op == OP_MOVE && d->home == HOME_VIRTUAL && a->home == HOME_VIRTUAL) {
        *APPEND(sweep->allocator->copies) =
            (Copy){ins->d, ins->a, sweep->frequency,
                   sweep->frequency * (sweep->only_moves ? EDGE_COST : 1)};
    }
    note_hint(d, ins->a);
    note_hint(a, ins->d);
}

/* The registers that an operation reads and writes without naming them. */
static void implicit_registers(const Ins *ins, uint32_t *reads, uint32_t *writes) {
    switch (ins->op) {
    case OP_CALL:
    case OP_TLS_CALL:
    case OP_TAIL_CALL:
    case OP_RETURN:
        *reads = ins->passed;
        return;
    case OP_LANDING:
        *writes = ~CALLEE_SAVED;
        return;
    case OP_DIV:
    case OP_IDIV:
        *reads = *writes = BIT(RAX) | BIT(RDX);
        return;
    case OP_MUL_WIDE:
    case OP_IMUL_WIDE:
        *reads = BIT(RAX);
        *writes = BIT(RAX) | BIT(RDX);
        return;
    case OP_CDQ:
    case OP_CQO:
        *reads = BIT(RAX);
        *writes = BIT(RDX);
        return;
    case OP_CMPXCHG:
        *reads = *writes = BIT(RAX);
        return;
    default:
        return;
    }
}

static bool same_address(const Sweep *sweep, const Ins *one, const Ins *other) {
    const Register *a = &sweep->regs[one->b], *b = &sweep->regs[other->b];
    bool same_base = one->b == other->b || (a->home == b->home && a->home == HOME_SYMBOL &&
                                            a->symbol == b->symbol && a->value == b->value);
    return same_base && one->index == other->index && one->scale == other->scale &&
           one->disp == other->disp && one->size == other->size;
}

static void forget(Sweep *sweep, Ins *ins) {
    sweep->regs[ins->d].ranges = 0;
    sweep->regs[ins->d].uses = sweep->regs[ins->d].open_ranges = 0;
    *ins = (Ins){.op = OP_NOP};
}

/* x = load m; y = x op v; store y, m  ->  m op= v */
static bool fold_update(Sweep *sweep, Ins *load, Ins *user) {
    if (op_info[user->op].form != FORM_ALU || user->a != load->d || user->memory ||
        user->sets_flags || (op_info[user->op].traits & READS_FLAGS) || user->size < load->size ||
        sweep->regs[user->d].uses != 1 || user->d < FIRST_VIRTUAL ||
        sweep->barrier >= sweep->function->code.count)
        return false;
    Ins *store = &sweep->function->code.items[sweep->barrier];
    if (store->op != OP_STORE || store->keep || store->a != user->d ||
        sweep->regs[user->b].home == HOME_REGISTER || !same_address(sweep, load, store))
        return false;
    store->op = user->op;
    store->a = user->b;
    store->reversed = true;
    note_use(sweep, store->a, sweep->barrier);
    forget(sweep, user);
    return true;
}

/* Whether `user` can read its B from where `load` reads, perhaps after changing sides. */
static bool make_room(const Ins *load, Ins *user) {
    const OpInfo *info = &op_info[user->op];
    bool takes_memory = info->form == FORM_ALU || info->form == FORM_UPDATE ||
                        info->form == FORM_READ || info->form == FORM_COMPARE;
    if (!takes_memory || user->memory || (info->traits & NO_MEMORY) || user->size > load->size)
        return false;
    if (user->b == load->d)
        return true;
    user->reversed = user->op == OP_CMP || user->op == OP_TEST;
    if (!user->reversed && !(info->traits & COMMUTES))
        return false;
    user->a = user->b;
    return true;
}

/* Gives a load to its only user, if nothing between them writes memory. */
static bool fold_load(Sweep *sweep, Ins *load) {
    const Range *range = open_range(sweep, &sweep->regs[load->d]);
    if (!range)
        return false;
    /* The range ends just before its user, or at it if it had to be kept apart from d. */
    Ins *code = sweep->function->code.items;
    uint32_t at = range->to + (code[range->to].b != load->d && code[range->to].index != load->d);
    Ins *user = &code[at];
    if (at > sweep->barrier)
        return false;
    if (!fold_update(sweep, load, user)) {
        if (!make_room(load, user))
            return false;
        user->memory = true;
        user->b = load->b;
        user->index = load->index;
        user->scale = load->scale;
        user->disp = load->disp;
        /* A is put into d before the address is used. */
        uint32_t until = at + (user->a && user->d >= FIRST_VIRTUAL);
        note_use(sweep, user->b, until);
        note_use(sweep, user->index, until);
    }
    forget(sweep, load);
    return true;
}

static void drop(Register *regs, Ins *ins) {
    regs[ins->a].uses--;
    regs[ins->b].uses--;
    regs[ins->index].uses--;
    *ins = (Ins){.op = OP_NOP};
}

static void note_call(Sweep *sweep, uint32_t at) {
    Allocator *allocator = sweep->allocator;
    double later = allocator->calls.items[allocator->calls.count - 1].cost;
    *APPEND(allocator->calls) = (CallSite){at, later + sweep->frequency};
    allocator->calls_from.items[at]++;
    sweep->live = 0;
}

static void sweep_block(Sweep *sweep, const Block *block) {
    Allocator *allocator = sweep->allocator;
    Register *regs = sweep->regs;
    uint32_t *busy = allocator->busy.at.items, *calls_from = allocator->calls_from.items;
    bool flags_live = block->exit == EXIT_BRANCH;
    sweep->only_moves = block->exit == EXIT_JUMP;
    for (uint32_t at = block->end - 1; at > block->first; at--) {
        Ins *ins = &sweep->function->code.items[at];
        unsigned traits = op_info[ins->op].traits;
        Register *d = &regs[ins->d];
        bool is_virtual = ins->d >= FIRST_VIRTUAL, has_effect = (traits & EFFECT) | ins->keep;
        uint32_t reads = 0, writes = physical_bit(ins->d);
        if (traits & IMPLICIT)
            implicit_registers(ins, &reads, &writes);
        calls_from[at] = calls_from[at + 1];
        busy[at] = sweep->live;
        bool sets_flags = ins->sets_flags & flags_live;
        if (!(has_effect | sets_flags | (writes & sweep->live) | (is_virtual & (d->uses != 0)))) {
            drop(regs, ins);
            continue;
        }
        if (((traits & LOADS) != 0) & ins->memory & !has_effect & (d->uses == 1) &&
            fold_load(sweep, ins))
            continue;
        sweep->barrier = has_effect ? at : sweep->barrier;
        flags_live = (flags_live & !sets_flags) | ((traits & READS_FLAGS) != 0);
        busy[at] |= writes;
        if ((traits & IMPLICIT) && (ins->op == OP_CALL || ins->op == OP_TLS_CALL))
            note_call(sweep, at);
        sweep->live = (sweep->live & ~writes) | reads | physical_bit(ins->a) | physical_bit(ins->b);
        if (is_virtual)
            note_definition(sweep, d, at);
        note_use(sweep, ins->a, at);
        /* If d took the register of a B that cannot change sides, it would cost two moves. */
        uint32_t until = at + (is_virtual & (ins->a != 0) & (ins->a != ins->b) &
                               !(traits & (COMMUTES | READS_FLAGS)));
        note_use(sweep, ins->b, until);
        note_use(sweep, ins->index, at);
        sweep->only_moves &= ins->op == OP_MOVE;
        if ((traits & COMMUTES) && is_virtual && !ins->memory && regs[ins->b].home == HOME_VIRTUAL)
            note_hint(d, ins->b);
        if (ins->d && ins->a)
            note_hints(sweep, ins);
    }
    calls_from[block->first] = calls_from[block->first + 1];
    busy[block->first] = sweep->live;
}

static void find_predecessors(Allocator *allocator, const Function *function) {
    RESET(allocator->first_predecessor, function->blocks.count + 1);
    RESERVE(allocator->predecessors, function->edges.count);
    uint32_t *first = allocator->first_predecessor.items;
    for (size_t i = 0; i < function->edges.count; i++)
        first[function->edges.items[i]]++;
    for (size_t i = 1; i <= function->blocks.count; i++)
        first[i] += first[i - 1];
    for (uint32_t from = 0; from < function->blocks.count; from++) {
        const Block *block = &function->blocks.items[from];
        for (uint32_t edge = block->first_edge; edge < block->end_edge; edge++)
            allocator->predecessors.items[--first[function->edges.items[edge]]] = from;
    }
}

/* Rewrites the register's list so that it holds every touched block, in order. */
static void relist_ranges(Allocator *allocator, const Function *function, Register *reg, size_t low,
                          size_t high) {
    uint32_t old = reg->ranges, last = 0;
    for (size_t word = low / 64; word <= high / 64; word++) {
        for (uint64_t *bits = &allocator->touched.items[word]; *bits; *bits &= *bits - 1) {
            uint32_t id = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(*bits));
            const Block *block = &function->blocks.items[id];
            bool passes_through = !old || allocator->ranges.items[old].block != id;
            do {
                Range next = {.from = block->first, .to = block->end - 1};
                if (!passes_through) {
                    next = allocator->ranges.items[old];
                    old = next.next;
                }
                if (last && allocator->ranges.items[last].to + 1 >= next.from) {
                    allocator->ranges.items[last].to = next.to;
                    continue;
                }
                *APPEND(allocator->ranges) = (Range){.from = next.from, .to = next.to};
                uint32_t added = (uint32_t)allocator->ranges.count - 1;
                *(last ? &allocator->ranges.items[last].next : &reg->ranges) = added;
                last = added;
            } while (old && allocator->ranges.items[old].block == id);
        }
    }
}

/* Extends a register from each block that it is live into, up to its definitions. */
static void extend_ranges(Allocator *allocator, const Function *function, Reg id) {
    Register *reg = &function->regs.items[id];
    Range *ranges = allocator->ranges.items;
    uint32_t *stack = allocator->stack.items, *last_range = allocator->last_range.items;
    uint64_t *touched = allocator->touched.items;
    size_t depth = 0, low = ranges[reg->ranges].block, high = low;
    for (uint32_t at = reg->ranges; at; at = ranges[at].next) {
        high = ranges[at].block;
        touched[high / 64] |= 1ULL << high % 64;
        last_range[high] = at;
        if (ranges[at].live_in)
            stack[depth++] = ranges[at].block;
    }
    while (depth) {
        const uint32_t *first = &allocator->first_predecessor.items[stack[--depth]];
        allocator->effort -= first[1] - first[0];
        for (uint32_t edge = first[0]; edge < first[1]; edge++) {
            uint32_t from = allocator->predecessors.items[edge];
            if (touched[from / 64] >> from % 64 & 1) {
                if (last_range[from])
                    ranges[last_range[from]].to = function->blocks.items[from].end - 1;
                continue;
            }
            touched[from / 64] |= 1ULL << from % 64;
            last_range[from] = 0;
            stack[depth++] = from;
            low = from < low ? from : low;
            high = from > high ? from : high;
        }
    }
    relist_ranges(allocator, function, reg, low, high);
}

void liveness_compute(Allocator *allocator, Function *function) {
    size_t length = function->code.count, blocks = function->blocks.count;
    RESET(allocator->ranges, 1);
    RESERVE(allocator->ranges, 4 * length + 1);
    RESET(allocator->calls, 1);
    RESERVE(allocator->busy.at, length);
    RESERVE(allocator->calls_from, length + 1);
    allocator->calls_from.items[length] = 0;
    allocator->copies.count = 0;
    allocator->effort = EFFORT * (int64_t)length;
    Sweep sweep = {.allocator = allocator, .function = function, .regs = function->regs.items};
    for (sweep.block = (uint32_t)blocks; sweep.block-- > 0;) {
        const Block *block = &function->blocks.items[sweep.block];
        sweep.block_first = block->first;
        sweep.frequency = block->frequency;
        sweep.live = 0;
        sweep.barrier = UINT32_MAX;
        sweep_block(&sweep, block);
    }

    bool prepared = false;
    for (Reg id = FIRST_VIRTUAL; id < function->regs.count; id++) {
        Register *reg = &function->regs.items[id];
        if (!reg->open_ranges)
            continue;
        if (!prepared) {
            find_predecessors(allocator, function);
            RESERVE(allocator->stack, blocks);
            RESERVE(allocator->last_range, blocks);
            RESET(allocator->touched, blocks / 64 + 1);
            prepared = true;
        }
        if (allocator->effort > 0)
            extend_ranges(allocator, function, id);
        else
            register_spill(function, reg);
    }
}
