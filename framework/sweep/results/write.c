/* Where results go. Each is written to a temporary file first, and then replaces its destination.
 */
#include "output.h"
#include "results.h"

#include <unistd.h>

static const struct {
    const char *ending, *in_folder;
    void (*write)(FILE *file, Results *results);
} formats[] = {
    {".txt", NULL, table_write},
    {".csv", "results", csv_write},
    {".json", "results", json_write},
    {".html", "report", html_write},
};

static bool add_destination(Pool *pool, const char *path, const char *tag, Strings *destinations) {
    if (text_ends_with(path, "/")) {
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            if (formats[i].in_folder)
                VEC_PUSH(*destinations, pool_printf(pool, "%s%s%s%s", path, formats[i].in_folder,
                                                    tag, formats[i].ending));
        return true;
    }
    VEC_PUSH(*destinations, path);
    return matrix_is_results_file(path) ||
           diag_error(NOWHERE,
                      "cannot write results to '%s': end it in .html, .csv, .json or .txt, or in "
                      "'/' for a folder",
                      path);
}

bool results_destinations(Pool *pool, const char *output, const Strings *named, const char *tag,
                          Strings *destinations) {
    bool ok = !output || add_destination(pool, output, tag, destinations);
    for (size_t i = 0; ok && i < named->count; i++)
        ok = add_destination(pool, named->items[i], tag, destinations);
    return ok;
}

bool results_check_paths(const Run *run, const Strings *destinations) {
    const char *output =
        output_is_dropped(run) ? NULL : pairs_get(&run->settings, MTLC_SETTING_OUTPUT);
    Pool pool = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < destinations->count; i++) {
        const char *path = destinations->items[i];
        /* A folder that is not there yet is made, inside one that is. */
        const char *folder = path_directory(&pool, path);
        ok = output_check_path(run, access(folder, F_OK) == 0 ? path : folder) &&
             (!text_equals(path, output) ||
              diag_error(NOWHERE, "'%s' cannot be both the output and the results", path));
    }
    pool_destroy(&pool);
    return ok;
}

/* A temporary file with the results in one format, or NULL after an error. */
static FILE *render(Results *results, const char *ending) {
    int fd = results_temporary(results);
    FILE *file = fd >= 0 ? fdopen(fd, "w+") : NULL;
    if (!file)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equals(formats[i].ending, ending))
            formats[i].write(file, results);
    if (fflush(file) != 0 || ferror(file))
        results_fail(results);
    if (!results->failed)
        return file;
    fclose(file);
    return NULL;
}

static bool print_table(Results *results, const Run *reporter) {
    FILE *file = render(results, ".txt");
    if (!file)
        return false;
    char chunk[1 << 16];
    bool ok = fseek(file, 0, SEEK_SET) == 0;
    while (ok && !feof(file) && !ferror(file)) {
        size_t size = fread(chunk, 1, sizeof(chunk) - 1, file);
        chunk[size] = '\0';
        MtlcBytes bytes = {chunk, size};
        ok = reporter ? output_report(reporter, bytes) : output_to_stdout(bytes);
    }
    fclose(file);
    return ok;
}

static bool write_file(Results *results, const char *path) {
    Pool pool = {0};
    FILE *file = render(results, path_extension(path));
    bool ok = file && output_make_folder(path_directory(&pool, path)) &&
              output_replace_with_file(path, fileno(file));
    if (file)
        fclose(file);
    pool_destroy(&pool);
    return ok;
}

ExitCode results_write(Results *results, const Strings *destinations, const Run *reporter) {
    /* The files come first, since whoever reads the table may stop. One that fails spares the rest.
     */
    bool ok = !results->failed;
    for (size_t i = 0; !results->failed && i < destinations->count; i++)
        ok &= write_file(results, destinations->items[i]);
    ok &= !results->failed && print_table(results, reporter);
    results->failed |= !ok;

    ExitCode code = ok ? EXIT_DONE : EXIT_FAILED;
    for (Status status = STATUS_WRONG; status < STATUS_COUNT; status++)
        code = results->statuses[status] ? status_exit(status) : code;
    return code;
}
