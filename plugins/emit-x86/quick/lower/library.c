/* sqrt, which is one instruction but reaches a back end as a call of the math library, since
 * it may set errno. */
#include "lowering.h"

/* Only an argument that gives a NaN needs the library, to set errno. */
static Value square_root(Lowering *l, const char *name, Value argument) {
    const Shape *shape = argument.shape;
    Value result = value_fresh(l, shape);
    uint32_t invalid = label_create(l), done = label_create(l);
    Reg root = float_compute(l, OP_SQRTSS, shape, 0, argument.reg, 0);
    move(l, result.reg, root);
    set_flags(l, OP_UCOMISS + (shape->bits == 64), shape->bits / 8, argument.reg,
              pooled_splat(l, 0, 64));
    block_branch(l, CC_B, invalid, done);
    block_begin(l, invalid, 0, true);
    move(l, result.reg, call_library(l, name, shape, &argument, 1).reg);
    block_jump(l, done);
    block_continue(l, done);
    return result;
}

bool lower_known_call(Lowering *l, LLVMValueRef call, LLVMValueRef callee, Value *result) {
    const Shape *shape = shape_of(l, call);
    const char *root = shape->bits == 32 ? "sqrtf" : "sqrt", *name = ir_name(callee);
    if (LLVMGetNumArgOperands(call) != 1 || !text_equals(name, root) ||
        !LLVMIsDeclaration(callee) || LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail ||
        shape_of(l, LLVMGetOperand(call, 0)) != shape)
        return false;
    *result = square_root(l, root, operand(l, call, 0));
    return true;
}
