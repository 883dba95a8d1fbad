/* Gives each virtual register one home for its whole life.
 *
 * Registers that are copied to each other are merged if their ranges do not meet. Then the busiest
 * choose first. One that lives across calls takes a callee-saved register, or one that is saved
 * around each of those calls, or memory: whichever is cheapest. */
#include "machine.h"

#include <string.h>

#define SPAN 32 /* positions that share a summary */
#define PRIORITIES 256

void register_spill(Function *function, Register *reg) {
    uint32_t size = reg->xmm ? 16 : 8;
    uint32_t offset = (function->frame.spills + size - 1) & ~(size - 1);
    reg->home = HOME_SPILL;
    reg->value = offset;
    function->frame.spills = offset + size;
}

static Register *representative(Register *regs, Reg id) {
    Reg root = id;
    while (regs[root].home == HOME_VIRTUAL && regs[root].merged_to)
        root = regs[root].merged_to;
    if (root != id)
        regs[id].merged_to = root;
    return &regs[root];
}

static bool ranges_meet(Allocator *allocator, uint32_t one, uint32_t other) {
    const Range *ranges = allocator->ranges.items;
    for (; one && other; allocator->effort--) {
        if (ranges[one].to < ranges[other].from)
            one = ranges[one].next;
        else if (ranges[other].to < ranges[one].from)
            other = ranges[other].next;
        else
            return true;
    }
    return false;
}

static uint32_t ranges_merge(Range *ranges, uint32_t one, uint32_t other) {
    uint32_t last = 0;
    while (one && other) {
        uint32_t *earlier = ranges[one].from < ranges[other].from ? &one : &other;
        uint32_t taken = *earlier;
        *earlier = ranges[taken].next;
        if (last && ranges[last].to + 1 == ranges[taken].from) {
            ranges[last].to = ranges[taken].to;
        } else {
            ranges[last].next = taken;
            last = taken;
        }
    }
    ranges[last].next = one ? one : other;
    uint32_t first = ranges[0].next;
    ranges[0].next = 0;
    return first;
}

static int compare_copies(const void *left, const void *right) {
    const Copy *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return a->to != b->to ? (a->to > b->to) - (a->to < b->to)
                          : (a->from > b->from) - (a->from < b->from);
}

static void coalesce(Allocator *allocator, Function *function) {
    Register *regs = function->regs.items;
    if (allocator->copies.count > 1)
        qsort(allocator->copies.items, allocator->copies.count, sizeof(Copy), compare_copies);
    for (size_t i = 0; i < allocator->copies.count && allocator->effort > 0; i++) {
        const Copy *copy = &allocator->copies.items[i];
        Register *to = representative(regs, copy->to), *from = representative(regs, copy->from);
        if (to == from || to->home != HOME_VIRTUAL || from->home != HOME_VIRTUAL ||
            ranges_meet(allocator, to->ranges, from->ranges))
            continue;
        to->ranges = ranges_merge(allocator->ranges.items, to->ranges, from->ranges);
        float rest = to->weight + from->weight - 2 * copy->frequency;
        to->weight = rest > 0 ? rest : 0;
        if (from->hint && representative(regs, from->hint) != to)
            to->hint = from->hint;
        if (from->other_hint && from->other_hint < FIRST_VIRTUAL)
            to->other_hint = from->other_hint;
        from->ranges = 0;
        from->merged_to = (Reg)(to - regs);
    }
}

/* Stops early if all of `wanted` are busy. */
static uint32_t busy_in(const Timeline *busy, const Range *range, uint32_t wanted) {
    uint32_t mask = 0;
    for (uint32_t at = range->from; at <= range->to && (wanted & ~mask);) {
        uint32_t span = at / SPAN, end = (span + 1) * SPAN;
        mask |= busy->throughout.items[span];
        if (at % SPAN == 0 && end <= range->to + 1) {
            mask |= busy->somewhere.items[span];
            at = end;
        }
        for (; at < end && at <= range->to; at++)
            mask |= busy->at.items[at];
    }
    return mask;
}

