/* What code is running: a loaded object, every library that it needs, and the processor. */
#ifndef MTLC_CACHE_IDENTITY_H
#define MTLC_CACHE_IDENTITY_H

#include "trace.h"

/* Start it at {0}. */
typedef struct {
    Trace files;
    Map by_object;
    VEC(Digest) digests;
} Identities;

/* Of the object that holds `address`: its bytes, and the stamps of its libraries. */
Digest identity_of(Identities *identities, const void *address);
/* False if a file on the disk may not be the one that was loaded. */
bool identities_are_current(const Identities *identities);
void identities_destroy(Identities *identities);

/* Of what -march=native would find out. */
Digest identity_of_processor(void);

#endif
