/* Addresses as nvcc has them. One in shared memory takes a register and not two, and a matrix is
 * loaded from the space that it is known to be in. */
#include "gpu_shim.h"
#include "ptx.h"

#define MAX_MATRIX_OPERANDS 16

static bool holds_shared_pointer(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind:
        return LLVMGetPointerAddressSpace(type) == SPACE_WORKGROUP;
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
        return holds_shared_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            if (holds_shared_pointer(LLVMStructGetTypeAtIndex(type, i)))
                return true;
        return false;
    default:
        return false;
    }
}

/* Whether it lays such a pointer out in memory, or hands it to assembly. */
static bool fixes_pointer_size(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        return holds_shared_pointer(LLVMGetAllocatedType(instruction));
    case LLVMGetElementPtr:
        return holds_shared_pointer(LLVMGetGEPSourceElementType(instruction));
    case LLVMStore:
        return holds_shared_pointer(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return holds_shared_pointer(LLVMTypeOf(instruction));
    case LLVMCall:
        if (ir_callee(instruction) && LLVMGetIntrinsicID(ir_callee(instruction)))
            return false;
        for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
            if (holds_shared_pointer(LLVMTypeOf(LLVMGetOperand(instruction, i))))
                return true;
        return holds_shared_pointer(LLVMTypeOf(instruction));
    default:
        return false;
    }
}

static bool can_shorten(LLVMModuleRef ir, const Values *all) {
    for (LLVMValueRef at = LLVMGetFirstGlobal(ir); at; at = LLVMGetNextGlobal(at))
        if (holds_shared_pointer(LLVMGlobalGetValueType(at)))
            return false;
    FOR_EACH_FUNCTION (function, ir)
        for (unsigned i = 0; gpu_is_kernel(function) && i < LLVMCountParams(function); i++)
            if (holds_shared_pointer(LLVMTypeOf(LLVMGetParam(function, i))))
                return false;
    for (size_t i = 0; i < all->count; i++)
        if (fixes_pointer_size(all->items[i]))
            return false;
    return true;
}

/* 0 if it is not known. */
static unsigned space_behind(LLVMValueRef pointer) {
    LLVMValueRef object = shim_sole_object(pointer);
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(object));
    if (space || !LLVMIsAArgument(object))
        return space;
    LLVMValueRef function = LLVMGetParamParent(object);
    unsigned number = 0;
    while (LLVMGetParam(function, number) != object)
        number++;
    bool is_copy = LLVMGetEnumAttributeAtIndex(function, number + 1, ir_attribute_kind("byval"));
    return gpu_is_kernel(function) && !is_copy ? SPACE_GLOBAL : 0;
}

static void name_matrix_space(LLVMBuilderRef builder, LLVMModuleRef ir, LLVMValueRef call) {
    LLVMValueRef pointer = LLVMGetOperand(call, 0), args[MAX_MATRIX_OPERANDS];
    unsigned count = LLVMGetNumArgOperands(call);
    if (LLVMTypeOf(pointer) != LLVMPointerTypeInContext(LLVMGetModuleContext(ir), 0) ||
        count > COUNT_OF(args))
        return;
    unsigned space = space_behind(pointer);
    if (space != SPACE_GLOBAL && space != SPACE_WORKGROUP)
        return;
    LLVMTypeRef type = LLVMPointerTypeInContext(LLVMGetModuleContext(ir), space);
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(ir, LLVMGetIntrinsicID(ir_callee(call)), &type, 1);
    gpu_build_before(builder, call);
    args[0] = LLVMBuildAddrSpaceCast(builder, pointer, type, "");
    for (unsigned i = 1; i < count; i++)
        args[i] = LLVMGetOperand(call, i);
    LLVMValueRef named =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
    gpu_mark_call(named, "convergent", true);
    gpu_replace(call, named);
}

void ptx_narrow_pointers(LLVMModuleRef ir) {
    Pool pool = {0};
    Values all = gpu_instructions(ir);
    if (can_shorten(ir, &all))
        LLVMSetDataLayout(ir, pool_printf(&pool, "%s-p3:32:32", LLVMGetDataLayoutStr(ir)));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    for (size_t i = 0; i < all.count; i++)
        if (cuda_is_matrix_call(all.items[i]))
            name_matrix_space(builder, ir, all.items[i]);
    LLVMDisposeBuilder(builder);
    free(all.items);
    pool_destroy(&pool);
}
