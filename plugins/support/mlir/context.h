/* MLIR modules as the stages handle them: contexts, diagnostics, reading and writing.
 *
 * A module is alone in its context. A context has no threads of its own, because the host already
 * runs modules side by side and may be called only from the thread that it called. */
#ifndef MTLC_SUPPORT_MLIR_CONTEXT_H
#define MTLC_SUPPORT_MLIR_CONTEXT_H

#include "ir.h"

#include <mlir-c/IR.h>

/* Knows every upstream dialect and pass, and loads a dialect when it is first used. */
MlirContext mlir_context_create(const MtlcHost *host);
/* Disposes of the module and its context. */
void mlir_destroy(MlirModule module);

/* Sends the context's diagnostics to `host` from now on; NULL drops them. */
void mlir_context_attach(MlirContext context, const MtlcHost *host);
/* Reports through the context's diagnostics, at the operation's place in its source. */
void mlir_error(MlirOperation at, const char *format, ...) PRINTF_LIKE(2);
void mlir_warning(const MtlcHost *host, MlirOperation at, const char *format, ...) PRINTF_LIKE(3);

/* Until it ends, errors are added to `text`, a line each, and nothing reaches the host. */
uint64_t mlir_capture_begin(MlirContext context, Buffer *text);
void mlir_capture_end(MlirContext context, uint64_t capture);

/* Adds "FILE:LINE:COLUMN: ", if the location has such a place. */
void mlir_add_place(Buffer *text, MlirLocation location);

/* Reads and verifies text or bytecode, which must be followed by a NUL byte, into a context of its
 * own. A null module after an error. */
MlirModule mlir_load(const MtlcHost *host, MtlcBytes bytes, const char *name,
                     bool allow_unregistered);

typedef enum {
    MLIR_BYTECODE = 1 << 0,
    MLIR_GENERIC = 1 << 1,   /* text without the dialects' own syntax */
    MLIR_LOCATIONS = 1 << 2, /* bytecode always has them */
} WriteStyle;

/* free() the result's data. */
Buffer mlir_write(MlirModule module, unsigned style);

/* An MlirStringCallback that adds to a Buffer. */
void mlir_append(MlirStringRef text, void *buffer);

static inline MlirStringRef mlir_ref(const char *text) {
    return mlirStringRefCreateFromCString(text);
}

#endif
