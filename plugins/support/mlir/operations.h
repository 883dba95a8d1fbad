/* Finding, reading and making MLIR operations, by name. Strings last as long as the context. */
#ifndef MTLC_SUPPORT_MLIR_OPERATIONS_H
#define MTLC_SUPPORT_MLIR_OPERATIONS_H

#include "context.h"

typedef VEC(MlirOperation) Operations;

const char *op_name(MlirOperation op);
/* `names` are separated by spaces. One that ends in a dot stands for a whole dialect. */
bool op_name_among(const char *name, const char *names);
/* False for a null operation. */
bool op_is(MlirOperation op, const char *names);

/* The operations with these names, or with NULL all, in `root` or below it; outer ones first.
 * free() the items. */
Operations op_find(MlirOperation root, const char *names);

/* A null attribute if there is none. */
MlirAttribute op_attribute(MlirOperation op, const char *name);
bool op_has_attribute(MlirOperation op, const char *name);
/* A string attribute's text, or the name in a symbol reference; "" if there is none. */
const char *op_text(MlirOperation op, const char *name);
void op_set(MlirOperation op, const char *name, MlirAttribute value);
void op_set_text(MlirOperation op, const char *name, const char *text);
void op_set_unit(MlirOperation op, const char *name);

/* A null block for a function that is only declared. */
MlirBlock op_entry_block(MlirOperation op);
/* A null operation for a block's argument. */
MlirOperation op_defining(MlirValue value);

/* Puts an operation with one result just before `next`, and gives that result. */
MlirValue op_insert(MlirOperation next, const char *name, const MlirValue *operands, size_t count,
                    MlirType type);
/* The same for one with no result. */
MlirOperation op_insert_statement(MlirOperation next, const char *name, const MlirValue *operands,
                                  size_t count);
/* Destroys an operation with one result, whose users get `value` instead. */
void op_replace(MlirOperation op, MlirValue value);

#endif
