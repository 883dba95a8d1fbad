/* From the tree to LLVM IR, in one walk.
 *
 * A record or array value is lowered to the address of its bytes, aligned as its type. Any other
 * value is an LLVM value; a bool is i1, and i8 only in memory. Values that cross between blocks go
 * through stack slots, which the optimizer promotes, so no phi is built here.
 *
 * LLVM's builder trusts its caller, so whatever reaches it has had its types checked. What is left
 * to the verifier is only what it can report safely, such as dominance. */
#ifndef MTLC_CIR_LOWER_H
#define MTLC_CIR_LOWER_H

#include "cir.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

typedef struct {
    bool line_tables, variables;
    bool keep_no_inline;
} LowerOptions;

typedef enum { RUNTIME_NONE, RUNTIME_ANY_CXX, RUNTIME_LIBSTDCXX, RUNTIME_LIBCXX } Runtime;

/* Call before cir_read. */
void cir_declare_operations(Cir *cir);
/* The module's target, or "" if it names none. */
const char *cir_triple(const Cir *cir);
/* Fills an empty module that has its target and data layout. False after cir_fail. */
bool cir_lower(Cir *cir, LLVMModuleRef module, LowerOptions options);
/* Runs LLVM's verifier on the result, and records any error at the function to blame. */
bool cir_verify(Cir *cir, LLVMModuleRef module);
/* After cir_lower. */
Runtime cir_runtime(const Cir *cir);

/* ---- The rest is for lower/ and ops/ -------------------------------------------------------- */

typedef struct Layout {
    uint64_t size, align;
    LLVMTypeRef value;  /* of an SSA value */
    LLVMTypeRef stored; /* what a load or store moves */
    LLVMTypeRef memory; /* of a variable or member; it has exactly this size and alignment */
    uint64_t *offsets;  /* of members */
    unsigned height;    /* how deep it nests */
    bool holds_nontrivial;
    const struct Bytes *bytes;         /* abi.c's */
    const struct Signature *signature; /* likewise */
} Layout;

typedef struct Symbol {
    Op *op;
    const Name *name;
    Type *type;
    LLVMValueRef global;
    bool is_function, is_nothrow, is_listed;
    VEC(LLVMBasicBlockRef) addressed_labels;
} Symbol;

typedef struct LoweredBlock {
    LLVMBasicBlockRef block;
    LLVMValueRef *slots; /* for its arguments */
    bool is_reached, is_done;
    const Op *dispatch; /* the next cir.eh.dispatch on the way from here, if `is_traced` */
    bool is_traced;
} LoweredBlock;

/* Where a jump goes. It leaves every scope whose text does not contain `at`. */
typedef struct {
    LLVMBasicBlockRef block; /* made on the first jump */
    const char *at;
} Target;

typedef struct {
    uint32_t number;
    LLVMBasicBlockRef block;
} Exit;

/* Something that a jump or an exception cannot simply leave. */
typedef struct Scope {
    struct Scope *outer;
    const char *begin, *end;
    bool on_jump, on_unwind;
    bool terminates; /* on an exception */
    const Op *try_op;
    LLVMBasicBlockRef landing_pad, unwind_entry, jump_entry; /* each made on first use */
    VEC(Exit) exits;                                         /* for which this is the last scope */
    LLVMBasicBlockRef next_jump_entry;                       /* where all other exits go on */
} Scope;

/* What the enclosing operations make of a terminator. Null where it is out of place. */
typedef struct {
    Target *on_yield, *on_break, *on_continue, *on_true, *on_false;
    const Op *last; /* a yield here just falls out of its region */
    Type *yield_type;
    LLVMValueRef yield_slot;
    struct Switch *in_switch;
    LLVMValueRef exception, caught; /* in a handler that has no argument for them */
    unsigned cleanup_depth;
} Flow;

typedef struct {
    Symbol *symbol;
    LLVMValueRef function;
    const struct Signature *signature;
    const Block *block; /* the latest that is not the first of its region */
    Flow flow;
    Scope *scope;
    Target on_return, on_indirect_goto;
    LLVMValueRef return_slot, exit_slot, exception_slot, address_slot;
    uint32_t exit_count;
    bool has_return_variable;
    LLVMMetadataRef subprogram, lexical_scope, file_scope;
    const Name *file, *scope_file;
    const Location *location;
} Function;

typedef struct {
    const Label *label;
    const Name *function, *name;
    const char *at;
} LabelUse;

typedef struct {
    VEC(LLVMAttributeRef) all;
    bool has_abi;
} AttributeList;

