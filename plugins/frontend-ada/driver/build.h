/* What gnatmake does, in a scratch folder: finds and compiles the units that the inputs need, and
 * binds them. GNAT's tools write nothing anywhere else. */
#ifndef MTLC_ADA_BUILD_H
#define MTLC_ADA_BUILD_H

#include "unit.h"

#include <mtlc/stage.h>
#include <pthread.h>

/* One run of gnat1. */
typedef struct {
    Unit unit;
    Pool pool;
    const char *stem; /* of its files in the scratch folder */
    bool named;       /* it is an input */
    bool needed;      /* another unit's ALI file names it */
    bool wanted;      /* it is more than a guess */
    bool started, done;
    size_t size;     /* of its sources */
    bool suppresses; /* they may turn checks off */
    int status;
    const char *messages;
    /* From its ALI file. */
    bool can_be_main;
    Strings needs;            /* source files */
    Strings read, read_units; /* the files, and the unit in each, such as "ada.tags%s" */
} Job;

typedef struct {
    const MtlcHost *host;
    Pool pool;
    const char *scratch, *plugin;
    Strings folders; /* of sources, in the order of search */
    Strings flags;   /* for the user's units */
    bool with_types, optimizing;

    VEC(Job *) jobs;
    size_t finished; /* the jobs before this one are done and reported */
    size_t running;
    bool failed;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    const Job *main;  /* or NULL */
    Buffer libraries; /* the linker's flags, a line each */
} Build;

/* Those that return false have reported an error. Close the build even then. */

/* search.c */
/* `prefixes` are separated by spaces. */
bool starts_with_any(const char *text, const char *prefixes);
/* Refuses a missing GNAT, and flags that cannot be honoured. */
bool build_check(const MtlcHost *host);
bool build_open(const MtlcHost *host, Build *build, const Strings *inputs);
void build_close(Build *build);
/* The path of a source file of the user's, or NULL. */
const char *build_find(const Build *build, Pool *pool, const char *name);
/* Tells the cache what a finished job has read, and what would have been read in its place. */
void build_depend(Build *build, const Job *job, Map *told);

/* preview.c. The specs that the unit seems to need, in the job's pool. */
Strings job_preview(Job *job);

/* compile.c */
/* Queues a source file, unless one of that name is known. A spec stands for its body. */
Job *build_add(Build *build, const char *source, Role role);
/* Compiles all that is queued, and all that the user's units turn out to need. */
bool build_compile(Build *build);
void job_destroy(Job *job);

/* bind.c. Picks the main subprogram, and compiles the code that elaborates the units. */
bool build_bind(Build *build);

#endif
