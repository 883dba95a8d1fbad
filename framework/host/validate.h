/* `validate: true`: a copy of the module from before the step, and the form's validator after it.
 */
#ifndef MTLC_HOST_VALIDATE_H
#define MTLC_HOST_VALIDATE_H

#include "call.h"

/* Gives each step that asks for it a validator. False after an error. */
bool validate_plan(Run *run);
/* Before the stage runs. False after an error. */
bool validate_remember(Call *call);
/* For each module that leaves the step. It may replace the module's data. False after an error. */
bool validate_module(Call *call, MtlcModule *module);

#endif
