/* ClangIR text as a tree, and the reader that builds it. Nothing here knows LLVM.
 *
 * ClangIR's syntax changes monthly, but mostly in punctuation and order. So the reader has no
 * grammar per operation. It sorts what an operation prints into operands, types and other items,
 * and the operation's row in ops/ says which of them are allowed.
 *
 * The bodies of functions are read later, one at a time and into the same memory, which therefore
 * stays small and in the cache. */
#ifndef MTLC_CIR_H
#define MTLC_CIR_H

#include "base.h"

#include <setjmp.h>

/* Of regions, brackets, types and constants alike. */
enum { CIR_NESTING_LIMIT = 2048 };

typedef struct Type Type;
typedef struct Op Op;
typedef struct Block Block;

/* Interned text: equal text is the same Name. */
typedef struct Name {
    void *meaning;         /* of text with a sigil, such as %0 or !s32i; an operation's row */
    Type *record;          /* the record with this name */
    struct Symbol *symbol; /* the lowering's */
    uint32_t length;
    char text[]; /* followed by a NUL */
} Name;

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_VECTOR,
    TYPE_COMPLEX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_FUNCTION,
    TYPE_TOKEN, /* an exception in flight, or a catch or cleanup of one */
} TypeKind;

typedef enum { MEMBER_UNTAGGED, MEMBER_DATA, MEMBER_PADDING, MEMBER_EMPTY } MemberRole;

typedef struct {
    Type *type;
    MemberRole role;
} Member;

/* Equal types are the same Type. */
struct Type {
    TypeKind kind;
    uint32_t bits;
    bool is_signed, is_bit_precise, is_bfloat, is_variadic, is_packed, is_padded, is_incomplete;
    bool is_nontrivial;      /* its address is part of its value; set by the lowering */
    uint64_t declared_align; /* 0 if the module does not say; set by the lowering */
    Type *element;           /* also a pointee, or a function's result */
    uint64_t count;          /* of elements, members or parameters */
    Member *members;         /* or parameters */
    const Name *name;
    Type *pointer;         /* to this type, once there is one */
    struct Layout *layout; /* the lowering's */
};

typedef struct Location {
    const struct Location *same_as; /* an alias may be defined after its use */
    const Name *file;
    uint32_t line, column;
} Location;

typedef struct {
    Type *type;    /* known for an argument; for a result, set by the lowering */
    void *lowered; /* the lowering's */
    Op *definition, *first_use;
    uint32_t uses;
    bool is_defined;
} Value;

typedef struct {
    Name *name;
    Type *type;
} Parameter;

typedef struct {
    Block *first; /* NULL for the body of a function, until cir_read_body */
    const char *begin, *end;
    Parameter *parameters; /* of such a body */
    size_t parameter_count;
} Region;

typedef struct {
    const char *at; /* of its cir.label; NULL if none has been read */
    void *lowered;  /* the lowering's */
    bool is_addressed;
} Label;

typedef struct {
    char *next, *end;
} Room;

typedef enum {
    ITEM_WORD,      /* `name`, `name(children)` or `name = child` */
    ITEM_ATTRIBUTE, /* `#name<children> : type` */
    ITEM_SYMBOL,
    ITEM_STRING,
    ITEM_NUMBER, /* `length` characters from `at` */
    ITEM_LIST,   /* children in [], () or <> */
    ITEM_BLOCK,  /* a successor, whose children are its arguments */
    ITEM_REGION,
    ITEM_DICTIONARY, /* children in {} */
    ITEM_TYPE,
    ITEM_VALUE,
} ItemKind;

typedef struct Item {
    ItemKind kind;
    union {
        uint32_t length;
        uint32_t owner; /* 1 + the index of the type that a dictionary describes; 0 for the op */
    };
    const char *at;
    struct Item *next, *first;
    Type *type;
    union {
        Name *name;
        Block *block;
        Region *region;
        Value *value;
    };
} Item;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is being declared. */
#define FOR_EACH_ITEM(item, list) for (const Item *item = (list); item; (item) = (item)->next)

