/* From the dumps of all the units of a program to one LLVM module.
 *
 * A definition is lowered only once something refers to it, so what a program does not use, such as
 * most of a generic container, costs nothing from here on. Variables live in memory, and GCC's
 * temporaries in values. A scalar's value has its type's precision; in memory it fills its size. */
#ifndef MTLC_ADA_LOWER_H
#define MTLC_ADA_LOWER_H

#include "ir.h"
#include "unit.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <setjmp.h>

typedef enum { DEBUG_NONE, DEBUG_LOCATIONS, DEBUG_LINES, DEBUG_FULL } DebugLevel;

/* What stands in for libgnat, for a verifier. */
typedef struct Library {
    /* Whether a definition in libgnat's own sources is not to be used. */
    bool (*replaces)(const struct Library *library, const char *symbol);
    /* Hears of each symbol that the units lack, and may rename it. Gives NULL, or what it is that
     * has no model. */
    const char *(*provide)(struct Library *library, const Node *declaration);
} Library;

typedef struct {
    DebugLevel debug;
    bool optimizing, for_size;
    bool closed;      /* only what is exported by name can be reached from outside */
    bool weak_main;   /* another input may have a main of its own */
    bool probing;     /* -fstack-check */
    bool unchecked;   /* some checks may be suppressed */
    bool verifying;   /* there is no libgnat, and checks are properties */
    Library *library; /* when verifying */
    const Unit *main; /* when verifying: where to start */
} LowerOptions;

/* Fills `module`, which has its target. False after an error. */
bool lower_program(const MtlcHost *host, const LowerOptions *options, const Units *units,
                   LLVMModuleRef module);

/* ---- The rest is for the files of this folder ----------------------------------------------- */

typedef struct {
    Node *node;
    const Unit *unit;
} Definition;

/* An exception in flight in one of GCC's regions. */
typedef struct {
    LLVMValueRef exception, selector;
} Region;

typedef struct {
    LLVMMetadataRef stand_in, record;
} StandIn;

/* A `raise`, with the symbol of its exception if that is known. */
typedef struct {
    const Node *call;
    const char *exception;
} Site;

typedef struct {
    LLVMBasicBlockRef start;
    const Node *parent;     /* the only block that leads here, if it does so from its end */
    const Node *last_entry; /* the last block, in the order of layout, that leads here */
    size_t position;
    bool in_loop;
} Block;

/* The function that is being lowered. */
typedef struct {
    Definition definition;
    LLVMValueRef function, result_address;
    LLVMValueRef mark; /* allocas go before this, however late they are asked for */
    Block *blocks;     /* by number */
    const Node *block;
    VEC(Region) regions;
    LLVMMetadataRef subprogram, scope;
    const char *scope_file;
} Frame;

typedef struct {
    const MtlcHost *host;
    LowerOptions options;
    Pool pool;
    jmp_buf refused;
    const Node *where; /* the last thing with a location */

    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder, entry_builder;
    LLVMTypeRef i1, i8, i32, i64, ptr;
    LLVMValueRef bounds_tag, element_tag;

    const Units *units;
    VEC(Definition) definitions;
    Map by_name, by_node; /* to an index into `definitions` */
    VEC(Definition) pending;
    Map strings; /* from a constant to an index into `string_globals` */
    Values string_globals;
    bool catches_storage_error;
    uint64_t descriptor_shapes; /* see closures.c */
    /* For verifier.c: each `raise`, and the exceptions that are known in full. */
    VEC(Site) sites;
    Values raises;
    Buffer messages;
    LLVMValueRef raise_table, raise_text;
    Frame frame;

    LLVMDIBuilderRef debug;
    LLVMMetadataRef compile_unit;
    const char *directory;
    VEC(StandIn) records;
} Lower;

/* Where an object lies. */
typedef struct {
    LLVMValueRef address;
    Node *type;
    int64_t size;   /* in bits; -1 if it varies */
    unsigned bit;   /* of the first byte */
    unsigned align; /* of `address` */
    bool is_volatile, reversed;
    LLVMValueRef tag; /* for alias analysis, or NULL */
} Place;

