/* Programs of three-address code: what each operation means, and reading and printing them. */
#ifndef MTLC_TAC_PROGRAM_H
#define MTLC_TAC_PROGRAM_H

#include "base.h"

#include <mtlc/stage.h>
#include <mtlc/tac.h>

/* The first fields of a descriptor. These plugins need no LLVM, and start without loading it. */
#define TAC_PLUGIN(type) .abi_major = MTLC_ABI_MAJOR, .size = sizeof(type)

#define TAC_MAX_BYTES ((size_t)256 << 20)
/* No statement, block or value. */
#define NONE UINT32_MAX

#define TRAP_DIVISION "division by zero"
#define TRAP_UNDEFINED "undefined variable"

/* The counts of a program as it was read, in JSON. */
#define PROPERTY_TAC_COUNTS "tac.counts"

/* Each binary operation: its name, its symbol, and its result from `a` and `b`. They are 64 bits
 * wide, so nothing overflows before the result is cut to 32. */
#define BINARY_OPERATIONS(X)                                                                       \
    X(ADD, "+", a + b)                                                                             \
    X(SUBTRACT, "-", a - b)                                                                        \
    X(MULTIPLY, "*", (a * b))                                                                      \
    X(DIVIDE, "/", a / b)                                                                          \
    X(EQUAL, "==", a == b)                                                                         \
    X(NOT_EQUAL, "!=", a != b)                                                                     \
    X(LESS, "<", a < b)                                                                            \
    X(LESS_EQUAL, "<=", a <= b)                                                                    \
    X(GREATER, ">", a > b)                                                                         \
    X(GREATER_EQUAL, ">=", a >= b)

typedef MtlcTacStatement Statement;
typedef MtlcTacOperand Operand;

static inline bool op_assigns(MtlcTacOp op) {
    return op >= MTLC_TAC_COPY;
}

static inline bool op_jumps(MtlcTacOp op) {
    return op == MTLC_TAC_GOTO || op == MTLC_TAC_IF;
}

static inline unsigned op_operand_count(MtlcTacOp op) {
    return op > MTLC_TAC_COPY ? 2 : op > MTLC_TAC_GOTO ? 1 : 0;
}

/* The variable that an operand reads, or NONE. */
static inline uint32_t statement_reads(const Statement *statement, unsigned side) {
    const Operand *operand = &statement->operands[side];
    return side < op_operand_count(statement->op) && operand->is_variable ? (uint32_t)operand->value
                                                                          : NONE;
}

/* NULL unless the operation is binary. */
const char *op_symbol(MtlcTacOp op);
/* What an assignment gives. False if it traps. */
bool op_evaluate(MtlcTacOp op, int64_t a, int64_t b, int32_t *result);

/* The length of the name that `text` starts with, or 0. */
size_t name_length(const char *text);

/* For each name, the statement that is its label, or NONE. free() it. */
uint32_t *tac_find_labels(const MtlcTac *tac);
/* Adds why the program is malformed and returns that statement; or returns NONE. */
uint32_t tac_find_fault(const MtlcTac *tac, Buffer *why);
/* Removes each statement that is `doomed`, and frees that array. True if there were any. */
bool tac_remove(MtlcTac *tac, bool *doomed);
void tac_destroy(MtlcTac *tac);

/* `text` is followed by a NUL. With `numbered`, a comment gives each statement's line, as tac_print
 * writes it. NULL after adding a located message to `error`. */
MtlcTac *tac_read(const char *path, MtlcBytes text, bool numbered, Buffer *error);
void tac_print(Buffer *text, const MtlcTac *tac, bool numbered);
void tac_print_statement(Buffer *text, const MtlcTac *tac, const Statement *statement);
/* Adds a JSON object. */
void tac_print_counts(Buffer *text, const MtlcTac *tac);

/* Makes `text` the stage's result, and frees it. */
MtlcStatus tac_emit_text(const MtlcHost *host, Buffer *text, const char *extension);

#endif
