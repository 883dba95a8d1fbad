/* Parses Pebble and calls the builder as it goes, with no tree in between. Every value is a 64-bit
 * integer. An array or a string is its address, and a[i] is the i-th integer from there.
 *
 * After an error the scanner gives only END, so each rule ends by itself. */
#include "pebble.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define WORD mtlc_type_scalar(MTLC_TYPE_INT64)
enum { MAX_TOKEN = 256, MAX_ARGUMENTS = 16, MAX_NAMES = 256, MAX_DEPTH = 200 };

typedef enum { END, NAME, NUMBER, STRING, SIGN } TokenKind;

typedef struct {
    TokenKind kind;
    char text[MAX_TOKEN];
    long long number;
    unsigned line, column;
} Token;

typedef struct {
    char name[MAX_TOKEN];
    MtlcValue storage;
} Variable;

typedef struct {
    FILE *file;
    const char *path;
    int next; /* the character after the token */
    unsigned line, column;
    Token token;
    bool lines, failed;
    MtlcDiagHandler report;
    void *user_data;

    MtlcBuilder *builder;
    MtlcFn *fn;
    MtlcLabel loop_end;
    Variable variables[MAX_NAMES];
    int variable_count, local_count, depth;
} Parser;

static void fail_at(Parser *p, const Token *token, const char *what, const char *detail) {
    char message[1024];
    snprintf(message, sizeof(message), "%s:%u:%u: error: %s%s", p->path, token->line, token->column,
             what, detail);
    if (!p->failed && mtlc_builder_ok(p->builder))
        p->report(p->user_data, MTLC_DIAG_ERROR, message);
    p->failed = true;
    p->token.kind = END;
}

static void fail(Parser *p, const char *what, const char *detail) {
    fail_at(p, &p->token, what, detail);
}

/* ---- Tokens --------------------------------------------------------------------------------- */

static int take(Parser *p) {
    int taken = p->next;
    p->line += taken == '\n';
    p->column = taken == '\n' ? 1 : p->column + 1;
    p->next = taken == EOF ? EOF : getc(p->file);
    return taken;
}

static bool is_in(int character, const char *set) {
    return character > 0 && strchr(set, character);
}

static void append(Parser *p, int character) {
    size_t length = strlen(p->token.text);
    if (length + 1 < MAX_TOKEN)
        p->token.text[length] = (char)character;
    else
        fail(p, "this token is too long", "");
}

static void scan_string(Parser *p) {
    for (take(p); p->next != '"' && !p->failed;) {
        int character = take(p);
        if (character == '\\')
            character = p->next == 'n' ? (take(p), '\n') : take(p);
        else if (character == '\n' || character == EOF)
            fail(p, "this string does not end", "");
        append(p, character);
    }
    take(p);
}

static void scan_number(Parser *p) {
    char *end = NULL;
    errno = 0;
    p->token.number = strtoll(p->token.text, &end, 10);
    if (errno || *end)
        fail(p, "this is no 64-bit number: ", p->token.text);
}

static void advance(Parser *p) {
    for (bool comment = false; p->next != EOF && (comment || is_in(p->next, " \t\r\n#"));)
        comment = take(p) == '#' || (comment && p->column != 1);
    p->token = (Token){.line = p->line, .column = p->column};
    if (p->failed || p->next == EOF)
        return;
    if (p->next == '"') {
        p->token.kind = STRING;
        scan_string(p);
    } else if (is_in(p->next, DIGITS LETTERS)) {
        p->token.kind = is_in(p->next, DIGITS) ? NUMBER : NAME;
        while (is_in(p->next, DIGITS LETTERS))
            append(p, take(p));
        if (p->token.kind == NUMBER)
            scan_number(p);
    } else {
        int first = take(p);
        p->token.kind = SIGN;
        append(p, first);
        if ((p->next == '=' && is_in(first, "=!<>")) || (p->next == first && is_in(first, "&|<>.")))
            append(p, take(p));
    }
}

static bool sees(const Parser *p, const char *text) {
    return (p->token.kind == NAME || p->token.kind == SIGN) && strcmp(p->token.text, text) == 0;
}