/* program.c */
_Noreturn void lower_refuse(Lower *lower, const char *format, ...) PRINTF_LIKE(2);
/* The unit's definition for a declaration, or NULL if it lies outside the program. */
const Definition *symbol_definition(const Lower *lower, const Node *declaration);
const Definition *symbol_find(const Lower *lower, const char *name);
LLVMValueRef symbol_address(Lower *lower, Node *declaration);
/* Gives a new global its name and linkage, and makes it the declaration's. */
void symbol_bind(Lower *lower, Node *declaration, LLVMValueRef global, bool defined);
/* Declares a function of the C library or of libgnat, unless the program has it. */
LLVMValueRef symbol_external(Lower *lower, const char *name, LLVMTypeRef type);

/* types.c */
bool type_is_aggregate(const Node *type);
/* Whether it is passed as an aggregate is. GNAT keeps its complex numbers in GCC's own type. */
bool type_is_compound(const Node *type);
bool type_is_pointer(const Node *type);
LLVMTypeRef type_of_value(Lower *lower, Node *type);
LLVMTypeRef type_in_memory(Lower *lower, Node *type);
/* Room for an object that may be larger than its type says. */
LLVMTypeRef type_of_object(Lower *lower, Node *type, int64_t size);
/* The field's element in its record's struct, or -1 if it has none of its own. */
int type_field_index(Lower *lower, const Node *field);
uint64_t type_bytes(const Lower *lower, LLVMTypeRef type);
LLVMTypeRef type_integer(const Lower *lower, int64_t bits);

/* constants.c */
LLVMValueRef constant_scalar(Lower *lower, const Node *constant);
LLVMValueRef constant_i64(const Lower *lower, int64_t value);
/* Defines a variable. */
LLVMValueRef constant_define(Lower *lower, Node *variable);
/* The address of a string or an aggregate. */
LLVMValueRef constant_address(Lower *lower, Node *constant);
LLVMValueRef constant_text(Lower *lower, const char *text);

/* places.c */
Place place_of(Lower *lower, Node *node);
/* The same for a place whose address is all that is wanted, and may lie outside its array. */
LLVMValueRef place_address(Lower *lower, Node *node);
Place place_at(LLVMValueRef address, Node *type);
Place place_temporary(Lower *lower, Node *type, int64_t size, const char *name);
/* A temporary with the value. */
Place place_spill(Lower *lower, Node *scalar);
LLVMValueRef place_alloca(Lower *lower, LLVMTypeRef type, const char *name);
/* What lies `bits` further on. */
Place place_offset(Lower *lower, Place place, int64_t bits);
bool place_is_bit_field(const Place *place);
bool node_is_place(const Node *node);

/* memory.c */
LLVMValueRef memory_load(Lower *lower, const Place *place);
void memory_store(Lower *lower, const Place *place, LLVMValueRef value);
/* These take the bytes as they lie. */
LLVMValueRef memory_read(Lower *lower, const Place *place, LLVMTypeRef type);
void memory_write(Lower *lower, const Place *place, LLVMValueRef value);
void memory_copy(Lower *lower, const Place *to, const Place *from);
void memory_assign(Lower *lower, Node *target, Node *value);
/* Gives a value to a temporary or a place. */
void memory_define(Lower *lower, Node *target, LLVMValueRef value, bool is_signed);

/* expressions.c */
LLVMValueRef value_of(Lower *lower, Node *node);
/* The value as `type`, extended as its own type asks. */
LLVMValueRef value_as(Lower *lower, Node *node, LLVMTypeRef type);
LLVMValueRef value_cast(Lower *lower, LLVMValueRef value, LLVMTypeRef type, bool is_signed);
LLVMValueRef value_condition(Lower *lower, Node *node);
bool node_is_signed(const Node *node);
/* Calls an intrinsic that is overloaded on `type`, or on nothing if that is NULL. */
LLVMValueRef value_intrinsic(Lower *lower, const char *name, LLVMTypeRef type,
                             LLVMValueRef *arguments, unsigned count);

