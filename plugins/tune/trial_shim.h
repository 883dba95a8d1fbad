/* LLVM's C API can neither load single functions from bitcode, nor copy one, nor drop a body. */
#ifndef MTLC_TUNE_TRIAL_SHIM_H
#define MTLC_TUNE_TRIAL_SHIM_H

#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The module in bitcode of our own writing, with every function but the named ones declared. */
LLVMModuleRef shim_load_functions(LLVMContextRef context, LLVMMemoryBufferRef bitcode,
                                  const char *const *names, size_t count);
LLVMValueRef shim_copy_function(LLVMValueRef function);
/* Turns a function or variable into a declaration that is reached as the definition was. */
void shim_declare(LLVMValueRef global);

#ifdef __cplusplus
}
#endif

#endif
