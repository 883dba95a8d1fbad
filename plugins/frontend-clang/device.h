/* What OpenCL C and CUDA add to clang's command line. */
#ifndef MTLC_FRONTEND_CLANG_DEVICE_H
#define MTLC_FRONTEND_CLANG_DEVICE_H

#include "base.h"

#include <mtlc/stage.h>

typedef enum {
    DIALECT_HOST, /* C or C++ */
    DIALECT_OPENCL,
    DIALECT_CUDA,         /* with mtlc's own headers */
    DIALECT_CUDA_TOOLKIT, /* with the toolkit's */
} Dialect;

Dialect dialect_of(const MtlcHost *host, const char *path);
/* Whether the pipeline's target can take a file in this dialect. Reports why not. */
bool dialect_fits_target(const MtlcHost *host, Dialect dialect, const char *path);
/* Whether a file that did not compile is worth another try as DIALECT_CUDA_TOOLKIT. */
bool dialect_has_fallback(Dialect dialect);
/* Adds the flags for the dialect and the processor. False, having added none, for host code. */
bool dialect_add_flags(const MtlcHost *host, Pool *pool, Dialect dialect, Strings *words);

#endif
