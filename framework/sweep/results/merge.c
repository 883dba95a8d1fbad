/* Joins the JSON results of shards, and refuses those that are not of one sweep.
 *
 * jansson would hold a whole file in memory, many times over. So the outermost object and its list
 * of rows are walked here, and jansson reads each value within them. */
#include "results.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_VALUE_BYTES (256 << 20) /* of one row, say */

typedef struct {
    const char *path;
    char *mapping;
    const char *at, *end;
} Source;

typedef struct {
    Pool pool;
    Matrix matrix;
    Results results;
    const char *first_path;
    json_t *files; /* from paths to fingerprints */
} Merge;

PRINTF_LIKE(2) static bool refuse(const Source *source, const char *format, ...) {
    Buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    diag_error((Location){.file = source->path}, "%s", text.data);
    free(text.data);
    return false;
}

/* ---- Walking a file -------------------------------------------------------------------------- */

static bool source_open(Source *source, const char *path) {
    *source = (Source){.path = path};
    struct stat file = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return refuse(source, "cannot read it: %s", strerror(errno));
    bool is_plain = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
    char *mapping =
        is_plain ? mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    fd_close_after(fd, false);
    if (mapping == MAP_FAILED)
        return refuse(source, "cannot read it: %s",
                      is_plain ? strerror(errno) : "it is empty, or no plain file");
    source->mapping = mapping;
    source->end = mapping + file.st_size;
    char start[4] = "";
    memcpy(start, mapping, file.st_size < 3 ? (size_t)file.st_size : 3);
    const char *text = text_after_mark(start);
    source->at = text ? mapping + (text - start) : mapping;
    return text || refuse(source, UTF16_REFUSAL);
}

static bool skip_space(Source *source) {
    while (source->at < source->end && *source->at && strchr(" \t\r\n", *source->at))
        source->at++;
    return source->at < source->end;
}

static bool accept(Source *source, char wanted) {
    bool found = skip_space(source) && *source->at == wanted;
    source->at += found;
    return found;
}

static bool refuse_syntax(const Source *source, const char *why) {
    Location where = {source->path, 1, 1};
    for (const char *at = source->mapping; at < source->at; at++) {
        where.line += *at == '\n';
        where.column = *at == '\n' ? 1 : where.column + 1;
    }
    return diag_error(where, "not the JSON results of a sweep: %s", why);
}

static bool expect(Source *source, char wanted) {
    char why[] = "' ' expected";
    why[1] = wanted;
    return accept(source, wanted) || refuse_syntax(source, why);
}

