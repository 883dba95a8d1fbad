/* A move that keeps a loop's counters as they are.
 *
 * The code generator replaces each multiple of a counter by a counter of its own, which saves a
 * cycle or two but takes a register, a start and a step. It leaves a counter alone whose step ends
 * in a `freeze`. */
#include "proposal.h"

#define MAX_USERS_SEEN 64
#define MAX_DEPTH 3
#define BYTES_PER_DERIVED 3

enum {
    HAS_MULTIPLE = 1,
    HAS_NARROW_USE = 2,
    HAS_LATE_START = 4,
    IS_POINTER = 8,
    IS_ALL_LOOPS = 16
};

static bool is_scale(LLVMValueRef address) {
    LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(address));
    LLVMTypeRef element = LLVMGetGEPSourceElementType(address);
    if (LLVMGetTypeKind(element) == LLVMScalableVectorTypeKind || LLVMGetNumOperands(address) > 2)
        return false;
    unsigned long long size = LLVMABISizeOfType(LLVMGetModuleDataLayout(module), element);
    return size <= 8 && !(size & (size - 1));
}

/* Counts what is computed from the counter, and could so get a counter of its own. */
static void weigh_users(Proposal *proposal, LLVMValueRef value, LLVMValueRef step, unsigned depth,
                        unsigned *seen) {
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = opcode_of(user);
        if (++*seen > MAX_USERS_SEEN)
            return;
        bool multiplies = opcode == LLVMMul || opcode == LLVMShl ||
                          (opcode == LLVMGetElementPtr && !is_scale(user));
        bool adds = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMOr ||
                    opcode == LLVMGetElementPtr;
        proposal->detail |= multiplies ? HAS_MULTIPLE : opcode == LLVMTrunc ? HAS_NARROW_USE : 0;
        if (user != step)
            proposal->estimate += multiplies ? BYTES_PER_DERIVED : adds;
        if (depth < MAX_DEPTH && (multiplies || adds || LLVMIsACastInst(user)))
            weigh_users(proposal, user, step, depth + 1, seen);
    }
}

static void add_counter(Proposal *proposal, LLVMValueRef phi) {
    LLVMValueRef step = NULL;
    bool starts_late = false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMOpcode opcode = opcode_of(value);
        bool steps = (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMGetElementPtr) &&
                     (LLVMGetOperand(value, 0) == phi ||
                      (opcode == LLVMAdd && LLVMGetOperand(value, 1) == phi));
        if (steps && step && step != value)
            return;
        step = steps ? value : step;
        starts_late |= !steps && !LLVMIsNull(value);
    }
    if (!step || value_lanes(phi))
        return;
    unsigned seen = 0;
    weigh_users(proposal, phi, step, 0, &seen);
    proposal->anchor = proposal->anchor ? proposal->anchor : phi;
    proposal->estimate++;
    proposal->amount++;
    proposal->detail |= (starts_late ? HAS_LATE_START : 0) |
                        (opcode_of(step) == LLVMGetElementPtr ? IS_POINTER : 0);
    VEC_PUSH(proposal->spots, (Spot){phi, WHOLE_INSTRUCTION, .value = step});
}

/* For each loop, and for all together, since an inner loop often draws on an outer one's counter.
 */
void propose_counters(Proposals *proposals) {
    const Graph *graph = proposals->graph;
    Proposal all = {KIND_COUNTER, .detail = IS_ALL_LOOPS};
    unsigned loops = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(graph->function);
         block && graph->has_loops; block = LLVMGetNextBasicBlock(block)) {
        Proposal one = {.kind = KIND_COUNTER};
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block); opcode_of(phi) == LLVMPHI;
             phi = LLVMGetNextInstruction(phi)) {
            add_counter(&one, phi);
            add_counter(&all, phi);
        }
        if (one.anchor) {
            proposals_add(proposals, one);
            loops++;
        }
    }
    if (loops > 1)
        proposals_add(proposals, all);
    else
        free(all.spots.items);
}

void apply_counter(Edit *edit, const Proposal *proposal) {
    for (size_t i = 0; i < proposal->spots.count; i++) {
        LLVMValueRef step = edit_current(edit, proposal->spots.items[i].value);
        if (opcode_of(step) && can_freeze(step))
            edit_freeze(edit, step);
    }
}
