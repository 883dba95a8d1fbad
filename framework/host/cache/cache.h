/* The cache of results. docs/cache.md says what it promises.
 *
 *     dependency, trace   what a piece of work read and did, besides its modules
 *     identity            what code is running
 *     store               the folder
 *     cache               the keys of a run and of its steps
 *     segment             entries for the steps between two saved states of a module
 *     attempt             the segments that a sweep is computing, and those that it gave up
 *     shortcut            an entry for a whole run, which needs no plugin loaded */
#ifndef MTLC_CACHE_H
#define MTLC_CACHE_H

#include "identity.h"
#include "module.h"
#include "store.h"

typedef struct Cache {
    const char *folder, *shared; /* either may be NULL */
    uint64_t limit;
    Digest key; /* of what all steps see */
    Identities identities;
    atomic_bool given_up; /* the run needed work that another variant had run out of time in */

    /* For the shortcut: its key, and what all the segments depended on and did. */
    bool wants_shortcut;
    Digest shortcut_key;
    pthread_mutex_t lock;
    Trace whole;
} Cache;

/* Where the commands keep the cache, unless the environment turns it off; else NULL. */
const char *cache_default_folder(Pool *pool);
/* The same, even if it is turned off. NULL after an error. */
const char *cache_folder(Pool *pool);
/* Adds its place, size and limit. False after an error. */
bool cache_describe(Buffer *text, const char *folder);

/* Sets `run->cache` if the request has a use for one. False after an error. */
bool cache_open(Run *run);
/* Notes the files that a step's options name, before the stage can read them. */
void cache_watch_options(Run *run, Step *step);
/* Makes the keys of a checked run. */
void cache_plan(Run *run);
void cache_close(Run *run);

/* What all keys start with: the entries' format and the processor. */
void cache_put_basis(Buffer *fields);
void cache_put_working_folder(Buffer *fields);
/* Adds those facts of the run that are in `asked`, other than its modules'. */
void cache_put_asked(Buffer *fields, const Run *run, unsigned asked);

void cache_put_record(Buffer *fields, const Record *record);
/* Fills in the cost, the report and the counts. */
void cache_get_record(Fields *fields, Record *record);
void cache_put_properties(Buffer *fields, const MtlcModule *module);
void cache_get_properties(Fields *fields, MtlcModule *module);

#endif
