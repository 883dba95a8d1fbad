#include "watch_shim.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Function.h>

using namespace llvm;

static const Function *function_of(const Any &unit) {
    if (const auto *loop = any_cast<const Loop *>(&unit))
        return (*loop)->getHeader()->getParent();
    const auto *function = any_cast<const Function *>(&unit);
    return function ? *function : nullptr;
}

void watch_passes(PassInstrumentationCallbacks &callbacks, LLVMModuleRef module,
                  MtlcWatcher *watcher) {
    const auto tell = [&callbacks, module, watcher](auto hear, StringRef pass,
                                                    const Function *function) {
        const StringRef name = callbacks.getPassNameForClassName(pass);
        hear(watcher, module, (name.empty() ? pass : name).str().c_str(),
             function ? function->getName().str().c_str() : nullptr);
    };
    if (watcher->starting)
        callbacks.registerBeforeNonSkippedPassCallback([=](StringRef pass, const Any &unit) {
            tell(watcher->starting, pass, function_of(unit));
        });
    callbacks.registerAfterPassCallback(
        [=](StringRef pass, const Any &unit, const PreservedAnalyses & /*kept*/) {
            tell(watcher->passed, pass, function_of(unit));
        });
    callbacks.registerAfterPassInvalidatedCallback(
        [=](StringRef pass, const PreservedAnalyses & /*kept*/) {
            tell(watcher->passed, pass, nullptr);
        });
}
