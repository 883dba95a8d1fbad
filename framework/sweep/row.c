/* A run as a row of results, and the header above the rows. docs/results.md gives the format. */
#include "module.h"
#include "output.h"
#include "state.h"

#include <mtlc/measure.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_TEXT_BYTES (1 << 20) /* of a report, or of one function */

static json_t *command_json(Strings words) {
    json_t *list = json_pack("[s]", "mtlc-run");
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(list, json_text(words.items[i]));
    free(words.items);
    return list;
}

json_t *row_create(const Sweep *sweep, size_t variant) {
    Pool pool = {0};
    Strings words = {0};
    command_of_variant(sweep, &pool, variant, &words);
    json_t *row = results_blank_row(sweep->matrix, variant);
    json_object_set_new(row, "command", command_json(words));
    json_object_set_new(row, "machine", json_text(machine_name()));
    pool_destroy(&pool);
    return row;
}

/* ---- What it takes to run it again ----------------------------------------------------------- */

static void add_file(json_t *files, const char *path) {
    json_t *name = path && *path ? json_text(path) : NULL;
    Digest digest;
    if (name && !json_object_get(files, json_string_value(name)) && digest_file(path, &digest))
        json_object_set_new(files, json_string_value(name), json_string(digest_text(digest).text));
    json_decref(name);
}

static json_t *files_json(const Run *run) {
    json_t *files = json_object();
    add_file(files, run->pipeline_path);
    for (const char **input = run->inputs; *input; input++)
        add_file(files, *input);
    for (size_t i = 0; i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        const MtlcOption *options = step->plugin->stage.options;
        add_file(files, step->where.file);
        add_file(files, step->plugin->path);
        for (size_t j = 0; options && options[j].name; j++) {
            const OptionValue *value = &step->options[j];
            if (options[j].type == MTLC_OPTION_PATH)
                add_file(files, value->text);
            for (size_t k = 0; options[j].type == MTLC_OPTION_PATHS && value->list[k]; k++)
                add_file(files, value->list[k]);
        }
    }
    return files;
}

static json_t *pipeline_json(const Run *run) {
    Buffer text = {0};
    render_pipeline(&text, run);
    json_t *pipeline = json_text(buffer_text(&text));
    free(text.data);
    return pipeline;
}

/* ---- Steps and metrics ----------------------------------------------------------------------- */

static json_t *verdicts_json(const Run *run, size_t step) {
    json_t *verdicts = json_object();
    for (size_t i = 0; i < MTLC_VERDICT_COUNT; i++)
        json_object_set_new(verdicts, validate_verdict_name(i),
                            json_integer((json_int_t)validate_count(run, step, i)));
    return verdicts;
}

/* Sums the records of one step, which start at `*next`. */
static json_t *step_json(const Run *run, size_t *next) {
    size_t index = run->records.items[*next].step;
    const Step *step = run->steps.items[index];
    json_int_t calls = 0, cached = 0;
    double seconds = 0, spent = 0;
    Counts counts = {0};
    for (; *next < run->records.count && run->records.items[*next].step == index; ++*next) {
        const Record *record = &run->records.items[*next];
        calls++;
        cached += record->cached;
        seconds += record->cost;
        spent += record->cpu;
        for (size_t i = 0; i < record->counts.count; i++)
            counts_add(&counts, record->counts.items[i].name, record->counts.items[i].amount);
    }
    json_t *metrics = json_object();
    for (size_t i = 0; i < counts.count; i++)
        json_set_text_key(metrics, counts.items[i].name, json_integer(counts.items[i].amount));
    counts_destroy(&counts);
    return json_pack("{s:o, s:o, s:b, s:I, s:I, s:f, s:f, s:o, s:o*}", "id", json_text(step->id),
                     "stage", json_text(step->plugin->stage.name), "observer", step->observer,
                     "calls", calls, "cached", cached, "seconds", seconds, "spent_seconds", spent,
                     "metrics", metrics, "verdicts",
                     step->validator ? verdicts_json(run, index) : NULL);
}

/* The last step that counts a metric gives it its plain name. The others are STEP.METRIC. */
static json_t *metrics_json(const json_t *steps) {
    Pool pool = {0};
    json_t *metrics = json_object(), *last = json_object(), *step = NULL, *value = NULL;
    const char *name = NULL;
    size_t i = 0;
    double seconds = 0;
    json_array_foreach (steps, i, step) {
        json_object_foreach (json_object_get(step, "metrics"), name, value)
            json_object_set(last, name, step);
        if (!json_is_true(json_object_get(step, "observer")))
            seconds += json_get_number(step, "seconds");
    }
    json_array_foreach (steps, i, step) {
        json_object_foreach (json_object_get(step, "metrics"), name, value) {
            bool plain = json_object_get(last, name) == step;
            json_object_set(
                metrics,
                plain ? name : pool_printf(&pool, "%s.%s", json_get_text(step, "id"), name), value);
        }
    }
    json_object_set_new(metrics, "compile_seconds", json_real(seconds));
    json_decref(last);
    pool_destroy(&pool);
    return metrics;
}

/* ---- Results --------------------------------------------------------------------------------- */

const char *row_program_path(const Sweep *sweep, Pool *pool, const json_t *row) {
    return pool_printf(pool, "%s/program-%s", sweep->folder, json_get_text(row, "digest"));
}

