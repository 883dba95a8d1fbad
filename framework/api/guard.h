/* Keeps LLVM's fatal errors from ending the caller's process.
 *
 * LLVM cannot go on after one, and cannot unwind. So the stage is abandoned where it stands: its
 * thread jumps back to the host, and nothing that the stage was using is touched or freed again. */
#ifndef MTLC_API_GUARD_H
#define MTLC_API_GUARD_H

#include "run.h"

/* Wraps the stages of a checked run. */
void guard_run(Run *run);

#endif
