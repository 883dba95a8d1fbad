/* The translation of one function, in this order:
 *
 *     graph.c        copies the IR into nodes and operations, which may then be rewritten freely
 *     variables.c    gives parameters and allocas their symbols, and each operation its effects
 *     conditions.c   collapses branches into &&, || and ?:
 *     copies.c       turns phis into variables
 *     fold.c         decides which operations nest in others, and which become statements
 *     statements.c   builds those, with arithmetic.c, memory.c, bit_fields.c and calls.c
 *     order.c        lines the nodes up
 *     flow.c         turns runs of nodes into loops, ifs and switches; tidy.c polishes them
 *     scopes.c       declares and names the locals */
#ifndef MTLC_STRUCTURE_BODY_H
#define MTLC_STRUCTURE_BODY_H

#include "unit.h"

typedef struct Op Op;
typedef struct Node Node;

typedef enum {
    OP_INSTRUCTION,
    OP_CONSTANT,
    OP_VARIABLE, /* an argument, or the address of a local */
    OP_PHI,      /* a variable that each edge into its node assigns */
    OP_COPY,     /* assigns its operand to the phi `target` */
    OP_SAME,     /* has the value of its operand */
    OP_STEP,     /* adds `step` at the address that is its operand, and gives the old value */
    OP_CHOICE,   /* runs one of its `arms`, by its operand */
    OP_DECLARE,  /* the place where the source declares `target` */
    OP_EXIT,     /* ends a node; its operand is a condition or a result */
} OpKind;

typedef struct {
    Op *first, *last;
} Ops;

typedef struct {
    Ops ops;
    Op *exit; /* its operand is the arm's value */
    bool is_negated;
} Arm;

struct Op {
    OpKind kind;
    LLVMOpcode opcode; /* 0 unless it is an OP_INSTRUCTION */
    LLVMValueRef ir;
    Op **operands;
    uint32_t count, uses;
    Op *next, *previous;
    Node *home; /* of the instruction's block */
    Op *target;
    Arm *arms;
    LLVMValueRef step;

    Op *forward; /* later uses take the value from this store */
    Op *object;  /* the local or the global that this points into, if that is known */
    uint32_t number, loads, stores, early_stores;
    size_t last_use; /* of a phi: the index of the last node that reads it */
    bool escapes;
    Effects effects;
    bool assigns;    /* other than within a call */
    bool is_free;    /* has the same value everywhere, and costs nothing to repeat */
    bool is_certain; /* if it gave poison, the program's behaviour would be undefined */

    /* From fold.c. */
    uint32_t fold, position, seen, depth, height;
    bool is_nested;
    Op *user; /* what it nests in, while its own node is being folded */
    Op *root; /* the statement that it is part of */
    bool is_pinned, is_fragile;

    TreeExpr *expr;
    TreeSymbol *symbol;
};

typedef struct Edge {
    Node *from, *to;
    Op **values; /* one for each phi of `to` */
    struct Edge *next_in;
} Edge;

typedef struct {
    LLVMValueRef value;
    uint32_t edge;
    TreeExpr *number;
} Case;

typedef enum { EXIT_JUMP, EXIT_BRANCH, EXIT_SWITCH, EXIT_RETURN, EXIT_UNREACHABLE } ExitKind;

/* A statement, with what the passes here must know of it. */
typedef struct Statement {
    TreeStmt tree;
    LLVMMetadataRef scope;
    Node *node;    /* of a label or a goto */
    bool was_else; /* it began an `else` in the source */
    bool in_cycle;
    struct Scope *list; /* from scopes.c */
    struct Statement *declarations;
    size_t number, end, labels_before;
    bool is_entered; /* a goto leads into it from outside */
    bool is_kept;    /* a declaration that is in its place */
} Statement;

typedef struct {
    TreeStmt *first, *last;
} List;

struct Node {
    LLVMBasicBlockRef block; /* NULL for one that splits an edge */
    const char *name;        /* of the block */
    const char *label;       /* in the source, or NULL */
    Ops ops;
    Op **phis;
    uint32_t phi_count;

    ExitKind exit_kind;
    Op *exit;
    Edge *edges; /* a branch's are for true and false; a switch's first is its default */
    uint32_t edge_count, case_count;
    Case *cases;
    uint32_t entries; /* edges into it */
    Edge *first_in;
    Node *next; /* in the function's text */
    bool is_live, in_cycle;
    size_t mark;

    List statements;
    Statement *exit_statement; /* has the exit's value and location */

    /* From order.c. */
    size_t index;
    Node *loop_end; /* the last node of the loop that this one heads, if that is known */
    struct Statement *label_statement;
    Node *breaks_to; /* the end of the `do ... while (0)` that it starts */
    const char *goto_label;
};

typedef VEC(Node *) Nodes;

