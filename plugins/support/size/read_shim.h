/* LLVM's C API tells neither what kind a section is, nor how large a COFF symbol is. */
#ifndef MTLC_SIZE_READ_SHIM_H
#define MTLC_SIZE_READ_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { PIECE_TEXT, PIECE_DATA, PIECE_ZEROS, PIECE_FUNCTION } PieceKind;

typedef void PieceVisitor(void *context, PieceKind kind, const char *name, size_t length,
                          uint64_t size, uint64_t frames);

/* Visits each section that is loaded, with the `frames` of SectionSize, and each function that is
 * defined. False if the bytes are no object, program or shared library. */
bool shim_each_piece(const char *bytes, size_t size, PieceVisitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
