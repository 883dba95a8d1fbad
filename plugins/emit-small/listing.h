/* x86-64 assembly as LLVM prints it, held line by line so that it can be made smaller.
 *
 * The passes edit lines in place and leave the encoding to the assembler. So a wrong size or offset
 * here can cost bytes, but cannot change what the code does. They touch only what LLVM generated
 * for functions in the usual sections: nothing in a function that has inline assembly. */
#ifndef MTLC_LISTING_H
#define MTLC_LISTING_H

#include "base.h"

#include <llvm-c/TargetMachine.h>

#define NOWHERE SIZE_MAX

/* The sizes of a call or a long jump, and of a short jump, which reaches this far either way. */
enum { FAR_BYTES = 5, NEAR_BYTES = 2, NEAR_REACH = 125 };

typedef enum {
    LINE_GONE,
    LINE_OTHER, /* a directive, or anything outside the functions that may be changed */
    LINE_NOTE,  /* for debuggers only, so it may slip by a few instructions */
    LINE_LABEL,
    LINE_FRAME, /* .cfi_ */
    LINE_CODE,
} LineKind;

typedef struct {
    const char *text; /* without indentation and comment */
    LineKind kind;
    bool is_target;     /* it gets the label that line_label() gives */
    bool never_returns; /* it calls a function that does not */
    unsigned size;
    size_t offset;
} Line;

typedef VEC(Line) Lines;

typedef struct {
    size_t first, end; /* lines */
    bool in_text;      /* in the one section called .text */
    bool has_frames;   /* it has unwind information */
    bool is_fragments; /* it holds what was outlined */
} Routine;

/* Numbers for texts, from 0. Start it at {0}. */
typedef struct {
    Map numbers;
    Strings texts;
} Names;

typedef struct {
    Pool pool;
    Lines lines;
    VEC(Routine) routines; /* those that may be changed, in order */
    Names confined;        /* local symbols in comdats, which other sections may not refer to */
    bool has_debug_info;
    LLVMTargetMachineRef machine;
} Listing;

#define FOR_EACH_LINE(line, listing, routine)                                                      \
    for (Line * (line) = (listing)->lines.items + (routine)->first;                                \
         (line) < (listing)->lines.items + (routine)->end; (line)++)

/* ---- listing.c ------------------------------------------------------------------------------ */

/* The text must last as long as `names`. */
size_t names_add(Names *names, const char *text);
/* NOWHERE if it was never added. */
size_t names_find(const Names *names, const char *text, size_t length);
void names_destroy(Names *names);

void listing_read(Listing *listing, const char *text, size_t size);
void listing_add(Listing *listing, LineKind kind, const char *text);
Buffer listing_print(const Listing *listing);
void listing_destroy(Listing *listing);
const char *line_label(Listing *listing, Line *line);

/* ---- instruction.c -------------------------------------------------------------------------- */

typedef enum {
    ROLE_FIXED, /* it must stay where it is */
    ROLE_PLAIN, /* it does the same anywhere, given the same stack pointer */
    ROLE_STACK, /* so does this, but it changes the stack pointer */
    ROLE_CALL,
    ROLE_JUMP, /* direct; perhaps conditional, and perhaps out of the function */
    ROLE_RETURN,
} Role;

size_t mnemonic_length(const char *text);
/* Whether the mnemonic is one of the space-separated `words`. */
bool mnemonic_is(const char *text, const char *words);
const char *operands_of(const char *text);
/* The next symbol in the operands from `at` on, or NULL. */
const char *next_symbol(const char *at, size_t *length);
Role role_of(const Listing *listing, const Line *line);
/* The nearest line of code before or after, or NULL if anything but notes and frames is between. */
Line *code_beside(const Listing *listing, const Line *line, int direction);
/* The pop, if this line pushes a small constant that is popped at once. */
Line *pop_of_constant(const Listing *listing, const Line *line);

/* What an unwinder would be told at an instruction. */
typedef struct {
    bool by_rbp;
    long long offset;
    uint64_t saves; /* a hash of the rules for registers, in the order that they were given */
} Frame;

/* Obeys a frame directive. False for one that this cannot follow. */
bool frame_follow(Frame *frame, const char *text);

/* ---- layout.c ------------------------------------------------------------------------------- */

/* Asks the assembler for the size of each instruction that has none. False if it fails. */
bool listing_measure(Listing *listing);
/* Sets offsets, and the sizes of jumps. Lines in different sections come out far apart. */
void listing_lay_out(Listing *listing);

/* ---- The passes ----------------------------------------------------------------------------- */

/* `keep_rbp` for code in which that register may hold nothing but a frame's address. */
void registers_rename(Listing *listing, bool keep_rbp);
/* Gives how many fragments it made. They refer to no symbol unless `with_symbols`. */
size_t outline(Listing *listing, bool with_symbols);
/* It moves lines, so it comes before any line is a target. */
void blocks_arrange(Listing *listing);
void exits_share(Listing *listing);
void jumps_relay(Listing *listing);

/* ---- ordinary.c ----------------------------------------------------------------------------- */

/* Whether the passes' assumptions hold for the code that a module will become. */
bool module_is_ordinary(LLVMModuleRef ir);
bool module_reserves_rbp(LLVMModuleRef ir);
void listing_mark_dead_ends(Listing *listing, LLVMModuleRef ir);

#endif
