#include "map_shim.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/ModuleSlotTracker.h>

#include <cstring>

using namespace llvm;

struct Loops {
    DominatorTree dominators;
    LoopInfo info;

    explicit Loops(Function &function) : dominators(function), info(dominators) {}
};

static const Loop *unwrap_loop(LoopRef loop) {
    return reinterpret_cast<const Loop *>(loop);
}

Loops *shim_loops_find(LLVMValueRef function) {
    auto loops = std::make_unique<Loops>(*unwrap<Function>(function));
    return loops->info.empty() ? nullptr : loops.release();
}

void shim_loops_destroy(Loops *loops) {
    delete loops;
}

LoopRef shim_loop_of(const Loops *loops, LLVMBasicBlockRef block) {
    return reinterpret_cast<LoopRef>(loops->info.getLoopFor(unwrap(block)));
}

LoopRef shim_loop_parent(LoopRef loop) {
    return reinterpret_cast<LoopRef>(unwrap_loop(loop)->getParentLoop());
}

LLVMBasicBlockRef shim_loop_header(LoopRef loop) {
    return wrap(unwrap_loop(loop)->getHeader());
}

bool shim_loop_holds(LoopRef loop, LLVMBasicBlockRef block) {
    return unwrap_loop(loop)->contains(unwrap(block));
}

bool shim_loop_always_runs(const Loops *loops, LoopRef loop, LLVMBasicBlockRef block) {
    return all_of(predecessors(unwrap_loop(loop)->getHeader()), [&](BasicBlock *latch) {
        return !unwrap_loop(loop)->contains(latch) ||
               loops->dominators.dominates(unwrap(block), latch);
    });
}

char *shim_print_functions(const LLVMValueRef *functions, size_t count) {
    std::string text;
    raw_string_ostream stream(text);
    ModuleSlotTracker slots(unwrap<Function>(functions[0])->getParent(), false);
    for (LLVMValueRef function : ArrayRef(functions, count))
        unwrap(function)->print(stream, slots);
    return strdup(text.c_str());
}

char *shim_demangle(const char *name) {
    return strdup(demangle(name).c_str());
}
