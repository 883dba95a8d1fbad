/* Results and reports. An output is either replaced whole or left as it was. */
#include "output.h"

#include "call.h"
#include "cleanup.h"
#include "matrix.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

/* NULL for standard output. */
static const char *output_path(const Run *run) {
    const char *path = pairs_get(&run->settings, MTLC_SETTING_OUTPUT);
    return text_equals(path, "-") ? NULL : path;
}

static bool is_folder(const char *path) {
    return path && text_ends_with(path, "/");
}

/* The descriptor that a path stands for, or -1. */
static int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!text_starts_with(path, folders[i]))
            continue;
        char *end = NULL;
        long number = strtol(path + strlen(folders[i]), &end, 10);
        return !*end && end[-1] != '/' && number >= 0 && number <= INT_MAX ? (int)number : -1;
    }
    if (words_contain("- /dev/stdout", path))
        return STDOUT_FILENO;
    return text_equals(path, "/dev/stderr") ? STDERR_FILENO : -1;
}

/* Where a write to `path` would land, which need not exist yet. NULL for a loop of links. */
static const char *follow_links(Pool *pool, const char *path) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t size = readlink(path, target, sizeof(target));
        if (size < 0)
            return path;
        path = path_resolve(pool, path_directory(pool, path),
                            pool_printf(pool, "%.*s", (int)size, target));
    }
    errno = ELOOP;
    return NULL;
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

/* ---- Checking ------------------------------------------------------------------------------- */

/* The option of a step whose value is the file at `path`, or NULL. */
static const MtlcOption *option_naming(const Step *step, const char *path) {
    const MtlcOption *options = step->plugin ? step->plugin->stage.options : NULL;
    for (size_t i = 0; options && options[i].name; i++) {
        const OptionValue *value = &step->options[i];
        if (options[i].type == MTLC_OPTION_PATH && files_are_same(value->text, path))
            return &options[i];
        for (size_t j = 0; options[i].type == MTLC_OPTION_PATHS && value->list[j]; j++)
            if (files_are_same(value->list[j], path))
                return &options[i];
    }
    return NULL;
}

static bool check_unread(const Run *run, const char *path) {
    const Call *call = call_current();
    const char *file_before = NULL;
    for (size_t i = 0; i < run->steps.count; file_before = run->steps.items[i++]->where.file) {
        const Step *step = run->steps.items[i];
        if ((i == 0 && files_are_same(run->pipeline_path, path)) ||
            (step->where.file != file_before && files_are_same(step->where.file, path)) ||
            files_are_same(step->plugin_path, path))
            return diag_error(NOWHERE, "the output '%s' is a part of the pipeline", path);
        /* A stage knows which of its own options it may write to. */
        const MtlcOption *option = call && call->step == step ? NULL : option_naming(step, path);
        if (option)
            return diag_error(step->where, "the output '%s' is also this step's '%s'", path,
                              option->name);
    }
    const char *name = reads_find(run->reads, path);
    if (name && !text_equals(name, path))
        return diag_error(NOWHERE, "the output '%s' is also an input, as '%s'", path, name);
    return !name || diag_error(NOWHERE, "the output '%s' is also an input", path);
}

static bool is_the_output(Pool *pool, const Run *run, const char *target) {
    const char *output = output_is_dropped(run) ? NULL : output_path(run);
    output = output ? follow_links(pool, output) : NULL;
    return output && text_equals(path_base(output), path_base(target)) &&
           files_are_same(path_directory(pool, output), path_directory(pool, target));
}

