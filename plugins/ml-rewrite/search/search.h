/* Synthesis: finds expressions that cost less than a source and agree with it on test inputs.
 *
 * The same question always gets the same answer. Effort is counted, never timed, in units of about
 * a nanosecond. */
#ifndef MTLC_REWRITE_SEARCH_H
#define MTLC_REWRITE_SEARCH_H

#include "expr/interpret.h"

#define MAX_SAMPLES 640
#define MAX_CANDIDATES 6

typedef struct {
    uint64_t inputs[MAX_INPUTS];
} Sample;

/* Inputs on which the facts hold and the source has a value. The first LANES tell most apart. */
typedef struct {
    Sample items[MAX_SAMPLES];
    uint64_t results[MAX_SAMPLES];
    unsigned count, promoted;
} Samples;

/* False if no such input turned up. */
bool samples_draw(Samples *samples, const Expr *expr, unsigned wanted, uint64_t *effort);
/* Looks for an input on which the target differs, among new ones that suit its own constants and
 * edges too. That costs a fiftieth of asking the solver. */
bool samples_find_difference(const Expr *expr, Sample *witness, uint64_t *effort);
/* Puts an input among the first LANES. False if the source has no value there. */
bool samples_promote(Samples *samples, const Expr *expr, Sample sample);
void sample_load(const Sample *sample, const Expr *expr, State *state);

/* The size of what is sought. Besides casts, and what stays of the source, it has up to one new
 * operation, or two, or four. */
typedef enum { SHAPE_SMALL, SHAPE_MEDIUM, SHAPE_LARGE, SHAPE_COUNT } Shape;

typedef struct {
    Goal goal;
    Shape shape;
    int slack; /* a candidate costs less than the source plus this; if positive, than the best too
                */
    uint64_t effort;
} Question;

typedef struct {
    Expr candidates[MAX_CANDIDATES]; /* cheapest first */
    unsigned costs[MAX_CANDIDATES], count;
    Shape shapes[MAX_CANDIDATES]; /* the least that finds each */
    uint64_t effort;
} Answer;

/* Candidates use only the nodes that are `usable`, and may reorder the samples. */
void search_run(const Expr *expr, Nodes usable, Samples *samples, const Question *question,
                Answer *answer);

#endif
