/* Clang's driver, asked in process what commands it would run. It knows where each target keeps its
 * headers, start files and libraries, and what every cc flag means. */
#ifndef MTLC_SUPPORT_DRIVER_H
#define MTLC_SUPPORT_DRIVER_H

#include "base.h"

#include <mtlc/stage.h>

/* A command line for the run's target, to which the caller adds. */
Strings driver_begin(const MtlcHost *host, Pool *pool);
/* Adds the flags for the run's processor and its features. */
void driver_add_processor(const MtlcHost *host, Pool *pool, Strings *words);
/* Adds the run's cc flags, less those that mtlc acts on itself and any for which `drop` is true. */
void driver_add_flags(const MtlcHost *host, Strings *words, bool (*drop)(const char *flag));
/* The one command that the words stand for, ending with NULL; or NULL after an error. Frees
 * `words`. A `trial` shows warnings about the flags, and its files need not exist. */
const char **driver_command(const MtlcHost *host, Pool *pool, Strings *words, bool trial);

#endif