typedef struct Lower {
    Cir *cir;
    LowerOptions options;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder, alloca_builder;
    LLVMTypeRef void_type, i1, i8, i32, i64, ptr, token;
    bool is_x86, is_system_v, has_avx, has_avx512;
    bool is_c, is_cxx; /* neither, if the module gives no sign */
    bool may_be_abi_lowered;
    const char *at; /* what an error points to */
    unsigned depth;
    size_t constants_left;
    bool is_open; /* the builder's block has no terminator yet */
    Function function;
    VEC(Block *) reached;
    AttributeList attributes; /* reused for each function and call */
    VEC(LabelUse) unseen_labels;
    Map addressed_members;
    bool has_addressed_members;
    LLVMDIBuilderRef lines;
    LLVMMetadataRef subprogram_type;
} Lower;

#define FAIL(lower, ...) cir_fail((lower)->cir, (lower)->at, __VA_ARGS__)

/* layout.c */
Layout *layout_compute(Lower *lower, Type *type) __attribute__((returns_nonnull));
/* Fails for a type that has no size. */
static inline Layout *layout_of(Lower *lower, Type *type) {
    return type->layout && type->layout->align ? type->layout : layout_compute(lower, type);
}
static inline bool is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}
/* Of a vector, or the type itself. */
static inline Type *scalar_of(Type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}
/* Whether both are scalars, or vectors of one length. */
static inline bool same_lanes(const Type *a, const Type *b) {
    return (a->kind == TYPE_VECTOR ? a->count : 0) == (b->kind == TYPE_VECTOR ? b->count : 0);
}
/* Of a whole object, which may be stricter than its members need. */
uint64_t align_of(Lower *lower, Type *type);
/* What pointer arithmetic steps by. */
uint64_t stride_of(Lower *lower, Type *pointee);
/* Whether a value of one type can stand for one of the other. */
bool types_agree(Lower *lower, Type *a, Type *b);
bool is_bytes(const Type *type);
bool is_nontrivial(Lower *lower, Type *type);

/* constants.c */
int64_t item_integer(Lower *lower, const Item *item);
/* The number in `word(N)` or `word = N`, which must be a power of two. */
unsigned item_alignment(Lower *lower, const Item *word);
const Name *item_name(Lower *lower, const Item *item, ItemKind kind);
LLVMValueRef constant_integer(Lower *lower, const Item *item, Type *type);
/* As an SSA value; not for records and arrays. */
LLVMValueRef constant_value(Lower *lower, const Item *attribute);
/* As it lies in memory. Its LLVM type may differ from the layout's, but not its offsets. */
LLVMValueRef constant_memory(Lower *lower, const Item *attribute);
/* From the items `@function, "label"`. */
LLVMValueRef label_address(Lower *lower, const Item *pair);

/* build.c */
LLVMValueRef int32(Lower *lower, int64_t number);
LLVMValueRef int64(Lower *lower, int64_t number);
LLVMValueRef boolean(Lower *lower, bool truth);
LLVMBasicBlockRef new_block(Lower *lower);
/* Both of these first branch there, if the current block is open. */
void start_block(Lower *lower, LLVMBasicBlockRef block);
void branch_to(Lower *lower, LLVMBasicBlockRef block);
/* Notes that a terminator was built. Returns NULL. */
LLVMValueRef close_block(Lower *lower);
LLVMValueRef new_raw_slot(Lower *lower, LLVMTypeRef type, uint64_t align);
LLVMValueRef new_slot(Lower *lower, Type *type);
LLVMValueRef add_offset(Lower *lower, LLVMValueRef pointer, int64_t bytes);
LLVMValueRef load_raw(Lower *lower, LLVMTypeRef type, LLVMValueRef address, uint64_t align);
LLVMValueRef store_raw(Lower *lower, LLVMValueRef value, LLVMValueRef address, uint64_t align);
LLVMValueRef to_stored(Lower *lower, Type *type, LLVMValueRef value);
LLVMValueRef from_stored(Lower *lower, Type *type, LLVMValueRef value);
/* Of any type, at its own alignment. A record that is loaded is copied. */
LLVMValueRef load_value(Lower *lower, Type *type, LLVMValueRef address);
void store_value(Lower *lower, Type *type, LLVMValueRef value, LLVMValueRef address);
LLVMValueRef copy_bytes(Lower *lower, LLVMValueRef to, uint64_t to_align, LLVMValueRef from,
                        uint64_t from_align, uint64_t size);
/* Where the operation should build its record result: where it would be copied next, if known. */
LLVMValueRef result_home(Lower *lower, const Op *op);
LLVMValueRef resize_integer(Lower *lower, const Type *from, LLVMValueRef value, LLVMTypeRef to);
LLVMValueRef make_pair(Lower *lower, LLVMTypeRef type, LLVMValueRef first, LLVMValueRef second);
LLVMTypeRef pair_type(Lower *lower, LLVMTypeRef first, LLVMTypeRef second);

typedef struct {
    LLVMValueRef *items;
    unsigned count;
} Arguments;
#define ARGUMENTS(...)                                                                             \
    ((Arguments){(LLVMValueRef[]){__VA_ARGS__},                                                    \
                 (unsigned)COUNT_OF(((LLVMValueRef[]){__VA_ARGS__}))})
