/* Bytes of code, data and unwind tables: in an object, a program, or the code that a module would
 * become. Nothing here uses the host, so any thread may call it. */
#ifndef MTLC_SUPPORT_SIZE_H
#define MTLC_SUPPORT_SIZE_H

#include "ir.h"

#include <llvm-c/TargetMachine.h>

typedef struct {
    const char *name;
    uint64_t text; /* without the padding that follows */
} FunctionSize;

typedef struct {
    const char *name;
    uint64_t size;
    uint64_t frames; /* in an ELF object, the bytes of .eh_frame that describe this section */
} SectionSize;

/* Only what is loaded counts, so symbol tables and debug information do not. The first three add
 * up to the `text` and `data` that size(1) prints. */
typedef struct {
    uint64_t text;   /* executable sections */
    uint64_t data;   /* constants, variables, and a program's tables for the dynamic linker */
    uint64_t unwind; /* unwind and exception tables */
    uint64_t zeros;  /* .bss, which takes no room in the file */
    /* Each function that has a symbol, so none with `private` linkage, sorted by name. */
    VEC(FunctionSize) functions;
    VEC(SectionSize) sections; /* in the file's order, without those of `zeros` */
    Pool names;
} Sizes;

/* Each of these fills `sizes`, which needs sizes_destroy() even if they return false. */

/* False if the bytes are no object, program or shared library. */
bool sizes_of_file(MtlcBytes bytes, Sizes *sizes);
/* Generates code for a copy of the module, in the module's context, whose handler gets any
 * diagnostics. False if the machine cannot write an object. */
bool sizes_of_module(LLVMTargetMachineRef machine, LLVMModuleRef module, Sizes *sizes);
/* The same without the copy. The module is then fit only to be disposed of. */
bool sizes_of_spare_module(LLVMTargetMachineRef machine, LLVMModuleRef module, Sizes *sizes);
void sizes_destroy(Sizes *sizes);

/* The code that sizes_of_spare_module() counts, as an object or as text. NULL where that fails. */
LLVMMemoryBufferRef spare_module_compile(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                         bool assembly);

/* Whether neither .text nor the total of code, data and unwind tables is larger than in `other`. */
bool sizes_no_larger(const Sizes *sizes, const Sizes *other);

#endif
