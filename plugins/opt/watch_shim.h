/* Telling a watcher of each pass. Only for C++. */
#ifndef MTLC_WATCH_SHIM_H
#define MTLC_WATCH_SHIM_H

#include <llvm-c/Types.h>
#include <llvm/IR/PassInstrumentation.h>
#include <mtlc/stage.h>

void watch_passes(llvm::PassInstrumentationCallbacks &callbacks, LLVMModuleRef module,
                  MtlcWatcher *watcher);

#endif
