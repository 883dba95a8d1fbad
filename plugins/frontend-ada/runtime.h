/* libgnat for a verifier. The lowest layer (exceptions, memory, output) is modelled in C, in
 * models/. What is plain Ada, such as 'Image, tags and finalization, is compiled from GNAT's own
 * sources. The rest, such as tasks and files, is refused. */
#ifndef MTLC_ADA_RUNTIME_H
#define MTLC_ADA_RUNTIME_H

#include "build.h"
#include "lower.h"

typedef struct {
    Library library; /* what the lowering sees of it */
    Build *build;
    LLVMModuleRef models; /* only to look names up in */
} Runtime;

/* Those that return false have reported an error. Close the runtime even then. */
bool runtime_open(Build *build, Runtime *runtime, LowerOptions *options);
void runtime_close(Runtime *runtime);
/* Whether lowering has queued units that are still to be compiled. */
bool runtime_is_incomplete(const Runtime *runtime);
bool runtime_link(const Runtime *runtime, LLVMModuleRef ir);

#endif
