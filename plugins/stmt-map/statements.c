/* IR says where an instruction came from, but not where that statement starts or ends. That takes
 * only the punctuation, so this is no parser, and text that makes no sense cannot make it fail. */
#include "map.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A brace that is still open. It is a block's once a `;` is met inside, and otherwise an
 * initializer's, which belongs to the statement round it. */
typedef struct {
    size_t end_before, first_inside;
} Brace;

typedef struct {
    const char *text;
    size_t size, at, line;
    Spans *statements;
    LineMarks *marks;

    Span current;       /* empty before its first token */
    size_t token_count; /* in `current` */
    size_t depth;       /* of parentheses */
    size_t head_depth;  /* while in the head of a control statement, the depth inside it; else 0 */
    bool is_head, is_for, is_case;
    VEC(Brace) undecided;
} Scanner;

static bool is_word_byte(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static void skip_to(Scanner *s, const char *found, size_t length) {
    size_t end = found ? (size_t)(found - s->text) + length : s->size;
    for (; s->at < end; s->at++)
        s->line += s->text[s->at] == '\n';
}

/* To the end of the line, which a backslash continues. */
static void skip_line(Scanner *s) {
    const char *at = s->text + s->at;
    while ((at = strchr(at, '\n')) && (at[-1] == '\\' || (at[-1] == '\r' && at[-2] == '\\')))
        at++;
    skip_to(s, at, 0);
}

static bool skip_comment(Scanner *s) {
    const char *at = s->text + s->at;
    if (at[0] == '/' && at[1] == '*')
        skip_to(s, strstr(at + 2, "*/"), 2);
    else if (at[0] == '/' && at[1] == '/')
        skip_line(s);
    return at != s->text + s->at;
}

/* An open quote ends with its line, as an apostrophe under `#if 0` must. */
static void skip_quoted(Scanner *s) {
    const char *at = s->text + s->at;
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    skip_to(s, at, *at == quote);
}

/* R"tag( ... )tag" */
static void skip_raw_string(Scanner *s) {
    const char *tag = s->text + s->at + 1;
    char closer[20];
    snprintf(closer, sizeof(closer), ")%.*s\"", (int)strcspn(tag, "(\"\n"), tag);
    skip_to(s, strstr(tag, closer), strlen(closer));
}

/* Notes `#line 12 "name"` and `# 12 "name"`. */
static void skip_directive(Scanner *s) {
    const char *at = s->text + s->at + 1;
    at += strspn(at, " \t");
    at += text_starts_with(at, "line") ? strlen("line") : 0;
    at += strspn(at, " \t");
    if (isdigit((unsigned char)*at)) {
        char *end = NULL;
        LineMark mark = {.first_line = s->line + 1, .number = strtoul(at, &end, 10)};
        at = end + strspn(end, " \t");
        size_t start = (size_t)(at + 1 - s->text);
        if (*at == '"')
            mark.name = (Span){start, start + strcspn(at + 1, "\"\n")};
        VEC_PUSH(*s->marks, mark);
    }
    while (s->at < s->size && s->text[s->at] != '\n') {
        if (s->text[s->at] == '"' || s->text[s->at] == '\'')
            skip_quoted(s);
        else if (s->text[s->at] == '\\')
            skip_to(s, s->text + s->at,
                    text_starts_with(s->text + s->at, "\\\r\n") ? 3 : 1 + (s->at + 1 < s->size));
        else if (!skip_comment(s))
            s->at++;
    }
}

static void add_span(Scanner *s, size_t start, size_t end) {
    if (start < end)
        VEC_PUSH(*s->statements, (Span){start, end});
}

static void drop_current(Scanner *s) {
    s->current = (Span){0};
    s->token_count = 0;
    s->is_head = s->is_case = false;
}

/* What stood before each open brace was a statement of its own, such as a function's head. */
static void settle_braces_as_blocks(Scanner *s) {
    for (size_t i = 0; i < s->undecided.count; i++) {
        const Brace *brace = &s->undecided.items[i];
        add_span(s, s->current.start, brace->end_before);
        s->current.start = brace->first_inside ? brace->first_inside : s->current.end;
    }
    s->undecided.count = 0;
}

static void end_statement(Scanner *s) {
    settle_braces_as_blocks(s);
    add_span(s, s->current.start, s->current.end);
    drop_current(s);
}

static void add_token(Scanner *s, size_t start) {
    if (s->token_count++ == 0)
        s->current.start = start;
    s->current.end = s->at;
    if (s->undecided.count && !s->undecided.items[s->undecided.count - 1].first_inside)
        s->undecided.items[s->undecided.count - 1].first_inside = start;
}

static bool is_among(const char *words, const char *word, size_t length) {
    char copy[16];
    snprintf(copy, sizeof(copy), "%.*s", (int)length, word);
    return length < sizeof(copy) && words_contain(words, copy);
}

static void take_word(Scanner *s) {
    size_t start = s->at;
    bool is_number = isdigit((unsigned char)s->text[start]);
    while (is_word_byte(s->text[s->at]) ||
           (is_number && s->text[s->at] == '\'' && is_word_byte(s->text[s->at + 1])))
        s->at++;
    const char *word = s->text + start;
    size_t length = s->at - start;
    if (s->text[s->at] == '"' && word[length - 1] == 'R' &&
        is_among("R LR uR UR u8R", word, length))
        skip_raw_string(s);
    if (length > strlen("switch") || !strchr("cdefistw", *word) ||
        !is_among("case do else for if switch try while", word, length)) {
        add_token(s, start);
        return;
    }
    /* Only a block holds these, and each starts a statement, whatever macro stood before it. */
    add_token(s, start);
    settle_braces_as_blocks(s);
    add_span(s, s->current.start, start);
    drop_current(s);
    if (is_among("do else try", word, length))
        return;
    add_token(s, start);
    s->is_case = *word == 'c';
    s->is_head = !s->is_case;
    s->is_for = *word == 'f';
}

static void take_brace(Scanner *s, size_t start) {
    bool is_open = s->text[start] == '{';
    if (is_open && s->token_count) {
        size_t end_before = s->current.end;
        add_token(s, start);
        VEC_PUSH(s->undecided, (Brace){end_before, 0});
    } else if (!is_open && s->undecided.count) {
        const Brace *brace = &s->undecided.items[s->undecided.count - 1];
        bool is_empty_body =
            !brace->first_inside && !s->depth && strchr(")}", s->text[brace->end_before - 1]);
        add_token(s, start);
        s->undecided.count--;
        if (is_empty_body)
            end_statement(s);
    } else if (!is_open) {
        end_statement(s);
    }
}

static void take_punctuation(Scanner *s) {
    size_t start = s->at++;
    char c = s->text[start];
    if (c == '{' || c == '}') {
        take_brace(s, start);
        return;
    }
    bool ends_head = c == ')' && s->head_depth && s->depth == s->head_depth;
    /* The thirds of a `for` are shown without its punctuation. */
    if (!(s->head_depth && s->is_for && (ends_head || (c == ';' && s->depth == s->head_depth))))
        add_token(s, start);
    s->depth += c == '(';
    s->depth -= c == ')' && s->depth;
    if (c == '(' && s->is_head && !s->head_depth) {
        s->head_depth = s->depth;
    } else if (c == ';' || ends_head) {
        end_statement(s);
        s->head_depth *= !ends_head;
    } else if (c == ':' && s->text[s->at] == ':') {
        s->current.end = ++s->at;
    } else if (c == ':' && !s->depth && (s->is_case || s->token_count == 2)) {
        drop_current(s);
    }
}

void statements_find(const char *text, size_t size, Spans *statements, LineMarks *marks) {
    Scanner s = {.text = text, .size = size, .statements = statements, .marks = marks};
    size_t last_token_line = SIZE_MAX;
    while (s.at < size) {
        char c = text[s.at];
        size_t start = s.at;
        if (isspace((unsigned char)c)) {
            s.line += text[s.at++] == '\n';
            continue;
        }
        if (c == '/' && skip_comment(&s))
            continue;
        if (c == '#' && s.line != last_token_line) {
            skip_directive(&s);
        } else if (c == '"' || c == '\'') {
            skip_quoted(&s);
            add_token(&s, start);
        } else if (is_word_byte(c)) {
            take_word(&s);
        } else {
            take_punctuation(&s);
        }
        last_token_line = s.line;
    }
    end_statement(&s);
    free(s.undecided.items);
}
