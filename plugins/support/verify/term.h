/* Terms: the language in which every operation's meaning is written once. Over constants they fold,
 * which makes the interpreter; over unknowns they are what the solver sees.
 *
 * Terms are hash-consed, so equal pointers mean equal values, and every constructor normalises, so
 * that most rewrites of a program leave its terms as they were. A term of width 1 is a truth value,
 * held as a decision diagram over its atoms. A term of width 0 is a state of memory. */
#ifndef MTLC_VERIFY_TERM_H
#define MTLC_VERIFY_TERM_H

#include "base.h"
#include "float_shim.h"

#include <assert.h>
#include <setjmp.h>

#define MAX_WIDTH 128

typedef enum {
    OP_CONST,
    OP_INPUT,  /* the unknown function `value` of the arguments; an oracle may answer for it */
    OP_RECORD, /* the same, but only ever taken apart again */
    OP_CHOICE, /* a value that the program is free to pick; the argument says what for */
    OP_BRANCH, /* atom ? high : low, where both have only newer atoms */
    OP_ITE,
    OP_SUM, /* of the arguments and `value` */
    OP_MUL,
    OP_UDIV,
    OP_UREM,
    OP_SDIV,
    OP_SREM,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHL,
    OP_LSHR,
    OP_ASHR,
    OP_EQ,
    OP_ULT,
    OP_SLT,
    OP_UMUL_WRAPS,
    OP_SMUL_WRAPS,
    OP_CONCAT,  /* lowest part first */
    OP_EXTRACT, /* from bit `value` */
    OP_SEXT,
    OP_FLOAT, /* `value` holds a FloatOp */
} Op;

/* What a term has somewhere inside. */
enum {
    HAS_INPUT = 1 << 0,
    HAS_CHOICE = 1 << 1,
    HAS_UNDEF = 1 << 2,      /* a choice that is made afresh at each use */
    HAS_OWN_CHOICE = 1 << 3, /* a choice of the source's that the target does not share */
    HAS_BLANK = 1 << 4,      /* memory that may be uninitialised */
    HAS_FLOAT = 1 << 5,
    HAS_MEMORY = 1 << 6, /* only in states of memory themselves */
    HAS_LOOSE = 1 << 7,  /* an input that is taken to be plain, though it may be undef */
};

typedef struct Terms Terms;
typedef struct Node *Term;

struct Node {
    Word value;
    Word max; /* no value of the term is above this, read as unsigned */
    Terms *terms;
    Term negation; /* of a truth value; of a wider term, "none of the constants compared so far" */
    Term link;     /* an input's answer, or a comparison with what it excludes */
    Term image;    /* under the walk that set `mark` */
    void *note;    /* for whoever made a record */
    uint32_t id, hash, mark;
    uint16_t count, depth;
    uint8_t op, width, has;
    uint8_t loose; /* for such an input itself: its origin, plus 1 */
    bool low;      /* a truth value's result when every atom is false */
    bool table;    /* a constant, or a choice among constants */
    Term args[];
};

typedef VEC(Term) TermList;

/* Answers for an input whose arguments are constants. */
typedef Word Oracle(void *context, Term input);

struct Terms {
    Term yes, no;
    Oracle *oracle;
    void *oracle_context;
    jmp_buf *escape;
    char why[200];
    size_t work, work_limit;

    Pool pool;
    char *spare;
    size_t spare_size;
    Term *slots;
    struct Memo {
        Term a, b, c, result;
        unsigned key;
    } *memos;
    size_t count, capacity;
    uint32_t mark;
    long fuel;
};

Terms *terms_create(size_t work_limit);
void terms_destroy(Terms *terms);
/* Zeroed memory that lasts as long as the terms. */
void *terms_alloc(Terms *terms, size_t count, size_t size) __attribute__((returns_nonnull));
/* Terms may be made only inside `work`. False if it gave up, and then `why` says why. */
bool terms_try(Terms *terms, void (*work)(void *context), void *context);
_Noreturn void terms_give_up(Terms *terms, const char *format, ...) PRINTF_LIKE(2);
void terms_spend(Terms *terms, size_t work);

/* A cache that may forget. Keys below MEMO_FREE belong to the constructors. */
enum { MEMO_FREE = 1 << 20 };
Term memo_get(unsigned key, Term a, Term b, Term c);
Term memo_put(unsigned key, Term a, Term b, Term c, Term result);

