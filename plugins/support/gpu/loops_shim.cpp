#include "gpu_shim.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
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

/* LLVM turns `i <= last` into a test of `i == last` before the step, and forgets that the step does
 * not wrap. Without that, a[i] and a[i + 1] cannot share an address once unrolled. */
static void restore_no_wrap(const Loop &loop, ScalarEvolution &evolution) {
    using namespace PatternMatch;
    const BasicBlock *latch = loop.getLoopLatch(), *entry = loop.getLoopPredecessor();
    const ICmpInst *test = loop.getLatchCmpInst();
    auto *counter = test ? dyn_cast<PHINode>(test->getOperand(0)) : nullptr;
    if (!entry || !counter || counter->getParent() != loop.getHeader() || !test->isEquality() ||
        !loop.isLoopInvariant(test->getOperand(1)) ||
        loop.contains(
            latch->getTerminator()->getSuccessor(test->getPredicate() == ICmpInst::ICMP_NE)))
        return;
    Value *step = counter->getIncomingValueForBlock(latch);
    if (!step->hasOneUse() || !match(step, m_Add(m_Specific(counter), m_One())))
        return;
    const SCEV *first = evolution.getSCEV(counter->getIncomingValueForBlock(entry));
    const SCEV *last = evolution.getSCEV(test->getOperand(1));
    if (evolution.isLoopEntryGuardedByCond(&loop, ICmpInst::ICMP_SLE, first, last) ||
        evolution.isKnownPredicate(ICmpInst::ICMP_SLE, evolution.applyLoopGuards(first, &loop),
                                   evolution.applyLoopGuards(last, &loop)))
        cast<Instruction>(step)->setHasNoSignedWrap();
}

static void mark(Loop &loop, int choice) {
    LLVMContext &context = loop.getHeader()->getContext();
    MDNode *disable =
        MDNode::get(context, MDString::get(context, "llvm.loop.unroll.runtime.disable"));
    /* Without a follow-up the result is marked as done, and ptxas would unroll it no further. */
    MDNode *followup = MDNode::get(
        context, {MDString::get(context, "llvm.loop.unroll.followup_unrolled"), disable});
    /* An inner loop is often short, so the rounds that are left over are written out too. */
    MDNode *enable = MDNode::get(context, MDString::get(context, "llvm.loop.unroll.enable"));
    MDNode *remainder = MDNode::get(
        context, {MDString::get(context, "llvm.loop.unroll.followup_remainder"), enable, disable});
    SmallVector<MDNode *> added = {choice > UNROLL_NEVER ? followup : disable};
    if (choice > UNROLL_NEVER && !loop.isOutermost())
        added.push_back(remainder);
    loop.setLoopID(
        makePostTransformationMetadata(context, loop.getLoopID(), {"llvm.loop.unroll."}, added));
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
            if (choice > UNROLL_NEVER)
                restore_no_wrap(*loop, evolution);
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
