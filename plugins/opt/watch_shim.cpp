#include "watch_shim.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Function.h>

using namespace llvm;

void watch_passes(PassInstrumentationCallbacks &callbacks, LLVMModuleRef module,
                  MtlcWatcher *watcher) {
    const auto tell = [&callbacks, module, watcher](StringRef pass, const Function *function) {
        const StringRef name = callbacks.getPassNameForClassName(pass);
        watcher->passed(watcher, module, (name.empty() ? pass : name).str().c_str(),
                        function ? function->getName().str().c_str() : nullptr);
    };
    callbacks.registerAfterPassCallback(
        [tell](StringRef pass, const Any &unit, const PreservedAnalyses & /*kept*/) {
            if (const auto *loop = any_cast<const Loop *>(&unit))
                return tell(pass, (*loop)->getHeader()->getParent());
            const auto *function = any_cast<const Function *>(&unit);
            tell(pass, function ? *function : nullptr);
        });
    callbacks.registerAfterPassInvalidatedCallback(
        [tell](StringRef pass, const PreservedAnalyses & /*kept*/) { tell(pass, nullptr); });
}
