/* The three formats. The HTML page holds the JSON, with every instruction, and draws it itself. */
#include "map.h"

#include <string.h>

#define DATA_MARK "@DATA@"

__asm__(".section .rodata\npage: .incbin \"" PAGE "\"\n.byte 0\n.previous");
extern const char page[] __attribute__((visibility("hidden")));

/* The length of the UTF-8 character at `at`, or 0 if it is none. */
static size_t character_length(const unsigned char *at, size_t left) {
    size_t length = *at < 0x80   ? 1
                    : *at < 0xc2 ? 0
                    : *at < 0xe0 ? 2
                    : *at < 0xf0 ? 3
                    : *at < 0xf5 ? 4
                                 : 0;
    for (size_t i = 1; i < length; i++)
        if (i >= left || (at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* On one line. In JSON, also as a string that is valid UTF-8 and safe inside a <script>. */
static void add_text(Buffer *out, const char *text, size_t size, bool json) {
    const unsigned char *at = (const unsigned char *)text, *end = at + size;
    buffer_add(out, "\"", json);
    while (at < end) {
        const unsigned char *run = at;
        while (at < end && (*at > ' ' || (*at == ' ' && at + 1 < end && at[1] > ' ')) &&
               !(json && (*at >= 0x7f || *at == '"' || *at == '\\' ||
                          (*at == '<' && at + 1 < end && (at[1] == '/' || at[1] == '!')))))
            at++;
        buffer_add(out, run, (size_t)(at - run));
        if (at == end)
            break;
        size_t length = character_length(at, (size_t)(end - at));
        if (*at <= ' ') {
            for (length = 1; at + length < end && at[length] <= ' ';)
                length++;
            buffer_add(out, " ", 1);
        } else if (length > 1) {
            buffer_add(out, at, length);
        } else {
            buffer_printf(out, "\\u%04x", length ? *at : 0xfffd);
        }
        at += length ? length : 1;
    }
    buffer_add(out, "\"", json);
}

static void add_line(Buffer *out, const StatementMap *map, const MappedFunction *function,
                     size_t number, bool json) {
    MtlcBytes text = map->lines.items[function->first_line + number].text;
    add_text(out, text.data, text.size, json);
}

void show_as_text(Buffer *out, const StatementMap *map, const char *title) {
    (void)title;
    for (size_t i = 0; i < map->functions.count; i++) {
        const MappedFunction *function = &map->functions.items[i];
        buffer_printf(out, "%sFunction %s\n", i ? "\n" : "", function->name);
        for (size_t j = 0; j < function->statements.count; j++) {
            const Statement *statement = &function->statements.items[j];
            const Place *place = &statement->place;
            buffer_printf(out, "\n%s:%u:%s", place->file, place->line, place->size ? " " : "");
            add_text(out, place->text, place->size, false);
            for (size_t k = 0; k < statement->instructions.count; k++) {
                buffer_add(out, "\n    ", strlen("\n    "));
                add_line(out, map, function, statement->instructions.items[k], false);
            }
            buffer_add(out, "\n", 1);
        }
    }
}

/* With `by_number`, a statement names its instructions by their places in the function's `code`. */
static void add_statement(Buffer *out, const StatementMap *map, const MappedFunction *function,
                          const Statement *statement, bool by_number) {
    const Place *place = &statement->place;
    buffer_printf(out, "\n {\"file\": ");
    add_text(out, place->file, strlen(place->file), true);
    buffer_printf(out, ", \"line\": %u, \"column\": %u, \"text\": ", place->line, place->column);
    add_text(out, place->text, place->size, true);
    buffer_printf(out, ", \"instructions\": [");
    for (size_t i = 0; i < statement->instructions.count; i++) {
        buffer_printf(out, "%s%s", i ? "," : "", by_number ? "" : "\n  ");
        if (by_number)
            buffer_printf(out, "%zu", statement->instructions.items[i]);
        else
            add_line(out, map, function, statement->instructions.items[i], true);
    }
    buffer_printf(out, "]}");
}

static void add_code(Buffer *out, const StatementMap *map, const MappedFunction *function) {
    buffer_printf(out, ", \"code\": [");
    for (size_t i = 0; i < function->line_count; i++) {
        MtlcBytes label = map->lines.items[function->first_line + i].label;
        buffer_printf(out, i ? ",[" : "[");
        add_text(out, label.data, label.size, true);
        buffer_add(out, ",", 1);
        add_line(out, map, function, i, true);
        buffer_add(out, "]", 1);
    }
    buffer_printf(out, "]");
}

static void add_json(Buffer *out, const StatementMap *map, const char *title, bool with_code) {
    buffer_printf(out, "{\"version\": 1, \"module\": ");
    add_text(out, title, strlen(title), true);
    buffer_printf(out, ", \"functions\": [");
    for (size_t i = 0; i < map->functions.count; i++) {
        const MappedFunction *function = &map->functions.items[i];
        buffer_printf(out, "%s\n{\"name\": ", i ? "," : "");
        add_text(out, function->name, strlen(function->name), true);
        buffer_printf(out, ", \"statements\": [");
        for (size_t j = 0; j < function->statements.count; j++) {
            buffer_add(out, ",", j > 0);
            add_statement(out, map, function, &function->statements.items[j], with_code);
        }
        buffer_printf(out, "]");
        if (with_code)
            add_code(out, map, function);
        buffer_printf(out, "}");
    }
    buffer_printf(out, "]}\n");
}

void show_as_json(Buffer *out, const StatementMap *map, const char *title) {
    add_json(out, map, title, false);
}

void show_as_html(Buffer *out, const StatementMap *map, const char *title) {
    const char *mark = strstr(page, DATA_MARK);
    buffer_add(out, page, (size_t)(mark - page));
    add_json(out, map, title, true);
    buffer_printf(out, "%s", mark + strlen(DATA_MARK));
}
