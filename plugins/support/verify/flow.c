/* Control flow. Blocks run in a weak topological order: each once, after all that lead to it, with
 * the states of its incoming edges merged. A loop is a stretch of that order which runs again while
 * edges lead back into it. Blocks that no edge reaches are skipped. */
#include "machine.h"

#include <string.h>

#define MAX_BLOCKS 5000
#define MAX_CALL_DEPTH 24
#define MAX_CONCRETE_STEPS 20000
/* A repeat that no input could avoid does not count against the unrolling, up to this far. */
#define MAX_FORCED_STEPS 6000
#define MAX_FORCED_TRIPS 256
#define MIN_STUCK_TRIPS 8
#define NOT_CARRIED SIZE_MAX

typedef struct {
    LLVMBasicBlockRef block;
    size_t loop_end; /* for the head of a loop; otherwise 0 */
    size_t first_slot, phi_count;
} Stop;

typedef struct {
    size_t carried; /* an index into State.carried */
    size_t loop_start, loop_end;
} SlotPlan;

typedef struct {
    Map index; /* from blocks to stops, and from values to slots */
    Stop *stops;
    size_t first, end, slot_count, carried_count;
    SlotPlan *slots;
} Flow;

typedef struct Edge {
    State state;
    Value *phis;
    struct Edge *next;
} Edge;

struct Frame {
    Frame *caller;
    LLVMValueRef function;
    const Flow *flow;
    struct Slot {
        Value value;
        bool used;
    } *slots;
    Edge **pending, *returns;
    size_t stop, depth;
    uint64_t trip;
};

/* ---- The order, by Bourdoncle's algorithm --------------------------------------------------- */

typedef struct {
    Flow *flow;
    Map numbers;
    VEC(LLVMBasicBlockRef) stack;
    size_t next_number;
} Ordering;

static size_t number_of(const Ordering *ordering, LLVMBasicBlockRef block) {
    size_t number = map_get(&ordering->numbers, block);
    return number == MAP_ABSENT ? 0 : number;
}

static size_t order_from(Ordering *ordering, LLVMBasicBlockRef block) {
    size_t own = ++ordering->next_number, head = own;
    LLVMValueRef exit = LLVMGetBasicBlockTerminator(block);
    bool loops = false;
    VEC_PUSH(ordering->stack, block);
    map_put(&ordering->numbers, block, own);
    for (unsigned i = LLVMGetNumSuccessors(exit); i-- > 0;) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(exit, i);
        size_t reach = number_of(ordering, next);
        reach = reach ? reach : order_from(ordering, next);
        loops |= reach <= head;
        head = reach < head ? reach : head;
    }
    if (head != own)
        return head;
    map_put(&ordering->numbers, block, SIZE_MAX - 1);
    for (LLVMBasicBlockRef inner;
         (inner = ordering->stack.items[--ordering->stack.count]) != block;)
        map_put(&ordering->numbers, inner, 0);
    size_t end = ordering->flow->first;
    for (unsigned i = LLVMGetNumSuccessors(exit); loops && i-- > 0;)
        if (!number_of(ordering, LLVMGetSuccessor(exit, i)))
            order_from(ordering, LLVMGetSuccessor(exit, i));
    ordering->flow->stops[--ordering->flow->first] = (Stop){block, loops ? end : 0, 0, 0};
    return head;
}

/* `from` is the entry or the head of this loop, so it starts no inner one. */
static void plan_slots(Flow *flow, size_t from, size_t to) {
    for (size_t at = from; at < to; at++) {
        const Stop *stop = &flow->stops[at];
        if (stop->loop_end && at != from) {
            plan_slots(flow, at, stop->loop_end);
            at = stop->loop_end - 1;
            continue;
        }
        size_t slot = stop->first_slot;
        FOR_EACH_INSTRUCTION (instruction, stop->block)
            flow->slots[slot++] = (SlotPlan){NOT_CARRIED, from, to};
    }
}

