/* The objects that plain -Oz makes of the inputs. `fallback` records them as properties, which
 * every later module inherits, and `link` uses them if the pipeline's own result is larger. */
#ifndef MTLC_SUPPORT_FALLBACK_H
#define MTLC_SUPPORT_FALLBACK_H

#include "base.h"

#include <llvm-c/Types.h>
#include <mtlc/stage.h>

/* Set on a module that `merge` made from several. */
#define PROPERTY_MERGED "merged"

void fallback_record(const MtlcHost *host, const char *input, MtlcBytes object);
/* Whether the modules, between them, hold an object for every input that is not for the linker. */
bool fallback_is_held(const MtlcHost *host, MtlcModule *const *modules, size_t count);
/* Empty if there is none. free() the data. */
Buffer fallback_object(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                       const char *input);

/* Warns, with the reason, that the result will be the fallback whatever else is emitted. */
void fallback_force(const MtlcHost *host, const char *reason);
bool fallback_is_forced(const MtlcHost *host, const MtlcModule *module);

/* Has the context's first error put in `why` rather than reported, and drops its warnings, which
 * making the fallback gave already. ir_context_attach() ends this. */
void fallback_catch_errors(LLVMContextRef context, Buffer *why);

#endif
