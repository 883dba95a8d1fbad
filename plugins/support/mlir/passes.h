/* Textual pass pipelines, as `mlir-opt --pass-pipeline` takes them. */
#ifndef MTLC_SUPPORT_MLIR_PASSES_H
#define MTLC_SUPPORT_MLIR_PASSES_H

#include "context.h"

/* Runs passes, separated by commas, on `op`. False after an error in the context's diagnostics. */
bool mlir_passes_run(MlirOperation op, const char *passes, bool verify_each);
/* Whether the passes exist, have good options and fit a module. If not, adds the reason to `why`.
 * Runs none of them. */
bool mlir_passes_check(const char *passes, Buffer *why);

#endif
