/* Moves each variable out of the vague space (see spaces.c), into constant or global memory. */
#include "lowering.h"

#define MAX_DEPTH 64 /* which also stops at a variable that points to itself */

typedef struct {
    Lowering *lowering;
    Map indices; /* from an old variable to its place in `moved` */
    Values moved;
} Mover;

static LLVMValueRef move_variable(Mover *mover, LLVMValueRef old, int depth);

/* An initial value with each vague pointer made a buffer's, or NULL if one cannot be. */
static LLVMValueRef move_constant(Mover *mover, LLVMValueRef constant, int depth) {
    Lowering *lowering = mover->lowering;
    if (depth > MAX_DEPTH)
        return NULL;
    if (type_points_into(LLVMTypeOf(constant), lowering->vague_space)) {
        LLVMTypeRef type = LLVMPointerTypeInContext(lowering->context, SPACE_GLOBAL);
        if (LLVMIsNull(constant) || LLVMIsUndef(constant))
            return LLVMConstNull(type);
        LLVMValueRef target =
            LLVMIsAGlobalVariable(constant) ? move_variable(mover, constant, depth + 1) : NULL;
        return target && LLVMTypeOf(target) == type ? target : NULL;
    }
    if (!LLVMIsAConstantArray(constant) && !LLVMIsAConstantStruct(constant))
        return constant;
    unsigned count = LLVMGetNumOperands(constant);
    LLVMValueRef *parts = pool_alloc(&lowering->pool, count, sizeof(*parts));
    bool is_array = LLVMIsAConstantArray(constant), changed = false;
    bool packed = !is_array && LLVMIsPackedStruct(LLVMTypeOf(constant));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef part = move_constant(mover, LLVMGetOperand(constant, i), depth + 1);
        if (!part)
            return NULL;
        changed |= part != LLVMGetOperand(constant, i);
        parts[i] = part;
        is_array &= LLVMTypeOf(part) == LLVMTypeOf(parts[0]);
    }
    return !changed   ? constant
           : is_array ? LLVMConstArray2(LLVMTypeOf(parts[0]), parts, count)
                      : LLVMConstStructInContext(lowering->context, parts, count, packed);
}

/* Makes the variable again in its real space, or gives NULL. */
static LLVMValueRef move_variable(Mover *mover, LLVMValueRef old, int depth) {
    Lowering *lowering = mover->lowering;
    size_t index = map_get(&mover->indices, old);
    if (index < mover->moved.count)
        return mover->moved.items[index];
    LLVMValueRef initial = move_constant(mover, LLVMGetInitializer(old), depth);
    if (!initial)
        return NULL;
    bool constant = LLVMIsGlobalConstant(old);
    const char *name = pool_printf(&lowering->pool, "%s", ir_name(old));
    LLVMSetValueName2(old, "", 0);
    LLVMValueRef moved = LLVMAddGlobalInAddressSpace(
        lowering->ir, LLVMTypeOf(initial), name,
        constant && !lowering->ptx ? SPACE_SPIRV_CONSTANT : SPACE_GLOBAL);
    LLVMSetInitializer(moved, initial);
    LLVMSetGlobalConstant(moved, constant);
    LLVMSetLinkage(moved, LLVMInternalLinkage);
    LLVMSetAlignment(moved, LLVMGetAlignment(old));
    map_put(&mover->indices, old, mover->moved.count);
    VEC_PUSH(mover->moved, moved);
    return moved;
}

/* For C, clang puts constants in global memory, and reaches them through plain pointers. */
static void move_c_constant(Mover *mover, LLVMValueRef old) {
    LLVMTypeRef plain = LLVMPointerTypeInContext(mover->lowering->context, 0);
    LLVMValueRef moved = move_variable(mover, old, 0);
    if (moved)
        LLVMReplaceAllUsesWith(LLVMConstAddrSpaceCast(old, plain),
                               LLVMConstAddrSpaceCast(moved, plain));
    map_put(&mover->indices, old, MAP_ABSENT);
}

bool variables_move(Lowering *lowering) {
    Mover mover = {.lowering = lowering};
    Values globals = ir_globals(lowering->ir);
    bool ok = true;
    for (size_t i = 0; ok && i < globals.count; i++) {
        LLVMValueRef old = globals.items[i];
        if (!LLVMIsAGlobalVariable(old) || !ir_is_local(old))
            continue;
        if (!lowering->ptx && LLVMIsGlobalConstant(old) &&
            type_points_into(LLVMTypeOf(old), SPACE_GLOBAL))
            move_c_constant(&mover, old);
        else if (type_points_into(LLVMTypeOf(old), lowering->vague_space))
            ok =
                move_variable(&mover, old, 0) || gpu_refuse(lowering->host, old, KEPT_POINTER_RULE);
    }
    for (size_t i = 0; ok && i < globals.count; i++) {
        LLVMValueRef old = globals.items[i];
        size_t index = map_get(&mover.indices, old);
        if (index >= mover.moved.count)
            continue;
        LLVMReplaceAllUsesWith(old,
                               LLVMConstAddrSpaceCast(mover.moved.items[index], LLVMTypeOf(old)));
        LLVMDeleteGlobal(old);
    }
    free(globals.items);
    free(mover.indices.slots);
    free(mover.moved.items);
    return ok;
}
