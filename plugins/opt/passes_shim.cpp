#include "passes_shim.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {
using Elements = ArrayRef<PassBuilder::PipelineElement>;

struct IfLoops : PassInfoMixin<IfLoops> {
    FunctionPassManager passes;

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
        if (function.size() == 1 || analyses.getResult<LoopAnalysis>(function).empty())
            return PreservedAnalyses::all();
        return passes.run(function, analyses);
    }
};

/* Stands in for the context's handler while passes run, and hands on all but remarks. */
struct RemarkListener : DiagnosticHandler {
    const PassOptions *options = nullptr;
    DiagnosticHandler *outer = nullptr;

    bool wanted(StringRef pass) const { return options->wants_remarks(pass.str().c_str()); }
    bool isAnalysisRemarkEnabled(StringRef pass) const override { return wanted(pass); }
    bool isMissedOptRemarkEnabled(StringRef pass) const override { return wanted(pass); }
    bool isPassedOptRemarkEnabled(StringRef pass) const override { return wanted(pass); }
    bool isAnyRemarkEnabled() const override { return true; }

    bool handleDiagnostics(const DiagnosticInfo &info) override {
        const auto *found = dyn_cast<DiagnosticInfoOptimizationBase>(&info);
        if (!found || info.getSeverity() != DS_Remark)
            return outer->handleDiagnostics(info);
        if (!found->isEnabled())
            return true;
        const DiagnosticLocation place = found->getLocation();
        const std::string pass = found->getPassName().str(), message = found->getMsg(),
                          function = found->getFunction().getName().str(),
                          file = place.isValid() ? place.getRelativePath().str() : "";
        const Remark remark = {pass.c_str(), function.c_str(), message.c_str(),
                               file.c_str(), place.getLine(),  place.getColumn()};
        options->on_remark(options->context, &remark);
        return true;
    }
};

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

/* A parsing callback cannot return an error, so those of nested passes gather in `errors`. */
void register_own_passes(PassBuilder &builder, Error &errors) {
    const auto parse_nested = [&](auto &passes, Elements inner) {
        if (!inner.empty())
            errors = joinErrors(std::move(errors), builder.parsePassPipeline(passes, spell(inner)));
    };
    builder.registerPipelineParsingCallback(
        [=](StringRef name, FunctionPassManager &passes, Elements inner) {
            if (name != "if-loops")
                return false;
            IfLoops pass;
            parse_nested(pass.passes, inner);
            passes.addPass(std::move(pass));
            return true;
        });
    builder.registerPipelineParsingCallback(
        [=](StringRef name, ModulePassManager &passes, Elements inner) {
            int threshold = 0;
            if (!name.consume_front("inliner<") || !name.consume_back(">") ||
                name.getAsInteger(10, threshold))
                return false;
            InlineParams params = getInlineParams(threshold);
            params.HintThreshold =
                threshold * *params.HintThreshold / getInlineParams().DefaultThreshold;
            ModuleInlinerWrapperPass pass(params, false);
            parse_nested(pass.getPM(), inner);
            passes.addPass(std::move(pass));
            return true;
        });
}

void run_listening(Module &module, const PassOptions &options, function_ref<void()> run) {
    if (!options.on_remark)
        return run();
    LLVMContext &context = module.getContext();
    std::unique_ptr<DiagnosticHandler> outer = context.getDiagnosticHandler();
    auto listener = std::make_unique<RemarkListener>();
    listener->options = &options;
    listener->outer = outer.get();
    context.setDiagnosticHandler(std::move(listener));
    run();
    context.setDiagnosticHandler(std::move(outer));
}
} // namespace

LLVMErrorRef shim_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine,
                             const PassOptions *options) {
    PipelineTuningOptions tuning;
    tuning.LoopVectorization = options->vectorize_loops;
    tuning.SLPVectorization = options->vectorize_slp;
    PassInstrumentationCallbacks callbacks;
    OptNoneInstrumentation optnone(false);
    optnone.registerCallbacks(callbacks);
    PassBuilder builder(reinterpret_cast<TargetMachine *>(machine), tuning, std::nullopt,
                        &callbacks);
    Error errors = Error::success();
    register_own_passes(builder, errors);
    ModulePassManager pipeline;
    Error outermost = builder.parsePassPipeline(pipeline, passes);
    errors = joinErrors(std::move(errors), std::move(outermost));
    if (errors || !module)
        return wrap(std::move(errors));

    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(components);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, components, modules);
    run_listening(*unwrap(module), *options, [&] { pipeline.run(*unwrap(module), modules); });
    return nullptr;
}

char *shim_pass_names(void) {
    std::string text = "  inliner<THRESHOLD>\n  if-loops\n";
    raw_string_ostream stream(text);
    PassBuilder().printPassNames(stream);
    return strdup(text.c_str());
}