/* The node as it is given, with no simplification. */
Term term_node(Terms *terms, Op op, unsigned width, Word value, const Term *args, size_t count);
Term term_const(Terms *terms, unsigned width, Word value);
Term term_input(Terms *terms, uint64_t name, unsigned width, const Term *args, size_t count);
Term term_choice(Term origin, unsigned width, unsigned occurrence, unsigned has);

/* `TERMS(a, b)` is an array and its length, as two arguments. */
#define TERMS(...) (const Term[]){__VA_ARGS__}, COUNT_OF(((const Term[]){__VA_ARGS__}))

/* Rewrites the terms in place. `replace` is offered each input and choice that has a bit of `has`,
 * once, with its arguments rewritten; or for HAS_LOOSE each loose leaf. It may not start another
 * walk. */
typedef Term TermReplacer(void *context, Term leaf);
void term_replace(Term *roots, size_t count, unsigned has, TermReplacer *replace, void *context);
/* Adds the distinct subterms with this `op` among those that have a bit of `has`. */
void term_collect(const Term *roots, size_t count, Op op, unsigned has, TermList *found);

static inline Word word_mask(unsigned width) {
    return width >= MAX_WIDTH ? ~(Word)0 : ((Word)1 << width) - 1;
}
static inline Word word_sign(unsigned width) {
    return word_mask(width) ^ (word_mask(width) >> 1);
}
static inline __int128 word_signed(Word value, unsigned width) {
    return (__int128)(value & word_sign(width) ? value | ~word_mask(width) : value);
}
/* The number of bits up to the highest that is set. */
unsigned word_length(Word value);

static inline bool is_const(Term term) {
    return term->op == OP_CONST;
}
static inline bool is_value(Term term, Word value) {
    return is_const(term) && term->value == value;
}
static inline bool is_true(Term term) {
    return term == term->terms->yes;
}
static inline bool is_false(Term term) {
    return term == term->terms->no;
}
/* A constant as wide as `like`. */
static inline Term bv_like(Term like, Word value) {
    return term_const(like->terms, like->width, value);
}

/* ---- Truth values (logic.c) ----------------------------------------------------------------- */

Term bool_not(Term a);
Term bool_and(Term a, Term b);
Term bool_or(Term a, Term b);
Term bool_xor(Term a, Term b);
/* True only if the atoms alone show it. */
bool bool_implies(Term a, Term b);
void bool_atoms(Term a, TermList *atoms);
/* Adds the distinct terms among which a tree of term_ite() chooses. */
void term_cases(Term term, TermList *cases);
Term term_ite(Term condition, Term then, Term otherwise);
/* A term that equals `term` wherever `care` holds, and depends on nothing else that it did. */
Term term_focus(Term term, Term care);

/* ---- Bit vectors (bits.c, arithmetic.c). Division by zero is as in SMT-LIB. ----------------- */

Term bv_extract(Term a, unsigned low, unsigned width);
Term bv_concat(const Term *parts, size_t count);
/* These truncate where `width` is the smaller. */
Term bv_zext(Term a, unsigned width);
Term bv_sext(Term a, unsigned width);
Term bv_sign(Term a);
Term bv_not(Term a);
Term bv_bitwise(Op op, Term a, Term b);
Term bv_shift(Op op, Term a, Term amount);

Term bv_add(Term a, Term b);
Term bv_sub(Term a, Term b);
Term bv_mul(Term a, Term b);
Term bv_offset(Term a, Word by);
Term bv_eq(Term a, Term b);
Term bv_ne(Term a, Term b);
Term bv_is(Term a, Word value);
Term bv_ult(Term a, Term b);
Term bv_ule(Term a, Term b);
Term bv_slt(Term a, Term b);
/* Any operation from OP_SUM to OP_SMUL_WRAPS. */
Term bv_binary(Op op, Term a, Term b);
/* Every NaN that this gives is the positive quiet one with no payload. */
Term bv_float(FloatOp op, unsigned width, const Term *args, size_t count);

/* For the constructors: the operation on each entry, if one operand is a table and the other a
 * constant; otherwise NULL. */
Term bv_over_table(Op op, Term a, Term b);

#endif
