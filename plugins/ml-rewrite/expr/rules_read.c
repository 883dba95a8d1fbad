/* Reads a rules file. What it gives is well typed, but nothing here says that it is true. */
#include "rules.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define HEADER "mtlc-rules "
#define MAX_INSTANCES 50000
#define MAX_RULE_BYTES 4096 /* a rule is read again for each of its widths */
#define LETTERS 128

typedef struct {
    Pool *pool;
    const char *at, *why;
    Expr *expr;
    uint8_t widths[LETTERS];
    uint8_t inputs[LETTERS]; /* a node's index plus one */
    unsigned depth;
} Reader;

static uint8_t fail(Reader *reader, const char *expected) {
    if (!reader->why)
        reader->why = pool_printf(reader->pool, "expected %s at '%.20s'", expected, reader->at);
    return NO_NODE;
}

static bool accept(Reader *reader, const char *token) {
    reader->at += strspn(reader->at, " \t");
    bool found = text_starts_with(reader->at, token);
    reader->at += found ? strlen(token) : 0;
    return found;
}

static bool expect(Reader *reader, const char *token) {
    if (!accept(reader, token))
        fail(reader, pool_printf(reader->pool, "'%s'", token));
    return !reader->why;
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (islower((unsigned char)at[length]) || isupper((unsigned char)at[length]))
        length++;
    return length;
}

static bool accept_word(Reader *reader, const char *word, size_t length) {
    return word[0] == reader->at[0] && strlen(word) == length && accept(reader, word);
}

static uint8_t read_width(Reader *reader) {
    unsigned char first = (unsigned char)*reader->at;
    char *end = (char *)reader->at + 1;
    unsigned long width = 0;
    if (first >= 'A' && first <= 'Z')
        width = reader->widths[first];
    else if (isdigit(first))
        width = strtoul(reader->at, &end, 10);
    if (width < 1 || width > 64) {
        fail(reader, "a width from 1 to 64");
        return 1;
    }
    reader->at = end;
    return (uint8_t)width;
}

static uint8_t read_constant(Reader *reader) {
    char *end = NULL;
    errno = 0;
    long long value = strtoll(reader->at, &end, 10);
    if (errno || end == reader->at)
        return fail(reader, "a signed number of 64 bits");
    reader->at = end;
    return expect(reader, ":") ? expr_constant(reader->expr, read_width(reader), (uint64_t)value)
                               : NO_NODE;
}

static uint8_t read_input(Reader *reader) {
    unsigned char letter = (unsigned char)*reader->at++;
    if (!expect(reader, ":"))
        return NO_NODE;
    uint8_t width = read_width(reader);
    if (!reader->inputs[letter])
        reader->inputs[letter] =
            (uint8_t)(expr_input(reader->expr, isupper(letter) ? OP_SYMBOL : OP_INPUT, width) + 1);
    uint8_t node = (uint8_t)(reader->inputs[letter] - 1);
    if (node != NO_NODE && reader->expr->nodes[node].width != width)
        return fail(reader, "a name to keep its width");
    return node;
}

/* Works out the width of a node that has no need to state it. */
static bool is_well_typed(const Expr *expr, Node *node) {
    unsigned arity = op_info[node->op].arity;
    uint8_t last = expr->nodes[node->args[arity - 1]].width;
    for (unsigned i = 0; i < arity; i++)
        if (expr->nodes[node->args[i]].width != (node->op == OP_SELECT && i == 0 ? 1 : last))
            return false;
    if (node->op == OP_UCMP || node->op == OP_SCMP)
        return node->width > 1;
    if (op_is_cast(node->op))
        return node->op == OP_TRUNC ? node->width < last : node->width > last;
    node->width = op_is_test(node->op) ? 1 : last;
    return node->op != OP_BSWAP || last % 16 == 0;
}

static uint8_t read_node(Reader *reader);

static uint8_t read_operation(Reader *reader, size_t length) {
    Node node = {.op = OP_ADD};
    while (node.op < OP_COUNT && !accept_word(reader, op_info[node.op].name, length))
        node.op++;
    if (node.op == OP_COUNT)
        return fail(reader, "an operation");
    while (accept(reader, ".")) {
        unsigned flag = 0;
        while (flag < FLAG_COUNT && !accept_word(reader, flag_names[flag], word_length(reader->at)))
            flag++;
        if (!(op_flags(node.op) >> flag & 1))
            return fail(reader, "a flag that the operation can have");
        node.flags |= 1U << flag;
    }
    if (node.op >= OP_UCMP && node.op <= OP_TRUNC && expect(reader, ":"))
        node.width = read_width(reader);
    for (unsigned i = 0; i < op_info[node.op].arity && expect(reader, i ? "," : "("); i++)
        node.args[i] = read_node(reader);
    if (!expect(reader, ")"))
        return NO_NODE;
    return is_well_typed(reader->expr, &node) ? expr_add(reader->expr, node)
                                              : fail(reader, "operands of the right widths");
}

