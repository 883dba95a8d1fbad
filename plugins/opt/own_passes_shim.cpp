/* Wraps the functions of own_passes.h as LLVM passes, which the C API cannot do. */
#include "own_passes_shim.h"

#include "own_passes.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/EphemeralValuesCache.h>
#include <llvm/Analysis/InlineAdvisor.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

struct InlinerTools {
    FunctionAnalysisManager &analyses;
    FunctionPassManager &passes;

    template <typename Analysis> auto getter() {
        return [this](Function &function) ->
               typename Analysis::Result & { return analyses.getResult<Analysis>(function); };
    }
};

bool shim_inline(InlinerTools *tools, LLVMValueRef value, int threshold, int *cost,
                 void (*visit)(void *context, LLVMValueRef call), void *context) {
    CallBase &call = *unwrap<CallBase>(value);
    Function &caller = *call.getCaller(), &callee = *cast<Function>(call.getCalledOperand());
    InlineParams params = getInlineParams();
    params.HintThreshold = params.HintThreshold.value_or(0) * threshold / params.DefaultThreshold;
    params.DefaultThreshold = threshold;
    const auto assumptions = tools->getter<AssumptionAnalysis>();
    TargetTransformInfo &target = tools->analyses.getResult<TargetIRAnalysis>(callee);
    OptimizationRemarkEmitter remarks(&caller, nullptr);
    const std::optional<InlineCost> verdict = shouldInline(
        call, target,
        [&](CallBase &site) {
            return getInlineCost(site, params, target, assumptions,
                                 tools->getter<TargetLibraryAnalysis>(), nullptr, nullptr, nullptr,
                                 tools->getter<EphemeralValuesAnalysis>());
        },
        remarks, false);
    if (!verdict)
        return false;

    const DebugLoc place = call.getDebugLoc();
    const BasicBlock *block = call.getParent();
    InlineFunctionInfo info(assumptions);
    if (!InlineFunction(call, info, true).isSuccess())
        return false;
    tools->analyses.invalidate(caller, PreservedAnalyses::none());
    emitInlinedIntoBasedOnCost(remarks, place, block, callee, caller, *verdict);
    *cost = verdict->isVariable() ? verdict->getCost() : 0;
    for (CallBase *copied : info.InlinedCallSites)
        visit(context, wrap(copied));
    return true;
}

void shim_remark_not_inlined(LLVMValueRef value, const char *reason) {
    CallBase &call = *unwrap<CallBase>(value);
    OptimizationRemarkEmitter(call.getCaller(), nullptr).emit([&] {
        return OptimizationRemarkMissed("inline", "NotInlined", &call)
               << "'" << call.getCalledOperand()->getName() << "' not inlined into '"
               << call.getCaller()->getName() << "' because " << reason;
    });
}

void shim_simplify(InlinerTools *tools, LLVMValueRef function) {
    tools->passes.run(*unwrap<Function>(function), tools->analyses);
    tools->analyses.invalidate(*unwrap<Function>(function), PreservedAnalyses::none());
}

void shim_delete_if_dead(InlinerTools *tools, LLVMValueRef value) {
    Function &function = *unwrap<Function>(value);
    if (!function.use_empty() || !function.isDiscardableIfUnused() ||
        (function.hasComdat() && function.getComdat()->getUsers().size() > 1) ||
        any_of(function, [](const BasicBlock &block) { return block.hasAddressTaken(); }))
        return;
    tools->analyses.clear(function, "");
    function.eraseFromParent();
}

namespace {
struct InlineHot : PassInfoMixin<InlineHot> {
    InlinerLimits limits = {};
    FunctionPassManager passes;

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
        InlinerTools tools = {
            analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager(), passes};
        inliner_run(wrap(&module), &limits, &tools);
        return PreservedAnalyses::none();
    }
};

