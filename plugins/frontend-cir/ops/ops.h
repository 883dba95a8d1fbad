/* One row for each operation, in one file for each family. */
#ifndef MTLC_CIR_OPS_H
#define MTLC_CIR_OPS_H

#include "lower.h"

/* A type's class is a letter:
 *
 *     i  integer or bool     I  those, or a vector of them     b  bool       p  pointer
 *     f  float               F  that, or a vector of them      v  vector     c  complex
 *     N  what I or F is      r  struct or union                t  token      a  anything
 *
 * `operands` has one class for each. There, '=' is the type of the operand before, those after a
 * '?' may be missing, and '*' is any number more.
 *
 * `result` is the class of the last printed type, which is the result's. Or it is one of the codes
 * below, or 0 for no result.
 *
 * `items` are the words that may appear, and these signs for other items: # attribute, @ symbol,
 * " string, 0 number, [ list, ^ block, { region, () attributes of functions and parameters,
 * a leading ? any plain word, which `lower` checks. */
enum {
    AS_FIRST = '1',  /* the type of that operand */
    AS_SECOND = '2', /* likewise */
    A_BOOL = 'B',
    A_POINTER = 'P', /* which may not be printed */
    OWN_TYPE = 'O',  /* `lower` sets op->type */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows read best in this order. */
typedef struct {
    const char *name; /* without "cir." */
    const char *operands;
    char result;
    const char *items;
    /* Returns the first result. Operands and items have been checked. */
    LLVMValueRef (*lower)(Lower *lower, Op *op);
    int code;              /* for `lower` */
    const char *intrinsic; /* likewise */
    bool builds_nothing;   /* where it stands, so it needs no source line */
} OpRow;

/* Each ends with a row that has no name. */
extern const OpRow arithmetic_ops[], atomic_ops[], builtin_ops[], call_ops[], cast_ops[],
    control_ops[], exception_ops[], math_ops[], memory_ops[], object_ops[], symbol_ops[],
    vector_ops[];

void lower_op(Lower *lower, Op *op);
void check_items(Lower *lower, const Op *op);
bool type_in_class(Type *type, char class);

static inline const OpRow *row_of(const Op *op) {
    return op->name->meaning;
}
static inline bool op_is(const Op *op, const char *name) {
    return row_of(op)->name[0] == name[0] && text_equals(row_of(op)->name, name);
}
/* Gives an instruction the source's name for it, if the item is one and names are kept. */
static inline LLVMValueRef named(LLVMValueRef value, const Item *name) {
    if (name && name->kind == ITEM_STRING && LLVMIsAInstruction(value))
        LLVMSetValueName2(value, name->name->text, name->name->length);
    return value;
}
static inline bool op_has(const Op *op, const char *word) {
    return op->items && item_find(op->items, word);
}
static inline LLVMValueRef operand(const Op *op, size_t index) {
    return op->operands[index]->lowered;
}
static inline Type *operand_type(const Op *op, size_t index) {
    return op->operands[index]->type;
}
static inline LLVMTypeRef result_llvm_type(Lower *lower, const Op *op) {
    return layout_of(lower, op->type)->value;
}

/* These fail where the operation lacks what they ask for. */
void require(Lower *lower, const Op *op, bool types_fit);
const Item *op_item(Lower *lower, const Op *op, ItemKind kind);
const Item *op_word(Lower *lower, const Op *op, const char *word);
Type *op_printed_type(Lower *lower, const Op *op, size_t index);
/* The N of [N]. */
int64_t op_index(Lower *lower, const Op *op);
/* Fills `regions` with `most` entries, NULL for those that are absent. */
void op_regions(Lower *lower, const Op *op, size_t least, size_t most, const Region **regions);
/* The position, among the space-separated `words`, of the first that is in `items`. */
int op_choice(Lower *lower, const Item *items, const char *words);

/* What `align(N)` or {alignment = N} says, or else `fallback`. */
uint64_t op_alignment(Lower *lower, const Op *op, uint64_t fallback);
Arguments op_arguments(Lower *lower, const Op *op);
void set_second_result(const Op *op, Type *type, LLVMValueRef value);

/* For rows of any family: gives the first operand, or calls the row's intrinsic on them all. */
LLVMValueRef lower_identity(Lower *lower, Op *op);
LLVMValueRef lower_intrinsic(Lower *lower, Op *op);

/* atomic.c. Makes a load or a store atomic, if the operation says so. */
void set_atomic_access(Lower *lower, const Op *op, LLVMValueRef access);

/* exception.c. Adds a clause for each handler of a cir.try. True if nothing gets past them. */
bool add_handler_clauses(Lower *lower, LLVMValueRef pad, const Op *op);

/* memory.c. The address, if `user` is a plain store of this whole value. */
const Value *stored_into(Lower *lower, const Op *user, const Value *value, Type *type);

#endif
