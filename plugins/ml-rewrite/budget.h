/* What work is expected to cost, and how much of it a module may have. All of it is counted in
 * instructions rather than timed, so that results repeat. */
#ifndef MTLC_REWRITE_BUDGET_H
#define MTLC_REWRITE_BUDGET_H

#include "ir.h"

/* One unit of effort is about a nanosecond. */
#define MICROSECONDS ((uint64_t)1000)
#define MILLISECONDS ((uint64_t)1000000)

#define EFFORT_PER_BATCH (1500 * MICROSECONDS)

typedef struct {
    uint64_t percent, effort;
    /* A small module's functions come in large pieces, so one that promises much may overdraw. */
    uint64_t overdraft;
    /* In bytes for each unit of effort: what is worth trying at all, and worth an overdraft. */
    double least_worth, high_worth;
    bool is_thorough; /* for those of its functions that are simple */
} Budget;

Budget budget_of_module(LLVMModuleRef module, uint64_t percent);
/* Short, with no loop, and mostly arithmetic. */
bool is_simple_function(LLVMValueRef function);
uint64_t effort_to_propose(size_t length);
uint64_t effort_to_generate(size_t length);

#endif
