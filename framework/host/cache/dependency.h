/* One thing outside the run that a result depends on, and its state when the result was made. */
#ifndef MTLC_CACHE_DEPENDENCY_H
#define MTLC_CACHE_DEPENDENCY_H

#include "digest.h"

#include <time.h>

typedef enum {
    DEPEND_CONTENT,  /* a file's bytes, or a folder's names */
    DEPEND_STAMP,    /* a file's inode, size and times, which change whenever its bytes do */
    DEPEND_PRESENCE, /* a path's type, or that nothing is there */
    DEPEND_VARIABLE, /* of the environment */
    DEPEND_KIND_COUNT,
} DependencyKind;

typedef struct {
    DependencyKind kind;
    const char *name;
    Digest value;
    /* While a file has this stamp, it has this value. Zero if the file could still change without
     * getting a new one. */
    Digest stamp;
} Dependency;

/* The time that a file would get if it changed now. */
struct timespec dependency_clock(void);

/* Fills in the value and the stamp. Content of over `limit` bytes is known by its stamp instead.
 * False if the state cannot be known, as for a pipe, or if it changed at or after `since`, which
 * may be NULL. */
bool dependency_read(Dependency *dependency, size_t limit, const struct timespec *since);
/* With `untouched`, a file that changed and changed back does not hold. */
bool dependency_holds(const Dependency *dependency, bool untouched);

#endif