struct Op {
    const Name *name;
    const char *at;
    Op *next;
    Item *items;
    Value **operands; /* all that it mentions, in order, even within items */
    Type **types;     /* those outside items, in order */
    uint32_t operand_count, type_count;
    uint32_t input_type_count; /* how many of the types come before an arrow */
    Value *results[2];
    const Location *location;
    Type *type;    /* of the first result; set by the lowering */
    void *lowered; /* the lowering's */
};

struct Block {
    Block *next;
    Op *first, *last;
    Value **arguments;
    uint32_t argument_count;
    const Region *region;
    const char *first_mention;
    bool is_defined;
    struct LoweredBlock *lowered; /* the lowering's */
};

typedef struct {
    const char *text, *end;
    Op *module; /* with the name and attributes; NULL if the text has only its contents */
    Op *symbols;
    bool has_tagged_members;
    VEC(const Name *) files; /* that locations name; may repeat */
    Type *void_type, *bool_type;

    /* After cir_fail. */
    jmp_buf on_failure;
    Buffer error;
    const char *error_at;

    Pool pool;
    Room room, body_room;
    Pool body_pool; /* the first entry is kept from body to body */
    bool is_in_body;
    struct Reader *reader;
    struct NameSlot {
        Name *name;
        uint64_t hash;
    } *names;
    size_t name_count, name_capacity;
} Cir;

/* `text` must be followed by a NUL, and outlive the result. */
Cir *cir_create(const char *text, size_t size);
void cir_destroy(Cir *cir);
/* False on failure. Only operations whose Name has a meaning are accepted. */
bool cir_read(Cir *cir);

/* Reads the body of a cir.func, or fails. It lasts until cir_drop_bodies. */
const Region *cir_read_body(Cir *cir, const Op *function);
void cir_drop_bodies(Cir *cir);

/* Records an error and jumps to `on_failure`. All memory is the pool's, so nothing leaks. */
_Noreturn void cir_fail(Cir *cir, const char *at, const char *format, ...) PRINTF_LIKE(3);
/* Adds "path:line:column: error: ...", with the line and a caret. */
void cir_describe_error(const Cir *cir, const char *path, Buffer *out);

/* Zeroed, and freed with `cir`. */
void *cir_alloc(Cir *cir, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, but after cir_read_body it lasts only as long as the body. */
void *cir_scratch(Cir *cir, size_t count, size_t size) __attribute__((returns_nonnull));
/* VEC_PUSH, for a vector that is freed with `cir`. */
#define CIR_PUSH(cir, vec, ...)                                                                    \
    ((vec).count == (vec).capacity                                                                 \
         ? (void)((vec).items = cir_grow(cir, (vec).items, &(vec).capacity, sizeof(*(vec).items))) \
         : (void)0,                                                                                \
     (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)
void *cir_grow(Cir *cir, const void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

Name *cir_name(Cir *cir, const void *text, size_t length) __attribute__((returns_nonnull));

typedef enum {
    MEMO_LABEL,

    MEMO_INTRINSIC,
    MEMO_FILE,
    MEMO_DEBUG_TYPE,
    MEMO_ATTRIBUTES,
    MEMO_CONSTRUCTED
} Memo;
/* A place, NULL at first, to remember something about a pair of pointers. */
void **cir_memo(Cir *cir, Memo table, const void *first, const void *second);

Label *cir_label(Cir *cir, const Name *function, const Name *label);

/* Incomplete until a definition is read. */
Type *type_record(Cir *cir, Name *name);
Type *type_int(Cir *cir, uint32_t bits, bool is_signed);
Type *type_pointer(Cir *cir, Type *pointee);
Type *type_array(Cir *cir, Type *element, uint64_t count);
Type *type_function(Cir *cir, Type *result, Type *const *parameters, size_t count, bool variadic);

/* The first word with this name in `list`, or in a dictionary in it that describes no type. */
const Item *item_find(const Item *list, const char *word);
const Item *item_of_kind(const Item *list, ItemKind kind);
bool item_is(const Item *item, ItemKind kind, const char *name);
size_t item_count(const Item *list);

#endif
