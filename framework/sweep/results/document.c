/* The results as one JSON document, alone or inside the HTML report. A row has a line to itself. */
#include "results.h"

#include <string.h>

/* A report is for a browser. Past this much text, later rows leave theirs out. */
#define MAX_REPORT_TEXT_BYTES (32 << 20)

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" REPORT_FOLDER "/" file "\"\n"            \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(report_page, "page.html");
EMBED(report_style, "style.css");
EMBED(report_diff, "diff.js");
EMBED(report_charts, "charts.js");
EMBED(report_script, "report.js");

typedef struct {
    FILE *file;
    bool in_page;
    json_t *texts_sent; /* a set of fingerprints */
    size_t text_bytes;
} Writer;

/* In a page, no '<' may be left to end the script element. JSON has them only inside strings. */
static void write_value(Writer *writer, const json_t *value) {
    Buffer text = {0};
    json_add_line(&text, value);
    text.data[--text.size] = '\0';
    for (const char *at = text.data; *at;) {
        size_t length = strcspn(at, writer->in_page ? "<" : "");
        fwrite(at, 1, length, writer->file);
        at += length;
        if (*at) {
            fputs("\\u003c", writer->file);
            at++;
        }
    }
    free(text.data);
}

/* Variants often have a text in common, so the page has each as [id, text] once and then as [id].
 */
static json_t *shared_text(Writer *writer, const json_t *text) {
    MtlcBytes bytes = {json_is_string(text) ? json_string_value(text) : "",
                       json_string_length(text)};
    DigestText print = digest_text(digest_bytes(bytes.data, bytes.size));
    if (json_object_get(writer->texts_sent, print.text) ||
        (writer->text_bytes += bytes.size) > MAX_REPORT_TEXT_BYTES)
        return json_pack("[s]", print.text);
    json_object_set_new(writer->texts_sent, print.text, json_true());
    return json_pack("[s, s]", print.text, bytes.data);
}

static void fit_for_page(Writer *writer, json_t *row) {
    static const char *const texts[] = {"log", "report"};
    json_object_del(row, "pipeline");
    json_object_del(row, "files");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (json_object_get(row, texts[i]))
            json_object_set_new(row, texts[i], shared_text(writer, json_object_get(row, texts[i])));
    json_t *functions = json_object_get(row, "functions");
    for (void *at = json_object_iter(functions); at; at = json_object_iter_next(functions, at))
        json_object_iter_set_new(functions, at, shared_text(writer, json_object_iter_value(at)));
}

static void write_document(Writer *writer, Results *results) {
    FILE *file = writer->file;
    const char *key = NULL, *separator = "\n";
    json_t *value = NULL;
    fputs("{\n", file);
    json_object_foreach (results->header, key, value) {
        json_t *name = json_string(key);
        write_value(writer, name);
        json_decref(name);
        fputs(": ", file);
        write_value(writer, value);
        fputs(",\n", file);
    }

    fputs("\"summary\": [", file);
    for (size_t i = 0; compare_has_summary(results) && i < results->matrix->configs; i++) {
        json_t *summary = compare_summarize(results, i);
        if (!summary)
            continue;
        fputs(separator, file);
        separator = ",\n";
        write_value(writer, summary);
        json_decref(summary);
    }

    fputs("\n],\n\"rows\": [", file);
    separator = "\n";
    size_t variant = 0;
    FOR_EACH_ROW (row, variant, results) {
        if (writer->in_page)
            fit_for_page(writer, row);
        fputs(separator, file);
        separator = ",\n";
        write_value(writer, row);
    }
    fputs("\n]\n}\n", file);
}

void json_write(FILE *file, Results *results) {
    write_document(&(Writer){.file = file}, results);
}

void html_write(FILE *file, Results *results) {
    Writer writer = {.file = file, .in_page = true, .texts_sent = json_object()};
    fprintf(file, "%s<style>\n%s</style>\n", report_page, report_style);
    fputs("<script id=\"results\" type=\"application/json\">\n", file);
    write_document(&writer, results);
    fprintf(file, "</script>\n<script>\n\"use strict\";\n%s%s%s</script>\n", report_diff,
            report_charts, report_script);
    json_decref(writer.texts_sent);
}
