/* run-kernel: launches a kernel, checks its results and times it, by running mtlc-launch. Its
 * module becomes the report. */
#include "spec.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* An option as a list, which is empty if the option is not set. */
static const char *const *items_of(const MtlcHost *host, Pool *pool, const MtlcOption *option) {
    if (option->type == MTLC_OPTION_LIST || option->type == MTLC_OPTION_PATHS)
        return host->option_list(host, option->name);
    const char **one = pool_alloc(pool, 2, sizeof(*one));
    if (*host->option_string(host, option->name))
        one[0] = host->option_string(host, option->name);
    return one;
}

static MtlcStatus run_kernel_check(const MtlcHost *host) {
    Spec spec = SPEC_DEFAULTS;
    const char *error = NULL;
    for (const MtlcOption *option = spec_options; !error && option->name; option++)
        for (const char *const *item = items_of(host, &spec.pool, option); !error && *item; item++)
            if ((error = spec_set(&spec, option->name, *item)))
                host->option_error(host, option->name, "in '%.200s': %s", *item, error);
    if (!error && (error = spec_missing(&spec)))
        host->error(host, "the option '%s' is missing", error);
    spec_destroy(&spec);
    return error ? MTLC_FAILED : MTLC_OK;
}

/* NULL after an error. */
static const char *module_path(const MtlcHost *host, Pool *pool, MtlcModule *module) {
    if (text_equals(host->module_form(module), "source"))
        return host->module_name(module);
    const char *extension = host->module_property(module, MTLC_PROPERTY_EXTENSION);
    const char *path =
        host->scratch_path(host, pool_printf(pool, "module%s", extension ? extension : ""));
    const MtlcBytes *bytes = host->module_data(module);
    if (path && !file_create(path, bytes->data, bytes->size)) {
        host->error(host, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    return path;
}

static void count_metrics(const MtlcHost *host, Pool *pool, const char *path) {
    Buffer file = {0};
    buffer_read_file(&file, path, SIZE_MAX);
    for (const char **word = pool_split(pool, buffer_text(&file), " \n"); word[0] && word[1];
         word += 2)
        host->count(host, word[0], strtoll(word[1], NULL, 10));
    free(file.data);
}

static bool launch(const MtlcHost *host, Pool *pool, const char *module, const char *metrics) {
    /* Two kernels at once would spoil each other's times. */
    static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;
    Dl_info self = {.dli_fname = ""};
    dladdr(&mtlc_stage_entry, &self);
    Strings words = {0};
    VEC_PUSH(words, pool_printf(pool, "%s/../../../bin/mtlc-launch",
                                path_directory(pool, self.dli_fname)));
    VEC_PUSH(words, module);
    VEC_PUSH(words, pool_printf(pool, "metrics=%s", metrics));
    for (const MtlcOption *option = spec_options; option->name; option++)
        for (const char *const *item = items_of(host, pool, option); *item; item++)
            VEC_PUSH(words, pool_printf(pool, "%s=%s", option->name, *item));
    VEC_PUSH(words, NULL);

    const char *said = "";
    pthread_mutex_lock(&device);
    int status = host->spawn(host, words.items, &said);
    pthread_mutex_unlock(&device);
    free(words.items);
    if (status > 0)
        host->error(host, "%.*s", (int)strlen(said) - text_ends_with(said, "\n"), said);
    if (status != 0)
        return false;
    count_metrics(host, pool, metrics);
    host->set_property(host, MTLC_PROPERTY_EXTENSION, ".txt");
    host->emit_saved(host, NULL, (MtlcBytes){said, strlen(said)});
    return true;
}

static MtlcStatus run_kernel_run(const MtlcHost *host, MtlcModule *module) {
    Pool pool = {0};
    const char *path = module_path(host, &pool, module);
    const char *metrics = path ? host->scratch_path(host, "metrics") : NULL;
    bool ok = metrics && launch(host, &pool, path, metrics);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .name = "run-kernel",
    .summary = "Launches a kernel through OpenCL or CUDA, checks its results and times it",
    .form_in = "binary assembly source",
    .form_out = "text",
    .options = spec_options,
    .check = run_kernel_check,
    .run = run_kernel_run,
};
