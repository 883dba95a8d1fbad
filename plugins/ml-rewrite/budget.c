/* The figures are averages over real C and C++ at -Oz. */
#include "budget.h"

#include "ir/graph.h"

/* From source to object, for each instruction that is left. What comes of templates and inline
 * functions takes longer, and so does a module that reads the C++ library's headers. */
#define EFFORT_TO_COMPILE (72 * MICROSECONDS)
#define EFFORT_TO_INSTANTIATE (120 * MICROSECONDS)
#define EFFORT_PER_MODULE (10 * MILLISECONDS)
#define EFFORT_PER_CXX_MODULE (100 * MILLISECONDS)
#define EFFORT_TO_GENERATE (26 * MICROSECONDS)
#define EFFORT_TO_PROPOSE (2 * MICROSECONDS)
/* A function costs as much as this many more instructions. */
#define FUNCTION_OVERHEAD 8

/* In bytes a millisecond, for a budget of one percent. */
#define LEAST_WORTH 12.0
#define HIGH_WORTH 30.0
#define MAX_OVERDRAFT (20 * MILLISECONDS)

#define SMALL_MODULE 1000
#define SIMPLE_LENGTH 48
#define SIMPLE_CALLS 2

uint64_t effort_to_propose(size_t length) {
    return length * EFFORT_TO_PROPOSE;
}

uint64_t effort_to_generate(size_t length) {
    return (length + FUNCTION_OVERHEAD) * EFFORT_TO_GENERATE;
}

bool is_simple_function(LLVMValueRef function) {
    Graph graph = {0};
    bool is_simple = function_length(function) <= SIMPLE_LENGTH && graph_create(&graph, function) &&
                     !graph.has_loops;
    unsigned calls = 0;
    for (size_t i = 0; i < graph.nodes.count; i++)
        calls += ir_is_call(graph.nodes.items[i]) && !intrinsic_of(graph.nodes.items[i]);
    graph_destroy(&graph);
    return is_simple && calls <= SIMPLE_CALLS;
}

/* Such a module is a test of what can be found rather than a part of a program. */
static bool is_mostly_simple(LLVMModuleRef module, size_t length) {
    size_t simple = 0;
    FOR_EACH_FUNCTION (function, module)
        simple += is_simple_function(function) ? function_length(function) : 0;
    return 2 * simple >= length;
}

Budget budget_of_module(LLVMModuleRef module, uint64_t percent) {
    uint64_t effort = 0, fixed = EFFORT_PER_MODULE;
    size_t total = 0;
    FOR_EACH_FUNCTION (function, module) {
        size_t length = function_length(function);
        bool is_inline = LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage;
        if (text_starts_with(ir_name(function), "_ZNSt") ||
            text_starts_with(ir_name(function), "_ZSt"))
            fixed = EFFORT_PER_CXX_MODULE;
        if (length)
            effort += (length + FUNCTION_OVERHEAD) *
                      (is_inline ? EFFORT_TO_INSTANTIATE : EFFORT_TO_COMPILE);
        total += length;
    }
    effort = (effort + fixed) / 100 * percent;
    double per_worth = (double)(percent * MILLISECONDS);
    return (Budget){percent,
                    effort,
                    .overdraft = effort < MAX_OVERDRAFT       ? effort
                                 : effort < 4 * MAX_OVERDRAFT ? MAX_OVERDRAFT / 2
                                                              : 0,
                    .least_worth = LEAST_WORTH / per_worth,
                    .high_worth = HIGH_WORTH / per_worth,
                    .is_thorough = total <= SMALL_MODULE && is_mostly_simple(module, total)};
}
