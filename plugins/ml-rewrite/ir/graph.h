/* A function as it stands, with its instructions numbered. Valid until the function changes. */
#ifndef MTLC_REWRITE_GRAPH_H
#define MTLC_REWRITE_GRAPH_H

#include "ir.h"
#include "ir_shim.h"

#define FOR_EACH_USE(use, value)                                                                   \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

typedef struct {
    LLVMValueRef function;
    Analysis *analysis;
    Values nodes;
    Map numbers;
    Values assumes;
    bool has_loops;
} Graph;

/* False for a function that is to be left alone. Needs graph_destroy() either way. */
bool graph_create(Graph *graph, LLVMValueRef function);
void graph_destroy(Graph *graph);

size_t function_length(LLVMValueRef function);
/* 0 for what is no instruction. */
LLVMOpcode opcode_of(LLVMValueRef value);
/* 0 for what is no call to an intrinsic. */
unsigned intrinsic_of(LLVMValueRef value);
bool intrinsic_is(LLVMValueRef value, const char *prefix);
bool has_one_use(LLVMValueRef value);
/* The branch or other terminator by which alone a block is reached, or NULL. */
LLVMValueRef only_way_into(LLVMBasicBlockRef block);
/* Whether it is a branch with two different ways to go. */
bool is_fork(LLVMValueRef instruction);
/* Whether a value of one bit is `a && b`, or else with `is_or` `a || b`, in either of LLVM's forms.
 */
bool is_logical(LLVMValueRef value, bool is_or, LLVMValueRef operands[2]);

#endif
