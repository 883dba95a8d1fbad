#include "checks_shim.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

using namespace llvm;

LLVMValueRef shim_declare_intrinsic(LLVMModuleRef module, unsigned id, LLVMTypeRef type) {
    SmallVector<Type *, 4> overloads;
    if (!Intrinsic::getIntrinsicSignature(id, unwrap<FunctionType>(type), overloads))
        return nullptr;
    return wrap(Intrinsic::getOrInsertDeclaration(unwrap(module), id, overloads));
}

bool shim_constraints_fit(const char *constraints, LLVMTypeRef type) {
    return !errorToBool(InlineAsm::verify(unwrap<FunctionType>(type), constraints));
}
