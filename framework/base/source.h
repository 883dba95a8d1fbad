/* Reading a front end's input. */
#ifndef MTLC_SOURCE_H
#define MTLC_SOURCE_H

#include "base.h"

#include <mtlc/stage.h>

/* Reads a `source` module's file into `file`, and points `text` past any byte order mark. False
 * after an error, or past `limit` bytes. free() the file's data either way. */
bool source_read(const MtlcHost *host, const MtlcModule *module, size_t limit, Buffer *file,
                 MtlcBytes *text);

/* For parsers that recurse with no limit of their own: reports brackets that nest deeper than
 * `limit`, outside strings and the lines' comments that start with `comment`. A NUL follows
 * `text`. */
bool source_check_nesting(const MtlcHost *host, MtlcBytes text, const char *comment, size_t limit);

/* For the `check` of a reader that takes files of any name: refuses inputs that are all plainly in
 * another language. `own` is its usual ending or "", and `what` is what it reads. */
MtlcStatus source_check_endings(const MtlcHost *host, const char *own, const char *what);

#endif
