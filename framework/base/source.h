/* Reading a front end's input. */
#ifndef MTLC_SOURCE_H
#define MTLC_SOURCE_H

#include "base.h"

#include <mtlc/stage.h>

/* Reads a `source` module's file into `file`, and points `text` past any byte order mark. False
 * after an error, or past `limit` bytes. free() the file's data either way. */
bool source_read(const MtlcHost *host, const MtlcModule *module, size_t limit, Buffer *file,
                 MtlcBytes *text);

#endif
