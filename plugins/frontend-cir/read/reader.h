/* The reader's state and its scanner. The NUL after the text stops every loop. */
#ifndef MTLC_CIR_READER_H
#define MTLC_CIR_READER_H

#include "cir.h"

#include <string.h>

typedef struct {
    Name *name;
    void *before;
} Shadowed;

typedef struct {
    Value *value;
    const char *at;
} EarlyUse;

typedef struct Reader {
    Cir *cir;
    const char *at;
    unsigned depth;
    Op *op;               /* the innermost one being read */
    Region *region;       /* likewise */
    const Name *function; /* whose body is being read */
    const Name *func_op, *try_op, *label_op;
    VEC(Location *) location_pages;

    /* Stacks: each nested thing being read owns the entries above those it found. */
    VEC(Value *) operands;
    VEC(Value *) arguments;
    VEC(Type *) types;
    VEC(Member) members;
    VEC(Shadowed) shadowed;
    VEC(EarlyUse) early_uses;
    VEC(char) bytes;
} Reader;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_word_start(char c) {
    return (unsigned char)((c | 0x20) - 'a') < 26 || c == '_';
}

extern const bool word_characters[256];

static inline const char *word_end(const char *at) {
    while (word_characters[(unsigned char)*at])
        at++;
    return at;
}

/* Of a word, or of a sigil and a name, which may also hold hyphens. */
static inline const char *name_end(const char *start) {
    const char *end = word_end(start + 1);
    while (*end == '-' && end[1] != '>' && !is_word_start(*start))
        end = word_end(end + 1);
    return end;
}

const char *skip_comments(const char *at);

static inline const char *skip_space(const char *at) {
    while (*at == ' ')
        at++;
    return (unsigned char)*at < ' ' || *at == '/' ? skip_comments(at) : at;
}

/* Moves to the next token and returns its first character. */
static inline char peek(Reader *reader) {
    reader->at = skip_space(reader->at);
    return *reader->at;
}

static inline bool accept(Reader *reader, char c) {
    if (peek(reader) != c)
        return false;
    reader->at++;
    return true;
}

/* For a short literal, which the compiler unrolls. */
static inline bool starts_with(const char *at, const char *prefix) {
    for (size_t i = 0; i < strlen(prefix); i++)
        if (at[i] != prefix[i])
            return false;
    return true;
}

static inline bool is_word(const char *at, const char *word) {
    return starts_with(at, word) && !word_characters[(unsigned char)at[strlen(word)]];
}

static inline bool starts_location_alias(const char *at) {
    return starts_with(at, "#loc");
}

static inline bool accept_word(Reader *reader, const char *word) {
    peek(reader);
    if (!is_word(reader->at, word))
        return false;
    reader->at += strlen(word);
    return true;
}

_Noreturn void expected(Reader *reader, const char *what);
void expect(Reader *reader, char c);
/* Counts a level of nesting. The caller lowers `depth` again. */
void descend(Reader *reader);
/* A word, or a sigil and a word. */
Name *read_name(Reader *reader);
Name *read_string(Reader *reader);
uint64_t read_count(Reader *reader, uint64_t limit);
/* From an opening bracket to just after its partner. */
void skip_brackets(Reader *reader);

bool starts_type(const char *at);
Type *read_type(Reader *reader);

Item *read_item(Reader *reader);
Location *read_location_alias(Reader *reader);
/* After the word `loc`. */
void read_location(Reader *reader, Location *location);
const Location *read_optional_location(Reader *reader);

/* Also adds it to the operation's operands. */
Value *read_operand(Reader *reader);
Block *read_successor(Reader *reader);

#endif
