/* Clang's driver has no C API. */
#ifndef MTLC_SUPPORT_DRIVER_SHIM_H
#define MTLC_SUPPORT_DRIVER_SHIM_H

#include <mtlc/stage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives each word of each command that the driver would run, and then its diagnostics. It runs
 * nothing. False if it found an error. `host`, which may be NULL, hears of the files looked at. */
bool shim_driver_plan(const MtlcHost *host, const char *const *words, size_t count,
                      bool files_must_exist,
                      void (*on_word)(void *context, size_t command, const char *word),
                      void (*on_diagnostics)(void *context, const char *text), void *context);

#ifdef __cplusplus
}
#endif

#endif
