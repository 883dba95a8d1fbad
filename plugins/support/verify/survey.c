/* What one look over the instructions shows, with no run. */
#include "machine.h"

#define MAX_CONSTANTS 256

void survey_function(Pair *pair, int side) {
    FOR_EACH_BLOCK (block, pair->functions[side]) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
            pair->approximates |= side == TARGET && float_approximates(instruction);
            pair->target_allocates |=
                side == TARGET && ir_is_call(instruction) &&
                words_contain("malloc calloc", ir_name(LLVMGetCalledValue(instruction)));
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

static bool forbids_undef(const Facts *facts) {
    return facts->claims & (NO_UNDEF | RETURNED) || facts->bytes || facts->bytes_or_null;
}

static bool call_takes_undef(Pair *pair, LLVMValueRef call, LLVMValueRef value) {
    const Signature *signature = signature_of(pair, call);
    bool is_pure = signature->whole.denied == (READS_ANY | WRITES_ANY);
    if (signature->intrinsic ? !is_pure || text_starts_with(signature->intrinsic, "x86.")
                             : signature->library)
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == value)
            return !forbids_undef(&signature->parameters[i]) && !forbids_undef(&signature->result);
    return false;
}

/* Whether the value leads down one chain of single uses, none of which minds undef. */
static bool is_used_once(Pair *pair, LLVMValueRef value) {
    for (LLVMUseRef use; (use = LLVMGetFirstUse(value)); value = LLVMGetUser(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMGetNextUse(use))
            return false;
        if (LLVMIsAFreezeInst(user))
            return true;
        if (LLVMIsAReturnInst(user))
            return !forbids_undef(&signature_of(pair, pair->functions[TARGET])->result);
        bool spreads = LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMVectorTypeKind &&
                       LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVectorTypeKind &&
                       !LLVMIsAInsertElementInst(user);
        bool computes = LLVMIsABinaryOperator(user) || LLVMIsAUnaryOperator(user) ||
                        LLVMIsACastInst(user) || LLVMIsACmpInst(user) || LLVMIsASelectInst(user) ||
                        LLVMIsAGetElementPtrInst(user) || LLVMIsAExtractElementInst(user) ||
                        LLVMIsAInsertElementInst(user) || LLVMIsAExtractValueInst(user) ||
                        LLVMIsAInsertValueInst(user);
        if (spreads ||
            !(computes || (LLVMIsACallInst(user) && call_takes_undef(pair, user, value))))
            return false;
    }
    return true;
}

/* A target that looks at an undef parameter once does what it would for some plain value. The
 * source can take that value at every use, unless it would have frozen one for good. */
bool survey_undef_is_harmless(Pair *pair, unsigned parameter) {
    LLVMValueRef value = LLVMGetParam(pair->functions[TARGET], parameter);
    if (forbids_undef(&signature_of(pair, pair->functions[TARGET])->parameters[parameter]))
        return false;
    return !LLVMGetFirstUse(value) || (!pair->has_loops && !pair->source_freezes &&
                                       !pair->inlines && is_used_once(pair, value));
}
