/* The parts of lower-operations, in the order in which they run. Each may leave work for the ones
 * after it. */
#ifndef MTLC_LOWER_OPERATIONS_H
#define MTLC_LOWER_OPERATIONS_H

#include "speak.h"

/* An intrinsic's plain form, built before its call. NULL if it has none. One without a result
 * returns anything else. */
typedef LLVMValueRef Expander(Editor *editor, LLVMValueRef call, const char *detail);

typedef struct {
    const char *name; /* without "llvm." and the types; several are separated by spaces */
    Expander *expand;
    const char *detail; /* for the expander, which by default gets the name */
} Intrinsic;

/* These end with a NULL name. */
extern const Intrinsic integer_intrinsics[], float_intrinsics[];

/* Changes nothing, and returns false, if the module would still look inside a va_list. */
bool restore_va_arg(Editor *editor);
void lower_variadic_functions(Editor *editor);
void lower_bit_fields(Editor *editor, LLVMValueRef function);
void lower_computed_gotos(Editor *editor, LLVMValueRef function);
void lower_relative_tables(Editor *editor);
void lower_vectors(Editor *editor, LLVMValueRef function);
void lower_intrinsics(Editor *editor);
void lower_remainder(Editor *editor, LLVMValueRef frem);
void lower_signature_widths(Editor *editor);
void lower_widths(Editor *editor, LLVMValueRef function);

/* "umul.with.overflow" for llvm.umul.with.overflow.i32, and "" if it is no intrinsic. */
const char *intrinsic_name(LLVMValueRef function, size_t *length);
/* Calls an intrinsic, such as "llvm.smax", whose arguments and result are of one type. */
LLVMValueRef intrinsic_call(Editor *editor, const char *name, LLVMValueRef *args, unsigned count);

/* In the type of `like`. */
LLVMValueRef integer_like(LLVMValueRef like, int64_t value);
/* NULL unless the value, which may be NULL, has just one use. */
LLVMValueRef sole_user(LLVMValueRef value);
unsigned integer_width(LLVMValueRef value);
/* The least or the greatest signed value. */
LLVMValueRef integer_limit(Editor *editor, LLVMTypeRef type, bool greatest);

#endif
