/* What OpenCL C and CUDA add to clang's command line. */
#ifndef MTLC_FRONTEND_CLANG_DEVICE_H
#define MTLC_FRONTEND_CLANG_DEVICE_H

#include "base.h"

#include <mtlc/stage.h>

typedef enum {
    DIALECT_HOST, /* C or C++ */
    DIALECT_OPENCL,
    /* Three ways to compile CUDA, from the quickest to the most complete. */
    DIALECT_CUDA_PRECOMPILED, /* with mtlc's own headers, precompiled */
    DIALECT_CUDA,             /* with the same as text */
    DIALECT_CUDA_TOOLKIT,     /* with the toolkit's */
} Dialect;

Dialect dialect_of(const MtlcHost *host, const char *path);
/* Whether the pipeline's target can take a file in this dialect. Reports why not. */
bool dialect_fits_target(const MtlcHost *host, Dialect dialect, const char *path);
/* What to try next if a file does not compile, or the same dialect if there is nothing. */
Dialect dialect_fallback(const MtlcHost *host, Dialect dialect);
/* Adds the flags for the dialect and the processor. False, having added none, for host code. */
bool dialect_add_flags(const MtlcHost *host, Pool *pool, Dialect dialect, Strings *words);

#endif
