/* The results for a terminal: the rows, a summary over the programs, and what went wrong.
 *
 * A table is made twice, once to learn its columns' widths, so that no more than a line of it is
 * ever in memory. */
#include "results.h"

#include <string.h>

#define MAX_CELL_WIDTH 48
#define MAX_OWN_METRICS 4
#define MAX_MESSAGES 20
/* A margin of this share of its value is too wide and too lopsided to be written with ±. */
#define NOISY 1.0

/* Metrics that get a column, with its title. `instead_of` is one that would say more. */
static const struct {
    const char *metric, *title, *instead_of;
} usual[] = {
    {"code_bytes", "code", NULL},
    {"output_bytes", "bytes", "code_bytes"},
    {"ir_instructions", "IR", NULL},
    {"run_seconds", "run", NULL},
    {"run_instructions", "instructions", NULL},
    {"compile_seconds", "compile", NULL},
};

typedef struct {
    FILE *file; /* NULL while measuring */
    Pool pool;  /* of one line */
    VEC(int) widths;
    size_t column;
    int owed; /* spaces that only a later cell needs */
} Grid;

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static void cell(Grid *grid, bool right, const char *text) {
    int width = 0;
    size_t size = 0;
    for (; text[size] && (width < MAX_CELL_WIDTH || !starts_character(text[size])); size++)
        width += starts_character(text[size]);
    const char *mark = text[size] ? "..." : "";
    width += (int)strlen(mark);
    if (grid->column == grid->widths.count)
        VEC_PUSH(grid->widths, 0);
    int *widest = &grid->widths.items[grid->column++];
    if (!grid->file) {
        *widest = width > *widest ? width : *widest;
        return;
    }
    grid->owed += right ? *widest - width : 0;
    if (width) {
        fprintf(grid->file, "%*s%.*s%s", grid->owed, "", (int)size, text, mark);
        grid->owed = 0;
    }
    grid->owed += 2 + (right ? 0 : *widest - width);
}

static void end_line(Grid *grid) {
    if (grid->file)
        fputc('\n', grid->file);
    grid->column = 0;
    grid->owed = 0;
    pool_destroy(&grid->pool);
}

typedef struct {
    Results *results;
    Pairs shown; /* from metrics to titles */
} Table;

static void draw(FILE *file, const Table *table, void (*lines)(Grid *, const Table *)) {
    Grid grid = {0};
    lines(&grid, table);
    grid.file = file;
    lines(&grid, table);
    free(grid.widths.items);
}

/* ---- Cells ----------------------------------------------------------------------------------- */

static const char *seconds_text(Pool *pool, double seconds) {
    return seconds >= 10 ? pool_printf(pool, "%.2f s", seconds)
                         : pool_printf(pool, "%.*f ms", seconds < 0.01 ? 2 : 1, seconds * 1e3);
}

/* Half of an interval's width, over `unit`. */
static double margin_of(const json_t *interval, double unit) {
    return (json_number_value(json_array_get(interval, 1)) -
            json_number_value(json_array_get(interval, 0))) /
           2 / unit;
}

static const char *value_text(Pool *pool, const json_t *row, const char *metric) {
    const json_t *value = json_object_get(json_object_get(row, "metrics"), metric);
    const json_t *interval = json_object_get(json_object_get(row, "run"), "interval");
    if (json_is_integer(value))
        return pool_printf(pool, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!value)
        return "";
    const char *text = seconds_text(pool, json_number_value(value));
    if (!interval || !text_equals(metric, "run_seconds"))
        return text;
    double margin = margin_of(interval, json_number_value(value));
    return margin < NOISY ? pool_printf(pool, "%s ±%.1f%%", text, 100 * margin)
                          : pool_printf(pool, "%s noisy", text);
}

static const char *ratio_text(Pool *pool, const json_t *ratios, const char *metric,
                              const json_t *interval) {
    const json_t *ratio = json_object_get(ratios, metric);
    if (!ratio)
        return "";
    double value = json_number_value(ratio);
    double margin = text_equals(metric, "run_seconds") ? margin_of(interval, 1) : 0;
    if (margin <= 0)
        return pool_printf(pool, "%.3f", value);
    return margin < NOISY * value ? pool_printf(pool, "%.3f ±%.3f", value, margin)
                                  : pool_printf(pool, "%.3f noisy", value);
}

/* Program axes first, as in the variants' order. With no `values`, the titles. */
static void axis_cells(Grid *grid, const Matrix *matrix, const json_t *values, bool programs) {
    for (int kind = programs; kind >= 0; kind--)
        for (size_t i = 0; i < matrix->axis_count; i++)
            if (matrix->axes[i].is_program == kind)
                cell(grid, false,
                     values ? json_get_text(values, matrix->axes[i].name) : matrix->axes[i].name);
}