struct ConstantArgs : PassInfoMixin<ConstantArgs> {
    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
        return constant_args_run(wrap(&module)) ? PreservedAnalyses::none()
                                                : PreservedAnalyses::all();
    }
};

struct IfSmall : PassInfoMixin<IfSmall> {
    ModulePassManager passes;

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
        return module_is_small(wrap(&module)) ? passes.run(module, analyses)
                                              : PreservedAnalyses::all();
    }
};

bool is_tight(const Loop *loop) {
    return all_of(loop->blocks(),
                  [](BasicBlock *block) { return block_is_call_free(wrap(block)); });
}

using Condition = bool(Function &function, FunctionAnalysisManager &analyses);

bool has_loops(Function &function, FunctionAnalysisManager &analyses) {
    return function.size() > 1 && !analyses.getResult<LoopAnalysis>(function).empty();
}

bool has_tight_loops(Function &function, FunctionAnalysisManager &analyses) {
    return has_loops(function, analyses) &&
           any_of(analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder(), is_tight);
}

template <bool (*test)(LLVMValueRef)>
bool in_c(Function &function, FunctionAnalysisManager & /*analyses*/) {
    return test(wrap(&function));
}

struct IfFunction : PassInfoMixin<IfFunction> {
    Condition *holds = nullptr;
    FunctionPassManager passes;

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
        return holds(function, analyses) ? passes.run(function, analyses)
                                         : PreservedAnalyses::all();
    }
};

struct IfTightLoop : PassInfoMixin<IfTightLoop> {
    LoopPassManager passes;

    PreservedAnalyses run(Loop &loop, LoopAnalysisManager &analyses,
                          LoopStandardAnalysisResults &results, LPMUpdater &updater) {
        return is_tight(&loop) ? passes.run(loop, analyses, results, updater)
                               : PreservedAnalyses::all();
    }
};

using Elements = ArrayRef<PassBuilder::PipelineElement>;

/* PassBuilder parses only text, so nested elements are spelt out again. */
std::string spell(Elements elements) {
    std::string text;
    for (const PassBuilder::PipelineElement &element : elements) {
        text += (text.empty() ? "" : ",") + element.Name.str();
        if (!element.InnerPipeline.empty())
            text += "(" + spell(element.InnerPipeline) + ")";
    }
    return text;
}
} // namespace

void register_own_passes(PassBuilder &builder, Error &errors) {
    const auto add_nesting = [&](auto &outer, auto pass, Elements inner) {
        if (!inner.empty()) {
            Error error = builder.parsePassPipeline(pass.passes, spell(inner));
            errors = joinErrors(std::move(errors), std::move(error));
        }
        outer.addPass(std::move(pass));
        return true;
    };
    builder.registerPipelineParsingCallback(
        [=](StringRef name, FunctionPassManager &outer, Elements inner) {
            IfFunction pass;
            pass.holds = StringSwitch<Condition *>(name)
                             .Case("if-loops", has_loops)
                             .Case("if-tight", has_tight_loops)
                             .Case("if-arithmetic", in_c<function_has_arithmetic>)
                             .Case("if-inlinable", in_c<function_is_inline_candidate>)
                             .Default(nullptr);
            return pass.holds && add_nesting(outer, std::move(pass), inner);
        });
    builder.registerPipelineParsingCallback(
        [=](StringRef name, LoopPassManager &outer, Elements inner) {
            return name == "if-tight" && add_nesting(outer, IfTightLoop(), inner);
        });
    builder.registerPipelineParsingCallback(
        [=](StringRef name, ModulePassManager &outer, Elements inner) {
            if (name == "constant-args" && inner.empty()) {
                outer.addPass(ConstantArgs());
                return true;
            }
            if (name == "if-small")
                return add_nesting(outer, IfSmall(), inner);
            InlineHot pass;
            return name.consume_front("inline-hot") &&
                   inliner_parse(name.str().c_str(), &pass.limits) &&
                   add_nesting(outer, std::move(pass), inner);
        });
}
