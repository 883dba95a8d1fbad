#include "internalize_shim.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;

void shim_internalize(LLVMModuleRef module, bool (*is_unseen)(void *context, LLVMValueRef global),
                      void *context) {
    const TargetLibraryInfoImpl library(unwrap(module)->getTargetTriple());
    internalizeModule(*unwrap(module), [&](const GlobalValue &global) {
        LibFunc known = NotLibFunc;
        return !is_unseen(context, wrap(&global)) ||
               TargetLibraryInfo(library).getLibFunc(global.getName(), known);
    });
}
