/* The target-neutral indices and barrier, as OpenCL's built-ins. ptx.ll defines those for PTX. */
#include "lowering.h"

#include <string.h>

#define PREFIX "mtlc.gpu."
#define FENCE_LOCAL_AND_GLOBAL 3

static const struct Index {
    const char *name, *opencl;
} indices[] = {
    {"local_id", "get_local_id"},   {"local_size", "get_local_size"},
    {"group_id", "get_group_id"},   {"group_count", "get_num_groups"},
    {"global_id", "get_global_id"}, {"global_size", "get_global_size"},
};

/* A call that fits no row stays, and is refused as a call to an undefined function. */
static bool lower_call(Lowering *lowering, LLVMValueRef call, const char *name) {
    gpu_build_before(lowering->builder, call);
    if (text_equals(name, "barrier") && !LLVMGetFirstUse(call)) {
        LLVMValueRef fences =
            LLVMConstInt(LLVMInt32TypeInContext(lowering->context), FENCE_LOCAL_AND_GLOBAL, 0);
        gpu_call_opencl(lowering->builder, "barrier", LLVMVoidTypeInContext(lowering->context),
                        &fences, 1);
        LLVMInstructionEraseFromParent(call);
        return true;
    }
    for (const struct Index *index = indices; index < indices + COUNT_OF(indices); index++) {
        if (!text_equals(name, index->name))
            continue;
        LLVMValueRef dimension =
            LLVMGetNumArgOperands(call) == 1 ? LLVMIsAConstantInt(LLVMGetOperand(call, 0)) : NULL;
        if (!dimension || LLVMTypeOf(dimension) != LLVMInt32TypeInContext(lowering->context) ||
            LLVMConstIntGetZExtValue(dimension) > 2 ||
            LLVMTypeOf(call) != LLVMInt64TypeInContext(lowering->context))
            return gpu_refuse(lowering->host, call,
                              PREFIX "%s takes an i32 constant from 0 to 2, and gives an i64",
                              name);
        gpu_replace(call, gpu_call_opencl(lowering->builder, index->opencl, LLVMTypeOf(call),
                                          &dimension, 1));
    }
    return true;
}

bool indices_lower(Lowering *lowering) {
    bool ok = true;
    FOR_EACH_FUNCTION (function, lowering->ir) {
        if (!text_starts_with(ir_name(function), PREFIX))
            continue;
        Values calls = function_calls(function);
        for (size_t i = 0; ok && i < calls.count; i++)
            ok = lower_call(lowering, calls.items[i], ir_name(function) + strlen(PREFIX));
        free(calls.items);
    }
    return ok;
}
