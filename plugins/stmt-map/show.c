/* The three formats. The HTML page holds the JSON, with every instruction, and draws it itself. */
#include "map.h"
#include "map_shim.h"

#include <jansson.h>
#include <string.h>

#define DATA_MARK "@DATA@"

__asm__(".section .rodata\npage: .incbin \"" PAGE "\"\n.byte 0\n.previous");
extern const char page[] __attribute__((visibility("hidden")));

/* With one space for each run of white space or control characters. */
static void add_on_one_line(Buffer *out, MtlcBytes text) {
    const unsigned char *at = (const unsigned char *)text.data;
    for (const unsigned char *end = text.size ? at + text.size : at; at < end;) {
        const unsigned char *run = at;
        while (at < end && (*at > ' ' || (*at == ' ' && at + 1 < end && at[1] > ' ')))
            at++;
        buffer_add(out, run, (size_t)(at - run));
        buffer_add(out, " ", at < end);
        while (at < end && *at <= ' ')
            at++;
    }
}

static const Line *line_of(const StatementMap *map, const MappedFunction *function, size_t number) {
    return &map->lines.items[function->first_line + number];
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
            add_on_one_line(out, (MtlcBytes){place->text, place->size});
            for (size_t k = 0; k < statement->instructions.count; k++) {
                buffer_add(out, "\n    ", strlen("\n    "));
                add_on_one_line(out,
                                line_of(map, function, statement->instructions.items[k])->text);
            }
            buffer_add(out, "\n", 1);
        }
    }
}

/* Source files and their names may be in any encoding, and JSON takes only UTF-8. */
static json_t *json_of_name(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *repaired = shim_repair_utf8(text);
    string = json_string(repaired);
    free(repaired);
    return string;
}

static json_t *json_of_text(MtlcBytes text) {
    Buffer line = {0};
    add_on_one_line(&line, text);
    json_t *string = json_of_name(buffer_text(&line));
    free(line.data);
    return string;
}

/* With `by_number`, a statement names its instructions by their places in the function's `code`. */
static json_t *json_of_statement(const StatementMap *map, const MappedFunction *function,
                                 const Statement *statement, bool by_number) {
    const Place *place = &statement->place;
    json_t *instructions = json_array();
    for (size_t i = 0; i < statement->instructions.count; i++) {
        size_t number = statement->instructions.items[i];
        json_array_append_new(instructions,
                              by_number ? json_integer((json_int_t)number)
                                        : json_of_text(line_of(map, function, number)->text));
    }
    return json_pack("{so sI sI so so}", "file", json_of_name(place->file), "line",
                     (json_int_t)place->line, "column", (json_int_t)place->column, "text",
                     json_of_text((MtlcBytes){place->text, place->size}), "instructions",
                     instructions);
}

static json_t *json_of_function(const StatementMap *map, const MappedFunction *function,
                                bool with_code) {
    json_t *statements = json_array(), *code = with_code ? json_array() : NULL;
    for (size_t i = 0; i < function->statements.count; i++)
        json_array_append_new(
            statements,
            json_of_statement(map, function, &function->statements.items[i], with_code));
    for (size_t i = 0; with_code && i < function->line_count; i++) {
        const Line *line = line_of(map, function, i);
        json_array_append_new(
            code, json_pack("[oo]", json_of_text(line->label), json_of_text(line->text)));
    }
    return json_pack("{so so so*}", "name", json_of_name(function->name), "statements", statements,
                     "code", code);
}

/* free() the text. */
static char *print_json(const StatementMap *map, const char *title, bool with_code, size_t style) {
    json_t *functions = json_array();
    for (size_t i = 0; i < map->functions.count; i++)
        json_array_append_new(functions,
                              json_of_function(map, &map->functions.items[i], with_code));
    json_t *all = json_pack("{si so so}", "version", 1, "module", json_of_name(title), "functions",
                            functions);
    char *text = json_dumps(all, style);
    json_decref(all);
    return text;
}

void show_as_json(Buffer *out, const StatementMap *map, const char *title) {
    char *text = print_json(map, title, false, JSON_INDENT(1));
    buffer_printf(out, "%s\n", text);
    free(text);
}

void show_as_html(Buffer *out, const StatementMap *map, const char *title) {
    const char *mark = strstr(page, DATA_MARK);
    char *text = print_json(map, title, true, JSON_COMPACT);
    const char *at = text;
    buffer_add(out, page, (size_t)(mark - page));
    /* Only a '<' can end a <script>, and JSON has them only in strings. */
    for (const char *bracket; (bracket = strchr(at, '<')); at = bracket + 1) {
        buffer_add(out, at, (size_t)(bracket - at));
        buffer_printf(out, "\\u003c");
    }
    buffer_printf(out, "%s%s", at, mark + strlen(DATA_MARK));
    free(text);
}