/* calls.c */
LLVMValueRef call_declare(Lower *lower, Node *function, const Node *body);
/* Moves the current function's parameters to their variables. */
void call_enter(Lower *lower);
void call_return(Lower *lower, Node *value);
void call_lower(Lower *lower, const Node *call);
/* A call, or an invoke if there is a pad. */
LLVMValueRef call_emit(Lower *lower, LLVMTypeRef type, LLVMValueRef callee, LLVMValueRef *arguments,
                       unsigned count, Node *pad);
/* Calls a function of the C library or of libgnat, whose type is that of the arguments. */
LLVMValueRef call_external(Lower *lower, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count, Node *pad);
/* The FUNCTION_DECL that a call names, or NULL. */
Node *call_callee(const Node *call);
LLVMAttributeRef attribute_of(const Lower *lower, const char *name, uint64_t value);
LLVMAttributeRef attribute_typed(const Lower *lower, const char *name, LLVMTypeRef type);

/* builtins.c. False if the call is an ordinary one after all. */
bool builtin_lower(Lower *lower, const Node *call);

/* closures.c */
typedef struct {
    LLVMValueRef code, frame;
} Closure;

void closures_choose(Lower *lower);
/* Whether an access to a subprogram of this kind may be a descriptor. */
bool closures_may_describe(const Lower *lower, const Node *signature);
/* What stands in for the descriptor that a built-in is given, or NULL. */
const Closure *closure_of(Lower *lower, const Node *call);

/* assembly.c */
void assembly_lower(Lower *lower, const Node *statement);

/* functions.c */
void function_lower(Lower *lower, Definition definition);
/* Between these, the builder fills the function. */
void function_begin(Lower *lower, Definition definition, LLVMValueRef function);
void function_end(Lower *lower);
void attribute_add_text(LLVMValueRef function, const char *name, const char *value);
LLVMBasicBlockRef function_block(Lower *lower, int64_t number);
/* A new block, just after the current one. */
LLVMBasicBlockRef function_new_block(Lower *lower, const char *name);

/* tidy.c */
Block *tidy_body(Lower *lower, Node *body);

/* exceptions.c */
LLVMBasicBlockRef exception_pad(Lower *lower, Node *pad);
Region exception_region(Lower *lower, int64_t number);
void exception_copy(Lower *lower, int64_t to, int64_t from);
void exception_catch(Lower *lower, const Node *statement);
void exception_resume(Lower *lower, const Node *statement);
/* Whether a PAD, which may be NULL, leads to a handler that names this symbol. */
bool exception_is_named(const Node *pad, const char *symbol);

/* signals.c */
void signal_guard_assignment(Lower *lower, const Node *assignment);
void signal_guard_allocation(Lower *lower, const Node *call, LLVMValueRef size);
LLVMValueRef signal_guard_callee(Lower *lower, const Node *call, LLVMValueRef callee);

/* debug.c. All do nothing unless the options ask for it. */
void debug_open(Lower *lower);
void debug_close(Lower *lower);
void debug_function(Lower *lower);
void debug_locate(Lower *lower, const Node *node);
/* `argument` counts from 1, and is 0 for a local variable. */
void debug_variable(Lower *lower, Node *variable, LLVMValueRef address, unsigned argument);
void debug_global(Lower *lower, Node *variable, LLVMValueRef global);

/* debug_types.c */
LLVMMetadataRef debug_type(Lower *lower, Node *type);
void debug_finish_types(Lower *lower);

/* verifier.c */
/* States the properties of a call that raises. True if nothing is left to do for the call. */
bool verifier_lower_call(Lower *lower, const Node *call);
/* Assumes that an imported function has given a valid value. */
void verifier_finish_call(Lower *lower, const Node *call);
/* Whether a statement only serves a part of libgnat that is not there. */
bool verifier_skips(Lower *lower, const Node *statement);
void verifier_add_main(Lower *lower);
/* Once every function is lowered. */
void verifier_finish(Lower *lower);

#endif
