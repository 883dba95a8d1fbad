#include "edit_shim.h"

#include <cstring>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

void shim_block_forget_edge(LLVMBasicBlockRef block, LLVMBasicBlockRef from) {
    unwrap(block)->removePredecessor(unwrap(from), true);
}

void shim_function_drop_unreachable(LLVMValueRef function) {
    EliminateUnreachableBlocks(*unwrap<Function>(function));
}

void shim_global_erase(LLVMValueRef global) {
    unwrap<GlobalValue>(global)->eraseFromParent();
}

void shim_function_drop_body(LLVMValueRef function) {
    unwrap<Function>(function)->deleteBody();
    unwrap<Function>(function)->setComdat(nullptr);
}

LLVMValueRef shim_function_retype(LLVMValueRef function, LLVMTypeRef type) {
    Function *old = unwrap<Function>(function);
    Function *fresh =
        Function::Create(unwrap<FunctionType>(type), old->getLinkage(), old->getAddressSpace());
    old->getParent()->getFunctionList().insert(old->getIterator(), fresh);
    fresh->copyAttributesFrom(old);
    fresh->setComdat(old->getComdat());
    fresh->copyMetadata(old, 0);
    fresh->takeName(old);
    fresh->splice(fresh->begin(), old);
    for (Argument &argument : old->args())
        fresh->getArg(argument.getArgNo())->takeName(&argument);
    old->replaceAllUsesWith(fresh);
    return wrap(fresh);
}

const char *shim_intrinsic_base_name(unsigned id, size_t *length) {
    const StringRef name = Intrinsic::getBaseName(id);
    *length = name.size();
    return name.data(); // NOLINT(bugprone-suspicious-stringview-data-usage)
}

bool shim_instruction_is_dead(LLVMValueRef instruction) {
    return isInstructionTriviallyDead(unwrap<Instruction>(instruction));
}

bool shim_instruction_may_write(LLVMValueRef instruction) {
    return unwrap<Instruction>(instruction)->mayWriteToMemory();
}

LLVMValueRef shim_pointer_base(LLVMModuleRef ir, LLVMValueRef pointer, int64_t *offset) {
    const DataLayout &layout = unwrap(ir)->getDataLayout();
    APInt sum(layout.getIndexTypeSizeInBits(unwrap(pointer)->getType()), 0);
    Value *base = unwrap(pointer)->stripAndAccumulateConstantOffsets(layout, sum, true);
    *offset = sum.getSExtValue();
    return wrap(base);
}

char *shim_name_part(const char *symbol, NamePart part) {
    ItaniumPartialDemangler name;
    if (std::strncmp(symbol, "_Z", 2) != 0 || name.partialDemangle(symbol))
        return nullptr;
    switch (part) {
    case NAME_SCOPE:
        return name.getFunctionDeclContextName(nullptr, nullptr);
    case NAME_BASE:
        return name.getFunctionBaseName(nullptr, nullptr);
    case NAME_PARAMETERS:
        return name.getFunctionParameters(nullptr, nullptr);
    }
    return nullptr;
}
