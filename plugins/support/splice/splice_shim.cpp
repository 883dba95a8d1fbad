#include "splice_shim.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/IPO/FunctionImport.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

void shim_make_declaration(LLVMValueRef global) {
    GlobalValue *value = unwrap<GlobalValue>(global);
    if (!convertToDeclaration(*value))
        value->eraseFromParent();
}

LLVMModuleRef shim_clone_around(LLVMValueRef handle) {
    const Function *function = unwrap<Function>(handle);
    SmallPtrSet<const Value *, 16> wanted = {function};
    for (const Instruction &instruction : instructions(function))
        if (const auto *call = dyn_cast<CallBase>(&instruction))
            wanted.insert(call->getCalledOperand());
    ValueToValueMapTy copies;
    return wrap(CloneModule(*function->getParent(), copies, [&](const GlobalValue *global) {
                    return isa<GlobalVariable>(global) || wanted.contains(global);
                }).release());
}
