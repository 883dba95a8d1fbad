/* What the run's cc flags and output name ask of the stages. */
#ifndef MTLC_SUPPORT_FLAGS_H
#define MTLC_SUPPORT_FLAGS_H

#include <mtlc/stage.h>

#define CXX_ENDINGS ".cc .cp .cpp .cxx .c++ .C .CC .CPP .ii"
#define C_AND_CXX_ENDINGS ".c .i " CXX_ENDINGS

#define DEBUG_FLAGS                                                                                \
    "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -glldb -gmlt -gline-tables-only -gdwarf -gdwarf-2 " \
    "-gdwarf-3 -gdwarf-4 -gdwarf-5"

/* The -O flag that front ends start from, where a later step has settled one. */
#define SETTING_LEVEL_FLAG "level-flag"
/* Settled if front ends should keep all they can of the source: no optimization, full debug
 * information, and value names. */
#define SETTING_SOURCE_LIKE "source-like"
/* Settled by an emitter whose output is never run or linked. More of the C library is then
 * modelled, less of the C++ library becomes stubs, and stubs and those models are copied into their
 * callers. Front ends add checks for what the IR would define. */
#define SETTING_VERIFY_ONLY "verify-only"

/* On a module that needs libraries: flags for the linker, a line each. */
#define PROPERTY_LIBRARIES "libraries"

/* Whichever of the space-separated `on` and `off` flags comes last, or else `fallback`. */
bool flags_switch(const MtlcHost *host, const char *on, const char *off, bool fallback);
/* The rest of the last flag that starts with `prefix`, or NULL. */
const char *flags_value(const MtlcHost *host, const char *prefix);

/* The language that -x names, or NULL where files go by their endings. */
const char *flags_language(const MtlcHost *host);
bool flags_position_independent(const MtlcHost *host);

typedef enum { PRODUCT_PROGRAM, PRODUCT_SHARED_LIBRARY, PRODUCT_OBJECT } Product;

/* From -c, -r or -shared, or else from the output's name. */
Product flags_product(const MtlcHost *host);
/* Whether a file is for the linker alone: an object, an archive or a shared library. */
bool path_is_linker_input(const char *path);

#endif
