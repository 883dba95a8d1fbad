#include "gpu_shim.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

static ShimLoop describe(const Loop &loop, ScalarEvolution &evolution, unsigned growth) {
    ShimLoop facts = {growth,
                      evolution.getSmallConstantTripCount(&loop),
                      evolution.hasLoopInvariantBackedgeTakenCount(&loop),
                      loop.isInnermost(),
                      false,
                      false};
    for (const BasicBlock *block : loop.blocks()) {
        for (const Instruction &instruction : *block) {
            const auto *call = dyn_cast<CallBase>(&instruction);
            facts.is_convergent |= call && call->isConvergent() && !call->doesNotAccessMemory();
            facts.reads_memory |= instruction.mayReadFromMemory();
            facts.size += !isa<PHINode, ExtractValueInst>(instruction);
        }
    }
    return facts;
}

static void mark(Loop &loop, int choice) {
    LLVMContext &context = loop.getHeader()->getContext();
    MDNode *disable =
        MDNode::get(context, MDString::get(context, "llvm.loop.unroll.runtime.disable"));
    /* Without a follow-up the result is marked as done, and ptxas would unroll it no further. */
    MDNode *followup = MDNode::get(
        context, {MDString::get(context, "llvm.loop.unroll.followup_unrolled"), disable});
    loop.setLoopID(makePostTransformationMetadata(context, loop.getLoopID(), {"llvm.loop.unroll."},
                                                  choice > UNROLL_NEVER ? followup : disable));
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
        DenseMap<const Loop *, unsigned> growth; /* from unrolling the loops inside */
        const auto outermost_first = loops.getLoopsInPreorder();
        for (Loop *loop : reverse(outermost_first)) {
            const ShimLoop facts = describe(*loop, evolution, growth[loop]);
            const int choice =
                hasUnrollTransformation(loop) == TM_Unspecified ? choose(&facts) : UNROLL_AS_IT_IS;
            growth[loop->getParentLoop()] +=
                growth.lookup(loop) + facts.size * std::max(choice - 1, 0);
            if (choice != UNROLL_AS_IT_IS)
                mark(*loop, choice);
            counted |= choice > UNROLL_NEVER;
        }
    }
    return counted;
}

void shim_repeat_on_true(LLVMValueRef function) {
    const DominatorTree dominators(*unwrap<Function>(function));
    for (BasicBlock &block : *unwrap<Function>(function)) {
        auto *branch = dyn_cast<BranchInst>(block.getTerminator());
        if (branch && branch->isConditional() &&
            dominators.dominates(branch->getSuccessor(1), &block)) {
            IRBuilder<> builder(branch);
            InvertBranch(branch, builder);
        }
    }
}
