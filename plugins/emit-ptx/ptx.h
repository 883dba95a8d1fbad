#ifndef MTLC_EMIT_PTX_H
#define MTLC_EMIT_PTX_H

#include "gpu.h"

/* Refuses what would stop the back end, or what the driver would reject. `version` is 80 for 8.0.
 */
bool ptx_check_limits(const MtlcHost *host, LLVMModuleRef ir, unsigned version);
bool ptx_tune(const MtlcHost *host, LLVMModuleRef ir);
/* Turns a choice between values back into a branch, where one of them is slow to work out. */
void ptx_guard_slow_work(LLVMModuleRef ir);
/* Gives pointers the space that they are known to be in, and those to shared memory 32 bits. */
void ptx_narrow_pointers(LLVMModuleRef ir);

#endif
