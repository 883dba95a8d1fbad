/* LLVMRunPasses, with what the C API cannot do: add passes of our own, and listen to remarks. */
#ifndef MTLC_PASSES_SHIM_H
#define MTLC_PASSES_SHIM_H

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>
#include <mtlc/stage.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *pass, *function, *message;
    const char *file; /* "" where the IR has no source lines */
    unsigned line, column;
} Remark;

typedef struct {
    bool vectorize_loops, vectorize_slp;
    /* "O2" or the like, to run instead of the passes; or "". In text, a level ignores the above. */
    const char *level;
    /* Optional. Hears the remarks of the passes for which `wants_remarks` is true. */
    void (*on_remark)(void *context, const Remark *remark);
    bool (*wants_remarks)(const char *pass);
    void *context;
    MtlcWatcher *watcher; /* optional */
    void *const *plugins; /* each one's llvmGetPassPluginInfo, and then NULL */
} PassOptions;

/* With no module, this only checks the text. `machine` may be NULL. */
LLVMErrorRef shim_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine,
                             const PassOptions *options);

/* The passes with every level spelt out, or NULL if the text is wrong. Release it with free(). */
char *shim_spell_passes(const char *passes, const PassOptions *options);

/* Adds the name of every pass, one to a line. Release the text with free(). */
char *shim_pass_names(void);

#ifdef __cplusplus
}
#endif

#endif