static bool accept(Parser *p, const char *text) {
    bool seen = sees(p, text);
    if (seen)
        advance(p);
    return seen;
}

static void expect(Parser *p, const char *text) {
    if (!accept(p, text))
        fail(p, "expected ", text);
}

static Token expect_kind(Parser *p, TokenKind kind) {
    Token token = p->token;
    if (token.kind != kind)
        fail(p, "expected ", kind == NAME ? "a name" : "a number");
    advance(p);
    return token;
}

/* Whether another item of a list in parentheses follows the `count` so far. */
static bool has_item(Parser *p, size_t count) {
    if (accept(p, ")"))
        return false;
    if (count)
        expect(p, ",");
    if (count == MAX_ARGUMENTS)
        fail(p, "this list is too long", "");
    return !p->failed;
}

static void descend(Parser *p) {
    if (++p->depth > MAX_DEPTH)
        fail(p, "this is nested too deep", "");
}

/* ---- Expressions ---------------------------------------------------------------------------- */

static MtlcValue number(Parser *p, long long value) {
    return mtlc_const_int(p->fn, WORD, value);
}

/* Builder names are for the whole function, so each local gets a number instead. */
static MtlcValue new_local(Parser *p, const MtlcType *type) {
    char name[16];
    snprintf(name, sizeof(name), "%d", p->local_count++);
    return mtlc_local(p->fn, name, type);
}

static void bind(Parser *p, const Token *name, MtlcValue storage) {
    if (p->variable_count == MAX_NAMES) {
        fail_at(p, name, "there are too many variables", "");
        return;
    }
    memcpy(p->variables[p->variable_count].name, name->text, MAX_TOKEN);
    p->variables[p->variable_count++].storage = storage;
}

static MtlcValue look_up(Parser *p, const Token *name) {
    for (int i = p->variable_count; i-- > 0;)
        if (strcmp(p->variables[i].name, name->text) == 0)
            return p->variables[i].storage;
    fail_at(p, name, "there is no variable called ", name->text);
    return number(p, 0);
}

static MtlcValue expression(Parser *p);

/* named = NAME "(" expression,* ")" | NAME ("[" expression "]")? ("=" expression)? */
static MtlcValue named(Parser *p) {
    Token name = expect_kind(p, NAME);
    if (accept(p, "(")) {
        MtlcValue arguments[MAX_ARGUMENTS];
        size_t count = 0;
        for (; has_item(p, count); count++)
            arguments[count] = expression(p);
        return mtlc_call(p->fn, name.text, arguments, count, WORD);
    }
    MtlcValue storage = look_up(p, &name), address = MTLC_NO_VALUE;
    if (accept(p, "[")) {
        address = mtlc_element_address(p->fn, storage, mtlc_type_pointer(WORD), expression(p));
        expect(p, "]");
    }
    /* A cast reads the variable now, before anything else can assign to it. */
    if (!accept(p, "="))
        return address == MTLC_NO_VALUE ? mtlc_cast(p->fn, storage, WORD)
                                        : mtlc_load(p->fn, address, WORD);
    MtlcValue value = expression(p);
    if (address == MTLC_NO_VALUE)
        mtlc_assign(p->fn, storage, value);
    else
        mtlc_store(p->fn, address, value, WORD);
    return value;
}

/* operand = ("-" | "!" | "~") operand | "(" expression ")" | NUMBER | STRING | named */
static MtlcValue operand(Parser *p) {
    Token token = p->token;
    MtlcValue value = number(p, token.number);
    descend(p);
    if (accept(p, "-") || accept(p, "!") || accept(p, "~")) {
        value = mtlc_unary(p->fn, token.text, operand(p), WORD);
    } else if (accept(p, "(")) {
        value = expression(p);
        expect(p, ")");
    } else if (p->token.kind == NAME) {
        value = named(p);
    } else if (token.kind == NUMBER || token.kind == STRING) {
        value = token.kind == STRING ? mtlc_const_string(p->fn, token.text) : value;
        advance(p);
    } else {
        fail(p, "expected ", "an expression");
    }
    p->depth--;
    return value;
}