static void plan_carried(Flow *flow, LLVMValueRef user, size_t at) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef used = LLVMGetOperand(user, i);
        size_t slot = LLVMIsAInstruction(used) ? map_get(&flow->index, used) : MAP_ABSENT;
        size_t where =
            LLVMIsAPHINode(user) ? map_get(&flow->index, LLVMGetIncomingBlock(user, i)) : at;
        SlotPlan *plan = slot == MAP_ABSENT || where == MAP_ABSENT ? NULL : &flow->slots[slot];
        if (plan && plan->carried == NOT_CARRIED &&
            (where < plan->loop_start || where >= plan->loop_end))
            plan->carried = flow->carried_count++;
    }
}

static const Flow *flow_of(Machine *m, LLVMValueRef function) {
    Pair *pair = m->pair;
    Flow *flow = cache_get(&pair->flows, function);
    if (flow)
        return flow;
    if (LLVMCountBasicBlocks(function) > MAX_BLOCKS)
        unsupported(m, "a function of over 5000 blocks");
    flow = cache_put(&pair->flows, function, pool_alloc(&pair->pool, 1, sizeof(Flow)));
    flow->first = flow->end = LLVMCountBasicBlocks(function);
    flow->stops = pool_alloc(&pair->pool, flow->end, sizeof(Stop));
    Ordering ordering = {.flow = flow};
    order_from(&ordering, LLVMGetEntryBasicBlock(function));
    free(ordering.numbers.slots);
    free(ordering.stack.items);

    for (; flow->slot_count < LLVMCountParams(function); flow->slot_count++)
        map_put(&flow->index, LLVMGetParam(function, flow->slot_count), flow->slot_count);
    for (size_t at = flow->first; at < flow->end; at++) {
        Stop *stop = &flow->stops[at];
        map_put(&flow->index, stop->block, at);
        stop->first_slot = flow->slot_count;
        FOR_EACH_INSTRUCTION (instruction, stop->block) {
            stop->phi_count += LLVMIsAPHINode(instruction) != NULL;
            map_put(&flow->index, instruction, flow->slot_count++);
        }
    }
    pool_adopt(&pair->pool, flow->index.slots);
    flow->slots = pool_alloc(&pair->pool, flow->slot_count, sizeof(SlotPlan));
    for (size_t i = 0; i < LLVMCountParams(function); i++)
        flow->slots[i] = (SlotPlan){NOT_CARRIED, 0, flow->end};
    plan_slots(flow, flow->first, flow->end);
    for (size_t at = flow->first; at < flow->end; at++)
        FOR_EACH_INSTRUCTION (instruction, flow->stops[at].block)
            plan_carried(flow, instruction, at);
    return flow;
}

/* ---- Values --------------------------------------------------------------------------------- */

Term machine_guard(const Machine *m) {
    return bool_and(m->state.path, m->state.running);
}

Value value_of(Machine *m, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value))
        return constant_value(m, value);
    Frame *frame = m->frame;
    size_t slot = map_get(&frame->flow->index, value);
    const SlotPlan *plan = &frame->flow->slots[slot];
    bool outside = frame->stop < plan->loop_start || frame->stop >= plan->loop_end;
    const Lane *known = outside ? m->state.carried[plan->carried] : frame->slots[slot].value;
    size_t count = shape_of(m, LLVMTypeOf(value))->count;
    Value seen = value_create(m, count);
    for (size_t i = 0; i < count; i++) {
        seen[i] = lane_focus(known[i], m->state.path);
        if (frame->slots[slot].used)
            seen[i] = lane_repick(m, seen[i]);
    }
    frame->slots[slot].used = true;
    return seen;
}

Value operand(Machine *m, LLVMValueRef user, unsigned index) {
    return value_of(m, LLVMGetOperand(user, index));
}

static void define(Machine *m, size_t slot, Value value) {
    size_t carried = m->frame->flow->slots[slot].carried;
    /* A carried value may be one from an earlier repeat, whose picks have been used. */
    m->frame->slots[slot] = (struct Slot){value, carried != NOT_CARRIED};
    if (carried != NOT_CARRIED)
        m->state.carried[carried] = value;
}

/* ---- Edges ---------------------------------------------------------------------------------- */