static uint8_t read_node(Reader *reader) {
    accept(reader, "");
    size_t length = word_length(reader->at);
    uint8_t node = NO_NODE;
    if (reader->depth++ < MAX_NODES)
        node = length > 1 ? read_operation(reader, length)
               : length   ? read_input(reader)
                          : read_constant(reader);
    reader->depth--;
    return node == NO_NODE ? fail(reader, "a smaller expression") : node;
}

static void read_body(Reader *reader) {
    Expr *expr = reader->expr;
    expr->source = read_node(reader);
    for (bool more = accept(reader, "if"); more && !reader->why; more = accept(reader, ",")) {
        uint8_t fact = read_node(reader);
        if (fact != NO_NODE && expr->nodes[fact].width == 1)
            expr->facts |= NODE(fact);
        else
            fail(reader, "a condition of one bit");
    }
    uint8_t inputs = expr->input_count;
    if (expect(reader, "=>"))
        expr->target = read_node(reader);
    if (reader->why)
        return;
    if (!op_info[expr->nodes[expr->source].op].arity || expr->input_count != inputs ||
        expr->nodes[expr->target].width != expr->nodes[expr->source].width)
        reader->why = "the source must be an operation, and the target must have its width and no "
                      "name of its own";
    else if (accept(reader, "") && *reader->at)
        fail(reader, "the end of the rule");
}

/* "A=8 B=32" */
static void read_widths(Reader *reader) {
    while (!reader->why && accept(reader, "") && *reader->at) {
        unsigned char letter = (unsigned char)*reader->at;
        if (letter < 'A' || letter > 'Z') {
            fail(reader, "a capital letter");
            return;
        }
        reader->at++;
        if (expect(reader, "="))
            reader->widths[letter] = read_width(reader);
    }
}

/* "NAME [WIDTHS, WIDTHS] BODY" */
static const char *read_rule(Rules *rules, const char *text, unsigned line) {
    const char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close)
        return "expected a name, then widths in [ ], then the rule";
    const char *name = pool_printf(&rules->pool, "%.*s", (int)strcspn(text, " \t["), text);
    for (const char *at = open; at < close; at += 1 + strcspn(at + 1, ",]")) {
        const char *start = at + 1 + strspn(at + 1, " ");
        const char *widths = pool_printf(&rules->pool, "%.*s", (int)strcspn(start, ",]"), start);
        if (rules->all.count == MAX_INSTANCES)
            return pool_printf(&rules->pool, "more than %d rules and widths", MAX_INSTANCES);
        VEC_PUSH(rules->all, (Rule){name, widths, line, .hash = hash_bytes(0, name, strlen(name))});
        Reader reader = {&rules->pool, widths,
                         .expr = &rules->all.items[rules->all.count - 1].expr};
        read_widths(&reader);
        reader.at = close + 1;
        if (!reader.why)
            read_body(&reader);
        if (reader.why)
            return reader.why;
        Op op = reader.expr->nodes[reader.expr->source].op, swapped = op_info[op].swapped;
        VEC_PUSH(rules->by_op[op], rules->all.count - 1);
        if (swapped != op)
            VEC_PUSH(rules->by_op[swapped], rules->all.count - 1);
    }
    return NULL;
}

bool rules_parse(Rules *rules, const char *text, const char **why) {
    const char *header = pool_printf(&rules->pool, HEADER "%d", RULES_VERSION);
    const char *wrong_header = pool_printf(&rules->pool, "expected '%s' first", header);
    const char *at = text_after_mark(text), *flaw = at ? NULL : UTF16_REFUSAL;
    bool has_header = false;
    unsigned line = 0;
    while (!flaw && *at) {
        at += strspn(at, " \t");
        size_t length = strcspn(at, "#\r\n");
        while (length && isblank((unsigned char)at[length - 1]))
            length--;
        const char *content = pool_printf(&rules->pool, "%.*s", (int)length, at);
        line++;
        if (has_header && length > MAX_RULE_BYTES)
            flaw =
                pool_printf(&rules->pool, "a rule is over the limit of %d bytes", MAX_RULE_BYTES);
        else if (length && has_header)
            flaw = read_rule(rules, content, line);
        else if (length)
            flaw = (has_header = text_equals(content, header)) ? NULL : wrong_header;
        at += strcspn(at, "\r\n");
        at += text_starts_with(at, "\r\n") ? 2 : *at != '\0';
    }
    flaw = flaw || has_header ? flaw : wrong_header;
    *why = flaw ? pool_printf(&rules->pool, "%u: %s", line ? line : 1, flaw) : NULL;
    return !flaw;
}

void rules_destroy(Rules *rules) {
    for (size_t op = 0; op < OP_COUNT; op++)
        free(rules->by_op[op].items);
    free(rules->all.items);
    pool_destroy(&rules->pool);
}
