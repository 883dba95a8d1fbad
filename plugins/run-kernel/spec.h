/* What to launch and what to expect of it: run-kernel's options, which are also mtlc-launch's
 * arguments. docs/run-kernel.md has the syntax. */
#ifndef MTLC_RUN_KERNEL_SPEC_H
#define MTLC_RUN_KERNEL_SPEC_H

#include "base.h"

#include <mtlc/stage.h>

/* Holds every 64-bit integer exactly. */
typedef long double Number;
typedef struct Expression Expression;

typedef struct {
    const char *name;
    size_t size;
    enum { SIGNED, UNSIGNED, FLOATING } kind;
    double tolerance;
} Element;

/* A buffer's contents: a formula of the index, a list, or a file's bytes. Nothing means zeros. */
typedef struct {
    Expression *formula;
    Expression **list;
    size_t list_count;
    const char *file;
} Contents;

typedef struct {
    const char *name;
    enum { ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL } kind;
    const Element *element;
    size_t count; /* of elements: a float4 is four */
    Contents initial, expected;
    bool is_expected, is_shown;
    void *bytes; /* before the launch; a buffer's are NULL until it is filled */
} Argument;

typedef struct {
    Pool pool;
    const char *kernel, *device, *baseline, *reference, *metrics;
    VEC(Argument *) arguments;
    Strings files;
    size_t grid[3], block[3], grid_rank, block_rank, shared, repeats;
    double tolerance; /* negative for each type's own */
} Spec;

#define SPEC_DEFAULTS {.grid = {1, 1, 1}, .block = {1, 1, 1}, .repeats = 10, .tolerance = -1}

/* In the order in which spec_set needs them: a name is declared before it is used. */
extern const MtlcOption spec_options[];

/* Sets an option, or adds an item to a list. Returns what is wrong, or NULL. */
const char *spec_set(Spec *spec, const char *key, const char *text);
/* A required option that was not set, or NULL. */
const char *spec_missing(const Spec *spec);
void spec_destroy(Spec *spec);
Argument *spec_find(const Spec *spec, const char *name);

/* What a formula may name. Each includes those before it. */
typedef enum { KNOWS_VALUES, KNOWS_INDEX, KNOWS_BUFFERS } Scope;

/* Reads from `*at`, and moves it on. NULL, with `*error` set, for a mistake. */
Expression *expression_parse(Spec *spec, const char **at, Scope scope, const char **error);
/* `seed` tells one argument's random numbers from another's. Sets `*error` for a fault. */
Number expression_value(const Expression *expression, size_t index, const char *seed,
                        const char **error);

Number element_get(const Element *element, const void *bytes, size_t index);
void element_set(const Element *element, void *bytes, size_t index, Number value);
/* Allocates and fills an argument's worth of bytes. NULL, with `*error` set, for a fault. */
void *contents_make(Spec *spec, const Argument *argument, const Contents *contents,
                    const char **error);

#endif
