/* Statuses, and the file that holds the rows. A row that is put again is appended. */
#include "cleanup.h"
#include "results.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* From best to worst. */
static const struct {
    const char *name;
    ExitCode code;
} statuses[STATUS_COUNT] = {
    [STATUS_OK] = {"ok", EXIT_DONE},
    [STATUS_WRONG] = {"wrong", EXIT_FAILED},
    [STATUS_RUN_FAILED] = {"run-failed", EXIT_FAILED},
    [STATUS_RUN_TIMEOUT] = {"run-timeout", EXIT_FAILED},
    [STATUS_FAILED] = {"failed", EXIT_FAILED},
    [STATUS_TIMEOUT] = {"timeout", EXIT_FAILED},
    [STATUS_OUT_OF_MEMORY] = {"out-of-memory", EXIT_FAILED},
    [STATUS_MISSING] = {"missing", EXIT_FAILED},
    [STATUS_INVALID] = {"invalid", EXIT_USAGE},
    [STATUS_REFUTED] = {"refuted", EXIT_REFUTED},
    [STATUS_CRASHED] = {"crashed", EXIT_CRASHED},
};

const char *status_name(Status status) {
    return statuses[status].name;
}

ExitCode status_exit(Status status) {
    return statuses[status].code;
}

Status status_of_exit(ExitCode code) {
    static const Status of_code[] = {
        [EXIT_DONE] = STATUS_OK,         [EXIT_FAILED] = STATUS_FAILED,
        [EXIT_USAGE] = STATUS_INVALID,   [EXIT_REFUTED] = STATUS_REFUTED,
        [EXIT_CRASHED] = STATUS_CRASHED,
    };
    return of_code[code];
}

Status row_status(const json_t *row) {
    Status status = STATUS_OK;
    while (status < STATUS_COUNT &&
           !text_equals(statuses[status].name, json_get_text(row, "status")))
        status++;
    return status;
}

void row_set_status(json_t *row, Status status, const char *message) {
    json_object_set_new(row, "status", json_string(status_name(status)));
    if (message)
        json_object_set_new(row, "message", json_text(message));
}

json_t *results_blank_row(const Matrix *matrix, size_t variant) {
    json_t *values = json_object();
    for (size_t i = 0; i < matrix->axis_count; i++)
        json_set_text_key(values, matrix->axes[i].name,
                          json_text(matrix_value(&matrix->axes[i], variant)->label));
    return json_pack("{s:I, s:o, s:I, s:s, s:s, s:{}, s:{}}", "variant", (json_int_t)variant + 1,
                     "values", values, "control", (json_int_t)matrix_control(matrix, variant) + 1,
                     "status", status_name(STATUS_MISSING), "message", "", "metrics", "ratios");
}

void results_fail(Results *results) {
    if (!results->failed)
        diag_error(NOWHERE, "cannot keep the results in '%s': %s", cleanup_temp_root(),
                   strerror(errno));
    results->failed = true;
}

int results_temporary(Results *results) {
    Pool pool = {0};
    char *path = pool_printf(&pool, "%s/mtlc-results-XXXXXX", cleanup_temp_root());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        results_fail(results);
    else
        unlink(path);
    pool_destroy(&pool);
    return fd;
}

bool results_open(Results *results, const Matrix *matrix, json_t *header) {
    *results = (Results){
        .matrix = matrix,
        .header = header,
        .places = mem_alloc(matrix->count, sizeof(Place)),
        .metrics = json_object(),
        .steps = json_object(),
    };
    results->fd = results_temporary(results);
    return !results->failed;
}

void results_close(Results *results) {
    if (results->places && results->fd >= 0)
        close(results->fd);
    free(results->places);
    json_decref(results->header);
    json_decref(results->metrics);
    json_decref(results->steps);
}

void results_put(Results *results, size_t variant, const json_t *row) {
    Buffer line = {0};
    json_add_line(&line, row);
    if (results->failed || !fd_write_all(results->fd, line.data, line.size)) {
        results_fail(results);
    } else {
        results->places[variant] = (Place){results->end, (uint32_t)line.size, false};
        results->end += (off_t)line.size;
    }
    free(line.data);
}

static void add_step(json_t *steps, json_t *step) {
    const char *id = json_get_text(step, "id"), *key = NULL;
    if (!json_object_get(steps, id))
        json_object_set_new(steps, id, json_object());
    json_t *sums = json_object_get(steps, id), *value = NULL;
    json_object_foreach (step, key, value) {
        if (json_is_number(value))
            json_object_set_new(sums, key,
                                json_real(json_get_number(sums, key) + json_number_value(value)));
    }
}

void results_list(Results *results, size_t variant, const json_t *row) {
    results_put(results, variant, row);
    if (results->failed)
        return;
    results->places[variant].listed = true;
    results->listed++;
    results->statuses[row_status(row)]++;
    results->remarks += *json_get_text(row, "message") || *json_get_text(row, "report");

    const char *name = NULL;
    json_t *value = NULL;
    size_t i = 0;
    json_object_foreach (json_object_get(row, "metrics"), name, value)
        json_object_set_new(results->metrics, name, json_true());
    json_array_foreach (json_object_get(row, "steps"), i, value)
        add_step(results->steps, value);
}

json_t *results_get(Results *results, size_t variant) {
    const Place *place = &results->places[variant];
    if (!place->size)
        return NULL;
    char *line = mem_alloc(place->size, 1);
    json_t *row = pread(results->fd, line, place->size, place->offset) == place->size
                      ? json_loadb(line, place->size, 0, NULL)
                      : NULL;
    if (!row)
        results_fail(results);
    free(line);
    return row;
}

json_t *results_next(Results *results, size_t *variant) {
    while (*variant < results->matrix->count && !results->places[*variant].listed)
        ++*variant;
    return *variant < results->matrix->count ? results_get(results, *variant) : NULL;
}