static bool keep_program(json_t *row, const Sweep *sweep, const char *request, MtlcBytes bytes) {
    Pool pool = {0};
    const char *path = row_program_path(sweep, &pool, row);
    json_t *parsed = json_loads(request, 0, NULL);
    bool ok = json_is_object(parsed) ||
              diag_error(NOWHERE, "the property '" MTLC_PROPERTY_RUN "' is no JSON object");
    ok = ok && (access(path, X_OK) == 0 || output_replace(path, bytes, true));
    if (ok)
        json_object_set_new(row, "run", json_pack("{s:O}", "request", parsed));
    json_decref(parsed);
    pool_destroy(&pool);
    return ok;
}

static void add_functions(json_t *functions, const Pairs *properties) {
    for (size_t i = 0; i < properties->count; i++) {
        const Pair *property = &properties->items[i];
        if (text_starts_with(property->key, MTLC_PROPERTY_FUNCTION))
            json_set_text_key(functions, property->key + strlen(MTLC_PROPERTY_FUNCTION),
                              json_text_within(property->value, MAX_TEXT_BYTES));
    }
}

/* Text that has no output to go to is added to `report`, unless that is NULL. */
static bool add_results(json_t *row, const Sweep *sweep, Run *run, Buffer *report) {
    Buffer bytes = {0};
    json_t *functions = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < run->results.count; i++) {
        add_functions(functions, &run->results.items[i]->properties);
        ok = output_serialize(run, run->results.items[i], false, &bytes);
    }
    MtlcBytes all = {buffer_text(&bytes), bytes.size};
    json_object_set_new(row, "digest",
                        json_string(digest_text(digest_bytes(all.data, all.size)).text));
    json_object_set_new(json_object_get(row, "metrics"), "output_bytes",
                        json_integer((json_int_t)all.size));
    json_object_set_new(row, "functions", functions);

    const MtlcModule *first = run->results.count ? run->results.items[0] : NULL;
    const char *request = first ? pairs_get(&first->properties, MTLC_PROPERTY_RUN) : NULL;
    if (ok && request && run->results.count == 1 && first->form == form_builtin("program"))
        ok = keep_program(row, sweep, request, all);
    if (report && output_is_dropped(run) && form_is_bytes(run->output_form) &&
        form_is_text(run->output_form))
        buffer_add(report, all.data, all.size);
    free(bytes.data);
    return ok;
}

void row_add_run(json_t *row, const Sweep *sweep, Run *run, ExitCode code, bool reports) {
    json_object_set_new(row, "pipeline", pipeline_json(run));
    json_object_set_new(row, "files", files_json(run));
    output_sort_records(run);
    json_t *steps = json_array();
    for (size_t next = 0; next < run->records.count;)
        json_array_append_new(steps, step_json(run, &next));
    json_object_set_new(row, "steps", steps);

    Buffer report = {0};
    for (size_t i = 0; reports && i < run->records.count; i++)
        buffer_add(&report, run->records.items[i].report.data, run->records.items[i].report.size);
    /* A run that stopped half way has counted half. */
    if (code == EXIT_DONE) {
        json_object_set_new(row, "metrics", metrics_json(steps));
        code = add_results(row, sweep, run, reports ? &report : NULL) ? EXIT_DONE : EXIT_FAILED;
    }
    if (report.size)
        json_object_set_new(row, "report", json_text_within(report.data, MAX_TEXT_BYTES));
    free(report.data);
    row_set_status(row, status_of_exit(code), NULL);
}

/* ---- The header ------------------------------------------------------------------------------ */

static json_t *axes_json(const Matrix *matrix) {
    json_t *axes = json_array();
    for (size_t i = 0; i < matrix->axis_count; i++) {
        const Axis *axis = &matrix->axes[i];
        json_t *values = json_array();
        for (size_t j = 0; j < axis->count; j++)
            json_array_append_new(values, json_text(axis->values[j].label));
        json_array_append_new(
            axes,
            json_pack("{s:o, s:o, s:b, s:o*}", "name", json_text(axis->name), "values", values,
                      "program", axis->is_program, "control",
                      axis->is_program ? NULL : json_text(axis->values[axis->control].label)));
    }
    return axes;
}

json_t *header_create(Sweep *sweep) {
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    const Node *description = node_get(sweep->matrix->root, "description");
    const char *here = pool_adopt(&sweep->pool, realpath(".", NULL));
    Strings words = {0};
    command_of_sweep(sweep, &words);
    json_t *machines = json_object();
    json_set_text_key(machines, machine_name(), machine_describe());
    return json_pack(
        "{s:s, s:i, s:s, s:i, s:o, s:s, s:o, s:o, s:o, s:o*, s:o}", "format", RESULTS_FORMAT,
        "version", RESULTS_VERSION, "mtlc", MTLC_VERSION, "llvm", MTLC_LLVM_MAJOR, "description",
        json_text(description && description->text ? description->text : ""), "date", date,
        "directory", json_text(here ? here : "."), "command", command_json(words), "machines",
        machines, "shard",
        sweep->shard ? json_sprintf("%zu/%zu", sweep->shard, sweep->shard_count) : NULL, "axes",
        axes_json(sweep->matrix));
}
