/* From a module to machine code, through the same stages as mtlc-run.
 *
 * Every call takes a NULL context too. Emitting leaves the module usable, and an output is either
 * replaced whole or left as it was. Code is generated at the higher of two levels: the context's,
 * and the one at which the module was optimized. */
#ifndef MTLC_PIPELINE_H
#define MTLC_PIPELINE_H

#include "context.h"
#include "module.h"
#include "target.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Runs the passes of the context's level, or of level 1 for a NULL context. */
int mtlc_optimize(MtlcContext *ctx, MtlcModule *module);

typedef struct {
    int proposals; /* what the model offered: the sum of the last three */
    int validated; /* passed the tests that come before a proof */
    int proven;    /* only these are applied */
    int rejected;  /* refuted */
    int skipped;   /* neither proven nor refuted */
} MtlcMlOptStats;

/* Runs the `ml-rewrite` stage. `stats` may be NULL. */
int mtlc_apply_ml_opt(MtlcContext *ctx, MtlcModule *module, MtlcMlOptStats *stats);

/* Writes a position-independent x86-64 ELF object. */
int mtlc_emit_object(MtlcContext *ctx, MtlcModule *module, const char *path);
/* Writes that same object, a static AArch64 Linux program, PTX text or a SPIR-V binary. */
int mtlc_emit(MtlcContext *ctx, MtlcModule *module, MtlcArch arch, const char *path);
/* Writes an x86-64 program that starts at the module's `main`, linked with libc and libm. */
int mtlc_build_executable(MtlcContext *ctx, MtlcModule *module, const char *output_path);

/* Runs a pipeline file, or a shipped pipeline by its name. The module takes the place of the
 * inputs and the front end; if it is NULL, the file's own inputs are read. `params` is NULL, or
 * strings such as "level=O3" that end with NULL. With no `output` here or in the file, LLVM IR
 * that comes out replaces the module's. */
int mtlc_run_pipeline(MtlcContext *ctx, MtlcModule *module, const char *pipeline,
                      const char *const *params, const char *output);

/* Cast it to the function's real type. */
typedef void (*MtlcCode)(void);

/* Compiles the module into this process, unless that is done already, and finds a function or a
 * global variable in it. Both last until the module is destroyed. NULL after an error. */
MtlcCode mtlc_jit_function(MtlcContext *ctx, MtlcModule *module, const char *name);
void *mtlc_jit_global(MtlcContext *ctx, MtlcModule *module, const char *name);

#ifdef __cplusplus
}
#endif

#endif
