/* LLVM takes a division or a square root for one cheap instruction, so it runs them whether or not
 * their `if` holds, and then selects. ptxas makes a routine of each, which is slowest for just the
 * operands that the `if` kept out. Such work goes back under its condition. */
#include "gpu_shim.h"
#include "ptx.h"

/* How far back from a select its work is looked for, in instructions. */
#define REACH 64

static bool is_slow(LLVMValueRef instruction) {
    static const char *const routines[] = {"llvm.sqrt.", "llvm.nvvm.sqrt.f", "llvm.nvvm.sqrt.r",
                                           "llvm.nvvm.div.r", "llvm.nvvm.rcp.r"};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool slow = opcode == LLVMFDiv || opcode == LLVMFRem;
    for (size_t i = 0; ir_callee(instruction) && i < COUNT_OF(routines); i++)
        slow |= text_starts_with(ir_name(ir_callee(instruction)), routines[i]);
    return slow && !(LLVMCanValueUseFastMathFlags(instruction) &&
                     LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc);
}

static bool can_move(LLVMValueRef instruction) {
    LLVMValueRef callee = ir_callee(instruction);
    if (callee)
        return LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex,
                                           ir_attribute_kind("speculatable"));
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           LLVMIsASelectInst(instruction);
}

static bool contains(const Values *values, LLVMValueRef value) {
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return true;
    return false;
}

static bool is_used_in_block_before(LLVMValueRef value, LLVMValueRef last) {
    for (LLVMValueRef at = value; at != last;) {
        at = LLVMGetNextInstruction(at);
        for (int i = 0; i < LLVMGetNumOperands(at); i++)
            if (LLVMGetOperand(at, i) == value)
                return true;
    }
    return false;
}

/* One side of the selects that share a condition, and the instructions that only it needs. Both
 * lists run backwards. */
typedef struct {
    unsigned operand;
    Values selects, work;
} Side;

static bool serves_only(const Side *side, LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!contains(&side->work, user) &&
            !(contains(&side->selects, user) && LLVMGetOperandUse(user, side->operand) == use))
            return false;
    }
    return true;
}

/* Returns whether any of the work is slow. */
static bool gather(Side *side, LLVMValueRef last) {
    bool slow = false;
    VEC_PUSH(side->selects, last);
    LLVMValueRef at = LLVMGetPreviousInstruction(last);
    for (int i = 0; at && i < REACH; i++, at = LLVMGetPreviousInstruction(at)) {
        if (LLVMIsASelectInst(at) && LLVMGetOperand(at, 0) == LLVMGetOperand(last, 0) &&
            !is_used_in_block_before(at, last)) {
            VEC_PUSH(side->selects, at);
        } else if (can_move(at) && serves_only(side, at)) {
            VEC_PUSH(side->work, at);
            slow |= is_slow(at);
        }
    }
    return slow;
}

static void branch_round(LLVMBuilderRef builder, const Side *side) {
    LLVMValueRef last = side->selects.items[0];
    LLVMBasicBlockRef head = LLVMGetInstructionParent(last);
    gpu_build_before(builder, last);
    LLVMValueRef condition = LLVMBuildFreeze(builder, LLVMGetOperand(last, 0), "");
    LLVMBasicBlockRef from[] = {shim_insert_if(last, condition, side->operand == 1), head};
    for (size_t i = side->work.count; i-- > 0;) {
        LLVMInstructionRemoveFromParent(side->work.items[i]);
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from[0]));
        LLVMInsertIntoBuilder(builder, side->work.items[i]);
    }
    for (size_t i = side->selects.count; i-- > 0;) {
        LLVMValueRef select = side->selects.items[i];
        LLVMValueRef values[] = {LLVMGetOperand(select, side->operand),
                                 LLVMGetOperand(select, 3 - side->operand)};
        gpu_build_before(builder, last);
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(select), "");
        LLVMAddIncoming(phi, values, from, 2);
        gpu_replace(select, phi);
    }
}

/* Returns the instruction to look at next, going backwards. */
static LLVMValueRef guard(LLVMBuilderRef builder, LLVMValueRef at) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(at);
    bool is_choice = LLVMIsASelectInst(at) &&
                     LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(at, 0))) == LLVMIntegerTypeKind;
    bool done = false;
    for (unsigned operand = 1; is_choice && !done && operand <= 2; operand++) {
        Side side = {.operand = operand};
        done = gather(&side, at);
        if (done)
            branch_round(builder, &side);
        free(side.selects.items);
        free(side.work.items);
    }
    return done ? LLVMGetLastInstruction(block) : LLVMGetPreviousInstruction(at);
}

void ptx_guard_slow_work(LLVMModuleRef ir) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    FOR_EACH_FUNCTION (function, ir)
        for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(function); block;
             block = LLVMGetPreviousBasicBlock(block))
            for (LLVMValueRef at = LLVMGetLastInstruction(block); at;)
                at = guard(builder, at);
    LLVMDisposeBuilder(builder);
}