static void occupy(Timeline *busy, const Range *range, uint32_t bit) {
    for (uint32_t at = range->from; at <= range->to;) {
        uint32_t span = at / SPAN, end = (span + 1) * SPAN;
        busy->somewhere.items[span] |= bit;
        if (at % SPAN == 0 && end <= range->to + 1) {
            busy->throughout.items[span] |= bit;
            at = end;
        }
        for (; at < end && at <= range->to; at++)
            busy->at.items[at] |= bit;
    }
}

/* Memory for a value: a slot that is free for all of its life, if there is one. A range counts as
 * one position longer, so that no instruction reads and writes one slot under two names. */
static void spill(Allocator *allocator, Function *function, Register *reg) {
    const Range *ranges = allocator->ranges.items;
    uint32_t free_slots = reg->xmm || function->frame.returns_twice ? 0 : UINT32_MAX;
    if (free_slots && !allocator->slot_count) {
        RESET(allocator->slots.at, function->code.count + 1);
        RESET(allocator->slots.somewhere, function->code.count / SPAN + 1);
        RESET(allocator->slots.throughout, function->code.count / SPAN + 1);
    }
    for (uint32_t at = reg->ranges; at && free_slots; at = ranges[at].next)
        free_slots &=
            ~busy_in(&allocator->slots, &(Range){.from = ranges[at].from, .to = ranges[at].to + 1},
                     free_slots);
    if (!free_slots) {
        register_spill(function, reg);
        return;
    }
    uint32_t slot = (uint32_t)__builtin_ctz(free_slots);
    for (uint32_t at = reg->ranges; at; at = ranges[at].next)
        occupy(&allocator->slots, &(Range){.from = ranges[at].from, .to = ranges[at].to + 1},
               1U << slot);
    if (slot == allocator->slot_count) {
        register_spill(function, reg);
        allocator->slot_offsets[allocator->slot_count++] = (uint32_t)reg->value;
    }
    reg->home = HOME_SPILL;
    reg->value = allocator->slot_offsets[slot];
}

/* The register of a hint, or of the hint's own hint where that has no home yet. */
static uint32_t hinted(Register *regs, Reg hint, uint32_t allowed) {
    if (!hint)
        return 0;
    const Register *other = representative(regs, hint);
    if (other->home == HOME_VIRTUAL && other->hint)
        other = representative(regs, other->hint);
    return other->home == HOME_REGISTER ? BIT(other->reg) & allowed : 0;
}

/* Those of the available registers that cost least; none if memory is cheaper. A callee-saved one
 * costs a push and a pop, unless another value has paid for those. Any other costs `saving`. */
static uint32_t cheapest(const Function *function, const Register *reg, uint32_t available,
                         bool crosses_calls, double saving) {
    uint32_t volatiles = available & ~CALLEE_SAVED, lasting = available & CALLEE_SAVED;
    double pushing = function->blocks.items[0].frequency;
    if (volatiles && !crosses_calls)
        return volatiles;
    if (lasting & function->frame.used)
        return lasting & function->frame.used;
    if (lasting && pushing < reg->weight && (!volatiles || pushing < saving))
        return lasting;
    return saving < reg->weight && !function->frame.returns_twice ? volatiles : 0;
}

static void assign(Allocator *allocator, Function *function, Register *reg, uint32_t usable) {
    const Range *ranges = allocator->ranges.items;
    const uint32_t *calls_from = allocator->calls_from.items;
    const CallSite *calls = allocator->calls.items;
    uint32_t available = usable & (reg->xmm ? XMM_MASK : ~XMM_MASK), crossed = 0;
    double saving = 0;
    for (uint32_t at = reg->ranges; at && available; at = ranges[at].next) {
        available &= ~busy_in(&allocator->busy, &ranges[at], available);
        uint32_t first = calls_from[ranges[at].from], after = calls_from[ranges[at].to + 1];
        crossed += first - after;
        saving += 2 * (calls[first].cost - calls[after].cost);
    }

    uint32_t allowed = cheapest(function, reg, available, crossed, saving);
    if (!allowed) {
        spill(allocator, function, reg);
        return;
    }
    /* A callee-saved register that is paid for is as good as any, if it saves a move. */
    uint32_t hints = allowed | (available & CALLEE_SAVED & function->frame.used);
    uint32_t bit = hinted(function->regs.items, reg->other_hint, hints);
    bit = bit ? bit : hinted(function->regs.items, reg->hint, hints);
    bit = bit ? bit : allowed & -allowed;
    bool needs_saving = crossed && !(bit & CALLEE_SAVED);
    for (uint32_t at = reg->ranges; at; at = ranges[at].next) {
        occupy(&allocator->busy, &ranges[at], bit);
        for (uint32_t call = calls_from[ranges[at].from];
             needs_saving && call > calls_from[ranges[at].to + 1]; call--)
            function->code.items[calls[call].at].saved |= bit;
    }
    function->frame.used |= bit;
    function->frame.kept |= needs_saving ? bit : 0;
    reg->home = HOME_REGISTER;
    reg->reg = (uint8_t)(RAX + __builtin_ctz(bit));
}

