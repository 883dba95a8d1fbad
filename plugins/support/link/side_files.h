/* The files that flags ask the linker to write besides its result, such as a map.
 *
 * The linker writes them in the scratch folder. The host then puts them in place, as it does any
 * output, with the output's own name where the scratch files' stood. */
#ifndef MTLC_LINK_SIDE_FILES_H
#define MTLC_LINK_SIDE_FILES_H

#include "linker.h"

/* Changes the paths in the linker's command, and notes them in `linker->side_files`. */
void side_files_divert(Linker *linker, const char **command);
/* The scratch file to which --dependency-file was diverted, or NULL. */
const char *side_files_listing(const Linker *linker);
/* After a link that succeeded. False after an error. */
bool side_files_write(Linker *linker);

/* Adds `text` without the scratch folder, which will be gone when it is read. */
void side_files_add_tidy(Buffer *tidy, const Linker *linker, const char *text);

#endif
