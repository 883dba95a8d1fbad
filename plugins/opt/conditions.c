/* The tests behind if-tight, if-arithmetic, if-inlinable and if-small, which keep costly passes
 * off code where they cannot pay. */
#include "ir.h"
#include "own_passes.h"

/* A block with fewer integer operations has nothing to pack into vectors at a profit. Two
 * floating-point operations are enough. */
#define OPERATIONS_WORTH_PACKING 12

/* A smaller function is inlined however it looks, and a larger one is not, however it shrinks. */
#define SMALLEST_CANDIDATE 20
#define LARGEST_CANDIDATE 200

#define SMALL_MODULE 20000

static bool is_float_or_vector(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || kind == LLVMVectorTypeKind;
}

bool block_is_call_free(LLVMBasicBlockRef block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!ir_is_call(instruction))
            continue;
        LLVMValueRef callee = LLVMGetCalledValue(instruction);
        /* The math library's functions touch errno at most, and often become one instruction. */
        if (!LLVMIsAFunction(callee) ||
            !(LLVMGetIntrinsicID(callee) ||
              (LLVMIsDeclaration(callee) && is_float_or_vector(LLVMTypeOf(instruction)))))
            return false;
    }
    return true;
}

static unsigned packing_weight(LLVMValueRef instruction) {
    if (!LLVMIsABinaryOperator(instruction) && !LLVMIsAIntrinsicInst(instruction) &&
        !LLVMIsASelectInst(instruction))
        return 0;
    if (is_float_or_vector(LLVMTypeOf(instruction)))
        return OPERATIONS_WORTH_PACKING / 2;
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind;
}

bool function_has_arithmetic(LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function) {
        unsigned operations = 0;
        FOR_EACH_INSTRUCTION (instruction, block) {
            operations += packing_weight(instruction);
            if (operations >= OPERATIONS_WORTH_PACKING)
                return true;
        }
    }
    return false;
}

size_t function_size(LLVMValueRef function, size_t most) {
    size_t size = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (++size > most)
                return size;
    return size;
}

bool module_is_small(LLVMModuleRef module) {
    size_t size = 0;
    FOR_EACH_FUNCTION (function, module)
        if ((size += function_size(function, SMALL_MODULE)) > SMALL_MODULE)
            return false;
    return true;
}

/* Whether to simplify the function before it is inlined: if that could tip the decision, or if it
 * computes a float, whose arithmetic instcombine gathers in one block, ready for packing. */
bool function_is_inline_candidate(LLVMValueRef function) {
    LLVMUseRef use = LLVMGetFirstUse(function);
    size_t size = use ? function_size(function, 2 * LARGEST_CANDIDATE) : 0;
    if (size < SMALLEST_CANDIDATE || size > 2 * LARGEST_CANDIDATE ||
        ir_has_attribute(function, "noinline"))
        return false;
    if (ir_is_local(function) && !LLVMGetNextUse(use))
        return is_float_or_vector(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    return size <= LARGEST_CANDIDATE;
}
