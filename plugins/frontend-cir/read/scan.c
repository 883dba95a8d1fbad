/* Tokens. */
#include "reader.h"

const bool word_characters[256] = {
    ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true,
    ['_'] = true,         ['$'] = true,         ['.'] = true,
};

const char *skip_comments(const char *at) {
    for (;;) {
        while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
            at++;
        if (at[0] != '/' || at[1] != '/')
            return at;
        at += strcspn(at, "\n\r");
    }
}

void expected(Reader *reader, const char *what) {
    peek(reader);
    if (reader->at == reader->cir->end)
        cir_fail(reader->cir, reader->at, "expected %s, but the file ends here", what);
    cir_fail(reader->cir, reader->at, "expected %s", what);
}

void expect(Reader *reader, char c) {
    if (!accept(reader, c))
        expected(reader, (char[]){'\'', c, '\'', '\0'});
}

void descend(Reader *reader) {
    if (++reader->depth > CIR_NESTING_LIMIT)
        cir_fail(reader->cir, reader->at, "nested more than %d deep", CIR_NESTING_LIMIT);
}

Name *read_name(Reader *reader) {
    const char *start = reader->at;
    reader->at = name_end(start);
    if (reader->at == start + 1 && !is_word_start(*start))
        expected(reader, "a name");
    return cir_name(reader->cir, start, (size_t)(reader->at - start));
}

static int hex_digit(char c) {
    if (is_digit(c))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* After the backslash. */
static char read_escape(Reader *reader) {
    const char *at = reader->at++;
    if (*at == '\\' || *at == '"')
        return *at;
    if (*at == 'n' || *at == 't')
        return *at == 'n' ? '\n' : '\t';
    if (hex_digit(at[0]) < 0 || hex_digit(at[1]) < 0)
        cir_fail(reader->cir, at - 1, "unknown escape in a string");
    reader->at++;
    return (char)(16 * hex_digit(at[0]) + hex_digit(at[1]));
}

Name *read_string(Reader *reader) {
    expect(reader, '"');
    const char *start = reader->at, *end = start + strcspn(start, "\"\\\n");
    if (*end == '"') {
        reader->at = end + 1;
        return cir_name(reader->cir, start, (size_t)(end - start));
    }
    reader->bytes.count = 0;
    for (char c; (c = *reader->at++) != '"';) {
        if (!c || c == '\n')
            cir_fail(reader->cir, start - 1, "this string does not end");
        if (c == '\\')
            c = read_escape(reader);
        CIR_PUSH(reader->cir, reader->bytes, c);
    }
    return cir_name(reader->cir, reader->bytes.items, reader->bytes.count);
}

uint64_t read_count(Reader *reader, uint64_t limit) {
    if (!is_digit(peek(reader)))
        expected(reader, "a number");
    const char *start = reader->at;
    uint64_t count = 0;
    while (is_digit(*reader->at)) {
        count = 10 * count + (uint64_t)(*reader->at++ - '0');
        if (count > limit)
            cir_fail(reader->cir, start, "this number is over the limit of %llu",
                     (unsigned long long)limit);
    }
    return count;
}

void skip_brackets(Reader *reader) {
    size_t open = 0;
    do {
        char c = peek(reader);
        if (!c)
            expected(reader, "a closing bracket");
        if (c == '"') {
            read_string(reader);
            continue;
        }
        open += c == '<' || c == '(' || c == '[' || c == '{';
        open -= c == '>' || c == ')' || c == ']' || c == '}';
        reader->at += c == '-' && reader->at[1] == '>' ? 2 : 1;
    } while (open);
}
