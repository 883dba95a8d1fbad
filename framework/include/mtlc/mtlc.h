/* libmtlc: compile modules from your own program. Add <mtlc/build.h> to make them.
 *
 * Failure. A call that can fail returns 1, or 0 after a message on standard error or to the
 * handler that you set. Setters and destroyers ignore NULL, and getters give 0 or NULL for it.
 *
 * Ownership. Strings are copied unless their comment says otherwise. Types are borrowed, and must
 * outlive the module that they end up in.
 *
 * Threads. A builder, a module or a context is for one thread at a time. Different threads may
 * compile at once. */
#ifndef MTLC_H
#define MTLC_H

#include "context.h"
#include "module.h"
#include "pipeline.h"
#include "target.h"
#include "type.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "libmtlc 1.0.0". Lasts for the process. */
const char *mtlc_version(void);

#ifdef __cplusplus
}
#endif

#endif
