/* Z3, asked about terms. A solver has a context of its own and counts Z3's units of work, so its
 * answers depend on nothing but the questions put to it. */
#ifndef MTLC_VERIFY_SOLVER_H
#define MTLC_VERIFY_SOLVER_H

#include "term.h"

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN } Answer;

typedef struct Solver Solver;
typedef struct Model Model;

typedef struct {
    const Term *claims;
    size_t claim_count;
    /* These hold too, but the solver gets each only once a model has broken it. */
    const Term *facts;
    size_t fact_count;
    /* The claims must hold for every value of these choices. */
    const Term *universal;
    size_t universal_count;
    /* Lets floating-point operations be any functions, so that only ANSWER_NO is to be trusted. */
    bool vague_floats;
    uint64_t budget;
} Question;

/* Starts Z3 only when the first question needs it. */
Solver *solver_create(void);
void solver_destroy(Solver *solver);
uint64_t solver_work(const Solver *solver);
/* Can all of it be true at once? On ANSWER_YES, sets `*model`, which lasts as long as the solver.
 */
Answer solver_ask(Solver *solver, const Question *question, Model **model);

/* An Oracle: the value of a choice, or of an input with constant arguments, in any store. */
Word model_value(void *model, Term leaf);

#endif
