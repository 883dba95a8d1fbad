/* The translation of one module to a tree: what its files share about types, names and globals.
 *
 * LLVM's pointers have no types, so an address is kept as a typed expression, and each access looks
 * in that type for the object at its offset. Types, whether from debug information or guessed, thus
 * only decide how the result reads: where nothing fits, the access goes through a cast. */
#ifndef MTLC_STRUCTURE_UNIT_H
#define MTLC_STRUCTURE_UNIT_H

#include "ir.h"
#include "read_shim.h"
#include "tree.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

/* Each bit stands for some objects: the low half for locals that no pointer reaches. */
typedef struct {
    uint64_t reads, writes;
} Effects;
#define SHARED_MEMORY 0xffffffff00000000U

/* What is known of a record beyond its layout. */
typedef struct Record {
    TreeType *type;
    const char *stem;      /* its name in the source, without scopes or template arguments */
    LLVMMetadataRef debug; /* it is made from this, or else from `ir` */
    LLVMTypeRef ir;
    bool is_value; /* stands for a first-class aggregate, so it has no arrays */
    bool is_exact; /* its fields are exact_type()s */
    bool by_reference, is_started;
} Record;

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    TreeProgram *program;
    Pool pool;
    bool failed, flatten;
    bool is_optimized;
    /* The module is C as it was written, and says which accesses obey C's aliasing rules. Otherwise
     * every access through a pointer may alias. */
    bool is_strict;
    LLVMValueRef current; /* the instruction or global that an error is about */
    int type_depth;

    const TreeType *void_type, *bool_type, *char_type, *int_type, *long_type, *size_type;
    const TreeType *void_pointer, *va_list_type;
    Map memory_types, value_types; /* by LLVM's type */
    Map debug_types;               /* by metadata */
    Map records;                   /* by tree type */
    VEC(Record *) unfinished;
    Map typedef_names; /* of nameless records, by metadata */
    Map definitions;   /* metadata of records, by stem and size; size 0 finds any */
    Map packed_stems;  /* records that some access finds misaligned */
    Map field_uses;    /* addresses of a struct's field, by its type and index */
    Map guesses;

    Map reserved, global_names, record_names, constant_names, library;
    Map symbols;    /* by global */
    Map signatures; /* by function */
    Map pointed_to; /* the type of the functions whose address is taken, by LLVM's type */
    Map effects;    /* by function */
    Map variables;  /* DebugEntity, by the alloca or value */
    Map files, origins;
    Map references; /* globals that something uses */
    size_t global_count;
} Unit;

static inline void *lookup(const Map *map, const void *key) {
    size_t value = map_get(map, key);
    return value == MAP_ABSENT ? NULL : (void *)value; // NOLINT(performance-no-int-to-ptr)
}

static inline void remember(Map *map, const void *key, const void *value) {
    map_put(map, key, (size_t)value);
}

static inline const void *text_key(const char *text, uint64_t seed) {
    return map_key_of(hash_bytes(seed, text, strlen(text)));
}

static inline LLVMTypeKind kind_of(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value));
}

static inline uint64_t size_of(const Unit *u, LLVMTypeRef type) {
    return LLVMTypeIsSized(type) ? LLVMABISizeOfType(u->layout, type) : 0;
}

/* structure.c */
/* Reports the first thing that has no translation, at `current`. */
void refuse(Unit *u, const char *format, ...) PRINTF_LIKE(2);
/* The same, for the instruction that is `current`. */
void refuse_instruction(Unit *u);
TreeLocation location_in(Unit *u, LLVMMetadataRef scope, unsigned line, unsigned column);
TreeLocation location_of(Unit *u, LLVMValueRef instruction);

/* survey.c */
void survey_module(Unit *u);
uint64_t effect_bit(size_t number, bool is_shared);
Effects effects_of_call(Unit *u, LLVMValueRef call);
/* Of an access to a global, or to an unknown place if that is NULL. */
uint64_t effect_of_global(Unit *u, LLVMValueRef global);
bool has_metadata(Unit *u, LLVMValueRef instruction, const char *kind);
LLVMValueRef only_user(LLVMValueRef value);

