/* Numbers a function's instructions, and answers small questions about them. */
#include "graph.h"

/* Past this, generating a function's code twice more costs more than any likely gain. */
#define MAX_INSTRUCTIONS 50000

LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMGetInstructionOpcode(value);
}

unsigned intrinsic_of(LLVMValueRef value) {
    return opcode_of(value) == LLVMCall ? LLVMGetIntrinsicID(LLVMGetCalledValue(value)) : 0;
}

bool intrinsic_is(LLVMValueRef value, const char *prefix) {
    return intrinsic_of(value) && text_starts_with(ir_name(LLVMGetCalledValue(value)), prefix);
}

bool has_one_use(LLVMValueRef value) {
    LLVMUseRef first = LLVMGetFirstUse(value);
    return first && !LLVMGetNextUse(first);
}

LLVMValueRef only_way_into(LLVMBasicBlockRef block) {
    LLVMValueRef label = LLVMBasicBlockAsValue(block);
    return has_one_use(label) ? LLVMGetUser(LLVMGetFirstUse(label)) : NULL;
}

bool is_fork(LLVMValueRef instruction) {
    return opcode_of(instruction) == LLVMBr && LLVMIsConditional(instruction) &&
           LLVMGetSuccessor(instruction, 0) != LLVMGetSuccessor(instruction, 1);
}

bool is_logical(LLVMValueRef value, bool is_or, LLVMValueRef operands[2]) {
    unsigned second = 1;
    if (opcode_of(value) == LLVMSelect) {
        LLVMValueRef fixed = LLVMGetOperand(value, is_or ? 1 : 2);
        second = is_or ? 2 : 1;
        if (!LLVMIsAConstantInt(fixed) || LLVMConstIntGetZExtValue(fixed) != is_or)
            return false;
    } else if (opcode_of(value) != (is_or ? LLVMOr : LLVMAnd)) {
        return false;
    }
    operands[0] = LLVMGetOperand(value, 0);
    operands[1] = LLVMGetOperand(value, second);
    return true;
}

size_t function_length(LLVMValueRef function) {
    size_t length = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            length++;
    return length;
}

/* A copy of these would clash with the original, or they limit where code may stand. */
static bool is_unusual(LLVMValueRef instruction) {
    switch (opcode_of(instruction)) {
    case LLVMCallBr:
    case LLVMIndirectBr:
    case LLVMCatchSwitch:
    case LLVMCatchPad:
    case LLVMCleanupPad:
        return true;
    case LLVMCall:
        return LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail ||
               LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) ||
               intrinsic_is(instruction, "llvm.coro.") || intrinsic_is(instruction, "llvm.local");
    case LLVMInvoke:
        return LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
    default:
        return false;
    }
}

bool graph_create(Graph *graph, LLVMValueRef function) {
    *graph = (Graph){.function = function};
    if (LLVMIsDeclaration(function) || LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage ||
        ir_has_attribute(function, "optnone") || ir_has_attribute(function, "naked") ||
        LLVMGetGC(function))
        return false;
    graph->analysis = shim_analysis_create(function);
    FOR_EACH_BLOCK (block, function) {
        if (!shim_is_reachable(graph->analysis, block))
            return false;
        FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
            if (LLVMIsABlockAddress(LLVMGetUser(use)))
                return false;
        graph->has_loops |= shim_loop_depth(graph->analysis, block) > 0;
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (is_unusual(instruction) || graph->nodes.count == MAX_INSTRUCTIONS)
                return false;
            if (intrinsic_is(instruction, "llvm.assume"))
                VEC_PUSH(graph->assumes, instruction);
            map_put(&graph->numbers, instruction, graph->nodes.count);
            VEC_PUSH(graph->nodes, instruction);
        }
    }
    return true;
}

void graph_destroy(Graph *graph) {
    shim_analysis_destroy(graph->analysis);
    free(graph->nodes.items);
    free(graph->numbers.slots);
    free(graph->assumes.items);
    *graph = (Graph){0};
}
