/* An entry for a whole run. Loading LLVM takes longer than all the hits of a run together, so this
 * is looked up before any plugin is loaded. Its key is the pipeline as it was read, and it depends
 * on the plugins and on all that the segments depended on. */
#ifndef MTLC_CACHE_SHORTCUT_H
#define MTLC_CACHE_SHORTCUT_H

#include "cache.h"

/* Between cache_open and plan_check. On a hit the run has its results, records and output setting,
 * but no plan. Its `cache->whole` then has what to repeat. */
bool shortcut_take(Run *run);
/* After a run that missed and succeeded. */
void shortcut_save(Run *run);

#endif
