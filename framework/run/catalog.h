/* What is on offer: the stages, the shipped pipelines, and a pipeline's params. --list, --describe,
 * the schema, completion and the manual are all written from this.
 *
 * Asking about a pipeline file runs none of its code: a plugin that it names by path is not loaded.
 * All results belong to the pool. */
#ifndef MTLC_CATALOG_H
#define MTLC_CATALOG_H

#include "run.h"

typedef struct {
    const char *name, *summary;
    const MtlcStage *stage; /* NULL for a pipeline */
} Offer;

/* Both are sorted, and end with a NULL name. One that cannot be read says so, and is left out. */
const Offer *catalog_stages(Pool *pool);
const Offer *catalog_pipelines(Pool *pool);

typedef struct {
    const char *name;
    const char *fallback;     /* the file's default, or else the option's; "" if neither has one */
    const MtlcOption *option; /* the stage's option that it is passed to as it is, or NULL */
    const char **labels;      /* an axis's values; NULL for a param */
} Setting;

typedef struct {
    const char *summary;
    const Setting *settings; /* what --set takes; ends with a NULL name */
    const char **step_ids;
} Outline;

/* False after an error. A file whose steps are wrong still has an outline, of its params alone. */
bool catalog_outline(Pool *pool, const char *path, Outline *outline);

/* Such as "true or false", or "number from 1 to 16". */
const char *catalog_option_type(Pool *pool, const MtlcOption *option);
/* Such as "llvm -> object, one module to one". */
const char *catalog_forms(Pool *pool, const MtlcStage *stage);

#endif
