/* The parts of the opt stage. */
#ifndef MTLC_OPT_H
#define MTLC_OPT_H

#include "ir.h"
#include "passes_shim.h"

/* Makes sure that `optnone` stops no pass without the user knowing. */
void optnone_resolve(const MtlcHost *host, MtlcModule *module);

/* Makes every definition private but the program's entry points. False after an error. */
bool whole_program_internalize(const MtlcHost *host, LLVMModuleRef ir);

/* Has the inliner's and the vectorizers' decisions written to the report. */
void explain_listen(const MtlcHost *host, PassOptions *options);

/* The step's pass plugins, while they are in use. */
typedef struct {
    void **entries; /* ends with NULL */
    size_t count;
    VEC(void *) set; /* their options that were given a value */
    Pool pool;
} Plugins;

/* Loads them and sets their options. False after an error. Call plugins_end either way. */
bool plugins_begin(const MtlcHost *host, Plugins *plugins);
void plugins_end(Plugins *plugins);
/* Warns of each plugin without which the step would run the same passes. */
void plugins_warn_of_idle(const MtlcHost *host, const Plugins *plugins, const char *passes,
                          PassOptions options);

#endif
