/* The `tree` form: one whole program as typed, C-like statements and expressions.
 *
 * An operation means what it means in C on an LP64 little-endian machine, except that nothing is
 * implicit: every conversion, promotion and array decay is a node. So signed arithmetic must not
 * overflow, and arithmetic that wraps is unsigned. The order in which operands are evaluated never
 * matters, other than in &&, ||, ?: and the comma.
 *
 * The program owns every node, and nodes may be shared. Types are unique, so they compare by
 * address. Nothing nests deeper than TREE_DEPTH_LIMIT, so a walk may recurse. The conventions of
 * plain.h (properties, assumptions, unknown values) stay calls to the functions that it names. */
#ifndef MTLC_SUPPORT_TREE_H
#define MTLC_SUPPORT_TREE_H

#include "base.h"

#include <mtlc/stage.h>

#define TREE_DEPTH_LIMIT 2000

/* Settled, by an emitter's plan, to have `structure` give only labels, gotos and `if (c) goto`. */
#define SETTING_FLATTEN "flatten"
/* Settled to have `structure` fill in each statement's `origins`. */
#define SETTING_ORIGINS "origins"

typedef unsigned __int128 TreeBits;
typedef struct TreeType TreeType;
typedef struct TreeExpr TreeExpr;
typedef struct TreeStmt TreeStmt;
typedef struct TreeSymbol TreeSymbol;

/* `file` is NULL where the place is unknown. */
typedef struct {
    const char *file;
    uint32_t line, column;
} TreeLocation;

/* ---- Types ---------------------------------------------------------------------------------- */

typedef enum {
    TREE_VOID,
    TREE_BOOL,    /* one byte that holds 0 or 1 */
    TREE_INTEGER, /* of 8, 16, 32, 64 or 128 `bits` */
    TREE_FLOAT,   /* of 16, 32, 64, 80 (in 16 bytes) or 128 `bits` */
    TREE_POINTER, /* to `target` */
    TREE_ARRAY,   /* of `count` times `target`; 0 if flexible or of unknown length */
    TREE_STRUCT,
    TREE_UNION,
    TREE_FUNCTION, /* from `fields`, which have only types, to `target` */
    TREE_VA_LIST,  /* x86-64's, of 24 bytes */
} TreeTypeKind;

/* These belong to objects, lvalues and what a pointer points to, never to a type by itself. */
typedef enum {
    TREE_CONST = 1 << 0,
    TREE_VOLATILE = 1 << 1,
    TREE_MAY_ALIAS = 1 << 2, /* the object may have been made or written as another type */
    TREE_UNALIGNED = 1 << 3,
} TreeQualifier;

typedef struct {
    const char *name; /* a C identifier that is unique in the record; NULL for bit padding */
    const TreeType *type;
    uint64_t bit_offset;
    uint32_t bit_width; /* 0 unless it is a bit-field */
    uint32_t qualifiers;
} TreeField;

struct TreeType {
    TreeTypeKind kind;
    uint32_t id;          /* its index in the program's types */
    uint64_t size, align; /* in bytes */
    uint32_t bits;
    bool is_signed;
    const TreeType *target;
    uint32_t qualifiers; /* of a pointer's target */
    uint64_t count;
    bool is_variadic;

    /* A record's fields come by rising offset, and gaps that C would leave anyway have none. An
     * integer type with a name is an enumeration, whose constants have their values as offsets. */
    const char *name; /* a C identifier that no other record has */
    TreeField *fields;
    uint32_t field_count;
    bool is_opaque; /* declared only */
    bool is_packed;
    bool is_complex; /* a function returns it as it does a _Complex number */
    bool may_alias;  /* as if each access to a member were TREE_MAY_ALIAS */
};

/* ---- Expressions ---------------------------------------------------------------------------- */

