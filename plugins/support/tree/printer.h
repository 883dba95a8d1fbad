/* What the files that print a tree as C share. Functions are printed first, and whatever they turn
 * out to need (records, typedefs, headers) is put in front of them afterwards. */
#ifndef MTLC_TREE_PRINTER_H
#define MTLC_TREE_PRINTER_H

#include "tree.h"

#include <string.h>

typedef struct {
    const TreeProgram *program;
    Buffer *out;
    Buffer library;         /* the declarations that Frama-C takes from its headers */
    Buffer definitions;     /* of typedefs and records, in a valid order */
    uint8_t *type_states;   /* by type */
    uint8_t *symbol_states; /* by symbol */
    Map typedefs;           /* from a type and its qualifiers to an index in `typedef_names` */
    Strings typedef_names;
    Map taken; /* names that a typedef may not have */
    Pool pool;
    bool needs_assert, needs_check, needs_stdarg, needs_may_alias;

    VEC(const TreeSymbol *) mentioned; /* globals, as they are first printed */
    const TreeSymbol *function;
    unsigned headers; /* a bit for each that Frama-C is to include */
    int indent;
    const TreeType *allocated;        /* what the call that is being printed makes room for */
    int prototypes, definitions_open; /* how many of each are being printed */
    VEC(const TreeType *) tagged;
    TreeSpans *spans;
    size_t counted_bytes, counted_lines;
} Printer;

enum { SYMBOL_MENTIONED = 1, SYMBOL_DECLARED = 2 };

static inline void put(Printer *p, const char *text) {
    buffer_add(p->out, text, strlen(text));
}

/* print_type.c */
/* `name` may be "", for a cast. */
void put_declaration(Printer *p, const TreeType *type, uint32_t qualifiers, const char *name);
void put_prototype(Printer *p, const TreeSymbol *function);
void need_definition(Printer *p, const TreeType *type);
/* Declares the records that their definitions do not introduce in time. */
void put_tags(Printer *p);
void note_taken_name(Printer *p, const char *name);

/* print_literal.c */
/* The type of what a number is compared with or assigned to, which may make it read as a character
 * or as an enumeration's constant. */
typedef const TreeType *NumberStyle;
extern const TreeType mask_style;
#define STYLE_PLAIN NULL
#define STYLE_MASK (&mask_style)
/* An integer with the suffix of `type`, which is int or wider. */
void put_integer(Printer *p, __int128 value, const TreeType *type, NumberStyle style);
void put_float(Printer *p, const TreeExpr *number);
void put_string(Printer *p, const char *bytes, size_t size);
void put_comment(Printer *p, const char *text);

/* print_frama.c */
void choose_headers(Printer *p);
bool is_from_header(const Printer *p, const TreeSymbol *global);
/* `parts` are the rest of the text. */
void put_frama_c_section(Printer *p, const Buffer *parts, size_t count);

/* print_call.c */
void put_call_like(Printer *p, const TreeExpr *expr);

/* print_expr.c */
typedef enum {
    LEVEL_COMMA,
    LEVEL_ASSIGN,
    LEVEL_CHOICE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_EQUAL,
    LEVEL_ORDER,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_PREFIX,
    LEVEL_POSTFIX,
} Level;

/* In parentheses if it binds less tightly than `least`. */
void put_expr(Printer *p, const TreeExpr *expr, Level least);

void put_effect(Printer *p, const TreeExpr *expr);
void put_condition(Printer *p, const TreeExpr *expr);
/* Where C converts the value to its type unasked, as in an assignment. */
void put_converted(Printer *p, const TreeExpr *expr);
void put_promoted(Printer *p, const TreeExpr *expr);
void put_initializer(Printer *p, const TreeExpr *expr);
/* How a constant that is compared with `expr` reads best. */
NumberStyle style_beside(const TreeExpr *expr);

/* print_stmt.c */
void put_line_start(Printer *p);
void put_function(Printer *p, const TreeSymbol *function);
void put_variable(Printer *p, const TreeSymbol *variable);

#endif