/* From the loosest to the tightest. */
static const char *const operators[][6] = {{"||"},
                                           {"&&"},
                                           {"==", "!=", "<", "<=", ">", ">="},
                                           {"+", "-", "|", "^"},
                                           {"*", "/", "%", "&", "<<", ">>"}};

static MtlcValue binary(Parser *p, size_t level);

/* The builder's own && and || evaluate both sides, so these take a branch. */
static MtlcValue short_circuit(Parser *p, MtlcValue left, const char *op, size_t level) {
    MtlcValue result = new_local(p, WORD);
    MtlcLabel done = mtlc_label_new(p->fn, op);
    mtlc_assign(p->fn, result, mtlc_binary(p->fn, "!=", left, number(p, 0), WORD));
    mtlc_branch_if_zero_to(p->fn, *op == '&' ? result : mtlc_unary(p->fn, "!", result, WORD), done);
    MtlcValue right = binary(p, level + 1);
    mtlc_assign(p->fn, result, mtlc_binary(p->fn, "!=", right, number(p, 0), WORD));
    mtlc_label_here(p->fn, done);
    return result;
}

static const char *accept_operator(Parser *p, size_t level) {
    for (size_t i = 0; i < COUNT_OF(operators[0]) && operators[level][i]; i++)
        if (accept(p, operators[level][i]))
            return operators[level][i];
    return NULL;
}

static MtlcValue binary(Parser *p, size_t level) {
    if (level == COUNT_OF(operators))
        return operand(p);
    MtlcValue left = binary(p, level + 1);
    for (const char *op; (op = accept_operator(p, level));)
        left = level < 2 ? short_circuit(p, left, op, level)
                         : mtlc_binary(p->fn, op, left, binary(p, level + 1), WORD);
    return left;
}

static MtlcValue expression(Parser *p) {
    return binary(p, 0);
}

/* ---- Statements ----------------------------------------------------------------------------- */

static void statement(Parser *p);

/* block = "{" statement* "}" */
static void block(Parser *p) {
    int outer = p->variable_count;
    expect(p, "{");
    while (!p->failed && !accept(p, "}"))
        statement(p);
    p->variable_count = outer;
}

/* "var" NAME ("=" expression | "[" NUMBER "]") */
static void declaration(Parser *p) {
    Token name = expect_kind(p, NAME);
    MtlcValue storage = new_local(p, WORD);
    if (accept(p, "[")) {
        const MtlcType *array = mtlc_type_array(WORD, (size_t)expect_kind(p, NUMBER).number);
        if (!array)
            fail_at(p, &name, "no array can have this length", "");
        MtlcValue items = new_local(p, array ? array : WORD);
        mtlc_assign(p->fn, storage, mtlc_address_of(p->fn, items, mtlc_type_pointer(WORD)));
        expect(p, "]");
    } else {
        expect(p, "=");
        mtlc_assign(p->fn, storage, expression(p));
    }
    bind(p, &name, storage);
}

/* "if" expression block ("else" (block | statement))? */
static void conditional(Parser *p) {
    MtlcLabel otherwise = mtlc_label_new(p->fn, "else"), end = mtlc_label_new(p->fn, "end");
    mtlc_branch_if_zero_to(p->fn, expression(p), otherwise);
    block(p);
    mtlc_jump_to(p->fn, end);
    mtlc_label_here(p->fn, otherwise);
    if (accept(p, "else"))
        (sees(p, "if") ? statement : block)(p);
    mtlc_label_here(p->fn, end);
}

/* "while" expression block | "for" NAME "in" expression ".." expression block */
static void loop(Parser *p, bool counted) {
    MtlcLabel top = mtlc_label_new(p->fn, "loop"), outer_end = p->loop_end;
    MtlcValue index = MTLC_NO_VALUE, limit = MTLC_NO_VALUE;
    int outer = p->variable_count;
    p->loop_end = mtlc_label_new(p->fn, "end");
    if (counted) {
        Token name = expect_kind(p, NAME);
        expect(p, "in");
        index = new_local(p, WORD);
        mtlc_assign(p->fn, index, expression(p));
        expect(p, "..");
        limit = expression(p);
        bind(p, &name, index);
    }
    mtlc_label_here(p->fn, top);
    MtlcValue goes_on = counted ? mtlc_binary(p->fn, "<", index, limit, WORD) : expression(p);
    mtlc_branch_if_zero_to(p->fn, goes_on, p->loop_end);
    block(p);
    if (counted)
        mtlc_assign(p->fn, index, mtlc_binary(p->fn, "+", index, number(p, 1), WORD));
    mtlc_jump_to(p->fn, top);
    mtlc_label_here(p->fn, p->loop_end);
    p->loop_end = outer_end;
    p->variable_count = outer;
}

