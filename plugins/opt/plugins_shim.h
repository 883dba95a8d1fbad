/* LLVM's pass plugins and their command line options, which have no C API. */
#ifndef MTLC_PLUGINS_SHIM_H
#define MTLC_PLUGINS_SHIM_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    unsigned version, wanted_version;
    bool generates_code; /* false unless the versions agree */
} PluginFacts;

/* `entry` is a plugin's llvmGetPassPluginInfo. */
PluginFacts shim_plugin_facts(void *entry);

/* Each cl::opt of the process. */
void shim_each_option(void (*visit)(void *context, const char *name, void *option), void *context);
/* `value` may be NULL. False after LLVM has printed what is wrong with it. */
bool shim_option_set(void *option, const char *value);
void shim_option_reset(void *option);
/* Writes out what passes have printed to llvm::outs(). */
void shim_flush_output(void);

#ifdef __cplusplus
}

namespace llvm {
class PassBuilder;
}
void register_plugin(llvm::PassBuilder &builder, void *entry);
#endif

#endif
