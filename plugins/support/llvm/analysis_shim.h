/* What LLVM's C API lacks for reading IR: dominators, natural loops, known bits and demangling. */
#ifndef MTLC_SUPPORT_ANALYSIS_SHIM_H
#define MTLC_SUPPORT_ANALYSIS_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of a function, and valid until that changes. */
typedef struct Analysis Analysis;

Analysis *shim_analysis_create(LLVMValueRef function);
void shim_analysis_destroy(Analysis *analysis);
bool shim_is_reachable(Analysis *analysis, LLVMBasicBlockRef block);
unsigned shim_loop_depth(Analysis *analysis, LLVMBasicBlockRef block);
bool shim_dominates(Analysis *analysis, LLVMValueRef value, LLVMValueRef instruction);
/* NULL for the entry. */
LLVMBasicBlockRef shim_dominator(Analysis *analysis, LLVMBasicBlockRef block);
LLVMValueRef shim_common_dominator(Analysis *analysis, LLVMValueRef a, LLVMValueRef b);
/* What holds of an integer at an instruction: its known zeros and ones, its least value, and how
 * far above that it can be. */
void shim_knowledge(Analysis *analysis, LLVMValueRef value, LLVMValueRef at, uint64_t known[4]);
/* Neither poison nor undef. */
bool shim_is_defined(Analysis *analysis, LLVMValueRef value, LLVMValueRef at);

typedef const struct NaturalLoop *LoopRef;

bool shim_has_loops(Analysis *analysis);
/* The innermost loop that holds the block, or NULL. */
LoopRef shim_loop_of(Analysis *analysis, LLVMBasicBlockRef block);
LoopRef shim_loop_parent(LoopRef loop);
LLVMBasicBlockRef shim_loop_header(LoopRef loop);
bool shim_loop_holds(LoopRef loop, LLVMBasicBlockRef block);
/* Whether every way round the loop passes the block. */
bool shim_loop_always_runs(Analysis *analysis, LoopRef loop, LLVMBasicBlockRef block);

/* The new block, which starts with the instruction. The old one jumps to it. */
LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction);

/* The name of the source function that holds a location. Not NUL-terminated. */
const char *shim_location_function(LLVMMetadataRef location, size_t *length);
/* A symbol as the source spells it, with or without a function's parameters. free() it. */
char *shim_demangle(const char *symbol, bool with_parameters);

#ifdef __cplusplus
}
#endif

#endif