/* a, b and c are the operands. */
typedef enum {
    TREE_NUMBER, /* `bits`: an integer, cut to its width; a float's encoding; 0 for a null pointer
                  */
    TREE_STRING, /* an lvalue: a constant array of type->count 8-bit integers, at `bytes` */
    /* An array's first elements, or a struct's first fields (padding too), or the one field `field`
     * of a union. What it leaves out is zero. Outside initialisers it is never an array. */
    TREE_LIST,

    TREE_SYMBOL,  /* an lvalue, or a function: `symbol` */
    TREE_DEREF,   /* an lvalue: *a */
    TREE_MEMBER,  /* a.fields[field], an lvalue if a is. A bit-field has its field's `type`. */
    TREE_INDEX,   /* an lvalue: a[b], where a is an array (not a pointer) and b any integer */
    TREE_ADDRESS, /* &a. An array decays as &a[0]. */

    TREE_CAST,        /* between scalars, as in C */
    TREE_REINTERPRET, /* a's bytes as another type; bytes beyond a's size are unknown */

    /* Operands have the result's type, which is a float or has 32 bits or more. The amount of a
     * shift is any such integer. */
    TREE_NEGATE,
    TREE_COMPLEMENT,
    TREE_ADD,
    TREE_SUBTRACT,
    TREE_MULTIPLY,
    TREE_DIVIDE,
    TREE_REMAINDER,
    TREE_SHIFT_LEFT,
    TREE_SHIFT_RIGHT,
    TREE_BIT_AND,
    TREE_BIT_OR,
    TREE_BIT_XOR,
    TREE_OFFSET,   /* the pointer a, moved by b elements; b is any integer */
    TREE_DISTANCE, /* a - b in elements, for pointers of one type, as a signed 64-bit integer */

    /* These give a bool. Both operands have one type: as above, or a pointer. */
    TREE_EQUAL,
    TREE_NOT_EQUAL,
    TREE_LESS,
    TREE_LESS_EQUAL,
    TREE_GREATER,
    TREE_GREATER_EQUAL,
    /* From bools to a bool. */
    TREE_NOT,
    TREE_AND,
    TREE_OR,
    TREE_CHOICE, /* a ? b : c, where a is a bool */
    TREE_COMMA,  /* a, for its effects, and then b */

    TREE_ASSIGN,         /* a = b, with one type, which is no array; gives the new value */
    TREE_POST_INCREMENT, /* a++, on an integer or a pointer */
    TREE_POST_DECREMENT,
    TREE_CALL, /* a is a function's symbol or a pointer to a function; the arguments follow */

    /* a points to a va_list, and so does b, the source of a copy. */
    TREE_VA_START,
    TREE_VA_ARG,
    TREE_VA_COPY,
    TREE_VA_END,
    /* A pointer to a bytes that last until the function returns. With b, this initialises a local
     * that stands for an array of b elements, which lasts only as long as the local. */
    TREE_ALLOCA,

    /* Sequentially consistent. a points to an integer or a pointer, and b and c have that type.
     * All but the store and the fence give the value from before. */
    TREE_ATOMIC_LOAD,
    TREE_ATOMIC_STORE,
    TREE_ATOMIC_EXCHANGE,
    TREE_ATOMIC_COMPARE_EXCHANGE, /* stores c if it finds b */
    TREE_ATOMIC_ADD,              /* these wrap */
    TREE_ATOMIC_SUBTRACT,
    TREE_ATOMIC_AND,
    TREE_ATOMIC_OR,
    TREE_ATOMIC_XOR,
    TREE_ATOMIC_NAND,
    TREE_FENCE,
    TREE_OP_COUNT,
} TreeOp;

struct TreeExpr {
    TreeOp op;
    uint32_t qualifiers; /* of an lvalue */
    uint32_t field;
    uint32_t count; /* of operands */
    const TreeType *type;
    TreeExpr **operands;
    TreeLocation location; /* often unknown; then it is that of the node above */
    union {
        TreeBits bits;
        const char *bytes;
        TreeSymbol *symbol;
    };
};

/* ---- Statements ----------------------------------------------------------------------------- */

/* A list of statements is its first one, or NULL, and goes on through `next`. Each list is a scope.
 * Conditions are bools. A goto may enter any list of its function. */
typedef enum {
    TREE_EVALUATE, /* `value`, for its effects */
    TREE_DECLARE,  /* the local `symbol`, with `value` as its initialiser if there is one */
    TREE_IF,       /* if (value) body else other */
    TREE_WHILE,    /* while (value) body; no value means for ever */
    TREE_DO,       /* do body while (value) */
    /* for (other; value; step) body. `other` is at most one EVALUATE or DECLARE, `step` is a list
     * of EVALUATEs, and `value` may be NULL. */
    TREE_FOR,
    TREE_SWITCH, /* on the integer `value`, of 32 bits or more; `body` is a list of CASEs */
    /* `value` is a NUMBER of the switch's type, or NULL for the default. `body` may be empty, and
     * falls through to the next case. */
    TREE_CASE,
    TREE_BREAK,
    TREE_CONTINUE,
    TREE_RETURN,      /* `value`, or NULL */
    TREE_LABEL,       /* `text`, a C identifier that is unique among the function's labels */
    TREE_GOTO,        /* `text` */
    TREE_UNREACHABLE, /* to get here is undefined behaviour */
    TREE_STMT_COUNT,
} TreeStmtKind;

struct TreeStmt {
    TreeStmtKind kind;
    TreeLocation location;
    TreeStmt *next;
    TreeExpr *value;
    TreeStmt *body, *other, *step;
    TreeSymbol *symbol;
    const char *text;
    const char *origins; /* the IR instructions that it came from, one a line; or NULL */
};

