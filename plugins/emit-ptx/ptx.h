#ifndef MTLC_EMIT_PTX_H
#define MTLC_EMIT_PTX_H

#include "gpu.h"

/* Refuses what would stop the back end, or what the driver would reject. `version` is 80 for 8.0.
 */
bool ptx_check_limits(const MtlcHost *host, LLVMModuleRef ir, unsigned version);
bool ptx_tune(const MtlcHost *host, LLVMModuleRef ir);

#endif