/* names.c */
void names_begin(Unit *u);
/* Any text as an identifier that means nothing to C; `fallback` if nothing is left of it. */
const char *identifier(Unit *u, const char *text, const char *fallback);
/* `name`, or it with a number, so that `taken` has it just once. */
const char *unique_name(Unit *u, Map *taken, const char *name);
/* A further name for the whole file, such as an enumeration's constant, once the globals have their
 * names. */
const char *name_constant(Unit *u, const char *text);
bool keeps_name(Unit *u, const char *link_name);
void name_global(Unit *u, TreeSymbol *symbol);

/* types.c */
typedef VEC(TreeField) Fields;
const TreeType *integer_type(Unit *u, uint64_t bits, bool is_signed);
const TreeType *float_type(Unit *u, uint32_t bits);
/* As a variable would be declared, so it may alias unless the module is strict. */
const TreeType *pointer_to(Unit *u, const TreeType *target, uint32_t qualifiers);
const TreeType *memory_type(Unit *u, LLVMTypeRef type);
const TreeType *value_type(Unit *u, LLVMTypeRef type);
/* Which field of value_type() holds an element; -1 if it has no size. */
int value_field(Unit *u, LLVMTypeRef aggregate, uint64_t index);
/* The same as memory_type, but a record's fields may be yet to come. */
const TreeType *target_type(Unit *u, LLVMTypeRef type);
/* One that can hold every byte of any constant of the type. */
const TreeType *exact_type(Unit *u, LLVMTypeRef type);
/* What a variable must ask for to get `align`, or 0. */
uint64_t extra_alignment(const TreeType *type, uint64_t align, bool is_explicit);
/* Whether some of its bytes may be padding, which only memcpy and memset are sure to reach. */
bool has_gaps(const TreeType *type);
bool type_matches(Unit *u, const TreeType *type, LLVMTypeRef ir);
Record *record_create(Unit *u, TreeTypeKind kind, const char *name, uint64_t size);
/* Pads and packs so that C puts `fields` at their offsets, and frees them. */
void record_lay_out(Unit *u, Record *record, Fields *fields, uint64_t least_align);
/* How many fields of a struct start at or before the offset. */
uint32_t fields_up_to(const TreeType *record, uint64_t bit_offset);
const TreeType *complete(Unit *u, const TreeType *type);
const char *stem_of(Unit *u, LLVMTypeRef structure);
uint64_t element_count(LLVMTypeRef aggregate);
LLVMTypeRef element_type(LLVMTypeRef aggregate, uint64_t index);
uint64_t element_offset(Unit *u, LLVMTypeRef aggregate, uint64_t index);

/* debug_types.c */
void debug_types_begin(Unit *u);
/* Adds to `*qualifiers`. A record's fields may be yet to come. */
const TreeType *debug_type(Unit *u, LLVMMetadataRef type, uint32_t *qualifiers);
void debug_fill_record(Unit *u, Record *record);
/* The one record of that name and size, or NULL. */
const TreeType *debug_record_named(Unit *u, const char *stem, uint64_t size);

/* infer.c: types that suit the uses, where there is no debug information. */
const TreeType *guess_value_type(Unit *u, LLVMValueRef value);
/* For the `type` that lies at an address. */
const TreeType *guess_slot_type(Unit *u, LLVMValueRef address, LLVMTypeRef type);
const TreeType *guess_field_type(Unit *u, LLVMTypeRef structure, unsigned index);
/* What the IR calls the field's addresses; or "". */
const char *guess_field_name(Unit *u, LLVMTypeRef structure, unsigned index);
void note_field_use(Unit *u, LLVMValueRef address);

/* library.c: the prototype of a function of the C library, or NULL. */
const TreeType *library_type(Unit *u, const char *name);

/* signatures.c */
/* Which of the IR's arguments make up a parameter. */
typedef struct {
    unsigned first, count;
    bool in_memory; /* the argument points to it */
} Passing;
typedef struct {
    const TreeType *type;
    Passing *parameters;
    unsigned count;        /* of the IR's arguments that they take up, with the result's */
    bool result_in_memory; /* the first argument points to it */
} Signature;
/* `site` is a function or a call. The result is as near to `wanted`, which may be NULL, as the way
 * that `site` passes its arguments allows. Where it does not fit at all, a body gives guesses. A
 * function keeps its first signature. */
