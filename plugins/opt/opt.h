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

#endif
