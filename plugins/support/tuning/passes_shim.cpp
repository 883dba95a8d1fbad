#include "passes_shim.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

static PipelineTuningOptions as_clang_at_oz() {
    PipelineTuningOptions tuning;
    tuning.LoopVectorization = false;
    tuning.SLPVectorization = true;
    return tuning;
}

/* Whether the test at the top of the loop compares constants the first time. */
static bool first_test_folds(const Loop &loop) {
    const auto *branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
    const auto *test =
        branch && branch->isConditional() ? dyn_cast<CmpInst>(branch->getCondition()) : nullptr;
    return test && loop.getLoopPreheader() && all_of(test->operands(), [&](const Value *operand) {
               return isa<Constant>(
                   operand->DoPHITranslation(loop.getHeader(), loop.getLoopPreheader()));
           });
}

namespace {
/* loop-rotate, which by itself copies no test in a function that is marked `minsize`. */
struct Rotate : PassInfoMixin<Rotate> {
    bool any_loop = false;

    PreservedAnalyses run(Loop &loop, LoopAnalysisManager &analyses,
                          LoopStandardAnalysisResults &results, LPMUpdater &updater) const {
        Function &function = *loop.getHeader()->getParent();
        if (!any_loop && !first_test_folds(loop))
            return PreservedAnalyses::all();
        const AttributeList attributes = function.getAttributes();
        function.removeFnAttr(Attribute::MinSize);
        PreservedAnalyses preserved = LoopRotatePass().run(loop, analyses, results, updater);
        function.setAttributes(attributes);
        return preserved;
    }
};
} // namespace

static bool add_loop_pass(StringRef name, LoopPassManager &manager,
                          ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
    if (name == "narrow-indvars")
        manager.addPass(IndVarSimplifyPass(false));
    else if (name == "rotate-any" || name == "rotate-entered")
        manager.addPass(Rotate{{}, name == "rotate-any"});
    else
        return false;
    return true;
}

struct Passes {
    PassInstrumentationCallbacks callbacks;
    OptNoneInstrumentation optnone{false};
    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    DenseMap<const char *, FunctionPassManager> parsed;

    explicit Passes(TargetMachine *machine)
        : builder(machine, as_clang_at_oz(), std::nullopt, &callbacks) {
        optnone.registerCallbacks(callbacks);
        builder.registerPipelineParsingCallback(add_loop_pass);
        builder.registerLoopAnalyses(loops);
        builder.registerFunctionAnalyses(functions);
        builder.registerCGSCCAnalyses(components);
        builder.registerModuleAnalyses(modules);
        builder.crossRegisterProxies(loops, functions, components, modules);
    }

    template <typename Manager> void parse(Manager &manager, const char *list) {
        if (Error error = builder.parsePassPipeline(manager, list))
            reportFatalInternalError(std::move(error));
    }

    void run(ModulePassManager &manager, LLVMModuleRef module) {
        manager.run(*unwrap(module), modules);
        modules.clear();
    }

    template <typename Analysis> auto getter() {
        return [this](Function &function) ->
               typename Analysis::Result & { return functions.getResult<Analysis>(function); };
    }
};

Passes *shim_passes_create(LLVMTargetMachineRef machine) {
    return new Passes(reinterpret_cast<TargetMachine *>(machine));
}

void shim_passes_destroy(Passes *passes) {
    delete passes;
}

void shim_run_on_function(Passes *passes, LLVMValueRef function, const char *const *lists) {
    for (; *lists; lists++) {
        const auto [entry, is_new] = passes->parsed.try_emplace(*lists);
        if (is_new)
            passes->parse(entry->second, *lists);
        entry->second.run(*unwrap<Function>(function), passes->functions);
    }
    passes->functions.clear();
}

void shim_run_on_module(Passes *passes, LLVMModuleRef module, const char *list) {
    ModulePassManager manager;
    passes->parse(manager, list);
    passes->run(manager, module);
}

void shim_run_oz(Passes *passes, LLVMModuleRef module) {
    ModulePassManager manager =
        passes->builder.buildPerModuleDefaultPipeline(OptimizationLevel::Oz);
    passes->run(manager, module);
}

uint64_t shim_shape_hash(LLVMValueRef function) {
    return StructuralHash(*unwrap<Function>(function));
}

bool shim_may_inline(Passes *passes, LLVMValueRef value, int *cost) {
    CallBase &call = *unwrap<CallBase>(value);
    Function *callee = call.getCalledFunction();
    if (!callee || callee->isDeclaration())
        return false;
    InlineParams params = getInlineParams();
    params.ComputeFullInlineCost = true;
    const InlineCost verdict = getInlineCost(
        call, params, passes->getter<TargetIRAnalysis>()(*callee),
        passes->getter<AssumptionAnalysis>(), passes->getter<TargetLibraryAnalysis>());
    passes->functions.clear();
    *cost = verdict.isVariable() ? verdict.getCost() + verdict.getStaticBonusApplied() : 0;
    return !verdict.isNever();
}

bool shim_inline_call(LLVMValueRef call) {
    InlineFunctionInfo info;
    return InlineFunction(*unwrap<CallBase>(call), info, true).isSuccess();
}
