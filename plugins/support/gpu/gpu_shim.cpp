#include "gpu_shim.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

void shim_retype(LLVMValueRef value, LLVMTypeRef type) {
    unwrap(value)->mutateType(unwrap(type));
}

void shim_expand_constants(LLVMModuleRef module) {
    SetVector<Constant *> found;
    for (Function &function : *unwrap(module))
        for (Instruction &instruction : instructions(function))
            for (Value *operand : instruction.operands())
                if (auto *expression = dyn_cast<ConstantExpr>(operand))
                    found.insert(expression);
    for (size_t i = 0; i < found.size(); i++)
        for (Value *operand : found[i]->operands())
            if (auto *expression = dyn_cast<ConstantExpr>(operand))
                found.insert(expression);
    convertUsersOfConstantsToInstructions(found.getArrayRef(), nullptr, false, true);
}

LLVMValueRef shim_sole_object(LLVMValueRef pointer) {
    return wrap(getUnderlyingObjectAggressive(unwrap(pointer)));
}

LLVMBasicBlockRef shim_insert_if(LLVMValueRef before, LLVMValueRef condition, bool when) {
    const auto at = unwrap<Instruction>(before)->getIterator();
    Instruction *end = when ? SplitBlockAndInsertIfThen(unwrap(condition), at, false)
                            : SplitBlockAndInsertIfElse(unwrap(condition), at, false);
    return wrap(end->getParent());
}

void shim_machine_take_layout(LLVMTargetMachineRef machine, LLVMModuleRef module) {
    struct Opened : TargetMachine {
        using TargetMachine::DL;
    };
    const DataLayout &layout = reinterpret_cast<TargetMachine *>(machine)->*&Opened::DL;
    const_cast<DataLayout &>(layout) = unwrap(module)->getDataLayout();
}

LLVMMetadataRef shim_subprogram_copy(LLVMValueRef from, LLVMValueRef to) {
    const DISubprogram *original = unwrap<Function>(from)->getSubprogram();
    if (!original)
        return nullptr;
    DISubprogram *copy = MDNode::replaceWithDistinct(original->clone());
    copy->replaceRetainedNodes(nullptr);
    unwrap<Function>(to)->setSubprogram(copy);
    return wrap(copy);
}
