/* Machine code through LLVM's back ends: all that emit-x86 and emit-arm64 have in common. */
#ifndef MTLC_SUPPORT_EMIT_H
#define MTLC_SUPPORT_EMIT_H

#include "target.h"

// clang-format off
#define EMIT_OPTIONS \
    {.name = "assembly", .type = MTLC_OPTION_BOOL, .fallback = "false", \
     .help = "Write assembly text instead of an object file."}, \
    {.name = "cpu", \
     .help = "The processor to compile for, or 'native'. The default runs on any of its kind."}, \
    {.name = "features", .type = MTLC_OPTION_LIST, \
     .help = "Processor features to add or remove, each after + or -."}, \
    {.name = "level", .type = MTLC_OPTION_CHOICE, .choices = "O0 O1 O2 O3", .fallback = "O2", \
     .help = "How hard the code generator works."}, \
    {.name = "align_loops", .type = MTLC_OPTION_CHOICE, .choices = "1 2 4 8 16 32 64 128", \
     .help = "Align loops to this many bytes, unless -falign-loops=N says otherwise."}, \
    {.name = "skip", .type = MTLC_OPTION_LIST, \
     .help = "Optional code generator passes to leave out, by LLVM's names for them."}
// clang-format on

/* Settles the target as `triple`, unless the pipeline names another of this `architecture`, which
 * may be NULL to allow no other. */
MtlcStatus emit_plan(const MtlcHost *host, const char *architecture, const char *triple);
MtlcStatus emit_run(const MtlcHost *host, MtlcModule *module);
/* The code that emit_run() would emit for a module that has its target. NULL after an error. */
LLVMMemoryBufferRef emit_generate(const MtlcHost *host, LLVMModuleRef ir, bool assembly);
/* Back ends cannot take coroutines or matrices, which a pipeline's own passes may have left. */
bool emit_lower_leftovers(const MtlcHost *host, LLVMModuleRef ir);

#endif
