/* What the C API lacks: natural loops, dominators, demangling and quick printing. */
#ifndef MTLC_STMT_MAP_SHIM_H
#define MTLC_STMT_MAP_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Loops Loops;
typedef const struct ShimLoop *LoopRef;

/* NULL if the function has none. */
Loops *shim_loops_find(LLVMValueRef function);
void shim_loops_destroy(Loops *loops);

/* The innermost loop that holds the block, or NULL. */
LoopRef shim_loop_of(const Loops *loops, LLVMBasicBlockRef block);
LoopRef shim_loop_parent(LoopRef loop);
LLVMBasicBlockRef shim_loop_header(LoopRef loop);
bool shim_loop_holds(LoopRef loop, LLVMBasicBlockRef block);
/* Whether every way round the loop passes the block. */
bool shim_loop_always_runs(const Loops *loops, LoopRef loop, LLVMBasicBlockRef block);

/* Prints these functions of one module, and none of its metadata. free() the text. */
char *shim_print_functions(const LLVMValueRef *functions, size_t count);
/* A symbol as the source spells it. free() it. */
char *shim_demangle(const char *name);

#ifdef __cplusplus
}
#endif

#endif
