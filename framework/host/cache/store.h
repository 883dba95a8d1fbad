/* A folder of entries, which any number of processes may use at once.
 *
 * An entry is one file that appears whole, by a rename, and ends in a checksum of itself and its
 * key. A key has a few slots, newest first, for results that differ in their dependencies. Nothing
 * here reports an error but store_limit and store_clear: a store that cannot be used is empty. */
#ifndef MTLC_CACHE_STORE_H
#define MTLC_CACHE_STORE_H

#include "digest.h"

#define STORE_UNBOUNDED UINT64_MAX

/* Reads MTLC_CACHE_SIZE. False after an error. */
bool store_limit(uint64_t *limit);

/* Offers the key's entries to `accept` until it takes one, whose bytes are then in `entry`. */
bool store_find(const char *folder, Digest key, bool (*accept)(void *context, Fields fields),
                void *context, Buffer *entry);
/* Past `limit` bytes, drops the entries that were used longest ago. False if it stored nothing. */
bool store_add(const char *folder, uint64_t limit, Digest key, Buffer *entry);

/* The place for a file that is written in some other way, and dropped as entries are. */
char *store_path(Pool *pool, const char *folder, Digest key, const char *suffix);

/* Waits until nobody else holds this key. Closing the descriptor, if it is not -1, gives it up. */
int store_lock(const char *folder, Digest key);

typedef struct {
    uint64_t entries, bytes;
} StoreUse;

StoreUse store_measure(const char *folder);
/* Removes the entries, and nothing else. False after an error. */
bool store_clear(const char *folder);

#endif