/* NULL after an error. */
static json_t *read_value(Source *source) {
    json_error_t error;
    skip_space(source);
    size_t size = (size_t)(source->end - source->at);
    json_t *value = json_loadb(source->at, size < MAX_VALUE_BYTES ? size : MAX_VALUE_BYTES,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    source->at += error.position;
    if (!value)
        refuse_syntax(source, error.position < MAX_VALUE_BYTES
                                  ? error.text
                                  : "a value is over the limit of 256 MiB");
    return value;
}

static bool add_row(Merge *merge, const Source *source, const json_t *row);

/* Reads a list, and adds its items as rows unless `merge` is NULL. */
static bool read_list(Source *source, Merge *merge) {
    if (!expect(source, '['))
        return false;
    if (accept(source, ']'))
        return true;
    bool ok = true;
    do {
        json_t *item = read_value(source);
        ok = item && (!merge || add_row(merge, source, item));
        json_decref(item);
    } while (ok && accept(source, ','));
    return ok && expect(source, ']');
}

/* Fills `header` with all but the lists, and finds the rows, which may come before the rest. */
static bool read_header(Source *source, json_t *header, const char **rows) {
    bool ok = expect(source, '{');
    while (ok) {
        json_t *key = read_value(source);
        const char *name = json_string_value(key);
        ok = key && (name || refuse_syntax(source, "a key expected")) && expect(source, ':');
        if (text_equals(name, "rows"))
            *rows = source->at;
        if (ok && words_contain("rows summary", name))
            ok = read_list(source, NULL);
        else if (ok)
            ok = json_object_set_new(header, name, read_value(source)) == 0;
        json_decref(key);
        if (!ok || !accept(source, ','))
            break;
    }
    return ok && expect(source, '}') &&
           (!skip_space(source) || refuse_syntax(source, "more follows"));
}

/* ---- Headers --------------------------------------------------------------------------------- */

static bool axis_read(Pool *pool, const json_t *json, Axis *axis) {
    const json_t *labels = json_object_get(json, "values");
    AxisValue *values = pool_alloc(pool, json_array_size(labels), sizeof(*values));
    *axis = (Axis){
        .name = json_get_text(json, "name"),
        .values = values,
        .count = json_array_size(labels),
        .is_program = json_is_true(json_object_get(json, "program")),
    };
    for (size_t i = 0; i < axis->count; i++) {
        values[i].label = json_string_value(json_array_get(labels, i));
        if (!values[i].label)
            return false;
        if (text_equals(values[i].label, json_get_text(json, "control")))
            axis->control = i;
    }
    return axis->count > 0;
}

static bool begin(Merge *merge, const Source *source, json_t *header) {
    const json_t *axes = json_object_get(header, "axes");
    Matrix *matrix = &merge->matrix;
    matrix->axis_count = json_array_size(axes);
    matrix->axes = pool_alloc(&merge->pool, matrix->axis_count, sizeof(Axis));
    bool ok = json_is_array(axes) && matrix->axis_count <= MATRIX_MAX_AXES;
    for (size_t i = 0; ok && i < matrix->axis_count; i++)
        ok = axis_read(&merge->pool, json_array_get(axes, i), &matrix->axes[i]);
    if (!ok || !matrix_lay_out(matrix))
        return refuse(source, "its 'axes' are damaged");
    merge->first_path = source->path;
    json_object_del(header, "shard");
    return results_open(&merge->results, matrix, json_incref(header));
}

static bool add_header(Merge *merge, const Source *source, json_t *header) {
    static const char *const shared[] = {"axes", "command", "mtlc", "llvm"};
    if (!text_equals(json_get_text(header, "format"), RESULTS_FORMAT))
        return refuse(source, "not the JSON results of a sweep: 'format' is not " RESULTS_FORMAT);
    if (json_get_number(header, "version") != RESULTS_VERSION)
        return refuse(source, "these results have version %g, but this mtlc reads version %d",
                      json_get_number(header, "version"), RESULTS_VERSION);
    if (!merge->first_path)
        return begin(merge, source, header);
    json_t *ours = merge->results.header;
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (!json_equal(json_object_get(header, shared[i]), json_object_get(ours, shared[i])))
            return refuse(source, "it is of another sweep than '%s': they differ in '%s'",
                          merge->first_path, shared[i]);
    json_object_update_missing(json_object_get(ours, "machines"),
                               json_object_get(header, "machines"));
    return true;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static bool add_row(Merge *merge, const Source *source, const json_t *row) {
    json_int_t number = json_integer_value(json_object_get(row, "variant"));
    if (number < 1 || (size_t)number > merge->matrix.count || row_status(row) == STATUS_COUNT)
        return refuse(source, "a row has no valid 'variant' or 'status'");
    if (row_status(row) == STATUS_MISSING)
        return true;
    if (merge->results.places[number - 1].listed)
        return refuse(source, "variant %d has already been read; is a shard named twice?",
                      (int)number);

    const char *path = NULL;
    json_t *print = NULL;
    json_object_foreach (json_object_get(row, "files"), path, print) {
        const json_t *known = json_object_get(merge->files, path);
        if (known && !json_equal(known, print))
            return refuse(source, "variant %d was built with another '%s' than those before it",
                          (int)number, path);
        json_object_set(merge->files, path, print);
    }
    results_list(&merge->results, (size_t)number - 1, row);
    return !merge->results.failed;
}

static bool add_file(Merge *merge, const char *path) {
    Source source;
    json_t *header = json_object();
    const char *rows = NULL;
    bool ok = source_open(&source, path) && read_header(&source, header, &rows) &&
              add_header(merge, &source, header) && (rows || refuse(&source, "it has no 'rows'"));
    source.at = rows;
    ok = ok && read_list(&source, merge);
    if (source.mapping)
        munmap(source.mapping, (size_t)(source.end - source.mapping));
    json_decref(header);
    return ok;
}

static void add_missing(Merge *merge) {
    for (size_t variant = 0; variant < merge->matrix.count; variant++) {
        if (merge->results.places[variant].listed)
            continue;
        json_t *row = results_blank_row(&merge->matrix, variant);
        row_set_status(row, STATUS_MISSING, "it is in none of the merged files");
        results_list(&merge->results, variant, row);
        json_decref(row);
    }
}

ExitCode results_merge(const Strings *files, const Strings *destinations, bool *written) {
    Merge merge = {.files = json_object()};
    bool ok = files->count || diag_error(NOWHERE, "--merge needs the shards' JSON results");
    for (size_t i = 0; ok && i < files->count; i++)
        ok = add_file(&merge, files->items[i]);
    ExitCode code = merge.results.failed ? EXIT_FAILED : EXIT_USAGE;
    if (ok) {
        add_missing(&merge);
        code = results_write(&merge.results, destinations, NULL);
    }
    *written = ok && !merge.results.failed;
    results_close(&merge.results);
    json_decref(merge.files);
    pool_destroy(&merge.pool);
    return code;
}
