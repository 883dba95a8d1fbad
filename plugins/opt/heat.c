/* Guesses how often each call runs, from the shape of its function alone. A call in a loop is hot.
 * One that is reached only by unwinding, or against __builtin_expect, is cold. This takes one walk
 * over the blocks, where LLVM's block frequencies take four analyses. */
#include "ir.h"
#include "own_passes.h"

/* An edge is unlikely if its branch's other edge weighs this many times more. */
#define UNLIKELY_RATIO 100

/* Once a block's component is complete, its entry in `order` becomes one of these. Both are larger
 * than any position in the walk. */
#define IN_LOOP (MAP_ABSENT - 1)
#define NOT_IN_LOOP (MAP_ABSENT - 2)

/* Tarjan's strongly connected components, over the likely edges. */
typedef struct {
    Map order; /* from block to its position in the walk */
    VEC(LLVMBasicBlockRef) open;
    unsigned weights_kind;
} Walk;

static bool is_unlikely(const Walk *walk, LLVMValueRef terminator, unsigned successor) {
    if (LLVMIsAInvokeInst(terminator))
        return successor == 1;
    LLVMValueRef weights =
        LLVMIsABranchInst(terminator) ? LLVMGetMetadata(terminator, walk->weights_kind) : NULL;
    int count = weights ? LLVMGetNumOperands(weights) : 0;
    if (count < 3 || successor > 1)
        return false;
    LLVMValueRef own = LLVMGetOperand(weights, (unsigned)count - 2 + successor);
    LLVMValueRef other = LLVMGetOperand(weights, (unsigned)count - 1 - successor);
    return LLVMIsAConstantInt(own) && LLVMIsAConstantInt(other) &&
           LLVMConstIntGetZExtValue(own) < LLVMConstIntGetZExtValue(other) / UNLIKELY_RATIO;
}

/* Returns the position of the earliest open block that this one reaches. */
static size_t walk_from(Walk *walk, LLVMBasicBlockRef block) {
    size_t own = walk->order.count, earliest = own, depth = walk->open.count;
    map_put(&walk->order, block, own);
    VEC_PUSH(walk->open, block);
    bool is_loop = false;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0, count = LLVMGetNumSuccessors(terminator); i < count; i++) {
        if (is_unlikely(walk, terminator, i))
            continue;
        size_t reached = map_get(&walk->order, LLVMGetSuccessor(terminator, i));
        if (reached == MAP_ABSENT)
            reached = walk_from(walk, LLVMGetSuccessor(terminator, i));
        is_loop |= reached <= own;
        earliest = reached < earliest ? reached : earliest;
    }
    while (earliest == own && walk->open.count > depth)
        map_put(&walk->order, walk->open.items[--walk->open.count],
                is_loop ? IN_LOOP : NOT_IN_LOOP);
    return earliest;
}

void heat_each_call(LLVMValueRef function,
                    void (*visit)(void *context, LLVMValueRef call, Heat heat), void *context) {
    Walk walk = {.weights_kind =
                     LLVMGetMDKindIDInContext(LLVMGetValueContext(function), "prof", 4)};
    bool straight = LLVMGetFirstBasicBlock(function) == LLVMGetLastBasicBlock(function);
    if (!straight)
        walk_from(&walk, LLVMGetEntryBasicBlock(function));
    FOR_EACH_BLOCK (block, function) {
        size_t state = straight ? NOT_IN_LOOP : map_get(&walk.order, block);
        Heat heat = state == IN_LOOP ? HEAT_HOT : state == NOT_IN_LOOP ? HEAT_WARM : HEAT_COLD;
        FOR_EACH_INSTRUCTION (instruction, block)
            if (ir_is_call(instruction))
                visit(context, instruction, heat);
    }
    free(walk.order.slots);
    free(walk.open.items);
}
