/* What a piece of work took from outside its modules, and what it did besides giving them back:
 * all that the cache needs to know whether the result still holds, and to repeat it.
 *
 * Start one at {0}. Not for two threads at once. */
#ifndef MTLC_CACHE_TRACE_H
#define MTLC_CACHE_TRACE_H

#include "dependency.h"
#include "diag.h"

/* Facts of the run that are part of a key only for the stages that ask for them. */
typedef enum {
    ASKED_OUTPUT = 1,
    ASKED_INPUTS = 2,
    ASKED_NAME = 4,
    ASKED_ID = 8,
    ASKED_PLACE = 16, /* all that a message may mention */
} Asked;

typedef struct Trace {
    VEC(Dependency) dependencies;
    Map known; /* from a dependency's name and class to its index */
    Buffer effects;
    unsigned asked;
    bool impure;   /* the stage said so */
    bool unsteady; /* a dependency could not be pinned down, so the result is good only once */
    Pool pool;
} Trace;

/* Larger files are known by their stamps, unless they are inputs. */
#define TRACE_CONTENT_LIMIT ((size_t)256 << 10)

/* Adds a dependency as dependency_read finds it, and returns its value. */
Digest trace_depend(Trace *trace, DependencyKind kind, const char *name, size_t limit,
                    const struct timespec *since);
/* The same for a file, or for a folder and all that is in it. */
void trace_depend_on_tree(Trace *trace, const char *path);
void trace_add_dependencies(Trace *trace, const Trace *other);
/* Whether it read the file at `path`, which may be NULL. */
bool trace_has_read(const Trace *trace, const char *path);
/* Whether nothing that it depends on was touched since. */
bool trace_is_current(const Trace *trace);

void trace_warning(Trace *trace, Location where, const char *text);
void trace_relay(Trace *trace, const char *text);
void trace_file(Trace *trace, const char *path);
/* Says the messages and writes the files again. False after an error. */
bool trace_repeat(const Trace *trace);

/* Adds the names and values of the dependencies, for a key. */
void trace_put_values(Buffer *fields, const Trace *trace);
void trace_put(Buffer *fields, const Trace *trace);
/* False if the fields are malformed, or a dependency has changed. */
bool trace_get(Fields *fields, Trace *trace);
void trace_destroy(Trace *trace);

#endif
