/* Finds the steps of induction variables, from the loops themselves.
 *
 * A variable is a stack slot or a global, or in optimized code a phi in a loop's header. A step
 * gives it its old value combined with something that the loop does not change. It is an induction
 * variable if the loop changes it by steps alone, and either tests it to leave, or steps it by
 * addition each time round and reads it elsewhere. So a sum, or a count of some events, is not one.
 */
#include "analysis_shim.h"
#include "map.h"

/* Of the expressions that are followed. */
#define MAX_DEPTH 6

/* What one loop, with those inside it, does to one variable. */
typedef struct {
    size_t stores, steps, reads;
    bool is_tested;
} Usage;

typedef struct {
    LLVMValueRef variable;
    LLVMValueRef result, old; /* the new value, and the load or phi that it comes from */
    LLVMValueRef store;       /* NULL for a phi */
    LoopRef loop;
    bool is_linear;
} Step;

typedef struct {
    Analysis *analysis;
    Map index; /* from a variable and a loop to its usage */
    VEC(Usage) usages;
    VEC(Step) steps;
    Map *roles;
} Finder;

static Usage *usage_of(Finder *finder, LLVMValueRef variable, LoopRef loop) {
    const void *key = map_key_of(hash_bytes((uintptr_t)loop, (void *)&variable, sizeof(void *)));
    size_t index = map_get(&finder->index, key);
    if (index == MAP_ABSENT) {
        map_put(&finder->index, key, index = finder->usages.count);
        VEC_PUSH(finder->usages, (Usage){0});
    }
    return &finder->usages.items[index];
}

/* The variable that a load or a store names, or NULL. */
static LLVMValueRef variable_of(LLVMValueRef access) {
    if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
        return NULL;
    LLVMValueRef address = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
    return LLVMIsAAllocaInst(address) || LLVMIsAGlobalVariable(address) ? address : NULL;
}

static bool is_inside(LoopRef loop, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && shim_loop_holds(loop, LLVMGetInstructionParent(value));
}

static bool is_invariant(Finder *finder, LoopRef loop, LLVMValueRef value, int depth) {
    if (!is_inside(loop, value))
        return true;
    if (variable_of(value))
        return usage_of(finder, variable_of(value), loop)->stores == 0;
    if (depth == MAX_DEPTH || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_invariant(finder, loop, LLVMGetOperand(value, (unsigned)i), depth + 1))
            return false;
    return true;
}

static void note_tested(Finder *finder, LoopRef loop, LLVMValueRef value, int depth) {
    if (depth == MAX_DEPTH || !is_inside(loop, value))
        return;
    if (variable_of(value) || LLVMIsAPHINode(value))
        usage_of(finder, variable_of(value) ? variable_of(value) : value, loop)->is_tested = true;
    /* The phi that `&&` makes is followed, and a variable's is not. */
    if (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == shim_loop_header(loop))
        return;
    for (int i = 0; i < LLVMGetNumOperands(value) && i < MAX_DEPTH; i++)
        note_tested(finder, loop, LLVMGetOperand(value, (unsigned)i), depth + 1);
}

static void note_usages(Finder *finder, LLVMBasicBlockRef block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (LoopRef loop = shim_loop_of(finder->analysis, block); loop;
         loop = shim_loop_parent(loop)) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!variable_of(instruction))
                continue;
            Usage *usage = usage_of(finder, variable_of(instruction), loop);
            ++*(LLVMIsAStoreInst(instruction) ? &usage->stores : &usage->reads);
        }
        bool leaves = false;
        for (unsigned i = 0; !leaves && i < LLVMGetNumSuccessors(end); i++)
            leaves = !shim_loop_holds(loop, LLVMGetSuccessor(end, i));
        if (leaves && (LLVMIsABranchInst(end) || LLVMIsASwitchInst(end)))
            note_tested(finder, loop, LLVMGetOperand(end, 0), 0);
    }
}

/* Follows the new value back to the old one, through operations whose other operands are invariant.
 * An unrolled loop has several in a row. */