typedef struct {
    Unit *unit;
    LLVMValueRef ir;
    TreeSymbol *symbol;
    Signature signature;
    TreeProgram *scratch; /* an arena for all that does not outlive the translation */
    bool is_raw;          /* no optimizer has moved anything */
    bool is_source_like;  /* and its blocks have clang's names and order */
    bool has_source_labels;
    bool keeps_text_order; /* in the statements that flow.c gave */
    bool in_cycle;         /* the node that is being built */

    Map ops, nodes;
    Node *entry;
    Nodes live; /* in reverse postorder */
    VEC(Op *) variables;
    Map scopes; /* of the source's variables whose address escapes, by symbol */
    TreeSymbol *result;
    size_t first_symbol, first_temporary; /* a temporary is always assigned before it is read */
    uint32_t op_count, folds;
    Map label_names;
} Body;

#define FOR_EACH_OP(op, ops) for (Op * (op) = (ops).first; op; (op) = (op)->next)

static inline void *scratch(Body *b, size_t count, size_t size) {
    return tree_alloc(b->scratch, count, size);
}

static inline bool is_named(const Node *node, const char *prefix) {
    return text_starts_with(node->name, prefix);
}

/* structure.c */
TreeSymbol *new_local(Body *b, const TreeType *type, const char *name);

/* graph.c */
void graph_build(Body *b);
Op *op_create(Body *b, OpKind kind, LLVMValueRef ir, uint32_t count);
Op *op_of(Body *b, LLVMValueRef value);
void op_set(Op *op, uint32_t index, Op *operand);
void ops_append(Ops *ops, Op *op);
void ops_remove(Ops *ops, Op *op);
/* Finds `live` afresh, with each node's `entries` and `first_in`. */
void graph_refresh(Body *b);

/* Whether it is a load or a store that is neither volatile nor atomic. */
bool is_simple_access(const Op *op, LLVMOpcode opcode);

/* variables.c */
void variables_bind(Body *b);
/* Whether the operand is an argument with an attribute such as "byval". */
bool is_passed_as(const Op *op, uint32_t index, const char *attribute);
void note_effects(Body *b, Op *op);
/* Names the symbol as the source or the IR does the value. */
void describe_variable(Body *b, TreeSymbol *symbol, LLVMValueRef value);
/* The piece of a record that an argument or a result carries. */
TreeExpr *record_piece(Unit *u, TreeExpr *record, unsigned index, LLVMTypeRef type);

/* conditions.c */
void conditions_collapse(Body *b);

/* copies.c */
void copies_place(Body *b);

/* fold.c */
typedef struct {
    uint32_t statements, height;
    Effects effects;
    bool assigns;
    bool has_loners; /* operations that no expression can hold */
} Folding;
Folding fold(Body *b, Ops ops, Op *exit);

/* statements.c */
void statements_build(Body *b);
Statement *statement_create(Body *b, TreeStmtKind kind, TreeExpr *value, const TreeStmt *like);
void list_append(List *list, TreeStmt *statement);

Statement *statement_for(Body *b, const Op *op, TreeStmtKind kind, TreeExpr *value);
/* Assigns the value to a new temporary, which it returns. */
TreeExpr *keep(Body *b, const Op *op, TreeExpr *value, List *list);

/* memory.c: these may add statements that must come first. */
/* NULL for any other instruction. */
TreeExpr *build_memory(Body *b, Op *op, List *list);
/* NULL if there is nothing to store. */
TreeExpr *build_store(Body *b, Op *op, List *list);
TreeExpr *build_step(Body *b, const Op *op);

/* arithmetic.c: NULL for any other instruction. */
TreeExpr *build_arithmetic(Body *b, Op *op);
/* An integer value of the IR, read as signed or unsigned. */
TreeExpr *with_sign(Unit *u, TreeExpr *value, LLVMTypeRef type, bool is_signed);

/* bit_fields.c: NULL unless the operation ends a bit-field's access. */
TreeExpr *build_bit_field_read(Body *b, Op *op);
TreeExpr *build_bit_field_write(Body *b, Op *store);
/* For a field that fills its storage unit. */
TreeExpr *build_whole_bit_field_write(Body *b, Op *store);

/* calls.c: NULL if there is nothing to do. */
TreeExpr *build_call(Body *b, Op *op);
TreeExpr *va_list_pointer(Unit *u, TreeExpr *pointer);
/* A record from the values that carry it in registers. */
TreeExpr *record_from_pieces(Unit *u, const TreeType *type, Op *const *pieces, unsigned count);

/* order.c: these set each node's `index`. free() the items. */
Nodes order_by_text(Body *b);
/* Bypasses empty nodes, and nests loops and branches whatever the order of the text. */
Nodes order_by_dominance(Body *b);

/* flow.c */
TreeStmt *flow_structure(Body *b);
/* Whether a jump to the node can just as well be a return. */
bool is_bare_return(const Node *node);
/* Whether it is like `i += 1`. */
bool is_simple_update(const TreeStmt *statement);

/* tidy.c */
TreeStmt *tidy_flow(Body *b, TreeStmt *body);

/* scopes.c */
TreeStmt *scopes_declare(Body *b, TreeStmt *body);

#endif
