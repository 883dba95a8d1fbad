/* The builder's record of the calls that it was given.
 *
 *     symbols.c, body.c, memory.c   check each call and add it to the record
 *     flow.c                        finds the blocks that can run, and where phis are needed
 *     lower.c and its helpers       make LLVM IR of the record, once all is declared
 *
 * Lowering does not change the record, so it can be done again for another target. Handles index
 * tables of the whole builder, which is how one from another function is told apart. */
#ifndef MTLC_API_PROGRAM_H
#define MTLC_API_PROGRAM_H

#include "api.h"
#include "store.h"
#include "types.h"

#define DIVISION_FAULT OWN_PREFIX "divide_by_zero"

typedef enum {
    SYMBOL_UNDECLARED,
    SYMBOL_FUNCTION,
    SYMBOL_GLOBAL,
    SYMBOL_STRING,
    SYMBOL_WORKGROUP,
} SymbolKind;

typedef struct {
    SymbolKind kind;
    bool defined;
    const char *name;
    const MtlcType *type; /* of a function, a pointer to it */
    long long number;     /* a global's first value, unless it has `bytes` */
    const char *bytes;
    size_t size; /* of `bytes` */
} Symbol;

typedef enum {
    VALUE_TEMPORARY,
    VALUE_INTEGER,
    VALUE_FLOAT,
    VALUE_VARIABLE, /* a parameter or a local */
    VALUE_GLOBAL,   /* storage that is a symbol */
    VALUE_SYMBOL,   /* the address of a function, a string or a workgroup array */
} ValueKind;

typedef struct {
    ValueKind kind;
    int owner; /* the function's number */
    const MtlcType *type;
    union {
        long long integer;
        double real;
        int block; /* that defines a temporary */
        int variable;
        int symbol;
    };
} Value;

typedef enum {
    OP_ASSIGN,           /* storage, value */
    OP_BINARY,           /* left, right */
    OP_UNARY,            /* operand */
    OP_CAST,             /* value */
    OP_CALL,             /* callee, arguments... */
    OP_ADDRESS,          /* storage */
    OP_OFFSET,           /* base, index; `type` is the element's */
    OP_LOAD,             /* address */
    OP_STORE,            /* address, value */
    OP_ATOMIC,           /* address, value */
    OP_COMPARE_EXCHANGE, /* address, expected, desired */
    OP_GPU_INDEX,        /* dimension */
    OP_GPU_BARRIER,
    OP_BRANCH, /* condition; it ends its block, as do the next two */
    OP_JUMP,
    OP_RETURN, /* nothing, or a value */
} OpCode;

typedef struct {
    uint8_t code;  /* an OpCode */
    uint8_t which; /* the operator, the atomic or the GPU index */
    int result;
    int first, count; /* in the builder's `operands` */
    int place;
    const MtlcType *type;
} Op;

/* Its ops reach up to the next block's first. */
typedef struct {
    int first;
    int label; /* where its last op goes, or NO_INDEX */
} Block;

typedef struct {
    const char *name;
    int owner, block;
    bool used;
    int place; /* of a use */
} Label;

typedef struct {
    MtlcValue value;
    bool in_memory;
} Variable;

typedef enum { INLINING_FREE, INLINING_ALWAYS, INLINING_NEVER } Inlining;

struct MtlcFn {
    MtlcBuilder *builder;
    int number, symbol;
    const char *name;
    const MtlcType *signature;
    bool is_kernel;
    Inlining inlining;
    int place, first_place;
    size_t frame_bytes;
    VEC(Op) ops;
    VEC(Block) blocks;       /* the first is never a label's */
    VEC(Variable) variables; /* parameters first */
    Names variable_names, label_names;
};

struct MtlcBuilder {
    Arena arena;
    Names symbol_names, string_names, file_names;
    VEC(Symbol) symbols;
    VEC(MtlcFn *) functions;
    VEC(Value) values;
    VEC(MtlcValue) operands;
    VEC(Label) labels;
    VEC(Location) places; /* a place of NO_INDEX is none */
    bool uses_gpu;

    MtlcDiagHandler handler;
    void *user_data;
    char error[512];
};

/* These latch the first error, report it, and return false. `fn` may be NULL. */
bool builder_fail(MtlcBuilder *builder, const MtlcFn *fn, int place, const char *format, ...)
    PRINTF_LIKE(4);
#define FN_FAIL(fn, ...) builder_fail((fn)->builder, (fn), (fn)->place, __VA_ARGS__)
bool builder_out_of_memory(MtlcBuilder *builder);

/* Appends to one of the builder's VECs, and gives the item's index; or latches and gives NO_INDEX.
 */
#define RECORD(builder, vec, ...)                                                                  \
    (VEC_HAS_ROOM(vec) ? ((vec).items[(vec).count] = (__VA_ARGS__), store_count(&(vec).count))     \
                       : (builder_out_of_memory(builder), NO_INDEX))

/* NULL after an error, which names the entry as `what`. */
Name *builder_name(MtlcBuilder *builder, const MtlcFn *fn, Names *names, const char *what,
                   const char *name);
/* The index of a symbol, which is added as undeclared if it is new. NO_INDEX after an error. */
int builder_symbol(MtlcBuilder *builder, const MtlcFn *fn, const char *name);

/* Each of these gives false or MTLC_NO_VALUE after an error. */
MtlcValue fn_add_value(MtlcFn *fn, Value value);
MtlcValue fn_add_variable(MtlcFn *fn, const MtlcType *type);
bool fn_check_scalar(MtlcFn *fn, const char *call, const MtlcType *type);
bool fn_check_storage(MtlcFn *fn, const char *call, MtlcValue value);
/* Adds an op, and with a `result` type gives its temporary. `call` is the caller's public name. */
MtlcValue fn_add_op(MtlcFn *fn, const char *call, Op op, const MtlcType *result,
                    const MtlcValue *operands, size_t count);
#define OPERANDS(...)                                                                              \
    (const MtlcValue[]){__VA_ARGS__}, sizeof((const MtlcValue[]){__VA_ARGS__}) / sizeof(MtlcValue)

/* A module without a target, alone in a new context. NULL after latching an error. */
LLVMModuleRef program_lower(MtlcBuilder *builder, bool for_gpu);

#endif
