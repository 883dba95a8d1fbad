/* The reader: one pass over the text, with no recursion and no limit on a line's length.
 *
 * No word is reserved. What follows a line's first word decides: `return = 1` is an assignment. */
#include "program.h"

#include <string.h>

/* How much of a line a message shows on each side of the mistake. */
#define SHOWN_BYTES 60

typedef struct {
    const char *at, *end;
    const char *line_start;
    uint32_t line;
    VEC(Statement) statements;
    VEC(char *) names;
    Map by_hash; /* from a name's hash to its index; on a clash, the next number serves */
    const char *path;
    Buffer *error;
} Reader;

static bool ends_line(const Reader *reader, const char *at) {
    return at == reader->end || *at == '\n' || *at == '\r';
}

static bool fail(Reader *reader, const char *message) {
    if (!ends_line(reader, reader->at) && (*reader->at < ' ' || *reader->at > '~'))
        message = "outside a comment, only the printable characters of ASCII are allowed";
    size_t column = (size_t)(reader->at - reader->line_start);
    buffer_printf(reader->error, "%s:%u:%zu: error: %s\n  ", reader->path, reader->line, column + 1,
                  message);
    size_t before = column < SHOWN_BYTES ? column : SHOWN_BYTES;
    for (const char *at = reader->at - before;
         at - reader->at < SHOWN_BYTES && !ends_line(reader, at); at++)
        buffer_add(reader->error, *at == '\t' ? " " : *at < ' ' || *at > '~' ? "?" : at, 1);
    buffer_printf(reader->error, "\n  %*s^\n", (int)before, "");
    return false;
}

static void skip_blanks(Reader *reader) {
    while (*reader->at == ' ' || *reader->at == '\t' || *reader->at == '\f' || *reader->at == '\v')
        reader->at++;
}

static bool at_statement_end(Reader *reader) {
    skip_blanks(reader);
    return ends_line(reader, reader->at) || *reader->at == '#';
}

static bool take_symbol(Reader *reader, const char *symbol) {
    skip_blanks(reader);
    bool found = text_starts_with(reader->at, symbol);
    reader->at += found ? strlen(symbol) : 0;
    return found;
}

static bool take_word(Reader *reader, const char *word) {
    skip_blanks(reader);
    return name_length(reader->at) == strlen(word) && take_symbol(reader, word);
}

static uint32_t intern(Reader *reader, const char *name, size_t length) {
    for (uint64_t hash = hash_bytes(0, name, length);; hash += 2) {
        const void *key = map_key_of(hash);
        size_t index = map_get(&reader->by_hash, key);
        if (index >= reader->names.count) {
            map_put(&reader->by_hash, key, reader->names.count);
            VEC_PUSH(reader->names, memcpy(mem_alloc(length + 1, 1), name, length));
            return (uint32_t)reader->names.count - 1;
        }
        const char *known = reader->names.items[index];
        if (strncmp(known, name, length) == 0 && !known[length])
            return (uint32_t)index;
    }
}

