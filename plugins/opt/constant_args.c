/* `constant-args`: where every call of a private function passes the same constant, the function
 * uses that constant. This is the part of LLVM's ipsccp that matters most, at a small part of its
 * cost. */
#include "ir.h"
#include "own_passes.h"

#include <string.h>

/* Constants travel one call deeper in each round, at least. */
#define MAX_ROUNDS 4

static bool is_only_called(LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsAInstruction(call) || !ir_is_call(call) ||
            LLVMGetOperandUse(call, (unsigned)LLVMGetNumOperands(call) - 1) != use ||
            LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
            return false;
    }
    return true;
}

/* With these, the parameter is not simply the value that the caller names. */
static bool is_passed_specially(LLVMValueRef function, unsigned index) {
    static const char *const names[] = {"byval", "inalloca", "preallocated", "swifterror"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (LLVMGetEnumAttributeAtIndex(
                function, index + 1, LLVMGetEnumAttributeKindForName(names[i], strlen(names[i]))))
            return true;
    return false;
}

/* Plain constants only: a thread-local's address, say, may differ where a coroutine resumes. */
static bool is_plain_constant(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value) ||
           LLVMIsAConstantPointerNull(value) || LLVMIsAFunction(value) ||
           (LLVMIsAGlobalVariable(value) && !LLVMIsThreadLocal(value));
}

/* NULL if the calls differ. A recursive call may pass the parameter on. */
static LLVMValueRef common_constant(LLVMValueRef function, unsigned index) {
    LLVMValueRef common = NULL, parameter = LLVMGetParam(function, index);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef argument = LLVMGetOperand(LLVMGetUser(use), index);
        if (argument == parameter)
            continue;
        if (common ? argument != common : !is_plain_constant(argument))
            return NULL;
        common = argument;
    }
    return common;
}

static bool function_specialize(LLVMValueRef function) {
    bool changed = false;
    for (unsigned i = 0, count = LLVMCountParams(function); i < count; i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        LLVMValueRef constant = LLVMGetFirstUse(parameter) ? common_constant(function, i) : NULL;
        /* A function that is said to touch only its arguments' memory must not name a global. */
        if (!constant || is_passed_specially(function, i) ||
            (LLVMIsAGlobalVariable(constant) && ir_has_attribute(function, "memory")))
            continue;
        LLVMReplaceAllUsesWith(parameter, constant);
        changed = true;
    }
    return changed;
}

bool constant_args_run(LLVMModuleRef module) {
    bool changed = true;
    int round = 0;
    for (; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        FOR_EACH_FUNCTION (function, module)
            if (ir_is_local(function) && !ir_has_attribute(function, "optnone") &&
                !ir_has_attribute(function, "naked") && is_only_called(function))
                changed |= function_specialize(function);
    }
    return round > 1;
}