/* ---- Symbols and the program ---------------------------------------------------------------- */

typedef enum { TREE_GLOBAL, TREE_PARAMETER, TREE_LOCAL } TreeStorage;

/* A variable, or a function if its type is one. */
struct TreeSymbol {
    TreeStorage storage;
    uint32_t id; /* its index in the program's symbols */
    /* A C identifier. A global's is unique. A local's hides no global that its function uses and no
     * other local, but locals in separate scopes may share one. */
    const char *name;
    const char *source_name; /* as debug information or the demangler spells it; or NULL */
    const char *link_name;   /* of a global: its name in the IR, which the linker knows it by */
    const TreeType *type;
    uint32_t qualifiers;
    uint64_t align; /* 0 unless it is more than the type's */
    TreeLocation location;

    bool is_temporary; /* the source has no such variable */
    bool is_defined;   /* of a global: it has a body or storage here */
    bool is_static, is_weak, is_thread_local;
    bool never_returns, returns_twice;
    const char *section; /* or NULL */

    TreeExpr *value; /* a global variable's initialiser; NULL means zero */

    TreeSymbol **parameters; /* of a defined function: type->field_count of them */
    TreeStmt *body;          /* declares each local before its uses */
};

typedef struct {
    VEC(TreeType *) types;
    VEC(TreeSymbol *) symbols; /* globals, parameters and locals */
    VEC(TreeSymbol *) globals; /* in the order to show them */
    Strings notes;             /* on the whole program, such as its approximations */

    Pool pool;
    char *spare; /* what is left of the pool's last piece */
    size_t spare_size;
    Map known_types;
} TreeProgram;

TreeProgram *tree_create(void);
void tree_destroy(TreeProgram *program);
/* Zeroed memory and text that last as long as the program. */
void *tree_alloc(TreeProgram *program, size_t count, size_t size) __attribute__((returns_nonnull));
const char *tree_text(TreeProgram *program, const char *text, size_t length);

/* The program's one type that equals `shape`, which is no record. Sizes are filled in. */
const TreeType *tree_type(TreeProgram *program, TreeType shape);
const TreeType *tree_integer(TreeProgram *program, uint32_t bits, bool is_signed);
const TreeType *tree_pointer(TreeProgram *program, const TreeType *target, uint32_t qualifiers);
const TreeType *tree_array(TreeProgram *program, const TreeType *element, uint64_t count);
/* A new opaque record or enumeration, for the caller to fill in. */
TreeType *tree_record(TreeProgram *program, TreeTypeKind kind, const char *name);
TreeSymbol *tree_symbol(TreeProgram *program, TreeStorage storage, const TreeType *type);
/* With room for `count` operands. */
TreeExpr *tree_expr(TreeProgram *program, TreeOp op, const TreeType *type, uint32_t count);

static inline bool tree_is_record(const TreeType *type) {
    return type->kind == TREE_STRUCT || type->kind == TREE_UNION;
}

/* The low `bits` bits set. */
static inline TreeBits tree_mask(uint32_t bits) {
    return bits >= 128 ? ~(TreeBits)0 : ((TreeBits)1 << bits) - 1;
}

/* An integer NUMBER's value, extended as its type says. */
__int128 tree_value(const TreeExpr *number);
/* Whether two expressions are spelt the same. */
bool tree_equal(const TreeExpr *a, const TreeExpr *b);
/* Whether evaluating it calls, assigns or touches anything volatile. */
bool tree_has_effects(const TreeExpr *expr);
/* The function that a CALL names, or NULL if it goes through a pointer. */
const TreeSymbol *tree_callee(const TreeExpr *call);
/* Whether a function is one of plain.h's properties or its mark of an approximation, which are
 * called only as statements. */
bool tree_is_remark(const char *link_name);
/* The text that a pointer to the start of a STRING points to, through any casts; or NULL. */
const char *tree_string(const TreeExpr *pointer);

/* The first operand from the top that is no cast. */
TreeExpr *tree_without_casts(TreeExpr *expr);

/* ---- Saving and printing -------------------------------------------------------------------- */

void tree_save(const TreeProgram *program, Buffer *bytes);
/* NULL if the bytes are damaged. */
TreeProgram *tree_load(MtlcBytes bytes);

/* The lines, counted from 1, that a statement became; or a function, if `statement` is NULL. */
typedef struct {
    const TreeSymbol *function;
    const TreeStmt *statement;
    size_t first_line, last_line;
} TreeSpan;
typedef VEC(TreeSpan) TreeSpans;

/* Adds the program as C. `spans` may be NULL. */
void tree_print(const TreeProgram *program, Buffer *text, TreeSpans *spans);
/* The words that printed C gives a meaning of its own, so that no name may be one. */
extern const char tree_reserved_words[];

#endif
