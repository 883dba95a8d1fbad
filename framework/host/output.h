/* More of output.c, for whoever makes results out of a run. run.h has the rest. */
#ifndef MTLC_OUTPUT_H
#define MTLC_OUTPUT_H

#include "module.h"

/* The output, if it names where the run's measurements go rather than its module. */
const char *output_results_path(const Run *run);
/* Whether the run is made for its measurements alone, so that its module is written nowhere. */
bool output_is_dropped(const Run *run);
/* Prints a report, which a NUL follows: to standard output, unless the result goes there. */
bool output_report(const Run *run, MtlcBytes bytes);
/* Puts the records in the order of their reports: by step, and then by module. */
void output_sort_records(Run *run);

/* Adds a result's saved bytes; with `readable`, its printed text if the form has any. */
bool output_serialize(Run *run, MtlcModule *module, bool readable, Buffer *bytes);
/* As output_replace, with all of the regular file `source` as the bytes. */
bool output_replace_with_file(const char *path, int source);

#endif
