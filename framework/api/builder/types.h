/* What the builder asks of a type, which may be one that the caller filled in. */
#ifndef MTLC_API_TYPES_H
#define MTLC_API_TYPES_H

#include <mtlc/type.h>
#include <stdbool.h>

#define SCALAR(kind) mtlc_type_scalar(MTLC_TYPE_##kind)

/* For a pointer whose target does not matter. */
extern const MtlcType type_address;

/* 0 unless values of the type fit in a register. */
unsigned type_bits(const MtlcType *type);
/* The size in bytes, or 0 if the type has no valid layout. */
size_t type_bytes(const MtlcType *type);
size_t type_alignment(const MtlcType *type);
bool type_is_pointer(const MtlcType *type);
/* Unsigned integers, and pointers. */
bool type_is_unsigned(const MtlcType *type);
const MtlcType *type_integer(unsigned bits, bool is_unsigned);
const char *type_name(const MtlcType *type);

#endif