/* (declaration | "return" expression | "break" | expression) ";" */
static void simple_statement(Parser *p) {
    if (sees(p, "break") && p->loop_end == MTLC_NO_LABEL)
        fail(p, "there is no loop to leave", "");
    else if (accept(p, "break"))
        mtlc_jump_to(p->fn, p->loop_end);
    else if (accept(p, "var"))
        declaration(p);
    else if (accept(p, "return"))
        mtlc_return(p->fn, expression(p));
    else
        expression(p);
    expect(p, ";");
}

static void mark_line(Parser *p, const Token *token) {
    if (p->lines)
        mtlc_set_location(p->fn, p->path, token->line, token->column);
}

static void statement(Parser *p) {
    bool counted = sees(p, "for");
    descend(p);
    mark_line(p, &p->token);
    if (accept(p, "if"))
        conditional(p);
    else if (accept(p, "for") || accept(p, "while"))
        loop(p, counted);
    else
        simple_statement(p);
    p->depth--;
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* "extern" NAME "(" (NAME | ".."),* ")" (":" "int")? ";" | "fn" NAME "(" NAME,* ")" block
 * ".." is C's "...", and "int" says that the result is a C int. */
static void function(Parser *p) {
    bool is_extern = accept(p, "extern"), variadic = false;
    if (!is_extern)
        expect(p, "fn");
    Token name = expect_kind(p, NAME), params[MAX_ARGUMENTS];
    const MtlcType *types[MAX_ARGUMENTS], *result = WORD;
    size_t count = 0;
    expect(p, "(");
    while (has_item(p, count)) {
        variadic = is_extern && accept(p, "..");
        if (!variadic) {
            params[count] = expect_kind(p, NAME);
            types[count++] = WORD;
        }
    }
    if (is_extern) {
        if (accept(p, ":")) {
            expect(p, "int");
            result = mtlc_type_scalar(MTLC_TYPE_INT32);
        }
        expect(p, ";");
    }
    if (p->failed)
        return;
    if (variadic) {
        mtlc_builder_declare_variadic(p->builder, name.text, result, types, count);
        return;
    }
    p->fn = mtlc_builder_function(p->builder, name.text, result, NULL, types, count, is_extern);
    if (is_extern)
        return;
    p->variable_count = 0;
    mark_line(p, &name);
    for (size_t i = 0; i < count; i++)
        bind(p, &params[i], mtlc_fn_param(p->fn, i));
    block(p);
    mtlc_return(p->fn, number(p, 0));
}

MtlcModule *pebble_compile(const char *path, bool lines, MtlcDiagHandler report, void *user_data) {
    Parser parser = {.path = path,
                     .line = 1,
                     .lines = lines,
                     .report = report,
                     .user_data = user_data,
                     .builder = mtlc_builder_create(),
                     .loop_end = MTLC_NO_LABEL},
           *p = &parser;
    mtlc_builder_set_diagnostic_handler(p->builder, report, user_data);
    p->file = fopen(path, "rb");
    if (p->file) {
        take(p);
        for (const char *mark = "\xEF\xBB\xBF"; *mark && p->next == (unsigned char)*mark; mark++)
            p->next = getc(p->file);
        for (advance(p); p->token.kind != END;)
            function(p);
    }
    if (!p->file || ferror(p->file))
        fail(p, "cannot read the file: ", strerror(errno));
    if (p->file)
        fclose(p->file);
    if (!p->failed)
        return mtlc_builder_finish(p->builder);
    mtlc_builder_destroy(p->builder);
    return NULL;
}
