/* emit-c: prints a tree as C, and on request a trace from the source and the IR to its lines. */
#include "plain.h"
#include "tree.h"

#include <jansson.h>
#include <string.h>

static const char *const kinds[TREE_STMT_COUNT] = {
    [TREE_EVALUATE] = "expression",
    [TREE_DECLARE] = "declaration",
    [TREE_IF] = "if",
    [TREE_WHILE] = "while",
    [TREE_DO] = "do",
    [TREE_FOR] = "for",
    [TREE_SWITCH] = "switch",
    [TREE_CASE] = "case",
    [TREE_BREAK] = "break",
    [TREE_CONTINUE] = "continue",
    [TREE_RETURN] = "return",
    [TREE_LABEL] = "label",
    [TREE_GOTO] = "goto",
    [TREE_UNREACHABLE] = "unreachable",
};

/* A path or a symbol need not be UTF-8, and JSON must be. */
static json_t *json_text(const char *text, size_t length) {
    json_t *json = json_stringn(text, length);
    if (json)
        return json;
    char *ascii = mem_alloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        ascii[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    json = json_stringn(ascii, length);
    free(ascii);
    return json;
}

static json_t *json_location(TreeLocation at) {
    if (!at.file)
        return json_null();
    return json_pack("{so si si}", "file", json_text(at.file, strlen(at.file)), "line",
                     (int)at.line, "column", (int)at.column);
}

static json_t *json_statement(const TreeSpan *span) {
    json_t *instructions = json_array();
    for (const char *line = span->statement->origins; line && *line;) {
        size_t length = strcspn(line, "\n");
        json_array_append_new(instructions, json_text(line, length));
        line += length + (line[length] != '\0');
    }
    return json_pack("{ss so so s[II]}", "kind", kinds[span->statement->kind], "source",
                     json_location(span->statement->location), "ir", instructions, "c_lines",
                     (json_int_t)span->first_line, (json_int_t)span->last_line);
}

static MtlcStatus write_trace(const MtlcHost *host, const char *path, const TreeSpans *spans) {
    json_t *functions = json_array(), *statements = NULL;
    for (const TreeSpan *span = spans->items; span < spans->items + spans->count; span++) {
        const TreeSymbol *function = span->function;
        if (span->statement) {
            json_array_append_new(statements, json_statement(span));
            continue;
        }
        statements = json_array();
        json_array_append_new(functions,
                              json_pack("{ss so so s[II] so}", "name", function->name, "symbol",
                                        json_text(function->link_name, strlen(function->link_name)),
                                        "source", json_location(function->location), "c_lines",
                                        (json_int_t)span->first_line, (json_int_t)span->last_line,
                                        "statements", statements));
    }
    json_t *trace = json_pack("{so}", "functions", functions);
    char *dump = json_dumps(trace, JSON_INDENT(1));
    Buffer text = {0};
    buffer_printf(&text, "%s\n", dump);
    MtlcStatus status = host->write(host, path, (MtlcBytes){text.data, text.size});
    free(text.data);
    free(dump);
    json_decref(trace);
    return status;
}

/* "" if there is to be no trace. */
static const char *trace_path(const MtlcHost *host, Pool *pool) {
    const char *trace = host->option_string(host, "trace");
    if (text_equals(trace, "true"))
        return pool_printf(pool, "%s.trace.json", host->setting(host, MTLC_SETTING_OUTPUT));
    return text_equals(trace, "false") ? "" : trace;
}

static MtlcStatus emit_c_run(const MtlcHost *host, MtlcModule *module) {
    Pool pool = {0};
    const char *trace = trace_path(host, &pool);
    Buffer text = {0};
    TreeSpans spans = {0};
    tree_print(host->module_data(module), &text, *trace ? &spans : NULL);
    MtlcStatus status = *trace ? write_trace(host, trace, &spans) : MTLC_OK;
    if (status == MTLC_OK) {
        host->set_property(host, MTLC_PROPERTY_EXTENSION, ".c");
        host->emit_saved(host, NULL, (MtlcBytes){text.data, text.size});
    }
    free(text.data);
    free(spans.items);
    pool_destroy(&pool);
    return status;
}

static MtlcStatus emit_c_plan(const MtlcHost *host) {
    const char *trace = host->option_string(host, "trace");
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (text_equals(trace, output ? output : "true")) {
        host->option_error(host, "trace",
                           output ? "the trace would replace the output"
                                  : "with no output file, give the trace's own path");
        return MTLC_FAILED;
    }
    if (!plain_plan(host) || host->settle(host, SETTING_KEEP_VARIADIC, "yes") != MTLC_OK ||
        (host->option_bool(host, "flatten") &&
         host->settle(host, SETTING_FLATTEN, "yes") != MTLC_OK) ||
        (*trace && !text_equals(trace, "false") &&
         host->settle(host, SETTING_ORIGINS, "yes") != MTLC_OK))
        return MTLC_FAILED;
    if (host->require(host, "structure", MTLC_EVERY_INPUT))
        return MTLC_OK;
    host->error(host, "the stage 'structure' is not installed");
    return MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "flatten",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Give labels and gotos in place of loops, switches and else."},
    PLAIN_OPTION_EXTERNALIZE_STD,
    {.name = "trace",
     .help = "A JSON file to write, which maps source lines and IR instructions to lines of the C. "
             "With 'true', it is OUTPUT.trace.json."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-c",
    .summary = "Writes the whole program as one plain C file, for verifiers",
    .form_in = "tree",
    .form_out = "text",
    .options = options,
    .pure = true,
    .plan = emit_c_plan,
    .run = emit_c_run,
};
