/* What the model sees of a function, and of some calls to it: counts, on a logarithmic scale.
 * After changing them, raise MODEL_VERSION and train again. */
#include "search.h"

#include <llvm-c/Target.h>
#include <math.h>
#include <string.h>

enum {
    INSTRUCTIONS,
    BLOCKS,
    BACK_EDGES,
    CONDITIONS,
    SWITCHES,
    CASES,
    RETURNS,
    DEAD_ENDS,
    PHIS,
    CONSTANT_INCOMING,
    NARROW_PHIS,
    SELECTS,
    CALLS,
    INVOKES,
    INTRINSICS,
    MEMORY_INTRINSICS,
    CALL_ARGUMENTS,
    LOADS,
    STORES,
    ALLOCAS,
    STACK_BYTES,
    STACK_USES,
    GLOBAL_USES,
    FIXED_ADDRESSES,
    INDEXED_ADDRESSES,
    SUMS,
    PRODUCTS,
    DIVISIONS,
    BIT_OPERATIONS,
    CASTS,
    COMPARISONS,
    FLOATS,
    BYTES,
    LARGE_CONSTANTS,
    PARAMETERS,
    JOINS,
    IN_LOOPS,
    CALLS_IN_LOOPS,
    SHARED_VALUES,
    FAR_USES,
    COUNTS
};
_Static_assert((int)COUNTS == (int)CODE_FEATURES, "each count is a feature");

/* COUNTS where an opcode has no count of its own. */
static int count_for(LLVMOpcode opcode) {
    static const struct {
        LLVMOpcode first, last;
        int count;
    } ranges[] = {
        {LLVMRet, LLVMRet, RETURNS},       {LLVMSwitch, LLVMIndirectBr, SWITCHES},
        {LLVMInvoke, LLVMInvoke, INVOKES}, {LLVMUnreachable, LLVMUnreachable, DEAD_ENDS},
        {LLVMAdd, LLVMFSub, SUMS},         {LLVMMul, LLVMFMul, PRODUCTS},
        {LLVMUDiv, LLVMFRem, DIVISIONS},   {LLVMShl, LLVMXor, BIT_OPERATIONS},
        {LLVMAlloca, LLVMAlloca, ALLOCAS}, {LLVMLoad, LLVMLoad, LOADS},
        {LLVMStore, LLVMStore, STORES},    {LLVMTrunc, LLVMBitCast, CASTS},
        {LLVMICmp, LLVMFCmp, COMPARISONS}, {LLVMPHI, LLVMPHI, PHIS},
        {LLVMSelect, LLVMSelect, SELECTS},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (opcode >= ranges[i].first && opcode <= ranges[i].last)
            return ranges[i].count;
    return COUNTS;
}

static bool is_on_stack(LLVMValueRef value) {
    return LLVMIsAAllocaInst(LLVMIsAGetElementPtrInst(value) ? LLVMGetOperand(value, 0) : value);
}

static unsigned integer_width(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

static bool is_large_constant(LLVMValueRef value) {
    if (!LLVMIsAConstantInt(value) || integer_width(value) > 64)
        return LLVMIsAConstantFP(value);
    return LLVMConstIntGetSExtValue(value) < INT8_MIN || LLVMConstIntGetSExtValue(value) > INT8_MAX;
}

static void count_operands(LLVMValueRef instruction, size_t *counts) {
    bool varies = false;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        if (!operand)
            continue;
        counts[STACK_USES] += is_on_stack(operand);
        counts[GLOBAL_USES] += LLVMIsAGlobalVariable(operand) || LLVMIsAConstantExpr(operand);
        counts[LARGE_CONSTANTS] += is_large_constant(operand);
        counts[CONSTANT_INCOMING] += LLVMIsAPHINode(instruction) && LLVMIsConstant(operand);
        counts[FAR_USES] +=
            LLVMIsAInstruction(operand) &&
            LLVMGetInstructionParent(operand) != LLVMGetInstructionParent(instruction);
        varies |= i > 0 && !LLVMIsConstant(operand);
    }
    if (LLVMIsAGetElementPtrInst(instruction))
        counts[varies ? INDEXED_ADDRESSES : FIXED_ADDRESSES]++;
}

static uint64_t alloca_bytes(LLVMValueRef alloca) {
    LLVMModuleRef ir = LLVMGetGlobalParent(ir_function_of(alloca));
    LLVMValueRef count = LLVMGetOperand(alloca, 0);
    if (!LLVMIsAConstantInt(count) || integer_width(count) > 64)
        return 0;
    return LLVMConstIntGetZExtValue(count) *
           LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), LLVMGetAllocatedType(alloca));
}

