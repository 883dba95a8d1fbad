/* The passes and conditions that mtlc adds to LLVM's. They are written in C, and passes_shim.cpp
 * gives them their names. */
#ifndef MTLC_OWN_PASSES_H
#define MTLC_OWN_PASSES_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Counting stops once it passes `most`. */
size_t function_size(LLVMValueRef function, size_t most);
bool function_is_inline_candidate(LLVMValueRef function);
bool function_has_arithmetic(LLVMValueRef function);
bool module_is_small(LLVMModuleRef module);
bool block_is_call_free(LLVMBasicBlockRef block);

/* `constant-args`. True if it changed anything. */
bool constant_args_run(LLVMModuleRef module);

typedef enum { HEAT_COLD, HEAT_WARM, HEAT_HOT } Heat;

/* Visits each call in a function, with a guess at how often it runs. */
void heat_each_call(LLVMValueRef function,
                    void (*visit)(void *context, LLVMValueRef call, Heat heat), void *context);

typedef struct {
    int least, usual; /* thresholds, in LLVM's units of 5 to an instruction */
    int budget;       /* in a large module, what all the calls of one function may cost together */
} InlinerLimits;

/* Reads "<least=60;usual=225;budget=750>", or "" for the defaults. */
bool inliner_parse(const char *text, InlinerLimits *limits);

/* LLVM's side of inlining: its cost model, its cloning, and the nested passes. */
typedef struct InlinerTools InlinerTools;

/* `inline-hot`. */
void inliner_run(LLVMModuleRef module, const InlinerLimits *limits, InlinerTools *tools);

/* Inlines the call if that is legal and costs less than `threshold`. If so, stores the cost and
 * visits each call that it copied into the caller. */
bool shim_inline(InlinerTools *tools, LLVMValueRef call, int threshold, int *cost,
                 void (*visit)(void *context, LLVMValueRef call), void *context);
/* Tells a listener why a call was not offered to shim_inline. */
void shim_remark_not_inlined(LLVMValueRef call, const char *reason);
void shim_simplify(InlinerTools *tools, LLVMValueRef function);
/* Deletes a function if nothing can refer to it any more. */
void shim_delete_if_dead(InlinerTools *tools, LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
