/* What the parts of emit-goto share while they turn one tree into one symbol table.
 *
 * Types are kept ireps, so they compare by address. An object has its stored type; a value may have
 * a working type instead (a truth for a bool, a 79-bit float for an x87 long double, a plain
 * integer for a bit-field), and `convert` goes between them.
 *
 * To translate an expression may add statements, which run before the value is used. That is sound
 * because a tree's operands may be evaluated in any order. Where evaluation is conditional or
 * repeated, `sequence` wraps those statements in with the value. */
#ifndef MTLC_EMIT_GOTO_TRANSLATE_H
#define MTLC_EMIT_GOTO_TRANSLATE_H

#include "irep.h"
#include "tree.h"

typedef VEC(Irep *) IrepList;

/* A member of a record as CBMC sees it, where all padding is spelt out. */
typedef struct {
    Irep *name, *type;
    const TreeField *field; /* NULL for padding */
    uint64_t bits;
} Member;

typedef struct {
    Irep *irep;
    VEC(Member) members;    /* of a record */
    uint32_t *field_member; /* of a record: for each field, its index in `members` */
} TypeInfo;

typedef struct {
    const MtlcHost *host;
    const TreeProgram *program;
    Ireps ireps;
    Pool pool;
    Buffer out;
    Buffer initialisers; /* the JSON of an assignment for each static variable, after a comma */

    TypeInfo *types;   /* by a type's id */
    Map pointer_types; /* from a type to the pointer to it */
    Irep **symbols;    /* by a symbol's id: the kept symbol expression, once it is needed */
    Map declared;      /* kept symbols of our own that the table already has */
    Map strings;       /* from a hash of its bytes to the variable that holds a literal */
    VEC(const TreeSymbol *) wanted; /* bodiless functions that the table must have */

    Irep *nil, *empty, *truth, *byte, *character, *integer, *index, *size, *address, *x87;
    Irep *rounding_mode;

    /* Of the symbol in hand. */
    const TreeSymbol *function;
    const char *scope; /* what begins its locals' names; NULL in an initialiser */
    Irep *function_name;
    TreeLocation place, located_place;
    Irep *location; /* of `located_place`, or NULL */
    IrepList statements;
    size_t temporaries;
    Map allocated_types; /* from a call that allocates to the TreeType that it is used as */
} Translator;

#define PARTS(...) (Irep *[]){__VA_ARGS__}, COUNT_OF(((Irep *[]){__VA_ARGS__}))
/* A node with these operands, then these fields. */
#define NODE(t, shape, type, ...) irep_fixed(&(t)->ireps, shape, type, PARTS(__VA_ARGS__))
#define LEAF(t, shape, type) irep_make(&(t)->ireps, shape, type, NULL, 0, 0)
#define TEXT(t, text) irep_text(&(t)->ireps, text)
#define STATEMENT(t, shape, ...) add_statement(t, NODE(t, shape, NULL, __VA_ARGS__))

/* ---- types.c -------------------------------------------------------------------------------- */

void types_start(Translator *t);
/* The stored type. */
Irep *type_of(Translator *t, const TreeType *type);
Irep *type_of_global(Translator *t, const TreeSymbol *global);
Irep *type_stream(Translator *t); /* FILE * */
Irep *type_scalar(Translator *t, Shape shape, uint32_t bits);
Irep *type_float(Translator *t, uint32_t bits);
Irep *type_pointer(Translator *t, Irep *target);
Irep *type_array(Translator *t, Irep *element, uint64_t count);
Irep *type_code(Translator *t, Irep *result, Irep *const *parameters, size_t count, bool variadic);
/* The working type that goes with a stored one. */
Irep *type_working(Translator *t, Irep *stored);
const TypeInfo *type_record(Translator *t, const TreeType *record);
void types_write(Translator *t);

/* ---- values.c ------------------------------------------------------------------------------- */

void add_statement(Translator *t, Irep *statement);
/* Takes the statements from `mark` on, as a block. */
Irep *take_block(Translator *t, size_t mark);
/* Takes the statements from `mark` on into an expression that then gives `value`, if any. */
Irep *sequence(Translator *t, size_t mark, Irep *value);
/* A new variable, which is declared here and has `value`. */
Irep *copy(Translator *t, Irep *value);
/* The same value or place, but cheap and safe to use more than once before the next assignment. */
Irep *hold(Translator *t, Irep *value);
Irep *hold_place(Translator *t, Irep *place);
Irep *convert(Translator *t, Irep *value, Irep *type);
Irep *reinterpret(Translator *t, Irep *value, Irep *type);
void assign(Translator *t, Irep *place, Irep *value);
/* Evaluates it for its effects and for CBMC's checks. It may be NULL. */
void discard(Translator *t, Irep *value);
Irep *address_of(Translator *t, Irep *place);
/* The object of `type` at `pointer`. */
Irep *object_at(Translator *t, Irep *pointer, Irep *type);
void add_property(Translator *t, Irep *condition, const char *class_name, const char *description);

/* ---- constants.c ---------------------------------------------------------------------------- */

