/* What each worker of a sweep is computing, so that work which never ends is tried only once.
 *
 * An attempt is a link in the sweep's shared folder. Its name has the process and the key, its time
 * is when the work began, and its target says what the work is. */
#ifndef MTLC_CACHE_ATTEMPT_H
#define MTLC_CACHE_ATTEMPT_H

#include "digest.h"

#include <sys/types.h>

/* Gives a path to unlink when the work is over, or NULL if this work was given up before. */
const char *attempt_begin(Pool *pool, const char *shared, Digest key, const char *what);
/* Removes a process's attempts, and gives up those that are older than `seconds`. Returns what one
 * of those is, or NULL. */
const char *attempts_end(Pool *pool, const char *shared, pid_t process, double seconds);

#endif
