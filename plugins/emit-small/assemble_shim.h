/* LLVM's C API has no assembler. */
#ifndef MTLC_ASSEMBLE_SHIM_H
#define MTLC_ASSEMBLE_SHIM_H

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An object, or NULL if the text has a mistake. It says nothing either way. */
LLVMMemoryBufferRef shim_assemble(LLVMTargetMachineRef machine, const char *text);

#ifdef __cplusplus
}
#endif

#endif
