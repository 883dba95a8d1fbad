/* A module: LLVM IR, and any code that the JIT has made of it. */
#ifndef MTLC_MODULE_H
#define MTLC_MODULE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In a stage, the same name stands for the host's modules. Those are not for these functions. */
typedef struct MtlcModule MtlcModule;

/* Takes over an LLVMModuleRef. Its LLVM context stays yours, must outlive the module, and may not
 * be used while a call works on the module. NULL for NULL. */
MtlcModule *mtlc_module_adopt_ir(void *ir_program);
/* Borrows the LLVMModuleRef, which you may change. It is valid until the module is optimized,
 * replaced by a pipeline's result, or destroyed. */
void *mtlc_module_ir(MtlcModule *module);
/* Destroys the module and gives you its LLVMModuleRef with the LLVM context in which it is alone,
 * as the `llvm` form wants it. NULL for NULL, or after an error. */
void *mtlc_module_release_ir(MtlcModule *module);

/* How many functions have a body. */
size_t mtlc_module_function_count(const MtlcModule *module);
void mtlc_module_destroy(MtlcModule *module);

#ifdef __cplusplus
}
#endif

#endif
