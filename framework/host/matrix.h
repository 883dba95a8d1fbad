/* A pipeline file's `matrix`: axes of values, and the variants that combine them.
 *
 * An axis that chooses the program is a program axis; the other axes make up a configuration.
 * Variants are numbered by program and then by configuration, so variant `i` is of program
 * `i / configs`, and is compared with that program in the control configuration. */
#ifndef MTLC_MATRIX_H
#define MTLC_MATRIX_H

#include "params.h"

#define MATRIX_MAX_AXES 64 /* a set of axes is a uint64_t */
#define MATRIX_MAX_VARIANTS 100000

typedef struct {
    const char *label;
    const Node *node; /* text, a list, or a map of fields */
    bool undeclared;  /* it comes from --set alone */
} AxisValue;

typedef struct {
    const char *name;
    const AxisValue *values, *declared; /* --set may have narrowed or replaced those declared */
    const AxisValue *sorted;            /* those declared, by label */
    size_t count, declared_count;
    Strings fields; /* of all its values that are maps */
    bool is_program;
    size_t control; /* an index into `values` */
    size_t stride;  /* variants from one value to the next */
} Axis;

/* A file without a matrix has no axes and one variant. */
typedef struct Matrix {
    const char *path;
    const Node *root;
    Axis *axes;
    size_t axis_count;
    size_t count, configs, control; /* `control` is a configuration */
    const char *results;            /* the output, if it names the results and not a variant's */
    bool has_output;                /* each variant has an output of its own */
    const Node *timeout, *memory;   /* of `sweep`; may be NULL */
} Matrix;

/* Reads the request's pipeline file into `run->matrix`. False after an error. */
bool matrix_read(Run *run);
/* Fills in the strides, `count`, `configs` and `control`. False if there are too many variants. */
bool matrix_lay_out(Matrix *matrix);

const AxisValue *matrix_value(const Axis *axis, size_t variant);
size_t matrix_control(const Matrix *matrix, size_t variant);
/* "NAME=LABEL" for each axis, with spaces between. */
const char *matrix_describe(Pool *pool, const Matrix *matrix, size_t variant);

/* Opens the outermost scope, with a variant's values and then the params. False after an error. */
bool matrix_bind(Reader *reader, Scope *scope, const Matrix *matrix, size_t variant);
/* Stores -o, or else the file's `output`, or else NULL. False after an error. */
bool matrix_output(Reader *reader, const Scope *scope, const char **path);
/* Refuses a `when` on an axis that names, or is given, a value that the axis does not declare. */
bool matrix_check_when(Reader *reader, const Node *name, const Node *wanted);

/* Whether a path's ending is that of a table, CSV, JSON or a report. */
bool matrix_is_results_file(const char *path);

#endif
