/* The run's target, and LLVM target machines for it. */
#ifndef MTLC_SUPPORT_TARGET_H
#define MTLC_SUPPORT_TARGET_H

#include "ir.h"

#include <llvm-c/TargetMachine.h>

/* Whether code for one triple has the ABI of the other. */
bool target_matches(const char *triple, const char *other);
bool target_has_architecture(const char *triple, const char *architecture);
bool target_is_windows(const char *triple);

/* Makes the back end for a triple ready. Any thread may call it any number of times. */
void target_initialize(const char *triple);

/* For a front end's `check`: refuses an input that says it was made for another target. */
bool target_check_input(const MtlcHost *host, const char *input, const char *triple);
/* The same for the inputs with one of `endings`. They say it near their start, as `KEY = "TRIPLE"`
 * on a line that begins with `line`. */
bool target_check_texts(const MtlcHost *host, const char *endings, const char *line,
                        const char *key);
/* Gives a module without a target the run's, and refuses one that was made for another. */
bool target_adopt(const MtlcHost *host, LLVMModuleRef module);

/* A machine for the module's target and the run's cpu, features and flags, for this thread's use
 * until it is released. NULL, silently, if LLVM has no back end for the target. */
LLVMTargetMachineRef target_machine_acquire(const MtlcHost *host, LLVMModuleRef module,
                                            LLVMCodeGenOptLevel level);
void target_machine_release(LLVMTargetMachineRef machine);
/* Runs an LLVM pass pipeline with such a machine. False after an error. */
bool target_run_passes(const MtlcHost *host, LLVMModuleRef module, const char *passes);

#endif