Signature signature_of(Unit *u, LLVMValueRef site, const TreeType *wanted);
/* The type that an argument points to if it has the attribute, such as "byval". */
LLVMTypeRef argument_memory(LLVMValueRef site, unsigned index, const char *attribute);

/* globals.c */
void globals_declare(Unit *u);
/* The symbol for a function of the library that the translation itself calls. */
TreeSymbol *library_function(Unit *u, const char *name);
/* A string literal, an lvalue or a function. */
TreeExpr *global_object(Unit *u, LLVMValueRef global);
void note_references(Unit *u, const TreeExpr *expr);
void globals_finish(Unit *u);

/* constants.c */
TreeExpr *constant_expr(Unit *u, LLVMValueRef constant);
/* Reads a constant's bytes as `type`. NULL if that would lose some. A `trial` builds nothing. */
TreeExpr *constant_as(Unit *u, LLVMValueRef constant, const TreeType *type, bool trial);

/* build.c: these simplify as they build. */
TreeExpr *number(Unit *u, const TreeType *type, TreeBits bits);
TreeExpr *zero(Unit *u, const TreeType *type);
TreeExpr *use_symbol(Unit *u, TreeSymbol *symbol);
TreeExpr *unary(Unit *u, TreeOp op, const TreeType *type, TreeExpr *a);
TreeExpr *binary(Unit *u, TreeOp op, const TreeType *type, TreeExpr *a, TreeExpr *b);
TreeExpr *assign(Unit *u, TreeExpr *target, TreeExpr *value);
TreeExpr *choice(Unit *u, TreeExpr *condition, TreeExpr *a, TreeExpr *b);
TreeExpr *negation(Unit *u, TreeExpr *condition);
/* By value between scalars, and by bytes where one side is a record. */
TreeExpr *convert(Unit *u, TreeExpr *expr, const TreeType *type);
TreeExpr *reinterpret(Unit *u, TreeExpr *expr, const TreeType *type);
/* The same value, without conversions that only widen it. */
TreeExpr *narrowest(TreeExpr *integer);
const TreeField *field_of(const TreeExpr *expr);

/* places.c */
/* What to look for at an offset: one of `type`, `ir` or `bit_width`; or else whatever starts there.
 */
typedef struct {
    const TreeType *type;
    LLVMTypeRef ir;
    uint32_t bit_width;
    bool is_signed, takes_any_sign; /* of the bit-field */
    bool avoids_unions;             /* a pointer to one member is a poor way to reach another */
    bool avoids_bool;               /* the byte may hold any value */
    /* The IR itself says that the pointer points to a record, or the access may alias anyway. */
    bool trusts_pointer;
} Wanted;
TreeExpr *dereference(Unit *u, TreeExpr *pointer);
TreeExpr *address_of(Unit *u, TreeExpr *place);
TreeExpr *member(Unit *u, TreeExpr *record, uint32_t field);
TreeExpr *element(Unit *u, TreeExpr *array, TreeExpr *index);
/* An lvalue at `bit_offset` from the pointer, or NULL. */
TreeExpr *find_place(Unit *u, TreeExpr *pointer, int64_t bit_offset, Wanted wanted);
/* Splits a pointer into its innermost base, which it returns, and a constant offset in bytes. */
TreeExpr *split_address(Unit *u, TreeExpr *pointer, int64_t *offset);
TreeExpr *pointer_cast(Unit *u, TreeExpr *pointer, const TreeType *type);
/* Without looking for an object of the new type. */
TreeExpr *plain_cast(Unit *u, TreeExpr *pointer, const TreeType *type);
TreeExpr *byte_offset(Unit *u, TreeExpr *pointer, int64_t offset);
/* An lvalue of just `type` that has all of `needs`, and is not constant if it `is_written`. */
TreeExpr *place_as(Unit *u, TreeExpr *place, const TreeType *type, uint32_t needs, bool is_written);
/* A getelementptr, given its operands as expressions. */
TreeExpr *element_pointer(Unit *u, LLVMValueRef gep, TreeExpr **operands, bool is_raw);

#endif
