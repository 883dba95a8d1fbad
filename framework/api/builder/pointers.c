/* Pointer arithmetic. No offset is `inbounds`. */
#include "lower.h"

#include <llvm-c/DebugInfo.h>

#define MAX_CONSTANT_DEPTH 16

LLVMValueRef lower_offset(Lowering *l, LLVMValueRef base, LLVMTypeRef element, LLVMValueRef index) {
    /* Constant offsets nest, and LLVM recurses on them. */
    unsigned depth = 0;
    for (LLVMValueRef at = base; LLVMIsAConstantExpr(at); at = LLVMGetOperand(at, 0))
        depth++;
    if (depth > MAX_CONSTANT_DEPTH)
        base = LLVMBuildFreeze(l->builder, base, "");
    return LLVMBuildGEP2(l->builder, element, base, &index, 1, "");
}

/* A number of bytes: (index << shift) + constant. */
typedef struct {
    LLVMValueRef index;
    unsigned shift;
    uint64_t constant;
} Offset;

/* Front ends scale an index themselves. Taken apart again, it fits one x86-64 address. */
static Offset take_apart(LLVMValueRef bytes) {
    Offset offset = {.index = bytes};
    uint64_t number = 0;
    LLVMValueRef inner = lower_match(bytes, LLVMMul, &number);
    if (inner && (number == 1 || number == 2 || number == 4 || number == 8))
        offset = (Offset){inner, (unsigned)__builtin_ctzll(number), 0};
    else if ((inner = lower_match(bytes, LLVMShl, &number)) && number <= 3)
        offset = (Offset){inner, (unsigned)number, 0};
    LLVMValueRef sum = offset.index;
    if ((inner = lower_match(sum, LLVMAdd, &number)))
        offset = (Offset){inner, offset.shift, number << offset.shift};
    else if ((inner = lower_match(sum, LLVMSub, &number)))
        offset = (Offset){inner, offset.shift, -number << offset.shift};

    return offset;
}

Operand lower_pointer_sum(Lowering *l, Operand base, Operand bytes, bool subtract) {
    LLVMValueRef amount = lower_convert(l, bytes, SCALAR(INT64));
    if (subtract)
        amount = LLVMBuildNeg(l->builder, amount, "");
    Offset offset = take_apart(amount);
    LLVMValueRef sum = lower_offset(l, lower_convert(l, base, &type_address),
                                    l->integers[offset.shift], offset.index);
    if (!LLVMIsConstant(offset.index))
        VEC_PUSH(l->pointer_sums, sum);
    if (offset.constant)
        sum = lower_offset(l, sum, l->integers[0],
                           LLVMConstInt(LLVMTypeOf(amount), offset.constant, false));
    return (Operand){sum, .type = &type_address};
}

/* LLVM takes p + n to point into p's object. A program that has addresses as integers can make n
 * the distance to another object, so there the sum is one of integers. On a GPU that would lose
 * the address space. */
void lower_finish_pointer_sums(Lowering *l) {
    if (!l->exposes_addresses || l->for_gpu)
        return;
    for (size_t i = 0; i < l->pointer_sums.count; i++) {
        LLVMValueRef sum = l->pointer_sums.items[i], offset = LLVMGetOperand(sum, 1);
        LLVMTypeRef word = LLVMTypeOf(offset);
        unsigned scale = LLVMGetIntTypeWidth(LLVMGetGEPSourceElementType(sum)) / 8;
        LLVMPositionBuilderBefore(l->builder, sum);
        LLVMSetCurrentDebugLocation2(l->builder, LLVMInstructionGetDebugLoc(sum));
        if (scale > 1)
            offset = LLVMBuildMul(l->builder, offset, LLVMConstInt(word, scale, false), "");
        LLVMValueRef base = LLVMBuildPtrToInt(l->builder, LLVMGetOperand(sum, 0), word, "");
        LLVMValueRef address = LLVMBuildAdd(l->builder, base, offset, "");
        LLVMReplaceAllUsesWith(sum, LLVMBuildIntToPtr(l->builder, address, l->pointer, ""));
        LLVMInstructionEraseFromParent(sum);
    }
}
