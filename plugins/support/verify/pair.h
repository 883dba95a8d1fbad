/* What is known of the two functions before any run, and what one run learns for the next. */
#ifndef MTLC_VERIFY_PAIR_H
#define MTLC_VERIFY_PAIR_H

#include "ir.h"
#include "read_shim.h"
#include "solver.h"
#include "verify.h"

#include <llvm-c/Target.h>

enum { SOURCE, TARGET };

/* ---- Attributes and metadata (facts.c) ------------------------------------------------------ */

/* Promises, each of which makes more behaviour undefined. */
enum {
    NO_UNDEF = 1 << 0,
    NO_NULL = 1 << 1,
    NO_READ = 1 << 2,
    NO_WRITE = 1 << 3,
    NO_CAPTURE = 1 << 4,
    NO_ALIAS = 1 << 5,
    NO_FREE = 1 << 6,
    NO_UNWIND = 1 << 7,
    NO_RETURN = 1 << 8,
    NO_SYNC = 1 << 9,
    NO_RECURSE = 1 << 10,
    NO_CALLBACK = 1 << 11,
    WILL_RETURN = 1 << 12,
    RETURNED = 1 << 13,
    WRITABLE = 1 << 14,
    SPECULATABLE = 1 << 15,
    NO_STACK = 1 << 16, /* a tail call, which touches none of the caller's locals */
};

/* Marks that change what IR means in ways that are not modelled. */
enum { ODD_FLOATS = 1 << 0, ODD_NULL = 1 << 1, ODD_MEMORY = 1 << 2, ODD_CALLEE = 1 << 3 };

/* The bits of LLVM's `memory` attribute. */
enum {
    READS_ARGUMENTS = 1 << 0,
    WRITES_ARGUMENTS = 1 << 1,
    READS_OTHER = 1 << 6,
    WRITES_OTHER = 1 << 7,
    READS_ERRNO = 1 << 4,
    WRITES_ERRNO = 1 << 5,
    READS_INACCESSIBLE = 1 << 2,
    TOUCHES_INACCESSIBLE = 3 << 2,
    READS_ANY = 0x555,
    WRITES_ANY = 0xaaa,
};

#define MAX_UNMODELLED 6

typedef struct {
    unsigned count;
    Word bounds[8];
} Range;

/* Of a function or call, or of one value that goes in or out of it, or of an access. */
typedef struct {
    unsigned claims, oddities;
    unsigned denied; /* memory effects */
    unsigned banned_classes;
    uint64_t align, bytes, bytes_or_null;
    uint64_t allocation; /* `allocsize`, plus 1 */
    bool by_value;
    uint64_t abi; /* a hash of all that both sides must spell alike */
    /* Hashes of promises that are not modelled: the target may make only those of the source. */
    uint64_t unmodelled[MAX_UNMODELLED];
    unsigned unmodelled_count;
    Range ranges[3];
    unsigned range_count;
    const void *tag, *field_tags; /* !tbaa and !tbaa.struct */
} Facts;

typedef struct {
    uint64_t whole, type; /* `type` is 0 if it may alias anything */
    bool has_path;
} TagHashes;

typedef struct {
    Facts whole, result;
    Facts *parameters;
    LLVMValueRef callee;   /* where the call names a function of its own type */
    const char *intrinsic; /* after "llvm." */
    bool library, no_builtin;
    bool bare;            /* the call has no attributes of its own */
    uint64_t adds_claims; /* a hash of what a call promises about memory beyond its callee */
    bool redeclared;      /* the callee's attributes differ between the modules */
} Signature;

/* ---- Types (value.c) ------------------------------------------------------------------------ */

typedef enum { KIND_INTEGER, KIND_POINTER, KIND_FLOAT, KIND_ODD_FLOAT } Kind;

typedef struct {
    uint8_t kind, width, format;
    bool is_limb; /* of an integer that is too wide for one term */
} Leaf;

