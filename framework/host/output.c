/* Results and reports. An output is either replaced whole or left as it was. */
#include "output.h"

#include "call.h"
#include "cleanup.h"
#include "matrix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL for standard output. */
static const char *output_path(const Run *run) {
    const char *path = pairs_get(&run->settings, MTLC_SETTING_OUTPUT);
    return text_equals(path, "-") ? NULL : path;
}

static bool is_folder(const char *path) {
    return path && text_ends_with(path, "/");
}

static bool same_file(const struct stat *file, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool ends_by_observing(const Run *run) {
    const MtlcForm *form = run->output_form;
    return run->steps.items[run->steps.count - 1]->observer &&
           !(form_is_bytes(form) && form_is_text(form));
}

const char *output_results_path(const Run *run) {
    const char *path = output_path(run);
    if (path && !run->matrix->axis_count && matrix_is_results_file(path) && ends_by_observing(run))
        return path;
    return run->matrix->results;
}

bool output_is_dropped(const Run *run) {
    return output_results_path(run) || (run->variant && !run->matrix->has_output) ||
           (!pairs_get(&run->settings, MTLC_SETTING_OUTPUT) && ends_by_observing(run));
}

/* Variants may each have a folder of their own, which is made for them. */
static bool makes_folders(const Run *run) {
    return run->matrix->axis_count > 0;
}

static bool make_parents(Pool *pool, const char *path) {
    const char *parent = path_directory(pool, path);
    return access(parent, F_OK) == 0 || text_equals(parent, path) ||
           (make_parents(pool, parent) && output_make_folder(parent));
}

bool output_check_path(const Run *run, const char *path) {
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && S_ISDIR(file.st_mode))
        return diag_error(NOWHERE, "the output '%s' is a folder; end it with '/' to write into it",
                          path);
    if (exists && !S_ISREG(file.st_mode))
        return true;
    for (const char **input = run->inputs; exists && *input; input++)
        if (same_file(&file, *input))
            return diag_error(NOWHERE, "the output '%s' is also an input", path);
    for (size_t i = 0; exists && i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        if (same_file(&file, run->pipeline_path) || same_file(&file, step->where.file) ||
            same_file(&file, step->plugin_path))
            return diag_error(NOWHERE, "the output '%s' is a part of the pipeline", path);
    }

    Pool pool = {0};
    bool ok = access(path_directory(&pool, path), W_OK | X_OK) == 0 ||
              (errno == ENOENT && makes_folders(run) && path == output_path(run)) ||
              diag_error(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
    pool_destroy(&pool);
    return ok;
}

bool output_check(const Run *run, bool several) {
    const char *path = output_path(run);
    const Step *last = run->steps.items[run->steps.count - 1];
    if (output_is_dropped(run))
        return true;
    if (several && !is_folder(path))
        return diag_error(last->where,
                          "'%s' may leave several modules, but there is one output; join them with "
                          "'merge' or 'link', or give a folder as -o DIR/",
                          last->id);
    if (!pairs_get(&run->settings, MTLC_SETTING_OUTPUT) && !form_is_text(run->output_form) &&
        isatty(STDOUT_FILENO) && !run->request->check_only)
        return diag_error(NOWHERE, "the result is not text; name an output with -o");
    return !path || is_folder(path) || output_check_path(run, path);
}

bool output_to_stdout(MtlcBytes bytes) {
    return fd_write_all(STDOUT_FILENO, bytes.data, bytes.size) ||
           diag_error(NOWHERE, "cannot write to standard output: %s", strerror(errno));
}

/* Bytes in memory, and then those of a file unless it is -1. */
typedef struct {
    MtlcBytes bytes;
    int source;
} Content;

/* These two return false with errno set. */
static bool content_write(int fd, Content content) {
    if (!fd_write_all(fd, content.bytes.data, content.bytes.size))
        return false;
    char chunk[1 << 16];
    ssize_t got = 0;
    for (off_t at = 0;
         content.source >= 0 && (got = pread(content.source, chunk, sizeof(chunk), at)) > 0;
         at += got)
        if (!fd_write_all(fd, chunk, (size_t)got))
            return false;
    return got == 0;
}

static bool replace_by_rename(Pool *pool, const char *path, Content content, mode_t mode) {
    static atomic_uint count;
    const char *temporary = NULL;
    int fd = -1;
    do {
        temporary =
            pool_printf(pool, "%s/.mtlc-%d-%u", path_directory(pool, path), (int)getpid(), count++);
        fd = cleanup_create_file(temporary, mode);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        return false;

    bool ok = fd_close_after(fd, content_write(fd, content)) && rename(temporary, path) == 0;
    int error = errno;
    if (!ok)
        unlink(temporary);
    cleanup_forget_file(temporary);
    errno = error;
    return ok;
}

static bool replace(const char *path, Content content, bool executable) {
    Pool pool = {0};
    struct stat file;
    bool exists = stat(path, &file) == 0, ok = false;
    if (exists && text_starts_with(path, "/dev/") && fstat(STDOUT_FILENO, &file) == 0 &&
        same_file(&file, path)) {
        ok = content_write(STDOUT_FILENO, content);
    } else if (exists && stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        ok = fd >= 0 && fd_close_after(fd, content_write(fd, content));
    } else {
        /* Through a symbolic link, replace the file and keep the link. */
        const char *target = pool_adopt(&pool, realpath(path, NULL));
        ok = replace_by_rename(&pool, target ? target : path, content, executable ? 0777 : 0666);
    }
    if (!ok)
        diag_error(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
    pool_destroy(&pool);
    return ok;
}

bool output_replace(const char *path, MtlcBytes bytes, bool executable) {
    return replace(path, (Content){bytes, -1}, executable);
}

bool output_replace_with_file(const char *path, int source) {
    return replace(path, (Content){.source = source}, false);
}

bool output_make_folder(const char *path) {
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           diag_error(NOWHERE, "cannot create '%s': %s", path, strerror(errno));
}

static const char *module_stem(Pool *pool, const Run *run, const MtlcModule *module) {
    const char *base = path_base(run->inputs[module->input]);
    return pool_printf(pool, "%.*s", (int)(strlen(base) - strlen(path_extension(base))), base);
}

/* In a folder, main.c gives main.o. Where that name would serve twice, it gives main.ID.o. */
static const char **paths_in_folder(Run *run, const char *folder) {
    size_t count = run->results.count;
    const char **stems = pool_alloc(&run->pool, count, sizeof(*stems));
    const char **paths = pool_alloc(&run->pool, count, sizeof(*paths));
    for (size_t i = 0; i < count; i++)
        stems[i] = module_stem(&run->pool, run, run->results.items[i]);
    for (size_t i = 0; i < count; i++) {
        const MtlcModule *module = run->results.items[i];
        const char *extension = pairs_get(&module->properties, MTLC_PROPERTY_EXTENSION);
        bool shared = strchr(module->id, '.') != NULL;
        for (size_t j = 0; j < count && !shared; j++)
            shared = j != i && text_equals(stems[i], stems[j]);
        paths[i] =
            pool_printf(&run->pool, "%s%s%s%s%s", folder, stems[i], shared ? "." : "",
                        shared ? module->id : "", extension ? extension : module->form->extension);
    }
    return paths;
}

bool output_serialize(Run *run, MtlcModule *module, bool readable, Buffer *bytes) {
    Call call = {.kind = CALL_FORM, .run = run, .step = run->steps.items[run->steps.count - 1]};
    call_begin(&call);
    bool ok = call_check(
        &call, module_serialize(&call.host, module, readable, bytes) ? MTLC_OK : MTLC_FAILED);
    call_end(&call);
    return ok;
}

static bool write_result(Run *run, MtlcModule *module, const char *path) {
    Buffer saved = {0};
    bool ok = output_serialize(run, module, !path, &saved);
    MtlcBytes bytes = {buffer_text(&saved), saved.size};
    ok = ok && (path ? output_replace(path, bytes, module->form == form_builtin("program"))
                     : output_to_stdout(bytes));
    free(saved.data);
    return ok;
}

bool output_write(Run *run) {
    const char *path = output_path(run);
    if (output_is_dropped(run))
        return true;
    if (path && makes_folders(run) && !make_parents(&run->pool, path))
        return false;
    if (!is_folder(path))
        return write_result(run, run->results.items[0], path);

    const char **paths = paths_in_folder(run, path);
    bool ok = output_make_folder(path);
    for (size_t i = 0; ok && i < run->results.count; i++)
        ok = output_check_path(run, paths[i]);
    for (size_t i = 0; ok && i < run->results.count; i++)
        ok = write_result(run, run->results.items[i], paths[i]);
    return ok;
}

static int compare_records(const void *a, const void *b) {
    const Record *left = a, *right = b;
    if (left->step != right->step)
        return left->step < right->step ? -1 : 1;
    return strverscmp(left->module_id, right->module_id);
}

void output_sort_records(Run *run) {
    if (run->records.count)
        qsort(run->records.items, run->records.count, sizeof(Record), compare_records);
}

bool output_report(const Run *run, MtlcBytes bytes) {
    if (output_path(run) || output_is_dropped(run))
        return output_to_stdout(bytes);
    diag_relay(bytes.data);
    return true;
}

bool reports_write(Run *run) {
    output_sort_records(run);
    bool ok = true;
    for (size_t i = 0; ok && i < run->records.count; i++) {
        const Buffer *report = &run->records.items[i].report;
        ok = !report->size || output_report(run, (MtlcBytes){report->data, report->size});
    }
    return ok;
}
