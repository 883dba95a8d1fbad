/* LLVM's C API can clone only a whole module, which for each part would take quadratic time. */
#ifndef MTLC_EXTRACT_SHIM_H
#define MTLC_EXTRACT_SHIM_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Extractor Extractor;

typedef struct {
    LLVMValueRef original;
    bool owned;         /* a variable's debug information goes only with its owner */
    bool last_use;      /* a function's body may be moved rather than cloned */
    LLVMValueRef clone; /* set by shim_extract */
} Piece;

Extractor *shim_extractor_create(LLVMModuleRef source);
void shim_extractor_destroy(Extractor *extractor);

/* A new module in the same context, with these definitions and declarations of all that they use.
 * With `rest` it also gets the top-level assembly and the debug information that is no symbol's. */
LLVMModuleRef shim_extract(Extractor *extractor, Piece *pieces, size_t count, bool rest);

#ifdef __cplusplus
}
#endif

#endif