/* ---- Tables ---------------------------------------------------------------------------------- */

static void row_lines(Grid *grid, const Table *table) {
    const Matrix *matrix = table->results->matrix;
    bool ratios = matrix->configs > 1;
    cell(grid, true, "#");
    axis_cells(grid, matrix, NULL, true);
    cell(grid, false, "status");
    for (size_t i = 0; i < table->shown.count; i++) {
        cell(grid, true, table->shown.items[i].value);
        if (ratios)
            cell(grid, false, "ratio");
    }
    end_line(grid);

    size_t variant = 0;
    FOR_EACH_ROW (row, variant, table->results) {
        bool is_control = matrix_control(matrix, variant) == variant;
        cell(grid, true, pool_printf(&grid->pool, "%zu", variant + 1));
        axis_cells(grid, matrix, json_object_get(row, "values"), true);
        cell(grid, false, json_get_text(row, "status"));
        for (size_t i = 0; i < table->shown.count; i++) {
            const char *metric = table->shown.items[i].key;
            cell(grid, true, value_text(&grid->pool, row, metric));
            if (ratios)
                cell(grid, false,
                     ratio_text(&grid->pool, json_object_get(row, "ratios"), metric,
                                json_object_get(json_object_get(row, "run"), "ratio_interval")));
        }
        if (ratios && is_control)
            cell(grid, false, "control");
        else if (ratios && json_is_true(json_object_get(row, "same_as_control")))
            cell(grid, false, "same bytes");
        end_line(grid);
    }
}

static void summary_lines(Grid *grid, const Table *table) {
    const Matrix *matrix = table->results->matrix;
    axis_cells(grid, matrix, NULL, false);
    cell(grid, true, "ok");
    for (size_t i = 0; i < table->shown.count; i++)
        cell(grid, false, table->shown.items[i].value);
    end_line(grid);
    for (size_t config = 0; config < matrix->configs; config++) {
        json_t *summary = compare_summarize(table->results, config);
        if (!summary)
            continue;
        axis_cells(grid, matrix, json_object_get(summary, "values"), false);
        cell(grid, true,
             pool_printf(&grid->pool, "%.0f/%.0f", json_get_number(summary, "ok"),
                         json_get_number(summary, "programs")));
        for (size_t i = 0; i < table->shown.count; i++)
            cell(grid, false,
                 ratio_text(&grid->pool, json_object_get(summary, "ratios"),
                            table->shown.items[i].key, json_object_get(summary, "ratio_interval")));
        cell(grid, false, config == matrix->control ? "control" : "");
        end_line(grid);
        json_decref(summary);
    }
}

/* A lone run has room for all of its metrics, and for its steps. */
static void lone_lines(Grid *grid, const Table *table) {
    json_t *row = results_get(table->results, 0), *value = NULL;
    const char *name = NULL;
    size_t i = 0;
    json_object_foreach (json_object_get(row, "metrics"), name, value) {
        cell(grid, false, name);
        cell(grid, true, value_text(&grid->pool, row, name));
        end_line(grid);
        if (!text_equals(name, "compile_seconds"))
            continue;
        json_t *step = NULL;
        json_array_foreach (json_object_get(row, "steps"), i, step) {
            if (json_is_true(json_object_get(step, "observer")))
                continue;
            cell(grid, false, pool_printf(&grid->pool, "  %s", json_get_text(step, "id")));
            cell(grid, true, seconds_text(&grid->pool, json_get_number(step, "seconds")));
            end_line(grid);
        }
    }
    json_decref(row);
}

static void step_lines(Grid *grid, const Table *table) {
    static const char *const keys[] = {"calls", "cached", "seconds", "spent_seconds"};
    static const char *const titles[] = {"calls", "shared", "cpu if alone", "cpu"};
    const char *id = NULL;
    json_t *sums = NULL;
    cell(grid, false, "step");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cell(grid, true, titles[i]);
    end_line(grid);
    json_object_foreach (table->results->steps, id, sums) {
        cell(grid, false, id);
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            double sum = json_get_number(sums, keys[i]);
            cell(grid, true,
                 text_ends_with(keys[i], "seconds") ? seconds_text(&grid->pool, sum)
                                                    : pool_printf(&grid->pool, "%.0f", sum));
        }
        end_line(grid);
    }
}

void table_write_steps(FILE *file, Results *results) {
    draw(file, &(Table){.results = results}, step_lines);
}