static void *copy_of(Machine *m, const void *items, size_t count, size_t size) {
    return count ? memcpy(terms_alloc(m->terms, count, size), items, count * size) : NULL;
}

/* The last edge out of a block takes the state's arrays with it. */
static Edge *edge_create(Machine *m, Term path, Edge **list, size_t phi_count, bool last) {
    Edge *edge = terms_alloc(m->terms, 1, sizeof(Edge));
    *edge = (Edge){m->state, terms_alloc(m->terms, phi_count, sizeof(Value)), *list};
    edge->state.path = path;
    if (!last) {
        edge->state.locals = copy_of(m, m->state.locals, m->state.local_count, sizeof(LocalState));
        edge->state.carried =
            copy_of(m, m->state.carried, m->frame->flow->carried_count, sizeof(Value));
    }
    return *list = edge;
}

static void follow(Machine *m, LLVMBasicBlockRef to, Term condition) {
    Frame *frame = m->frame;
    Term here = m->state.path, path = bool_and(here, condition);
    if (is_false(path))
        return;
    size_t at = map_get(&frame->flow->index, to);
    Edge *edge = edge_create(m, path, &frame->pending[at], frame->flow->stops[at].phi_count,
                             is_true(condition));
    m->state.path = path;
    LLVMValueRef phi = LLVMGetFirstInstruction(to);
    for (size_t i = 0; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi), i++) {
        unsigned from = 0;
        while (LLVMGetIncomingBlock(phi, from) != frame->flow->stops[frame->stop].block)
            from++;
        edge->phis[i] = value_of(m, LLVMGetIncomingValue(phi, from));
    }
    m->state.path = here;
}

static Value merge_values(Machine *m, Term condition, Value then, Value otherwise) {
    if (!then || !otherwise || then == otherwise)
        return then ? then : otherwise;
    size_t count = 0;
    while (then[count].bits)
        count++;
    Value merged = value_create(m, count);
    for (size_t i = 0; i < count; i++)
        merged[i] = lane_ite(condition, then[i], otherwise[i]);
    return merged;
}

static void merge_locals(Term condition, State *then, State *into) {
    LocalState *longer = then->local_count > into->local_count ? then->locals : into->locals;
    size_t both = then->local_count < into->local_count ? then->local_count : into->local_count;
    for (size_t i = 0; i < both; i++) {
        LocalState a = then->locals[i], b = into->locals[i];
        if (!a.memory || !b.memory)
            longer[i] = a.memory ? a : b;
        else
            longer[i] = (LocalState){term_ite(condition, a.memory, b.memory),
                                     term_ite(condition, a.alive, b.alive), a.escaped || b.escaped};
    }
    into->locals = longer;
    into->local_count += then->local_count - both;
}

