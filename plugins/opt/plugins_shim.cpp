#include "plugins_shim.h"

#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

static PassPluginLibraryInfo info_of(void *entry) {
    return reinterpret_cast<decltype(llvmGetPassPluginInfo) *>(entry)();
}

PluginFacts shim_plugin_facts(void *entry) {
    const PassPluginLibraryInfo info = info_of(entry);
    return {info.APIVersion, LLVM_PLUGIN_API_VERSION,
            info.APIVersion == LLVM_PLUGIN_API_VERSION && info.PreCodeGenCallback};
}

void register_plugin(PassBuilder &builder, void *entry) {
    if (const auto callback = info_of(entry).RegisterPassBuilderCallbacks)
        callback(builder);
}

void shim_each_option(void (*visit)(void *context, const char *name, void *option), void *context) {
    for (const auto &[name, option] : cl::getRegisteredOptions())
        visit(context, name.str().c_str(), option);
}

bool shim_option_set(void *option, const char *value) {
    return !cl::ProvidePositionalOption(static_cast<cl::Option *>(option),
                                        value ? StringRef(value) : StringRef(), 0);
}

void shim_option_reset(void *option) {
    static_cast<cl::Option *>(option)->reset();
}

void shim_flush_output(void) {
    outs().flush();
}
