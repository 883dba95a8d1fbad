/* What the cache must know of a link: every file that lld read, and each that would shadow one. */
#ifndef MTLC_LINK_DEPEND_H
#define MTLC_LINK_DEPEND_H

#include "base.h"

#include <mtlc/stage.h>

/* False if a flag may have the linker write more than its output, or give another each time. */
bool depend_flags_are_safe(const MtlcHost *host, Pool *pool);
/* `listing` is the file that --dependency-file wrote. */
void depend_on_link(const MtlcHost *host, Pool *pool, const char *const *command,
                    const char *listing);

#endif