/* Merges the rest of the list into its first edge. */
static void merge_edges(Machine *m, Edge *into, size_t phi_count, size_t carried_count) {
    State *state = &into->state;
    for (Edge *edge = into->next; edge; edge = edge->next) {
        state->path = bool_or(state->path, edge->state.path);
        Term taken = term_focus(edge->state.path, state->path);
        state->running = term_ite(taken, edge->state.running, state->running);
        state->time = term_ite(taken, edge->state.time, state->time);
        state->last_call = term_ite(taken, edge->state.last_call, state->last_call);
        state->last_write = term_ite(taken, edge->state.last_write, state->last_write);
        state->last_free = term_ite(taken, edge->state.last_free, state->last_free);
        state->memory = term_ite(taken, edge->state.memory, state->memory);
        merge_locals(taken, &edge->state, state);
        for (size_t i = 0; i < carried_count; i++)
            state->carried[i] = merge_values(m, taken, edge->state.carried[i], state->carried[i]);
        for (size_t i = 0; i < phi_count; i++)
            into->phis[i] = merge_values(m, taken, edge->phis[i], into->phis[i]);
    }
    state->running = term_focus(state->running, state->path);
    state->time = term_focus(state->time, state->path);
    state->last_call = term_focus(state->last_call, state->path);
    state->last_write = term_focus(state->last_write, state->path);
    state->last_free = term_focus(state->last_free, state->path);
    state->memory = term_focus(state->memory, state->path);
    m->state = *state;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static void run_switch(Machine *m, LLVMValueRef exit) {
    if (wide_is_involved(exit))
        unsupported(m, "a switch on an integer of over 128 bits");
    Term value = lane_require(m, *operand(m, exit, 0), "a switch is on poison or undef").bits;
    unsigned count = LLVMGetNumSuccessors(exit);
    Term *conditions = terms_alloc(m->terms, count, sizeof(Term));
    conditions[0] = m->terms->yes;
    for (unsigned i = 1; i < count; i++) {
        conditions[i] = bv_is(value, shim_constant_bits(LLVMGetSwitchCaseValue(exit, i), 0));
        conditions[0] = bool_and(conditions[0], bool_not(conditions[i]));
    }
    for (unsigned i = 0; i < count; i++)
        follow(m, LLVMGetSuccessor(exit, i), conditions[i]);
}

static void run_exit(Machine *m, LLVMValueRef exit, size_t slot) {
    Term condition = m->terms->yes;
    switch (LLVMGetInstructionOpcode(exit)) {
    case LLVMRet: {
        Value result = LLVMGetNumOperands(exit) ? operand(m, exit, 0) : value_create(m, 0);
        edge_create(m, m->state.path, &m->frame->returns, 1, true)->phis[0] = result;
        return;
    }
    case LLVMUnreachable:
        undefined_if(m, m->terms->yes, "unreachable is reached");
        return;
    case LLVMSwitch:
        run_switch(m, exit);
        return;
    case LLVMResume:
        opaque_run(m, exit);
        return;
    case LLVMInvoke:
        define(m, slot, call_run(m, exit, &condition));
        condition = bool_not(condition);
        break;
    case LLVMBr:
        if (LLVMIsConditional(exit))
            condition = lane_require(m, *value_of(m, LLVMGetCondition(exit)),
                                     "a branch is on poison or undef")
                            .bits;
        break;
    default:
        unsupported(m, "an indirect branch, asm goto or funclet");
    }
    follow(m, LLVMGetSuccessor(exit, 0), condition);
    if (LLVMGetNumSuccessors(exit) > 1)
        follow(m, LLVMGetSuccessor(exit, 1), bool_not(condition));
}

static Value finish_phi(Machine *m, LLVMValueRef phi, Value value) {
    const Shape *shape = shape_of(m, LLVMTypeOf(phi));
    for (size_t i = 0; i < shape->count; i++)
        value[i] = float_relax(m, value[i], shape->leaves[i]);
    return value;
}

static void run_block(Machine *m, size_t at) {
    Frame *frame = m->frame;
    const Stop *stop = &frame->flow->stops[at];
    Edge *edge = frame->pending[at];
    if (!edge)
        return;
    frame->pending[at] = NULL;
    frame->stop = at;
    merge_edges(m, edge, stop->phi_count, frame->flow->carried_count);
    size_t slot = stop->first_slot;
    FOR_EACH_INSTRUCTION (instruction, stop->block) {
        if (is_false(m->state.running) || is_false(m->state.path))
            return;
        if (++m->steps > MAX_CONCRETE_STEPS && m->run->mode.concrete)
            terms_give_up(m->terms, "the interpreter ran out of steps");
        m->at = instruction;
        m->site = frame->trip + slot;
        if (slot - stop->first_slot < stop->phi_count)
            define(m, slot, finish_phi(m, instruction, edge->phis[slot - stop->first_slot]));
        else if (LLVMIsATerminatorInst(instruction))
            run_exit(m, instruction, slot);
        else
            define(m, slot, instruction_run(m, instruction, LLVMGetInstructionOpcode(instruction)));
        slot++;
    }
}

static Term pending_path(const Machine *m, size_t from, size_t to) {
    Term any = m->terms->no;
    for (size_t at = from; at < to; at++)
        for (const Edge *edge = m->frame->pending[at]; edge; edge = edge->next)
            any = bool_or(any, edge->state.path);
    return any;
}

/* Whether the interpreter has come back to a loop's head with nothing changed. */
static bool is_stuck(const Edge *before, const Edge *now, size_t phi_count) {
    if (!now || now->next || !is_true(now->state.path))
        return false;
    const State *a = &before->state, *b = &now->state;
    bool same =
        a->memory == b->memory && a->last_call == b->last_call && a->local_count == b->local_count;
    for (size_t i = 0; same && i < a->local_count; i++)
        same =
            a->locals[i].memory == b->locals[i].memory && a->locals[i].alive == b->locals[i].alive;
    for (size_t i = 0; i < phi_count; i++)
        for (size_t k = 0; same && now->phis[i][k].bits; k++)
            same = !memcmp(&before->phis[i][k], &now->phis[i][k], sizeof(Lane));
    return same;
}

static void run_stretch(Machine *m, size_t from, size_t to);

static void run_loop(Machine *m, size_t head, size_t end) {
    Frame *frame = m->frame;
    uint64_t outer = frame->trip;
    m->pair->has_loops = true;
    Term entered = pending_path(m, head, end);
    for (unsigned trip = 0, counted = 0; !is_false(entered); trip++) {
        if (counted > m->run->mode.unroll) {
            for (size_t at = head; at < end; frame->pending[at++] = NULL)
                for (const Edge *edge = frame->pending[at]; edge; edge = edge->next)
                    excuse_cut(m, &edge->state);
            break;
        }
        frame->trip = hash_with(outer + head, trip);
        Edge before = {0};
        bool watched = m->run->mode.concrete && m->side == TARGET && trip > MIN_STUCK_TRIPS &&
                       frame->pending[head] && !frame->pending[head]->next;
        if (watched) {
            before = *frame->pending[head];
            before.state.locals =
                copy_of(m, before.state.locals, before.state.local_count, sizeof(LocalState));
        }
        run_block(m, head);
        run_stretch(m, head + 1, end);
        if (watched && is_stuck(&before, frame->pending[head], frame->flow->stops[head].phi_count))
            frame->pending[head] = NULL;
        Term again = pending_path(m, head, end);
        bool far = m->steps > MAX_FORCED_STEPS || trip > MAX_FORCED_TRIPS;
        counted += again != entered || (far && !m->run->mode.concrete);
        entered = again;
    }
    frame->trip = outer;
}

static void run_stretch(Machine *m, size_t from, size_t to) {
    for (size_t at = from; at < to;) {
        size_t end = m->frame->flow->stops[at].loop_end;
        if (end)
            run_loop(m, at, end);
        else
            run_block(m, at);
        at = end ? end : at + 1;
    }
}

size_t function_depth(const Machine *m) {
    return m->frame ? m->frame->depth : 0;
}

bool function_is_running(const Machine *m, LLVMValueRef function) {
    for (const Frame *frame = m->frame; frame; frame = frame->caller)
        if (frame->function == function)
            return true;
    return false;
}

Value function_run(Machine *m, LLVMValueRef function, const Value *arguments) {
    const Flow *flow = flow_of(m, function);
    Frame frame = {.caller = m->frame, .function = function, .flow = flow};
    frame.depth = m->frame ? m->frame->depth + 1 : 0;
    if (frame.depth > MAX_CALL_DEPTH)
        terms_give_up(m->terms, "calls nest too deeply");
    frame.trip = hash_with(m->site, 0);
    frame.slots = terms_alloc(m->terms, flow->slot_count, sizeof(*frame.slots));
    frame.pending = terms_alloc(m->terms, flow->end, sizeof(Edge *));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        frame.slots[i].value = arguments[i];
    Value *carried = m->state.carried;
    LLVMValueRef at = m->at;
    uint64_t site = m->site;
    m->state.carried = terms_alloc(m->terms, flow->carried_count, sizeof(Value));
    m->frame = &frame;

    edge_create(m, m->state.path, &frame.pending[flow->first], 0, true);
    run_stretch(m, flow->first, flow->end);
    if (frame.returns)
        merge_edges(m, frame.returns, 1, 0);
    else
        m->state.path = m->terms->no;

    m->frame = frame.caller;
    m->state.carried = carried;
    m->at = at;
    m->site = site;
    return frame.returns ? frame.returns->phis[0] : NULL;
}
