/* The optimizer computes an index once, and keeps it across barriers. A driver for CPUs must then
 * store it for every thread, and no longer sees that neighbours touch neighbouring addresses. So in
 * a function with barriers, each use gets its own copy of the arithmetic on a thread's ids. Any
 * driver can merge the copies again where that pays. */
#include "spirv.h"

#define MAX_COPIED 16 /* instructions for one use */
#define THREAD_IDS "_Z12get_local_idj _Z13get_global_idj"
#define GROUP_VALUES                                                                               \
    "_Z12get_group_idj _Z14get_local_sizej _Z15get_global_sizej _Z14get_num_groupsj"

static bool calls(LLVMValueRef instruction, const char *names) {
    return ir_callee(instruction) && words_contain(names, ir_name(ir_callee(instruction)));
}

static bool is_index_arithmetic(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMICmp:
    case LLVMGetElementPtr:
        return true;
    default:
        return calls(instruction, THREAD_IDS " " GROUP_VALUES);
    }
}

/* Whether a value is made from ids, arguments and constants alone, within the `budget`. */
static bool can_copy(LLVMValueRef value, int *budget, bool *varies) {
    if (!LLVMIsAInstruction(value))
        return true;
    *varies |= calls(value, THREAD_IDS);
    bool ok = --*budget >= 0 && is_index_arithmetic(value);
    for (int i = 0; ok && i < LLVMGetNumOperands(value); i++)
        ok = can_copy(LLVMGetOperand(value, i), budget, varies);
    return ok;
}

static bool is_thread_index(LLVMValueRef value) {
    int budget = MAX_COPIED;
    bool varies = false;
    return can_copy(value, &budget, &varies) && varies;
}

static LLVMValueRef copy(LLVMBuilderRef builder, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return value;
    LLVMValueRef twin = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(twin, i, copy(builder, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(builder, twin);
    return twin;
}

void spirv_recompute_indices(LLVMBuilderRef builder, LLVMModuleRef ir) {
    Values all = gpu_instructions(ir);
    Map has_barrier = {0};
    for (size_t i = 0; i < all.count; i++)
        if (calls(all.items[i], "_Z7barrierj _Z18work_group_barrierj"))
            map_put(&has_barrier, ir_function_of(all.items[i]), 1);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef user = all.items[i];
        if (map_get(&has_barrier, ir_function_of(user)) == MAP_ABSENT || LLVMIsAPHINode(user) ||
            is_thread_index(user))
            continue;
        gpu_build_before(builder, user);
        for (int operand = 0; operand < LLVMGetNumOperands(user); operand++)
            if (is_thread_index(LLVMGetOperand(user, operand)))
                LLVMSetOperand(user, operand, copy(builder, LLVMGetOperand(user, operand)));
    }
    free(has_barrier.slots);
    free(all.items);
}