static bool check_replaceable(Pool *pool, const Run *run, const char *path) {
    const char *target = follow_links(pool, path);
    bool is_main = path == output_path(run);
    if (!target || (access(path_directory(pool, target), W_OK | X_OK) != 0 &&
                    !(errno == ENOENT && makes_folders(run) && is_main)))
        return diag_error(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
    return is_main || !is_the_output(pool, run, target) ||
           diag_error(NOWHERE, "'%s' cannot be both the output and another file of the run", path);
}

bool output_check_path(const Run *run, const char *path) {
    struct stat file;
    bool exists = !text_equals(path, "-") && stat(path, &file) == 0;
    if (exists && S_ISDIR(file.st_mode))
        return diag_error(NOWHERE, "the output '%s' is a folder; end it with '/' to write into it",
                          path);
    if (exists && !S_ISREG(file.st_mode))
        return true;
    if (exists && !check_unread(run, path))
        return false;
    Pool pool = {0};
    bool ok = descriptor_named(path) >= 0 || check_replaceable(&pool, run, path);
    pool_destroy(&pool);
    return ok;
}

/* The folder itself is made if it is not there, inside one that is. */
static bool check_folder(const Run *run, const char *path) {
    Pool pool = {0};
    const char *folder = path_directory(&pool, path);
    bool ok = access(path, W_OK | X_OK) == 0 ||
              (errno == ENOENT &&
               (makes_folders(run) || access(path_directory(&pool, folder), W_OK | X_OK) == 0)) ||
              diag_error(NOWHERE, "cannot write into '%s': %s", path, strerror(errno));
    pool_destroy(&pool);
    return ok;
}

bool output_check(const Run *run, bool several) {
    const char *path = output_path(run);
    const Step *last = run->steps.items[run->steps.count - 1];
    for (const char **input = run->inputs; *input && !run->request->input_form; input++)
        reads_add(run->reads, *input);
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
    return !path || (is_folder(path) ? check_folder(run, path) : output_check_path(run, path));
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* Bytes in memory, and then those of a file unless it is -1. */
typedef struct {
    MtlcBytes bytes;
    int source;
} Content;

/* These three return false with errno set. */
static bool content_copy(int fd, Content content) {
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

/* A closed pipe or a limit on size must not end a program that has mtlc as a library. */
static bool content_write(int fd, Content content) {
    sigset_t before, held = thread_write_signals();
    pthread_sigmask(SIG_BLOCK, &held, &before);
    bool ok = content_copy(fd, content);
    int error = errno;
    if (!ok && (error == EPIPE || error == EFBIG))
        sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return ok;
}

bool output_to_stdout(MtlcBytes bytes) {
    return !bytes.size || content_write(STDOUT_FILENO, (Content){bytes, -1}) ||
           diag_error(NOWHERE, "cannot write to standard output: %s", strerror(errno));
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
    bool ok = false;
    if (descriptor_named(path) >= 0) {
        ok = content_write(descriptor_named(path), content);
    } else if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        ok = fd >= 0 && fd_close_after(fd, content_write(fd, content));
    } else {
        /* Through a symbolic link, replace the file and keep the link. */
        const char *target = follow_links(&pool, path);
        ok = target && replace_by_rename(&pool, target, content, executable ? 0777 : 0666);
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
    const void **keys = pool_alloc(&run->pool, count, sizeof(*keys));
    Map repeated = {0};
    for (size_t i = 0; i < count; i++) {
        stems[i] = module_stem(&run->pool, run, run->results.items[i]);
        keys[i] = map_key_of(hash_bytes(0, stems[i], strlen(stems[i])));
        map_put(&repeated, keys[i], map_get(&repeated, keys[i]) != MAP_ABSENT);
    }
    pool_adopt(&run->pool, repeated.slots);
    for (size_t i = 0; i < count; i++) {
        const MtlcModule *module = run->results.items[i];
        const char *extension = pairs_get(&module->properties, MTLC_PROPERTY_EXTENSION);
        bool shared = strchr(module->id, '.') || map_get(&repeated, keys[i]);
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
    /* By now the stages have said what else they read. */
    if (!is_folder(path))
        return (!path || output_check_path(run, path)) &&
               write_result(run, run->results.items[0], path);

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
    const char *path = output_path(run);
    if ((path && descriptor_named(path) != STDOUT_FILENO) || output_is_dropped(run))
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
