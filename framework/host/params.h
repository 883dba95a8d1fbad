/* A pipeline file's params, and the state of reading that they share with pipeline.c and
 * matrix.c. */
#ifndef MTLC_PARAMS_H
#define MTLC_PARAMS_H

#include "keys.h"
#include "run.h"

#include <sys/stat.h>

typedef struct {
    Run *run;
    Pool *pool;
    size_t entries, expanded, file_bytes;
    size_t variant;
    uint64_t axes_used; /* each substitution adds those that its param depends on */
    VEC(struct {
        const char *path;
        const Node *root;
    }) documents;
} Reader;

typedef struct {
    const char *name;
    const Node *value;
    uint64_t axes; /* of the matrix, that the value depends on */
    uint64_t hash; /* of the name */
} Param;

Param param_create(const char *name, const Node *value, uint64_t axes);

/* One file, as included with one set of params. */
typedef struct Scope {
    const struct Scope *parent;
    const char *path, *id_prefix;
    struct stat file;
    const Node *root;
    Param *params;
    size_t param_count;
    int depth;
    bool verify;
    ValidationRequest validation;
} Scope;

/* These refuse keys that are not among `keys`, or those of a pipeline. */
bool params_check_keys(Reader *reader, const Node *map, const Key *keys);
bool params_check_root(Reader *reader, const Node *root);

/* Adds the file's params to any that the scope has, each with its value from `given`, or else its
 * default. */
bool params_bind(Reader *reader, Scope *scope, const Node *given);

/* These return NULL after an error. A value is text or a list of text, and a list param inside a
 * list is spliced into it. */
const Node *params_substitute(Reader *reader, const Scope *scope, const Node *node);
const Node *params_substitute_map(Reader *reader, const Scope *scope, const Node *map);
/* The value of the param that `name` names. */
const Node *params_lookup(Reader *reader, const Scope *scope, const Node *name);

/* These store a key's substituted value, or NULL if it is absent or empty. False after an error. */
bool params_get(Reader *reader, const Scope *scope, const Node *map, const char *key,
                const Node **value);
bool params_get_text(Reader *reader, const Scope *scope, const Node *map, const char *key,
                     const Node **value);

/* Counts text against the limit on what a pipeline expands to. False after an error. */
bool params_charge(Reader *reader, size_t bytes, Location where);

/* A path, as seen from the file in which it was written. */
const char *params_path(Pool *pool, const Node *node);

#endif