static bool trace_step(Finder *finder, Step *step, LLVMValueRef value, int depth) {
    if (value == step->variable || (step->store && variable_of(value) == step->variable)) {
        step->old = value;
        return depth > 0;
    }
    bool is_address = LLVMIsAGetElementPtrInst(value);
    if (depth == MAX_DEPTH || !is_inside(step->loop, value) ||
        !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || is_address))
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool commutes = opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMFAdd;
    bool is_linear = opcode == LLVMAdd || opcode == LLVMSub || is_address || LLVMIsACastInst(value);
    bool is_scaling = opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMLShr ||
                      opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMUDiv;
    if (!is_linear && !is_scaling && opcode != LLVMFAdd && opcode != LLVMFSub)
        return false;
    step->is_linear &= is_linear;
    unsigned carried = commutes && is_invariant(finder, step->loop, LLVMGetOperand(value, 0), 0);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        if (i != carried && !is_invariant(finder, step->loop, LLVMGetOperand(value, i), 0))
            return false;
    return trace_step(finder, step, LLVMGetOperand(value, carried), depth + 1);
}

static void consider(Finder *finder, Step step) {
    if (!trace_step(finder, &step, step.result, 0))
        return;
    for (LoopRef loop = step.loop; loop; loop = shim_loop_parent(loop))
        usage_of(finder, step.variable, loop)->steps++;
    VEC_PUSH(finder->steps, step);
}

static void find_steps(Finder *finder, LLVMBasicBlockRef block) {
    LoopRef loop = shim_loop_of(finder->analysis, block);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (loop && LLVMIsAStoreInst(instruction) && variable_of(instruction))
            consider(finder, (Step){variable_of(instruction), LLVMGetOperand(instruction, 0),
                                    .store = instruction, .loop = loop, .is_linear = true});
        if (!loop || !LLVMIsAPHINode(instruction) || block != shim_loop_header(loop))
            continue;
        for (unsigned i = 0; i < LLVMCountIncoming(instruction); i++) {
            if (!shim_loop_holds(loop, LLVMGetIncomingBlock(instruction, i)))
                continue;
            usage_of(finder, instruction, loop)->stores++;
            consider(finder, (Step){instruction, LLVMGetIncomingValue(instruction, i), .loop = loop,
                                    .is_linear = true});
        }
    }
}

static size_t count_uses_inside(LoopRef loop, LLVMValueRef value) {
    size_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && count < 2; use = LLVMGetNextUse(use))
        count += is_inside(loop, LLVMGetUser(use));
    return count;
}

static void mark(Finder *finder, const Step *step, LLVMValueRef value, Role role, int depth) {
    if (depth > 2 * MAX_DEPTH || !is_inside(step->loop, value) || LLVMIsAPHINode(value))
        return;
    map_put(finder->roles, value, role);
    for (int i = 0; !LLVMIsALoadInst(value) && i < LLVMGetNumOperands(value); i++)
        mark(finder, step, LLVMGetOperand(value, (unsigned)i), role, depth + 1);
}

static void judge(Finder *finder, const Step *step) {
    const Usage usage = *usage_of(finder, step->variable, step->loop);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(step->store ? step->store : step->result);
    bool is_regular = shim_loop_always_runs(finder->analysis, step->loop, block);
    bool is_read = usage.reads > usage.steps || count_uses_inside(step->loop, step->old) > 1 ||
                   count_uses_inside(step->loop, step->result) > 1;
    bool is_step = is_regular ? usage.is_tested || (step->is_linear && is_read)
                              : usage.is_tested && step->is_linear;
    if (usage.steps != usage.stores || !(is_step || is_regular))
        return;
    mark(finder, step, step->store ? step->store : step->result,
         is_step ? ROLE_STEP : ROLE_LIKE_STEP, 0);
    if (is_step && step->store)
        map_put(finder->roles, step->variable, ROLE_VARIABLE);
}

void induction_find(LLVMValueRef function, Map *roles) {
    Finder finder = {.analysis = shim_analysis_create(function), .roles = roles};
    if (shim_has_loops(finder.analysis)) {
        FOR_EACH_BLOCK (block, function)
            note_usages(&finder, block);
        FOR_EACH_BLOCK (block, function)
            find_steps(&finder, block);
    }
    for (size_t i = 0; i < finder.steps.count; i++)
        judge(&finder, &finder.steps.items[i]);
    shim_analysis_destroy(finder.analysis);
    free(finder.index.slots);
    free(finder.usages.items);
    free(finder.steps.items);
}
