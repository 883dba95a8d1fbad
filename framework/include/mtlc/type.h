/* Types. The constructors give descriptors that never change, last for the process, and are the
 * same for the same arguments on every thread. You may also fill in a descriptor of your own. */
#ifndef MTLC_TYPE_H
#define MTLC_TYPE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    MTLC_TYPE_INT8,
    MTLC_TYPE_INT16,
    MTLC_TYPE_INT32,
    MTLC_TYPE_INT64,
    MTLC_TYPE_UINT8,
    MTLC_TYPE_UINT16,
    MTLC_TYPE_UINT32,
    MTLC_TYPE_UINT64,
    MTLC_TYPE_BOOL, /* an unsigned byte */
    MTLC_TYPE_FLOAT32,
    MTLC_TYPE_FLOAT64,
    MTLC_TYPE_STRING, /* a pointer */
    MTLC_TYPE_FUNCTION_POINTER,
    MTLC_TYPE_POINTER,
    MTLC_TYPE_ARRAY,
    MTLC_TYPE_STRUCT,
    MTLC_TYPE_ENUM, /* a signed integer of the descriptor's size */
    MTLC_TYPE_TAGGED_ENUM,
    MTLC_TYPE_VOID
} MtlcTypeKind;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): callers rely on the order. */
typedef struct MtlcType {
    MtlcTypeKind kind;
    const char *name; /* for messages; may be NULL */
    size_t size;
    size_t alignment;

    struct MtlcType *base_type; /* what a pointer points to, or an array holds */
    size_t array_size;

    struct MtlcType **fn_param_types;
    size_t fn_param_count;
    struct MtlcType *fn_return_type;
    struct MtlcType *closure_env; /* for your own use */

    const char **field_names;
    struct MtlcType **field_types;
    size_t *field_offsets;
    size_t field_count;

    /* For your own use: to the builder a tagged enum is `size` bytes. */
    const char **tagged_variant_names;
    int *tagged_variant_tags;
    struct MtlcType **tagged_variant_payloads;
    size_t tagged_variant_count;
    size_t tagged_data_offset;
    size_t tagged_data_size;

    int fn_is_variadic;
} MtlcType;

/* Each of these gives NULL for a NULL or unfit argument, or if there is no memory. */

/* For the integers, floats, BOOL, STRING and VOID. */
const MtlcType *mtlc_type_scalar(MtlcTypeKind kind);
const MtlcType *mtlc_type_pointer(const MtlcType *base);
const MtlcType *mtlc_type_array(const MtlcType *element, size_t count);
/* Laid out as C would. `name` and `field_names` may be NULL. */
const MtlcType *mtlc_type_struct(const char *name, const char *const *field_names,
                                 const MtlcType *const *field_types, size_t field_count);
const MtlcType *mtlc_type_function_pointer(const MtlcType *return_type,
                                           const MtlcType *const *param_types, size_t param_count);
/* The same, for a function that takes `...` after these parameters. */
const MtlcType *mtlc_type_variadic_pointer(const MtlcType *return_type,
                                           const MtlcType *const *param_types, size_t param_count);

/* BOOL is both of the first two. A pointer is neither. */
int mtlc_type_is_integer(const MtlcType *t);
int mtlc_type_is_unsigned(const MtlcType *t);
int mtlc_type_is_float(const MtlcType *t);
/* Arrays, structs and tagged enums. */
int mtlc_type_is_aggregate(const MtlcType *t);
size_t mtlc_type_size(const MtlcType *t);
size_t mtlc_type_alignment(const MtlcType *t);
/* Such as "int32"; "?" for a number that is no kind. */
const char *mtlc_type_kind_name(MtlcTypeKind kind);

size_t mtlc_type_field_count(const MtlcType *t);
/* Both give (size_t)-1 if there is no such field. */
size_t mtlc_type_field_offset(const MtlcType *t, size_t index);
size_t mtlc_type_field_index(const MtlcType *t, const char *name);

#ifdef __cplusplus
}
#endif

#endif
