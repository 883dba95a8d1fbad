/* What a function really costs, with and without proposals: copies of it go through the code
 * generator, many at a time. */
#ifndef MTLC_REWRITE_MEASURE_H
#define MTLC_REWRITE_MEASURE_H

#include "proposal.h"

typedef struct {
    bool is_known;
    int64_t code, unwind; /* bytes */
    int64_t doubt;        /* bytes more that the code may have in its real place */
    double cycles;        /* for GOAL_SPEED only */
} Cost;

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef original, copies;
    Goal goal;
    LLVMTargetMachineRef machine;
    VEC(Cost) costs; /* of each copy, once the batch has run */
} Batch;

bool can_measure(LLVMModuleRef module);

/* Adds a copy of the function with the proposals carried out, and gives its number. */
size_t batch_add(Batch *batch, LLVMValueRef function, const Proposal *const *proposals,
                 size_t count);
/* free() the costs afterwards. */
void batch_run(Batch *batch);

/* In bytes of code or in cycles; 0 unless `after` is better, and in no way worse. */
double cost_saving(Goal goal, const Cost *before, const Cost *after);

#endif