/* The logarithm of weight squared over length, so that 0 is the most urgent. */
static uint32_t priority_of(const Allocator *allocator, const Register *reg) {
    const Range *ranges = allocator->ranges.items;
    uint32_t length = 2, bits = 0;
    for (uint32_t at = reg->ranges; at; at = ranges[at].next)
        length += ranges[at].to - ranges[at].from + 1;
    float urgency = reg->weight * reg->weight / (float)length;
    memcpy(&bits, &urgency, sizeof(bits));
    return PRIORITIES - 1 - (bits >> 23 & 0xff);
}

/* A counting sort, which keeps registers of one priority in the order of the code. */
static void order_registers(Allocator *allocator, const Function *function) {
    uint32_t starts[PRIORITIES + 1] = {0}, low = PRIORITIES, high = 0;
    Numbers *found = &allocator->priorities;
    found->count = 0;
    RESERVE(*found, 2 * function->regs.count);
    for (Reg id = FIRST_VIRTUAL; id < function->regs.count; id++) {
        const Register *reg = &function->regs.items[id];
        if (reg->home != HOME_VIRTUAL || !reg->ranges)
            continue;
        uint32_t priority = priority_of(allocator, reg);
        found->items[found->count++] = id;
        found->items[found->count++] = priority;
        starts[priority + 1]++;
        low = priority < low ? priority : low;
        high = priority > high ? priority : high;
    }
    for (uint32_t i = low; i < high; i++)
        starts[i + 1] += starts[i];
    allocator->order.count = found->count / 2;
    RESERVE(allocator->order, allocator->order.count);
    for (size_t i = 0; i < found->count; i += 2)
        allocator->order.items[starts[found->items[i + 1]]++] = found->items[i];
}

void registers_allocate(Allocator *allocator, Function *function) {
    /* After a second return from setjmp, a home must still hold what it held at the first. */
    bool merges = allocator->copies.count && !function->frame.returns_twice;
    if (merges)
        coalesce(allocator, function);
    order_registers(allocator, function);
    allocator->slot_count = 0;
    RESET(allocator->busy.somewhere, function->code.count / SPAN + 1);
    RESET(allocator->busy.throughout, function->code.count / SPAN + 1);
    for (size_t at = 0; at < function->code.count; at++)
        allocator->busy.somewhere.items[at / SPAN] |= allocator->busy.at.items[at];

    Register *regs = function->regs.items;
    uint32_t usable = ~(SCRATCH_MASK | BIT(RSP) | (function->frame.pointer ? BIT(RBP) : 0));
    for (size_t i = 0; i < allocator->order.count; i++)
        assign(allocator, function, &regs[allocator->order.items[i]], usable);
    for (size_t i = 0; merges && i < allocator->copies.count; i++) {
        const Copy *copy = &allocator->copies.items[i];
        regs[copy->to] = *representative(regs, copy->to);
        regs[copy->from] = *representative(regs, copy->from);
    }
}

void allocator_destroy(Allocator *allocator) {
    void *arrays[] = {
        allocator->ranges.items,           allocator->busy.at.items,
        allocator->calls_from.items,       allocator->calls.items,
        allocator->copies.items,           allocator->first_predecessor.items,
        allocator->predecessors.items,     allocator->stack.items,
        allocator->last_range.items,       allocator->touched.items,
        allocator->busy.somewhere.items,   allocator->busy.throughout.items,
        allocator->slots.at.items,         allocator->slots.somewhere.items,
        allocator->slots.throughout.items, allocator->order.items,
        allocator->priorities.items,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}