#define NO_ARGUMENTS ((Arguments){0})

LLVMTypeRef type_of_call(Lower *lower, LLVMTypeRef result, Arguments arguments);
/* An invoke if `unwind` is not NULL. */
LLVMValueRef build_call(Lower *lower, LLVMTypeRef type, LLVMValueRef callee, Arguments arguments,
                        LLVMBasicBlockRef unwind);
/* `name` has no type suffixes. */
LLVMValueRef call_intrinsic(Lower *lower, const char *name, LLVMTypeRef result,
                            Arguments arguments);
LLVMValueRef runtime_function(Lower *lower, const char *name, LLVMTypeRef type);
LLVMValueRef call_runtime(Lower *lower, const char *name, LLVMTypeRef result, Arguments arguments,
                          LLVMBasicBlockRef unwind);

/* scopes.c */
/* Where the builder was, while it fills another block. */
typedef struct {
    LLVMBasicBlockRef block;
    bool is_open;
} Detour;
Detour detour_begin(Lower *lower, LLVMBasicBlockRef block);
void detour_end(Lower *lower, Detour detour);
void jump(Lower *lower, Target *target);
/* A block from which control goes to the target. The builder stays where it is. */
LLVMBasicBlockRef way_to(Lower *lower, Target *target);
/* Continues there, if anything jumped to it or the current block is open. */
void arrive(Lower *lower, Target *target);
void scope_enter(Lower *lower, Scope *scope);
void scope_leave(Lower *lower, Scope *scope);
/* Leaves the scope, and builds `cleanup` on the ways out of it. */
typedef void Cleanup(Lower *lower, const void *context);
void scope_clean_up(Lower *lower, Scope *scope, Cleanup *cleanup, const void *context);
/* A scope that no exception may leave. */
void terminate_scope_enter(Lower *lower, Scope *scope);
void terminate_scope_leave(Lower *lower, Scope *scope);
/* For a call that may throw. NULL if nothing in this function cares. */
LLVMBasicBlockRef landing_pad(Lower *lower);
LLVMValueRef build_landing_pad(Lower *lower, bool cleanup);
/* Starts the scope's `unwind_entry`, and returns the exception. */
LLVMValueRef start_unwind_entry(Lower *lower, Scope *scope);
void continue_unwinding(Lower *lower, LLVMValueRef exception);
void terminate(Lower *lower, LLVMValueRef exception);

/* function.c */
void lower_function(Lower *lower, Symbol *symbol);
/* Leaves the block open if the region yields. With a `slot`, it yields a `type` into it. */
void lower_region(Lower *lower, const Region *region, Type *type, LLVMValueRef slot);
/* The block of a successor, or one that sets its arguments on the way. */
LLVMBasicBlockRef successor(Lower *lower, const Item *item);
/* The same, where the operation itself supplies the block's one argument. */
LLVMBasicBlockRef successor_with(Lower *lower, const Item *item, const Value *implied);
/* With its block. It may be in a body that is yet to be read, so check_labels must follow. */
Label *find_label(Lower *lower, Symbol *function, const Name *name);
void check_labels(Lower *lower);
void lower_return(Lower *lower, LLVMValueRef value);

/* symbols.c */
Symbol *find_symbol(Lower *lower, const Name *name);
void declare_symbols(Lower *lower);
void define_symbols(Lower *lower);

/* attributes.c */
void add_attribute(Lower *lower, LLVMValueRef holder, unsigned index, const char *name,
                   uint64_t number);
void add_type_attribute(Lower *lower, LLVMValueRef holder, unsigned index, const char *name,
                        Type *type);
/* To a function or a call, from the operation's words. */
void add_function_attributes(Lower *lower, LLVMValueRef holder, const Op *op);
void add_parameter_attributes(Lower *lower, LLVMValueRef holder, unsigned index,
                              const Item *dictionary);
bool says_nothrow(const Op *op);
/* A function's #cir.cxx_ctor, cxx_dtor or cxx_assign, whose first child is the class; or NULL. */
const Item *special_member_of(const Op *op);
/* Whether the word is one that add_function_attributes knows. */
bool is_function_attribute(const char *word);

/* lines.c */
void lines_begin_function(Lower *lower, const Op *op);
void lines_move_to(Lower *lower, const Location *location);
/* Opens a scope for the region's variables, and returns the one for lines_leave to go back to. */
LLVMMetadataRef lines_enter(Lower *lower, const Region *region);
void lines_leave(Lower *lower, LLVMMetadataRef outer);
/* Tells debuggers of the variable that a cir.alloca makes. */
void lines_declare(Lower *lower, const Op *op, const Item *label, LLVMValueRef slot);
void lines_finish(Lower *lower);

/* debug_types.c. NULL for a type that a debugger has no use for. */
LLVMMetadataRef debug_type(Lower *lower, Type *type);

#endif
