/* All that mtlc-cc needs of clang and LLVM. Loading them takes most of a small compilation, so they
 * are behind a library that is opened only when the cache has no answer. */
#ifndef MTLC_CC_TOOLS_H
#define MTLC_CC_TOOLS_H

#include "clang_shim.h"
#include "driver.h"
#include "driver_shim.h"
#include "flags.h"
#include "target.h"

// clang-format off
#define TOOLS(X) \
    X(shim_expand_responses) X(shim_each_argument) X(shim_run_compiler) X(shim_flush) \
    X(shim_driver_plan) X(driver_add_processor) X(target_initialize) X(path_is_linker_input)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(name) *(name);
    TOOLS(DECLARE)
#undef DECLARE
} Tools;

/* Reports an error and returns false if the library cannot be opened. */
bool tools_load(Tools *tools);

#endif
