/* Getting CIR from C and C++ source, through the clang that the `clang` option names. */
#ifndef MTLC_CIR_COMPILER_H
#define MTLC_CIR_COMPILER_H

#include <mtlc/stage.h>

/* Whether the file is source, by its name. */
bool compiler_takes(const char *path);
/* The path of the CIR, which lasts for the run; or NULL after an error. */
const char *compiler_run(const MtlcHost *host, const char *path);

#endif
