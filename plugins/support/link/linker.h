/* One run of lld for the run's output, with the start files and libraries that clang would give. */
#ifndef MTLC_SUPPORT_LINKER_H
#define MTLC_SUPPORT_LINKER_H

#include "base.h"

#include <mtlc/stage.h>

/* "static" or "dynamic", if the pipeline links a program or a shared library. */
#define SETTING_LINKED "linked"

typedef struct SideFile SideFile;

typedef struct {
    const MtlcHost *host;
    Pool pool;
    const char *folder; /* of scratch files, ending in a slash */
    const char *result; /* the scratch file that lld writes */
    Strings files;
    const char *runtime;   /* PROPERTY_RUNTIME; if NULL, it is told from the files' symbols */
    const char *libraries; /* PROPERTY_LIBRARIES; likewise */
    Buffer messages;       /* what lld printed */
    VEC(SideFile *) side_files;
} Linker;

bool linker_is_for_windows(const MtlcHost *host);

/* Those that return false or NULL have reported an error. Close the linker even then. */
bool linker_open(const MtlcHost *host, Linker *linker);
void linker_close(Linker *linker);

/* Takes note of the libraries that a module says it needs. */
void linker_add_needs(Linker *linker, const MtlcModule *module);
void linker_add_file(Linker *linker, const char *path);
/* Gives the path of a scratch file, named after `id` and `name` for the sake of messages. */
const char *linker_add_bytes(Linker *linker, const char *id, const char *name, MtlcBytes bytes);

/* Adds `flags`, which end with NULL and are lld's own. Gives lld's exit status and leaves its
 * messages unsaid, or gives -1 after an error. It tells the cache what lld read. */
int linker_run(Linker *linker, const char *const *flags);

#endif
