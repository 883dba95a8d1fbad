/* The C API's bitcode writer forgets the order of each value's uses, which passes can tell. */
#ifndef MTLC_FORM_LLVM_SAVE_SHIM_H
#define MTLC_FORM_LLVM_SAVE_SHIM_H

#include <llvm-c/Types.h>
#include <mtlc/stage.h>

#ifdef __cplusplus
extern "C" {
#endif

void shim_save(LLVMModuleRef module, MtlcSink *sink);

#ifdef __cplusplus
}
#endif

#endif
