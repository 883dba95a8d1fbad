/* The `tac` form: a program of three-address code. docs/tac.md gives the language.
 *
 * A module's data points to an MtlcTac. It, its two arrays and each name come from malloc, so a
 * stage may change anything in place, and may grow an array with realloc. */
#ifndef MTLC_TAC_H
#define MTLC_TAC_H

#include <stdbool.h>
#include <stdint.h>

typedef enum MtlcTacOp {
    MTLC_TAC_LABEL,  /* name:               */
    MTLC_TAC_GOTO,   /* goto name           */
    MTLC_TAC_IF,     /* if left goto name   */
    MTLC_TAC_RETURN, /* return left         */
    MTLC_TAC_COPY,   /* name = left         */
    MTLC_TAC_ADD,    /* name = left + right, and so on */
    MTLC_TAC_SUBTRACT,
    MTLC_TAC_MULTIPLY,
    MTLC_TAC_DIVIDE,
    MTLC_TAC_EQUAL,
    MTLC_TAC_NOT_EQUAL,
    MTLC_TAC_LESS,
    MTLC_TAC_LESS_EQUAL,
    MTLC_TAC_GREATER,
    MTLC_TAC_GREATER_EQUAL,
    MTLC_TAC_OP_COUNT,
} MtlcTacOp;

typedef struct MtlcTacOperand {
    bool is_variable;
    int32_t value; /* a literal, or an index into `names` */
} MtlcTacOperand;

typedef struct MtlcTacStatement {
    MtlcTacOp op;
    uint32_t name;              /* an index into `names` */
    MtlcTacOperand operands[2]; /* left and right; those that the op lacks are ignored */
    uint32_t line;              /* in the source; traps report it */
} MtlcTacStatement;

typedef struct MtlcTac {
    MtlcTacStatement *statements;
    uint32_t count;
    char **names; /* all different; a label and a variable may have the same one */
    uint32_t name_count;
} MtlcTac;

#endif
