/* The Debian packages that hold other targets' headers and libraries, and the optional runtimes. */
#ifndef MTLC_SUPPORT_PACKAGES_H
#define MTLC_SUPPORT_PACKAGES_H

#include <mtlc/stage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* If clang's or lld's `messages` tell of a missing file, adds a note that names the packages which
 * this job may need and the machine lacks. */
void packages_note_missing(const MtlcHost *host, const char *messages, bool is_cxx);

#ifdef __cplusplus
}
#endif

#endif
