/* The rows as CSV (RFC 4180), with a column for each metric, each ratio and each step's time. */
#include "results.h"

#include <string.h>

/* A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
static void write_text(FILE *file, const char *text, const char *suffix) {
    bool formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = strpbrk(text, ",;\"\r\n") != NULL;
    fprintf(file, ",%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fprintf(file, "%s%s", suffix, quoted ? "\"" : "");
}

static void write_number(FILE *file, const json_t *number) {
    fputc(',', file);
    if (json_is_number(number))
        json_print(file, number);
}

static bool is_timed(const char *metric) {
    return text_equals(metric, "run_seconds");
}

static void write_titles(FILE *file, const Results *results) {
    const char *name = NULL;
    json_t *unused = NULL;
    fputs("variant", file);
    for (size_t i = 0; i < results->matrix->axis_count; i++) {
        /* An axis must not hide a column of the same name. */
        name = results->matrix->axes[i].name;
        bool taken = words_contain("variant control status message digest", name) ||
                     json_object_get(results->metrics, name);
        write_text(file, name, taken ? "_axis" : "");
    }
    fputs(",control,status", file);
    json_object_foreach (results->metrics, name, unused) {
        write_text(file, name, "");
        write_text(file, name, "_ratio");
        if (is_timed(name))
            fputs(",run_seconds_low,run_seconds_high,run_seconds_ratio_low,run_seconds_ratio_high",
                  file);
    }
    json_object_foreach (results->steps, name, unused)
        write_text(file, name, ".seconds");
    fputs(",digest,message\r\n", file);
}

static const json_t *step_seconds(const json_t *steps, const char *id) {
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (text_equals(json_get_text(json_array_get(steps, i), "id"), id))
            return json_object_get(json_array_get(steps, i), "seconds");
    return NULL;
}

static void write_row(FILE *file, const Results *results, size_t variant, const json_t *row) {
    static const char *const intervals[] = {"interval", "ratio_interval"};
    const Matrix *matrix = results->matrix;
    const char *name = NULL;
    json_t *unused = NULL;
    fprintf(file, "%zu", variant + 1);
    for (size_t i = 0; i < matrix->axis_count; i++)
        write_text(file, matrix_value(&matrix->axes[i], variant)->label, "");
    fprintf(file, ",%zu", matrix_control(matrix, variant) + 1);
    write_text(file, json_get_text(row, "status"), "");
    json_object_foreach (results->metrics, name, unused) {
        write_number(file, json_object_get(json_object_get(row, "metrics"), name));
        write_number(file, json_object_get(json_object_get(row, "ratios"), name));
        for (size_t i = 0; is_timed(name) && i < 2 * COUNT_OF(intervals); i++)
            write_number(
                file, json_array_get(json_object_get(json_object_get(row, "run"), intervals[i / 2]),
                                     i % 2));
    }
    json_object_foreach (results->steps, name, unused)
        write_number(file, step_seconds(json_object_get(row, "steps"), name));
    write_text(file, json_get_text(row, "digest"), "");
    write_text(file, json_get_text(row, "message"), "");
    fputs("\r\n", file);
}

void csv_write(FILE *file, Results *results) {
    write_titles(file, results);
    size_t variant = 0;
    FOR_EACH_ROW (row, variant, results)
        write_row(file, results, variant, row);
}
