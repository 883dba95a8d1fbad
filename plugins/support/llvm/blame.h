/* Where in the user's source an instruction came from. Code from a library is blamed on whatever
 * called it. `libraries` holds parts of their files' paths, with spaces between. */
#ifndef MTLC_SUPPORT_BLAME_H
#define MTLC_SUPPORT_BLAME_H

#include "ir.h"

/* "FILE:LINE: in function 'NAME'" for the user's code nearest to an instruction, to the start of a
 * function, or to a use of any other global. `as_written` may be NULL, or turns a name into the
 * user's. */
const char *blame_place(Pool *pool, LLVMValueRef where, const char *libraries,
                        const char *(*as_written)(Pool *pool, const char *name));
/* Whether an instruction has a location, and that is outside the libraries. */
bool blame_is_users(LLVMValueRef instruction, const char *libraries);

#endif