enum { LIMB = 64, MAX_WIDE = 1024 };

/* A value is the flat list of its scalars. */
typedef struct {
    size_t count;
    Leaf leaves[];
} Shape;

/* ---- Objects in memory (object.c) ----------------------------------------------------------- */

/* A pointer's provenance is its object's number, under the number of the parameter that it is based
 * on. Object 0 is no object. A number that is not in the table is some object of the caller's. */
enum {
    OBJECT_BITS = 16,
    PROVENANCE_BITS = 24,
    OBJECT_FRESH = 1 << 14, /* out of reach of the pointers that the function starts with */
    OBJECT_WILD = 0xffff,   /* in bytes that were stored as numbers */
    FIRST_OBJECT = 0x1357,  /* far from the numbers that the solver likes to pick */
    MAX_OBJECTS = 1 << 13,
};

typedef enum { OBJECT_GLOBAL, OBJECT_LOCAL, OBJECT_HEAP, OBJECT_UNALIASED } ObjectKind;

typedef struct {
    ObjectKind kind;
    unsigned id;
    const char *name;
    uint64_t size, align;
    bool exact; /* otherwise `size` is the least */
    /* Globals. `contents` is set where the initializer is sure to be the one that is linked. */
    LLVMValueRef contents[2];
    uint64_t contents_hash[2];
    bool constant[2], missing[2], internal, mergeable, unlike;
    /* Locals. One of the source's that escapes shares its number with one of the target's. */
    int side;
    uint64_t birth; /* of an allocation: the key of its event */
    bool allocated; /* by malloc */
    bool scoped, escapes, paired;
} Object;

typedef struct {
    LLVMValueRef functions[2];
    LLVMModuleRef modules[2];
    VerifyOptions options;
    LLVMTargetDataRef layout;
    unsigned pointer_width;
    bool big_endian, has_loops, source_freezes, target_allocates;
    bool target_fuses, target_may_fuse; /* it calls fma, or fmuladd */
    bool has_wide;                      /* integers, in one of the two functions themselves */
    bool exposes_lists;                 /* of variadic arguments */
    bool null_is_valid;                 /* then object 0 is a real one, at address 0 */
    bool inlines;                       /* so proofs must enter callees */
    unsigned approximates;              /* the flags such as reassoc that the target has anywhere */
    Solver *solver;

    Pool pool;
    Map cache; /* from a type, function or instruction to what was worked out for it */
    Map flows, inlined, globals, sites, site_objects;
    VEC(Object *) objects;
    VEC(Word) constants;    /* of both functions, as likely inputs */
    uint64_t undef_excused; /* a bit for each parameter that the source cannot bear to be undef */
    bool learnt;            /* that, or that two locals are one, so the run must start again */
} Pair;

static inline void *cache_get(const Map *map, const void *key) {
    size_t found = map_get(map, key);
    return found == MAP_ABSENT ? NULL : (void *)found; // NOLINT(performance-no-int-to-ptr)
}

static inline void *cache_put(Map *map, const void *key, void *value) {
    map_put(map, key, (size_t)value);
    return value;
}

/* A hash as the key of a Map. */
static inline const void *as_key(uint64_t hash) {
    return (const void *)(uintptr_t)(hash ? hash : 1); // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t hash_with(uint64_t hash, uint64_t value) {
    for (int round = 0; round < 2; round++) {
        hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U + 0x9e3779b97f4a7c15U;
        hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU + (round ? 0 : value);
    }
    return hash ^ hash >> 31;
}

void survey_function(Pair *pair, int side);

/* Of a function, or of a call together with the function that it names. */
const Signature *signature_of(Pair *pair, LLVMValueRef holder);
/* Of a load or a store. */
const Facts *access_facts(Pair *pair, LLVMValueRef instruction);
const TagHashes *tag_hashes(Pair *pair, const void *tag);
bool facts_cover(const Facts *source, const Facts *target);

#endif
