/* What one look over the instructions shows, with no run. */
#include "machine.h"

#define MAX_CONSTANTS 256

void survey_function(Pair *pair, int side) {
    FOR_EACH_BLOCK (block, pair->functions[side]) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
            pair->approximates |= side == TARGET ? float_approximates(instruction) : 0;
            const char *callee = side == TARGET && ir_is_call(instruction)
                                     ? ir_name(LLVMGetCalledValue(instruction))
                                     : "";
            pair->target_allocates |= words_contain("malloc calloc", callee);
            pair->target_fuses |= text_starts_with(callee, "llvm.fma.");
            pair->target_may_fuse |= text_starts_with(callee, "llvm.fmuladd.");
            pair->exposes_lists |= variadic_exposes(instruction);
            pair->has_wide |= wide_is_involved(instruction);
            pair->source_freezes |= side == SOURCE && opcode == LLVMFreeze;
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
                LLVMValueRef used = LLVMGetOperand(instruction, i);
                if ((LLVMIsAConstantInt(used) || LLVMIsAConstantFP(used)) &&
                    opcode != LLVMGetElementPtr && opcode != LLVMAlloca &&
                    pair->constants.count < MAX_CONSTANTS)
                    VEC_PUSH(pair->constants, shim_constant_bits(used, 0));
            }
        }
    }
}

size_t verify_count_calls(LLVMValueRef function, const char *name) {
    size_t count = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            count += ir_is_call(instruction) &&
                     text_equals(ir_name(LLVMGetCalledValue(instruction)), name);
    return count;
}