Irep *number(Translator *t, Irep *type, TreeBits bits);
/* A size that tells CBMC to allocate objects of `type`, rather than bytes. */
Irep *size_hint(Translator *t, uint64_t size, Irep *type);
Irep *zero_of(Translator *t, const TreeType *type);
/* A pointer to the start of a literal. */
Irep *text_pointer(Translator *t, const char *text);
/* A TREE_STRING as a place, and as the contents of an array. */
Irep *string_place(Translator *t, const TreeExpr *string);
Irep *string_value(Translator *t, const TreeExpr *string);
Irep *list_value(Translator *t, const TreeExpr *list);

/* ---- expressions.c -------------------------------------------------------------------------- */

/* NULL if it is void. An lvalue gives a place. */
Irep *expression(Translator *t, const TreeExpr *expr);
/* In the stored type of `expr`. */
Irep *stored_value(Translator *t, const TreeExpr *expr);
Irep *condition_of(Translator *t, const TreeExpr *expr);
void evaluate(Translator *t, const TreeExpr *expr);

/* ---- calls.c, memory.c and library.c -------------------------------------------------------- */

/* Whether the run is known to end in this call, so that what follows needs no property. */
bool call_ends_run(const TreeExpr *call);
Irep *call_value(Translator *t, const TreeExpr *call, bool is_used);
/* A call of a function by its kept symbol, with arguments of the right types. */
Irep *call_symbol(Translator *t, Irep *callee, Irep *result, Irep *const *arguments, size_t count);
/* Variable arguments, alloca and atomics. */
Irep *builtin_value(Translator *t, const TreeExpr *expr);
/* Writes each function in `wanted`. */
void bodiless_write(Translator *t);

/* Fills in `allocated_types` for the function in hand. */
void allocations_find(Translator *t);
/* An argument of `call`, with a hint if it is the size of an allocation. */
Irep *allocation_argument(Translator *t, const TreeExpr *call, size_t operand);
/* The value of the malloc in the models' allocator, or NULL for another call. The run ends if that
 * fails, but CBMC would fold nothing that comes from a pointer which may have been null. */
Irep *certain_allocation(Translator *t, const TreeExpr *call);
/* `free`, if `function` is an operator delete that only calls that; or else NULL. */
const TreeSymbol *free_behind(const TreeSymbol *function);
/* Whether a call of memcpy, memmove or memset could be made an assignment; if so, its value. */
Irep *memory_assignment(Translator *t, const TreeExpr *call, bool is_used);

typedef enum {
    MODEL_NONE,    /* to call it is a failure */
    MODEL_CBMC,    /* CBMC's library has it */
    MODEL_UNKNOWN, /* it gives any result, and changes nothing that the program can see */
    MODEL_PRINTF,  /* the same, and traces show what it prints */
    MODEL_END,     /* the run ends */
} Model;

Model library_model(const char *link_name);
/* The name under which CBMC's library has the function. */
const char *library_name(const char *link_name);
/* The type that CBMC's library gives a global, or NULL if it is not one of the library's. */
Irep *library_type(Translator *t, const TreeSymbol *global);

/* ---- statements.c, symbols.c and startup.c -------------------------------------------------- */

Irep *function_body(Translator *t, const TreeSymbol *function);

typedef enum {
    IS_TYPE = 1 << 0,
    IS_LVALUE = 1 << 1,
    IS_STATIC_LIFETIME = 1 << 2,
    IS_THREAD_LOCAL = 1 << 3,
    IS_FILE_LOCAL = 1 << 4,
    IS_EXTERN = 1 << 5,
    IS_PARAMETER = 1 << 6,
    IS_AUXILIARY = 1 << 7, /* traces leave it out */
    IS_LOCAL = IS_LVALUE | IS_THREAD_LOCAL | IS_FILE_LOCAL,
    IS_GLOBAL = IS_LVALUE | IS_STATIC_LIFETIME,
} SymbolFlag;

typedef struct {
    const char *name;
    const char *base_name;   /* must end `name`; NULL if it is all of it */
    const char *pretty_name; /* NULL if it is the base name */
    Irep *type, *value, *location;
    unsigned flags;
} Entry;

/* Adds a symbol to the table, and a static variable's value to `initialisers`. */
void entry_write(Translator *t, Entry entry);
Irep *symbol_named(Translator *t, const char *name, Irep *type);
/* A function or variable of CBMC's, which is added to the table on its first use. */
Irep *symbol_declare(Translator *t, Entry entry);
/* As the source spells it. */
const char *shown_name(const TreeSymbol *symbol);
const char *global_name(Translator *t, const TreeSymbol *global);
/* A local is added to the table on its first use. */
Irep *symbol_of(Translator *t, const TreeSymbol *symbol);
/* Begins on a symbol, and frees the ireps of the last. */
void symbol_enter(Translator *t, const TreeSymbol *function, const char *name, TreeLocation place);
Irep *location_here(void *translator);
Irep *location_with(Translator *t, Irep *class_name, Irep *description);
/* Adds the parameters of the function in hand to the table, and gives its type with their names. */
Irep *signature_write(Translator *t, const TreeSymbol *function);
void globals_write(Translator *t);

/* The variables that CBMC's checks rely on. */
void startup_begin(Translator *t);
/* The functions that initialise the variables and call main. */
void startup_finish(Translator *t);

#endif