/* name = [A-Za-z_][A-Za-z_0-9]* */
static bool read_name(Reader *reader, const char *complaint, uint32_t *name) {
    skip_blanks(reader);
    size_t length = name_length(reader->at);
    if (!length)
        return fail(reader, complaint);
    *name = intern(reader, reader->at, length);
    reader->at += length;
    return true;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* operand = name | "-"? [0-9]+ */
static bool read_operand(Reader *reader, Operand *operand) {
    skip_blanks(reader);
    operand->is_variable = !is_digit(reader->at[*reader->at == '-']);
    if (operand->is_variable)
        return read_name(reader, "expected a variable or a number", (uint32_t *)&operand->value);
    char *end = NULL;
    long long number = strtoll(reader->at, &end, 10);
    if (name_length(end))
        return fail(reader, "a number has only decimal digits, and a name cannot start with one");
    if (number < INT32_MIN || number > INT32_MAX)
        return fail(reader, "the number does not fit in 32 signed bits");
    operand->value = (int32_t)number;
    reader->at = end;
    return true;
}

/* assignment = name "=" operand (operator operand)? */
static bool read_assignment(Reader *reader, Statement *statement) {
    statement->op = MTLC_TAC_COPY;
    if (!read_operand(reader, &statement->operands[0]) || at_statement_end(reader))
        return !reader->error->size;
    /* Backward, so that <= is tried before <. */
    for (statement->op = MTLC_TAC_GREATER_EQUAL; op_symbol(statement->op); statement->op--)
        if (take_symbol(reader, op_symbol(statement->op)))
            return read_operand(reader, &statement->operands[1]);
    return fail(reader, "expected one of + - * / == != < <= > >=, or the end of the line");
}

/* jump = ("if" operand)? "goto" name */
static bool read_jump(Reader *reader, Statement *statement) {
    statement->op = take_word(reader, "if") ? MTLC_TAC_IF : MTLC_TAC_GOTO;
    if (statement->op == MTLC_TAC_IF && !read_operand(reader, &statement->operands[0]))
        return false;
    if (!take_word(reader, "goto"))
        return fail(reader, statement->op == MTLC_TAC_IF
                                ? "expected 'goto'"
                                : "expected a label, an assignment, 'if', 'goto' or 'return'");
    return read_name(reader, "expected a label", &statement->name);
}

/* statement = name ":" | assignment | "return" operand | jump */
static bool read_statement(Reader *reader, Statement *statement) {
    const char *start = reader->at;
    size_t length = name_length(start);
    reader->at += length;
    bool is_label = length && take_symbol(reader, ":");
    if (is_label || (length && take_symbol(reader, "="))) {
        statement->name = intern(reader, start, length);
        return is_label || read_assignment(reader, statement);
    }
    reader->at = start;
    if (!take_word(reader, "return"))
        return read_jump(reader, statement);
    statement->op = MTLC_TAC_RETURN;
    return read_operand(reader, &statement->operands[0]);
}

static void next_line(Reader *reader) {
    while (!ends_line(reader, reader->at))
        reader->at++;
    reader->at += text_starts_with(reader->at, "\r\n") ? 2 : reader->at < reader->end;
    reader->line_start = reader->at;
    reader->line++;
}

/* line = statement? ("#" anything)? */
static bool read_lines(Reader *reader, bool numbered) {
    for (; reader->at < reader->end; next_line(reader)) {
        if (at_statement_end(reader))
            continue;
        Statement statement = {.op = MTLC_TAC_LABEL, .line = reader->line};
        if (!read_statement(reader, &statement))
            return false;
        if (!at_statement_end(reader))
            return fail(reader, "expected the end of the line; each statement has one to itself");
        if (numbered && *reader->at == '#' && is_digit(reader->at[1]))
            statement.line = (uint32_t)strtoul(reader->at + 1, NULL, 10);
        VEC_PUSH(reader->statements, statement);
    }
    return true;
}

/* Points at the label in a statement, which is its first name or its last. */
static bool fail_at_label(Reader *reader, MtlcBytes text, const Statement *statement,
                          const char *message) {
    reader->at = reader->line_start = text.data;
    for (reader->line = 1; reader->line < statement->line && reader->at < reader->end;)
        next_line(reader);
    skip_blanks(reader);
    if (op_jumps(statement->op) && read_jump(reader, &(Statement){0}))
        reader->at -= strlen(reader->names.items[statement->name]);
    return fail(reader, message);
}

MtlcTac *tac_read(const char *path, MtlcBytes text, bool numbered, Buffer *error) {
    Reader reader = {.at = text.data,
                     .end = text.data + text.size,
                     .line_start = text.data,
                     .line = 1,
                     .path = path,
                     .error = error};
    bool ok = read_lines(&reader, numbered);
    MtlcTac *tac = mem_alloc(1, sizeof(*tac));
    *tac = (MtlcTac){reader.statements.items, (uint32_t)reader.statements.count, reader.names.items,
                     (uint32_t)reader.names.count};
    Buffer why = {0};
    uint32_t fault = ok ? tac_find_fault(tac, &why) : NONE;
    if (fault != NONE && numbered)
        ok = fail(&reader, why.data);
    else if (fault < tac->count && tac->name_count)
        ok = fail_at_label(&reader, text, &tac->statements[fault], why.data);
    free(why.data);
    free(reader.by_hash.slots);
    if (ok)
        return tac;
    tac_destroy(tac);
    return NULL;
}