/* Those of `measure` that only the files show, with or without a step's id in front. */
static bool is_detail(const char *metric) {
    const char *dot = strrchr(metric, '.');
    return words_contain("code_bytes data_bytes unwind_bytes bss_bytes output_bytes ir_functions "
                         "ir_blocks ir_instructions ir_calls ir_branches ir_loads ir_stores "
                         "ir_allocas ir_phis ir_vectors compile_seconds run_seconds "
                         "run_cpu_seconds run_instructions",
                         dot ? dot + 1 : metric);
}

static Pairs choose_metrics(const Results *results) {
    Pairs shown = {0};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (json_object_get(results->metrics, usual[i].metric) &&
            !(usual[i].instead_of && json_object_get(results->metrics, usual[i].instead_of)))
            VEC_PUSH(shown, (Pair){usual[i].metric, usual[i].title});
    const char *name = NULL;
    json_t *value = NULL;
    size_t most = shown.count + MAX_OWN_METRICS;
    json_object_foreach (results->metrics, name, value) {
        if (shown.count < most && !is_detail(name))
            VEC_PUSH(shown, (Pair){name, name});
    }
    return shown;
}

/* ---- Words ----------------------------------------------------------------------------------- */

static void write_reports(FILE *file, Results *results) {
    size_t variant = 0;
    FOR_EACH_ROW (row, variant, results) {
        Pool pool = {0};
        const char *report = json_get_text(row, "report");
        if (*report)
            fprintf(file, "== %s\n%s%s\n", matrix_describe(&pool, results->matrix, variant), report,
                    text_ends_with(report, "\n") ? "" : "\n");
        pool_destroy(&pool);
    }
}

/* A word that a shell reads back as it is. */
static void write_word(FILE *file, const char *word) {
    if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                    "0123456789-_./=+,:@%")]) {
        fprintf(file, " %s", word);
        return;
    }
    fputs(" '", file);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", file);
        else
            fputc(*word, file);
    fputc('\'', file);
}

/* Each failure, with a command for the first; and each remark on a good row once. */
static void write_messages(FILE *file, Results *results) {
    json_t *said = json_object();
    size_t variant = 0, count = 0, failures = 0;
    FOR_EACH_ROW (row, variant, results) {
        const char *message = json_get_text(row, "message");
        bool ok = row_status(row) == STATUS_OK;
        if (!*message || (ok && json_object_get(said, message)) || ++count > MAX_MESSAGES)
            continue;
        json_object_set_new(said, message, json_true());
        Pool pool = {0};
        fprintf(file, "%s#%zu %s%s%s: %s\n", count == 1 ? "\n" : "", variant + 1,
                matrix_describe(&pool, results->matrix, variant),
                results->matrix->axis_count ? ": " : "", ok ? "note" : json_get_text(row, "status"),
                message);
        pool_destroy(&pool);
        const json_t *command = json_object_get(row, "command");
        if (ok || results->matrix->count == 1 || !command || failures++)
            continue;
        fputs("    to build it alone:", file);
        for (size_t i = 0; i < json_array_size(command); i++)
            if (json_is_string(json_array_get(command, i)))
                write_word(file, json_string_value(json_array_get(command, i)));
        fputc('\n', file);
    }
    if (count > MAX_MESSAGES)
        fprintf(file, "%zu more are in the CSV, JSON and HTML results\n", count - MAX_MESSAGES);
    json_decref(said);
}

static void write_tally(FILE *file, const Results *results) {
    fprintf(file, "\n%zu variant%s", results->listed, results->listed == 1 ? "" : "s");
    const char *separator = ": ";
    for (Status status = STATUS_OK; status < STATUS_COUNT; status++) {
        if (!results->statuses[status])
            continue;
        fprintf(file, "%s%zu %s", separator, results->statuses[status], status_name(status));
        separator = ", ";
    }
    const char *id = NULL;
    json_t *sums = NULL;
    double calls = 0, cached = 0;
    json_object_foreach (results->steps, id, sums) {
        calls += json_get_number(sums, "calls");
        cached += json_get_number(sums, "cached");
    }
    fprintf(file, ". %.0f of %.0f stage calls were shared or cached.\n", cached, calls);
}

void table_write(FILE *file, Results *results) {
    Table table = {results, choose_metrics(results)};
    bool lone = results->matrix->count == 1;
    if (results->remarks)
        write_reports(file, results);
    draw(file, &table, lone ? lone_lines : row_lines);
    if (compare_has_summary(results)) {
        fputs("\nRatios to the control, as geometric means over the programs that are ok:\n", file);
        draw(file, &table, summary_lines);
    }
    if (results->remarks)
        write_messages(file, results);
    if (!lone)
        write_tally(file, results);
    free(table.shown.items);
}
