/* What LLVM's C API lacks for tuning: pass lists that are parsed once and run on many functions,
 * clang's own -Oz, a function's shape, and inlining one call. */
#ifndef MTLC_TUNING_PASSES_SHIM_H
#define MTLC_TUNING_PASSES_SHIM_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. It keeps nothing of a module between calls. */
typedef struct Passes Passes;

Passes *shim_passes_create(LLVMTargetMachineRef machine);
void shim_passes_destroy(Passes *passes);

/* Pass lists are constants of ours, so one that does not parse is a crash. `lists` ends with NULL.
 * Three loop passes join LLVM's: narrow-indvars, which widens no counter; rotate-any; and
 * rotate-entered, for loops whose first test is known. */
void shim_run_on_function(Passes *passes, LLVMValueRef function, const char *const *lists);
void shim_run_on_module(Passes *passes, LLVMModuleRef module, const char *list);
void shim_run_oz(Passes *passes, LLVMModuleRef module);

/* Equal for any two functions that `mergefunc` might merge. */
uint64_t shim_shape_hash(LLVMValueRef function);

/* Whether LLVM may inline the call. If so, stores its estimate of the growth, at 5 to an
 * instruction. */
bool shim_may_inline(Passes *passes, LLVMValueRef call, int *cost);
bool shim_inline_call(LLVMValueRef call);

#ifdef __cplusplus
}
#endif

#endif
