/* mtlc-run's options. One table feeds parsing, suggestions, --help, completion and the manual. */
#ifndef MTLC_RUN_FLAGS_H
#define MTLC_RUN_FLAGS_H

#include "base.h"

typedef enum {
    FLAG_OUTPUT,
    FLAG_JOBS,
    FLAG_SET,
    FLAG_DRY_RUN,
    FLAG_TIME,
    FLAG_TRACE,
    FLAG_DUMP_AFTER,
    FLAG_DUMP_DIR,
    FLAG_VERIFY_EACH,
    FLAG_RESULTS,
    FLAG_TIMEOUT,
    FLAG_MEMORY,
    FLAG_SHARD,
    FLAG_MERGE,
    FLAG_SLURM,
    FLAG_SBATCH,
    FLAG_BISECT,
    FLAG_REDUCE,
    FLAG_TEST,
    FLAG_NO_CACHE,
    FLAG_CACHE_SHOW,
    FLAG_CACHE_CLEAR,
    FLAG_LIST,
    FLAG_DESCRIBE,
    FLAG_SCHEMA,
    FLAG_COMPLETE,
    FLAG_VERSION,
    FLAG_HELP,
    FLAG_COUNT,
} FlagKind;

typedef struct {
    const char *name, *brief, *value, *help;
    /* The first flag of a group has its heading, and may have the manual's page about it. */
    const char *group, *page;
} Flag;

extern const Flag run_flags[FLAG_COUNT];

/* The forms of the command, a line each. */
extern const char run_synopsis[];
/* What each ExitCode means. Ends with NULL. */
extern const char *const exit_meanings[];

/* The flag that a word spells as --name, --name=VALUE, -n or -nVALUE, or FLAG_COUNT. Stores the
 * value if the word holds it, or else NULL. */
FlagKind flag_find(const char *word, const char **value);
void flags_render_help(Buffer *text);

#endif
