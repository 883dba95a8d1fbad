/* From a function's LLVM IR to machine instructions. The IR is only read, so several threads may
 * each lower functions of one module. */
#ifndef MTLC_QUICK_LOWER_H
#define MTLC_QUICK_LOWER_H

#include "../machine/machine.h"

#include <llvm-c/Types.h>

/* How code gets a global's address. */
typedef enum {
    REACH_DIRECT,
    REACH_GOT,
    REACH_TLS_LOCAL,
    REACH_TLS_INITIAL,
    REACH_TLS_DYNAMIC,
} Reach;

/* A global's value in the map that lowering is given. */
#define SYMBOL_ENTRY(symbol, reach) ((size_t)(reach) << 32 | (symbol))

/* Why a function is left to LLVM. */
typedef struct {
    const char *reason; /* lasts as long as the Lowering */
    LLVMValueRef instruction;
} Refusal;

typedef struct {
    LLVMBasicBlockRef block;
    uint32_t label;
} TakenBlock;

/* Each of the features is followed by a comma. */
bool features_allow_quick(const char *features);

typedef struct Lowering Lowering;

Lowering *lowering_create(const Map *symbols, bool notes_places);
void lowering_destroy(Lowering *lowering);
/* The result lasts until the next call. NULL, with the refusal filled in, if the function has
 * anything that is not understood. */
Function *function_lower(Lowering *lowering, LLVMValueRef function, Refusal *refusal);
/* The blocks of that function whose addresses are taken. */
const TakenBlock *lowering_taken_blocks(const Lowering *lowering, size_t *count);

#endif
