#include "passes_shim.h"
#include "watch_shim.h"

#include "own_passes_shim.h"
#include "plugins_shim.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {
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

OptimizationLevel level_named(StringRef name) {
    return StringSwitch<OptimizationLevel>(name)
        .Case("O0", OptimizationLevel::O0)
        .Case("O1", OptimizationLevel::O1)
        .Case("O3", OptimizationLevel::O3)
        .Case("Os", OptimizationLevel::Os)
        .Case("Oz", OptimizationLevel::Oz)
        .Default(OptimizationLevel::O2);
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

ModulePassManager build(PassBuilder &builder, const char *passes, const PassOptions &options,
                        Error &errors) {
    register_own_passes(builder, errors);
    for (void *const *entry = options.plugins; *entry; entry++)
        register_plugin(builder, *entry);
    if (*options.level)
        return builder.buildPerModuleDefaultPipeline(level_named(options.level));
    ModulePassManager pipeline;
    Error outermost = builder.parsePassPipeline(pipeline, passes);
    errors = joinErrors(std::move(errors), std::move(outermost));
    return pipeline;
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
    if (!*options->level && !(options->vectorize_loops && options->vectorize_slp))
        callbacks.registerShouldRunOptionalPassCallback(
            [options](StringRef pass, const Any & /*unit*/) {
                return (options->vectorize_loops || pass != "LoopVectorizePass") &&
                       (options->vectorize_slp || pass != "SLPVectorizerPass");
            });
    PassBuilder builder(reinterpret_cast<TargetMachine *>(machine), tuning, std::nullopt,
                        &callbacks);
    Error errors = Error::success();
    ModulePassManager pipeline = build(builder, passes, *options, errors);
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
    if (options->watcher)
        watch_passes(callbacks, module, options->watcher);
    run_listening(*unwrap(module), *options, [&] { pipeline.run(*unwrap(module), modules); });
    return nullptr;
}

char *shim_spell_passes(const char *passes, const PassOptions *options) {
    /* Plugins expect there to be callbacks, as there are in opt. */
    PassInstrumentationCallbacks callbacks;
    PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
    Error errors = Error::success();
    std::string text;
    raw_string_ostream stream(text);
    build(builder, passes, *options, errors).printPipeline(stream, [](StringRef name) {
        return name;
    });
    return errorToBool(std::move(errors)) ? nullptr : strdup(text.c_str());
}

char *shim_pass_names(void) {
    std::string text = own_pass_names;
    raw_string_ostream stream(text);
    PassBuilder().printPassNames(stream);
    return strdup(text.c_str());
}
