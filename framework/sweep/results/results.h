/* The results of a sweep: a header, and a row of JSON for each variant.
 *
 * Rows live in a temporary file and are read back one at a time, so a variant costs a few bytes of
 * memory however much it has to say. They may come from a file of the user's, so nothing here may
 * assume that a key is present or has the right type. */
#ifndef MTLC_SWEEP_RESULTS_H
#define MTLC_SWEEP_RESULTS_H

#include "matrix.h"
#include "values.h"

#define RESULTS_FORMAT "mtlc-results"
#define RESULTS_VERSION 1

typedef enum {
    STATUS_OK,
    STATUS_WRONG,
    STATUS_RUN_FAILED,
    STATUS_RUN_TIMEOUT,
    STATUS_FAILED,
    STATUS_TIMEOUT,
    STATUS_OUT_OF_MEMORY,
    STATUS_MISSING,
    STATUS_INVALID,
    STATUS_REFUTED,
    STATUS_CRASHED,
    STATUS_COUNT,
} Status;

typedef struct {
    off_t offset;
    uint32_t size; /* 0 if there is no row */
    bool listed;   /* a control that is another shard's row is not */
} Place;

typedef struct {
    const Matrix *matrix;
    json_t *header;
    int fd;
    off_t end;
    Place *places; /* by variant */
    bool failed;   /* an error has been reported */

    /* Of the listed rows. The objects' keys are in the order of first sight. */
    size_t listed, statuses[STATUS_COUNT], remarks;
    json_t *metrics; /* a set of names */
    json_t *steps;   /* from ids to the sums of the steps' numbers */
} Results;

/* ---- store.c --------------------------------------------------------------------------------- */

const char *status_name(Status status);
ExitCode status_exit(Status status);
Status status_of_exit(ExitCode code);
/* STATUS_COUNT if the row has none that is known. */
Status row_status(const json_t *row);
/* A NULL message leaves the one that is there. */
void row_set_status(json_t *row, Status status, const char *message);
json_t *results_blank_row(const Matrix *matrix, size_t variant);

/* Takes the header over. False after an error; close the results either way. */
bool results_open(Results *results, const Matrix *matrix, json_t *header);
void results_close(Results *results);
/* Reports errno, if this is the first error. */
void results_fail(Results *results);
/* A file with no name, or -1 after an error. */
int results_temporary(Results *results);
void results_put(Results *results, size_t variant, const json_t *row);
/* Puts a row in its final state, once. Only such rows are written. */
void results_list(Results *results, size_t variant, const json_t *row);
/* A new reference, or NULL. */
json_t *results_get(Results *results, size_t variant);
/* The first listed row from `*variant` on, whose number it stores; or NULL. */
json_t *results_next(Results *results, size_t *variant);

#define FOR_EACH_ROW(row, variant, results)                                                        \
    for (json_t * (row) = results_next(results, &(variant)); row;                                  \
         json_decref(row), (variant)++, (row) = results_next(results, &(variant)))

/* ---- compare.c ------------------------------------------------------------------------------- */

/* Gives a row the metrics of its timed runs, and keeps the samples. */
void compare_add_samples(json_t *row, const json_t *samples);
/* Gives a row its ratios. `control` may be NULL. */
void compare_with_control(json_t *row, const json_t *control);
/* Whether there are several programs and several configurations. */
bool compare_has_summary(const Results *results);
/* A configuration over all the programs, or NULL if it has no listed row. */
json_t *compare_summarize(Results *results, size_t config);

/* ---- Writing --------------------------------------------------------------------------------- */

void table_write(FILE *file, Results *results);
/* What each step cost, over all the rows. */
void table_write_steps(FILE *file, Results *results);
void csv_write(FILE *file, Results *results);
void json_write(FILE *file, Results *results);
void html_write(FILE *file, Results *results);

/* The files that an `output`, which may be NULL, and each --results stand for. A folder stands for
 * one of each kind, with `tag` in their names. False after an error. */
bool results_destinations(Pool *pool, const char *output, const Strings *named, const char *tag,
                          Strings *destinations);
/* Refuses those that cannot be written, or that the run reads or writes. */
bool results_check_paths(const Run *run, const Strings *destinations);
/* Prints the table, as a report of `reporter` unless that is NULL, and writes the files. Gives the
 * exit code of the worst row. `results->failed` tells whether all was written. */
ExitCode results_write(Results *results, const Strings *destinations, const Run *reporter);
/* The same for the rows of several JSON files. */
ExitCode results_merge(const Strings *files, const Strings *destinations, bool *written);

#endif
