/* What LLVM's C API lacks for target machines and diagnostics. The decisions stay in C. */
#ifndef MTLC_SUPPORT_SHIM_H
#define MTLC_SUPPORT_SHIM_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    MACHINE_FUNCTION_SECTIONS = 1 << 0,
    MACHINE_DATA_SECTIONS = 1 << 1,
    MACHINE_FUSE_FLOATS = 1 << 2,
    MACHINE_EMULATED_TLS = 1 << 3,
    MACHINE_NO_BSS = 1 << 4,
    MACHINE_NO_ADDRSIG = 1 << 5,
    MACHINE_STACK_SIZES = 1 << 6,
    MACHINE_INTEL_SYNTAX = 1 << 7,
} MachineSwitch;

/* Sets the options as clang does. Above all, ELF constructors go in .init_array: the C API's
 * default is .ctors, which a program linked by lld never runs. */
void shim_machine_configure(LLVMTargetMachineRef machine, unsigned switches);

/* The source line of a diagnostic about inline assembly or a forbidden call, or 0. */
unsigned long long shim_diagnostic_line(LLVMDiagnosticInfoRef info);

/* Whether two data layouts put every common type in the same place. */
bool shim_layouts_agree(const char *layout, const char *other);

typedef void ShimNameVisitor(void *context, const char *name);
/* Names that last for the process: the target's processors, or with `features` its features. */
void shim_each_target_name(const char *triple, bool features, ShimNameVisitor *visit,
                           void *context);
bool shim_cpu_fits(const char *triple, const char *cpu);

/* Asked for each code generator pass, by its name in `llc -debug-pass=Arguments`. */
typedef bool ShimPassFilter(void *context, const char *name, size_t length);
/* An object file or assembly. NULL if the target cannot write it. An alignment of 0 is the target's
 * own. */
LLVMMemoryBufferRef shim_machine_emit(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                      bool assembly, unsigned loop_alignment, ShimPassFilter *keep,
                                      void *context);

#ifdef __cplusplus
}
#endif

#endif
