#include "analysis_shim.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/KnownBits.h>

#include <cstring>

using namespace llvm;

struct Analysis {
    DominatorTree tree;
    LoopInfo loops;
    AssumptionCache assumptions;

    explicit Analysis(Function &function) : tree(function), loops(tree), assumptions(function) {}
};

Analysis *shim_analysis_create(LLVMValueRef function) {
    return new Analysis(*unwrap<Function>(function));
}

void shim_analysis_destroy(Analysis *analysis) {
    delete analysis;
}

bool shim_is_reachable(Analysis *analysis, LLVMBasicBlockRef block) {
    return analysis->tree.isReachableFromEntry(unwrap(block));
}

unsigned shim_loop_depth(Analysis *analysis, LLVMBasicBlockRef block) {
    return analysis->loops.getLoopDepth(unwrap(block));
}

bool shim_dominates(Analysis *analysis, LLVMValueRef value, LLVMValueRef instruction) {
    return analysis->tree.dominates(unwrap(value), unwrap<Instruction>(instruction));
}

LLVMBasicBlockRef shim_dominator(Analysis *analysis, LLVMBasicBlockRef block) {
    const DomTreeNode *above = analysis->tree.getNode(unwrap(block))->getIDom();
    return above ? wrap(above->getBlock()) : nullptr;
}

LLVMValueRef shim_common_dominator(Analysis *analysis, LLVMValueRef a, LLVMValueRef b) {
    return wrap(
        analysis->tree.findNearestCommonDominator(unwrap<Instruction>(a), unwrap<Instruction>(b)));
}

void shim_knowledge(Analysis *analysis, LLVMValueRef value, LLVMValueRef at, uint64_t known[4]) {
    const Instruction *place = unwrap<Instruction>(at);
    const KnownBits bits = computeKnownBits(unwrap(value), place->getDataLayout(),
                                            &analysis->assumptions, place, &analysis->tree);
    const ConstantRange range = computeConstantRange(
        unwrap(value), false, true, &analysis->assumptions, place, &analysis->tree);
    known[0] = bits.hasConflict() ? 0 : bits.Zero.getZExtValue();
    known[1] = bits.hasConflict() ? 0 : bits.One.getZExtValue();
    known[2] = range.isFullSet() ? 0 : range.getLower().getZExtValue();
    known[3] = (range.getUpper() - range.getLower() - 1).getZExtValue();
}

bool shim_is_defined(Analysis *analysis, LLVMValueRef value, LLVMValueRef at) {
    return isGuaranteedNotToBeUndefOrPoison(unwrap(value), &analysis->assumptions,
                                            unwrap<Instruction>(at), &analysis->tree);
}

bool shim_has_loops(Analysis *analysis) {
    return !analysis->loops.empty();
}

static const Loop *unwrap_loop(LoopRef loop) {
    return reinterpret_cast<const Loop *>(loop);
}

LoopRef shim_loop_of(Analysis *analysis, LLVMBasicBlockRef block) {
    return reinterpret_cast<LoopRef>(analysis->loops.getLoopFor(unwrap(block)));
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

bool shim_loop_always_runs(Analysis *analysis, LoopRef loop, LLVMBasicBlockRef block) {
    return all_of(predecessors(unwrap_loop(loop)->getHeader()), [&](BasicBlock *latch) {
        return !unwrap_loop(loop)->contains(latch) ||
               analysis->tree.dominates(unwrap(block), latch);
    });
}

LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction) {
    Instruction *first = unwrap<Instruction>(instruction);
    return wrap(first->getParent()->splitBasicBlock(first));
}

const char *shim_location_function(LLVMMetadataRef location, size_t *length) {
    const StringRef name = unwrap<DILocation>(location)->getScope()->getSubprogram()->getName();
    *length = name.size();
    return name.empty() ? "" : name.data();
}

char *shim_demangle(const char *symbol, bool with_parameters) {
    ItaniumPartialDemangler demangler;
    char *name = with_parameters || demangler.partialDemangle(symbol)
                     ? nullptr
                     : demangler.getFunctionName(nullptr, nullptr);
    return name ? name : strdup(demangle(symbol).c_str());
}
