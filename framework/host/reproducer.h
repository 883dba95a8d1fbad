/* Folders that hold one step and the modules that went into it. */
#ifndef MTLC_REPRODUCER_H
#define MTLC_REPRODUCER_H

#include "call.h"

/* A new folder in MTLC_CRASH_DIR, which outlives the process. NULL with errno set. */
const char *reproducer_create_folder(Pool *pool, const char *kind);
/* Writes the modules, and the call's step as pipeline.yaml. False with errno set. */
bool reproducer_save(Call *call, const char *folder, MtlcModule *const *modules, size_t count);
/* What a module's file is called there. */
const char *reproducer_module_file(Pool *pool, const char *id, const MtlcForm *form);

#endif
