/* The files that a run's stages have read, so that nothing that the run writes replaces one. Any
 * thread may call these. */
#ifndef MTLC_READS_H
#define MTLC_READS_H

#include "base.h"

typedef struct Reads Reads;

Reads *reads_create(void);
void reads_clear(Reads *reads);
void reads_destroy(Reads *reads);

/* This looks at no file, so a run whose outputs are all new pays little. */
void reads_add(Reads *reads, const char *path);
/* The name by which the file at `path` was read, or NULL. Valid until the reads are cleared. */
const char *reads_find(Reads *reads, const char *path);

#endif
