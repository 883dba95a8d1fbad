/* The parts of mtlc-run. */
#ifndef MTLC_CLI_H
#define MTLC_CLI_H

#include "bisect.h"
#include "flags.h"
#include "process.h"
#include "sweep.h"

typedef enum {
    ACTION_RUN,
    ACTION_MERGE,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIST,
    ACTION_DESCRIBE,
    ACTION_SCHEMA,
    ACTION_COMPLETE,
    ACTION_CACHE_SHOW,
    ACTION_CACHE_CLEAR,
} Action;

typedef struct {
    Action action;
    Request request;
    SweepOptions sweep;
    const char *describe, *trace;
    bool time;
    BisectRequest bisect;
    Pool pool;
} Command;

/* False after an error. Destroy the command either way. */
bool command_parse(Command *command, int argc, char **argv);
void command_destroy(Command *command);

/* These add to `text`. False after an error. */
void describe_all(Buffer *text);
bool describe_one(Buffer *text, const char *name);
void schema_render(Buffer *text);
/* `words` are the arguments up to the one being typed, at least one, and end with NULL. */
void complete_words(Buffer *text, char *const *words);

#endif
