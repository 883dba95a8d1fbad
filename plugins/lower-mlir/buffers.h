/* Who owns a buffer, once tensors have become buffers.
 *
 *   - A memref that the program itself allocates, returns or gets from a call is the program's.
 *     Nothing here frees or copies it.
 *   - A buffer that stands for a tensor is ours. A function borrows those in its arguments, and
 *     gives its caller ownership of those in its results, no two of which are the same.
 *   - One of ours that the program frees, stores or returns as a memref becomes the program's. */
#ifndef MTLC_LOWER_MLIR_BUFFERS_H
#define MTLC_LOWER_MLIR_BUFFERS_H

#include "lower.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

/* On an allocation or a dealloc that upstream's deallocation is to leave alone. */
#define MANUAL "bufferization.manual_deallocation"
/* On each function with tensors: its type from before they became buffers. */
#define TENSOR_TYPE "mtlc.tensor_type"
/* On a dealloc that buffers.c made. */
#define EARLY "mtlc.early"

static inline bool is_memref(MlirType type) {
    return mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
}

/* buffers.c: frees our buffers in all these functions, which are all that the module has. */
bool buffers_free(Lowering *lowering, const Operations *functions);
bool function_result_was_tensor(MlirOperation function, intptr_t index);
/* Whether a call's result, which may be any other operation's, stands for a tensor. */
bool call_result_was_tensor(MlirValue result, MlirSymbolTable symbols);

/* ownership.c: frees what is left in the `wanted` functions, with checks at run time. It warns of
 * any that it cannot handle, and adds them to `failed`. */
void ownership_free(Lowering *lowering, const Operations *functions, const Map *wanted,
                    MlirSymbolTable symbols, Operations *failed);

#endif
