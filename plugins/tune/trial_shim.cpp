#include "trial_shim.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/IPO/FunctionImport.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

void shim_declare(LLVMValueRef value) {
    GlobalValue &global = *unwrap<GlobalValue>(value);
    const bool is_near = global.isDSOLocal();
    if (convertToDeclaration(global))
        global.setDSOLocal(is_near);
    else
        global.eraseFromParent();
}

LLVMModuleRef shim_load_functions(LLVMContextRef context, LLVMMemoryBufferRef bitcode,
                                  const char *const *names, size_t count) {
    std::unique_ptr<Module> module =
        cantFail(getLazyBitcodeModule(unwrap(bitcode)->getMemBufferRef(), *unwrap(context)));
    for (const char *name : ArrayRef(names, count))
        cantFail(module->getFunction(name)->materialize());
    for (GlobalAlias &alias : make_early_inc_range(module->aliases()))
        shim_declare(wrap(&alias));
    for (GlobalIFunc &ifunc : make_early_inc_range(module->ifuncs()))
        shim_declare(wrap(&ifunc));
    for (Function &function : *module)
        if (function.isMaterializable())
            shim_declare(wrap(&function));
    cantFail(module->materializeAll());
    return wrap(module.release());
}

LLVMValueRef shim_copy_function(LLVMValueRef function) {
    ValueToValueMapTy values;
    return wrap(CloneFunction(unwrap<Function>(function), values));
}
