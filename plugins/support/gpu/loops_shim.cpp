#include "gpu_shim.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

static ShimLoop describe(const Loop &loop, ScalarEvolution &evolution) {
    ShimLoop facts = {0, evolution.getSmallConstantTripCount(&loop),
                      evolution.hasLoopInvariantBackedgeTakenCount(&loop), loop.isInnermost(),
                      false};
    for (const BasicBlock *block : loop.blocks()) {
        for (const Instruction &instruction : *block) {
            const auto *call = dyn_cast<CallBase>(&instruction);
            facts.is_convergent |= call && call->isConvergent() && !call->doesNotAccessMemory();
            facts.size++;
        }
    }
    return facts;
}

static void mark(Loop &loop, int choice) {
    LLVMContext &context = loop.getHeader()->getContext();
    MDNode *disable =
        MDNode::get(context, MDString::get(context, "llvm.loop.unroll.runtime.disable"));
    loop.setLoopID(makePostTransformationMetadata(
        context, loop.getLoopID(), {"llvm.loop.unroll."},
        choice == UNROLL_NOT_AT_RUN_TIME ? ArrayRef(disable) : ArrayRef<MDNode *>()));
    if (choice != UNROLL_NOT_AT_RUN_TIME)
        addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", choice);
}

bool shim_mark_loops(LLVMModuleRef module, int (*choose)(const ShimLoop *loop)) {
    const TargetLibraryInfoImpl known(unwrap(module)->getTargetTriple());
    bool counted = false;
    for (Function &function : *unwrap(module)) {
        if (function.isDeclaration())
            continue;
        DominatorTree dominators(function);
        LoopInfo loops(dominators);
        TargetLibraryInfo library(known);
        AssumptionCache assumptions(function);
        ScalarEvolution evolution(function, library, assumptions, dominators, loops);
        for (Loop *loop : loops.getLoopsInPreorder()) {
            if (hasUnrollTransformation(loop) != TM_Unspecified)
                continue;
            const ShimLoop facts = describe(*loop, evolution);
            const int choice = choose(&facts);
            if (choice != UNROLL_AS_IT_IS)
                mark(*loop, choice);
            counted |= choice > UNROLL_NEVER;
        }
    }
    return counted;
}