static void count_instruction(LLVMValueRef instruction, bool in_loop, size_t *counts) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
    LLVMUseRef use = LLVMGetFirstUse(instruction);
    counts[INSTRUCTIONS]++;
    counts[count_for(LLVMGetInstructionOpcode(instruction))]++;
    counts[IN_LOOPS] += in_loop;
    counts[FLOATS] += kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
    counts[BYTES] += integer_width(instruction) == 8 || integer_width(instruction) == 16;
    counts[SHARED_VALUES] += use && LLVMGetNextUse(use);
    counts[NARROW_PHIS] += LLVMIsAPHINode(instruction) && integer_width(instruction) == 32;
    counts[CONDITIONS] += LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction);
    if (LLVMIsASwitchInst(instruction))
        counts[CASES] += LLVMGetNumSuccessors(instruction);
    if (LLVMIsAAllocaInst(instruction))
        counts[STACK_BYTES] += alloca_bytes(instruction);
    if (LLVMIsAIntrinsicInst(instruction)) {
        counts[LLVMIsAMemIntrinsic(instruction) ? MEMORY_INTRINSICS : INTRINSICS]++;
    } else if (ir_is_call(instruction)) {
        counts[CALLS]++;
        counts[CALLS_IN_LOOPS] += in_loop;
        counts[CALL_ARGUMENTS] += LLVMGetNumArgOperands(instruction);
    }
    count_operands(instruction, counts);
}

/* Blocks mostly stand in source order, so a loop is what a backward branch spans. Gives, for each
 * block, how many more loops it is in than the one before. */
static int *count_edges(LLVMValueRef function, size_t *counts) {
    Map places = {0};
    FOR_EACH_BLOCK (block, function)
        map_put(&places, block, counts[BLOCKS]++);
    int *steps = mem_alloc(counts[BLOCKS] + 1, sizeof(int));
    int *entries = mem_alloc(counts[BLOCKS] + 1, sizeof(int));
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        size_t from = map_get(&places, block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
            size_t to = map_get(&places, LLVMGetSuccessor(end, i));
            counts[JOINS] += ++entries[to] == 2;
            counts[BACK_EDGES] += to <= from;
            steps[to] += to <= from;
            steps[from + 1] -= to <= from;
        }
    }
    free(entries);
    free(places.slots);
    return steps;
}

Profile profile_of(LLVMValueRef function) {
    size_t counts[COUNTS + 1] = {[PARAMETERS] = LLVMCountParams(function)};
    Profile profile = {.has_assembly = function_has_assembly(function)};
    int *steps = count_edges(function, counts), depth = 0;
    size_t place = 0;
    FOR_EACH_BLOCK (block, function) {
        depth += steps[place++];
        profile.has_labels |= LLVMIsAIndirectBrInst(LLVMGetBasicBlockTerminator(block)) != NULL;
        FOR_EACH_INSTRUCTION (instruction, block)
            count_instruction(instruction, depth > 0, counts);
    }
    free(steps);
    profile.instructions = counts[INSTRUCTIONS];
    profile.stack = counts[STACK_BYTES];
    for (size_t i = 0; i < COUNTS; i++)
        profile.features[i] = log1pf((float)counts[i]);
    return profile;
}

static bool has_user(LLVMValueRef value, LLVMOpcode opcode) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionOpcode(LLVMGetUser(use)) == opcode)
            return true;
    return false;
}

void features_of_calls(const Calls *calls, float features[INLINE_FEATURES]) {
    float constants = 0, globals = 0, on_stack = 0, passed_on = 0, addresses = 0, invokes = 0;
    float unused = 0, tested = 0, last = 0, catching = 0, loaded = 0;
    for (size_t i = 0; i < calls->count; i++) {
        LLVMValueRef call = calls->calls[i], next = LLVMGetNextInstruction(call);
        for (unsigned j = 0; j < LLVMGetNumArgOperands(call); j++) {
            LLVMValueRef argument = LLVMGetOperand(call, j);
            constants += (float)(LLVMIsConstant(argument) && !LLVMIsAGlobalValue(argument));
            globals += (float)(LLVMIsAGlobalValue(argument) != NULL);
            on_stack += (float)is_on_stack(argument);
            passed_on += (float)(LLVMIsAArgument(argument) != NULL);
            addresses += (float)(LLVMIsAGetElementPtrInst(argument) != NULL);
            loaded += (float)(LLVMIsALoadInst(argument) != NULL);
        }
        invokes += (float)!next;
        unused += (float)!LLVMGetFirstUse(call);
        tested += (float)has_user(call, LLVMICmp);
        last += (float)(next && LLVMIsAReturnInst(next));
        catching += (float)LLVMHasPersonalityFn(ir_function_of(call));
    }
    float count = (float)calls->count, instructions = (float)calls->profile->instructions;
    float growth = (float)calls->estimate / 5;
    const float more[] = {
        (float)calls->all,
        (float)(calls->count == 1),
        logf(count),
        logf((float)calls->callers),
        logf((float)calls->caller_instructions / (float)calls->callers),
        asinhf(growth / count),
        asinhf(growth - (calls->all ? instructions : 0)),
        growth / count / (instructions + 8),
        (float)ir_has_attribute(calls->callee, "nounwind"),
        log1pf(constants / count),
        log1pf(globals / count),
        log1pf(on_stack / count),
        log1pf(passed_on / count),
        log1pf(addresses / count),
        log1pf(loaded / count),
        invokes / count,
        unused / count,
        tested / count,
        last / count,
        catching / count,
    };
    _Static_assert(COUNT_OF(more) == CALL_FEATURES, "CALL_FEATURES counts these");
    memcpy(features, calls->profile->features, sizeof(calls->profile->features));
    memcpy(features + CODE_FEATURES, more, sizeof(more));
}
