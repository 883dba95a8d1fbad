/* Finding and loading plugins and shipped pipelines. A plugin stays loaded until the process ends,
 * since LLVM cannot be unloaded safely. */
#ifndef MTLC_LOADER_H
#define MTLC_LOADER_H

#include "diag.h"

#include <mtlc/stage.h>

/* The descriptors are copies, padded with zeros to this host's size. Either may be absent, which
 * leaves its name NULL. */
typedef struct {
    const char *path;
    bool shipped;
    MtlcStage stage;
    MtlcForm form;
} Plugin;

/* Whether a name is spelt as a plugin's path. */
bool loader_is_path(const char *name);
/* The file that a name stands for, or NULL. */
const char *loader_find_plugin(Pool *pool, const char *name);
const char *loader_find_pipeline(Pool *pool, const char *name);
/* Where the installation keeps a pipeline, whose name may start with a folder. */
const char *loader_pipeline_path(Pool *pool, const char *name);

/* Add the names on offer, sorted. */
void loader_list_stages(Pool *pool, Strings *names);
void loader_list_pipelines(Pool *pool, Strings *names);
void loader_list_folder(Pool *pool, const char *folder, const char *suffix, Strings *names);
/* Reports that no stage or pipeline has this name, and returns false. */
bool loader_refuse_name(Pool *pool, const char *name, Location where);

/* NULL after an error at `where`. */
const Plugin *loader_open(Pool *pool, const char *path, Location where);
const Plugin *loader_open_stage(Pool *pool, const char *path, Location where);

/* Whether any plugin from outside the installation was loaded. */
bool loader_opened_foreign(void);

/* The plugin that this thread is loading, or NULL. Safe in a signal handler. */
const char *loader_now_opening(void);

#endif
