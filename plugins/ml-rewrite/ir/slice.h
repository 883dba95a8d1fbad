/* Between LLVM IR and expressions.
 *
 * A slice is an instruction with what it is computed from. Every value in it dominates that
 * instruction, and its facts hold there, so a target may be built just in front of it. */
#ifndef MTLC_REWRITE_SLICE_H
#define MTLC_REWRITE_SLICE_H

#include "expr/expr.h"
#include "graph.h"

typedef struct {
    Expr expr;
    LLVMValueRef values[MAX_NODES]; /* NULL for constants, and for nodes that the IR lacks */
    unsigned lanes;                 /* of a vector, each of which is the same expression; or 0 */
} Slice;

/* Of one lane; WIDTH_OPAQUE for all but the integers that fit. */
unsigned value_width(LLVMValueRef value);
unsigned value_lanes(LLVMValueRef value);
/* Whether an expression can stand for the instruction. If so, gives the node without operands. */
bool node_of_instruction(LLVMValueRef instruction, Node *node, LLVMValueRef operands[3]);
/* False if the instruction is not one for an expression. `deep` takes in more. */
bool slice_take(Slice *slice, const Graph *graph, LLVMValueRef root, bool deep);
/* Adds what is dearer to find: what is known of the inputs, and nearby values made from them. */
void slice_enrich(Slice *slice, const Graph *graph);
Knowledge value_knowledge(const Graph *graph, LLVMValueRef value, LLVMValueRef at);
/* Sets which inputs are defined. */
void slice_find_defined(Slice *slice, const Graph *graph);
Nodes slice_usable(const Slice *slice);

/* Builds a node, and whichever of its operands are not in `values` yet. */
LLVMValueRef expr_build(LLVMBuilderRef builder, const Expr *expr, uint8_t index,
                        LLVMValueRef values[MAX_NODES], unsigned lanes);

#endif
