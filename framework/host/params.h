/* A pipeline file's params, and the state of reading that they share with pipeline.c. */
#ifndef MTLC_PARAMS_H
#define MTLC_PARAMS_H

#include "run.h"

#include <sys/stat.h>

typedef struct {
    Run *run;
    Pool *pool;
    size_t entries, expanded;
    VEC(struct {
        const char *path;
        const Node *root;
    }) documents;
} Reader;

/* One file, as included with one set of params. */
typedef struct Scope {
    const struct Scope *parent;
    const char *path, *directory, *id_prefix;
    struct stat file;
    const Node *root;
    Node params;
    int depth;
    bool verify;
    ValidationRequest validation;
} Scope;

/* Gives each of the scope's params its value from `given`, or else its default. */
bool params_bind(Reader *reader, Scope *scope, const Node *given);

/* These return NULL after an error. A value is text or a list of text, and a list param inside a
 * list is spliced into it. */
const Node *params_substitute(Reader *reader, const Scope *scope, const Node *node);
const Node *params_substitute_map(Reader *reader, const Scope *scope, const Node *map);

#endif
