/* The steps that modules pass from one saved state to the next, as one entry of the cache.
 *
 * A segment starts from files or saved bytes, whose content is in its key, and ends where route.h
 * saves the module or a stage emits saved bytes. A module in memory is not quite what saving and
 * loading it would give. So no entry starts or ends inside a segment, and a hit gives exactly the
 * bytes that running the steps would. */
#ifndef MTLC_CACHE_SEGMENT_H
#define MTLC_CACHE_SEGMENT_H

#include "cache.h"

typedef struct Segment Segment;

/* What a segment gave. The caller takes over the records and the modules, and frees both arrays. */
typedef struct {
    Records records;
    VEC(MtlcModule *) modules;
    size_t last_step;
} Recalled;

/* None of the modules may be in memory. */
Segment *segment_begin(Run *run, size_t step, MtlcModule *const *modules, size_t count);
/* Looks it up, given its first module again. After a hit, the segment's trace has what to repeat.
 * Fails the current call if a sweep has given this work up. */
bool segment_recall(Segment *segment, const MtlcModule *first, Recalled *recalled);
Trace *segment_trace(Segment *segment);

/* After a miss: each saved module that leaves the last step, and each call. */
void segment_add_result(Segment *segment, const MtlcModule *module);
void segment_add_call(Segment *segment, const Record *record);
/* Whether it has its results. */
bool segment_is_over(const Segment *segment);
/* Stores it if it `succeeded` and was not recalled, and destroys it. */
void segment_end(Segment *segment, bool succeeded);

#endif
