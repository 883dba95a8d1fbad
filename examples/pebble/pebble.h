/* Pebble, a small language on libmtlc's builder. */
#ifndef PEBBLE_H
#define PEBBLE_H

#include <mtlc/build.h>
#include <stdbool.h>

/* Gives NULL after passing one error to `report`. With `lines`, the code gets debug information. */
MtlcModule *pebble_compile(const char *path, bool lines, MtlcDiagHandler report, void *user_data);

#endif
