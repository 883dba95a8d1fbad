/* Leaves optional code generator passes out for single functions. LLVM's own switches for that are
 * global to the process, and its C API has none. */
#ifndef MTLC_SUPPORT_SKIP_SHIM_H
#define MTLC_SUPPORT_SKIP_SHIM_H

/* A function attribute. Its value names passes as `llc -debug-pass=Arguments` does, with spaces
 * between. LLVM asks only about passes that right code does not need, so any value is safe. */
#define ATTRIBUTE_SKIP_PASSES "mtlc-skip-passes"

#ifdef __cplusplus
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>

/* Obeys the attribute for as long as it lives. */
class FunctionSkips : public llvm::OptPassGate {
public:
    explicit FunctionSkips(llvm::Module &module);
    ~FunctionSkips() override;

    /* Call this just before adding `pass`, which is called `name`. */
    void prepare(llvm::legacy::PassManager &passes, const llvm::Pass &pass, llvm::StringRef name);

    bool isEnabled() const override { return !names.empty(); }
    bool shouldRunPass(llvm::StringRef pass, llvm::StringRef description) const override;

private:
    llvm::LLVMContext &context;
    llvm::OptPassGate &outer;
    llvm::StringSet<> skipped_anywhere;
    /* A loop pass gives its title where others give their name, and does not say where it is. */
    llvm::StringMap<llvm::StringRef> names;
    const llvm::Function *current = nullptr;
};
#endif

#endif
