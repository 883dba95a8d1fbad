/* Where GNAT and the sources are, and which of the run's flags are GNAT's. */
#include "build.h"
#include "flags.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* By prefix. */
static const struct {
    const char *flags, *reason;
} refusals[] = {
    {"-gnatc -gnats -gnatO -gnatea -gnatez", "the pipeline decides what is produced"},
    {"-gnatD -gnateG -gnateS -gnatet= -gnatl=", "it would write files beside the sources"},
    {"--RTS -nostdinc", "only the installed libgnat can be linked"},
};
#define PASSED_FLAGS "-gnat -fstack-check -fno-strict-aliasing -fwrapv"
/* With these, GNAT reads files that it does not list. */
#define IMPURE_FLAGS "-gnatep -gnatem -gnateT -gnatv -gnatl"

bool starts_with_any(const char *text, const char *prefixes) {
    for (size_t length; *prefixes; prefixes += length + (prefixes[length] == ' '))
        if ((length = strcspn(prefixes, " ")) && strncmp(text, prefixes, length) == 0)
            return true;
    return false;
}

static bool is_file(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && !S_ISDIR(file.st_mode);
}

/* It lies in the folder above this stage. */
static const char *plugin_path(Pool *pool) {
    Dl_info self = {0};
    dladdr(&mtlc_stage_entry, &self);
    const char *folder = path_directory(pool, self.dli_fname);
    char *path = realpath(pool_printf(pool, "%s/../mtlc_ada.so", folder), NULL);
    return path ? pool_adopt(pool, path) : NULL;
}

bool build_check(const MtlcHost *host) {
    Pool pool = {0};
    bool ok = false;
    if (!*GNAT_COMPILER || !plugin_path(&pool))
        host->error(host, "this mtlc was built without its plugin for GNAT, so it cannot read Ada; "
                          "install Debian's gnat and gcc-12-plugin-dev, and build mtlc again");
    else if (access(GNAT_COMPILER, X_OK) != 0 || access(GNAT_BINDER, X_OK) != 0)
        host->error(host, "Ada needs GNAT 12, but %s is missing; install Debian's gnat",
                    access(GNAT_COMPILER, X_OK) != 0 ? GNAT_COMPILER : GNAT_BINDER);
    else
        ok = true;
    for (const char *const *flag = host->flags(host); ok && *flag; flag++) {
        for (size_t i = 0; ok && i < COUNT_OF(refusals); i++) {
            ok = !starts_with_any(*flag, refusals[i].flags);
            if (!ok)
                host->error(host, "cannot honour the flag '%s': %s", *flag, refusals[i].reason);
        }
        if (starts_with_any(*flag, IMPURE_FLAGS))
            host->impure(host);
    }
    pool_destroy(&pool);
    return ok;
}

static void add_folder(Build *build, const char *folder) {
    for (size_t i = 0; i < build->folders.count; i++)
        if (text_equals(build->folders.items[i], folder))
            return;
    VEC_PUSH(build->folders, folder);
}

static void read_flags(Build *build) {
    const MtlcHost *host = build->host;
    for (const char *const *flag = host->flags(host); *flag; flag++) {
        if (text_equals(*flag, "-I") && flag[1])
            add_folder(build, *++flag);
        else if (text_starts_with(*flag, "-I") && !text_equals(*flag, "-I-"))
            add_folder(build, *flag + strlen("-I"));
        else if (text_starts_with(*flag, "-aI"))
            add_folder(build, *flag + strlen("-aI"));
        else if (starts_with_any(*flag, PASSED_FLAGS))
            VEC_PUSH(build->flags, *flag);
    }
    const char *path = host->environment(host, "ADA_INCLUDE_PATH");
    for (const char **folder = pool_split(&build->pool, path ? path : "", ":"); *folder; folder++)
        add_folder(build, *folder);
}

bool build_open(const MtlcHost *host, Build *build, const Strings *inputs) {
    *build = (Build){
        .host = host, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    const char *inside = host->scratch_path(host, "units");
    if (!inside)
        return false;
    build->scratch = path_directory(&build->pool, inside);
    build->plugin = plugin_path(&build->pool);
    for (size_t i = 0; i < inputs->count; i++)
        add_folder(build, path_directory(&build->pool, inputs->items[i]));
    read_flags(build);

    const char *const tools[] = {build->plugin, GNAT_COMPILER, GNAT_BINDER,
                                 path_resolve(&build->pool, GNAT_LIBRARY, "system.ali"),
                                 "gnat.adc"};
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        host->depend(host, tools[i]);
    if (host->environment(host, "ADA_PRJ_INCLUDE_FILE") ||
        host->environment(host, "ADA_OBJECTS_PATH"))
        host->impure(host);
    return true;
}

void build_close(Build *build) {
    for (size_t i = 0; i < build->jobs.count; i++)
        job_destroy(build->jobs.items[i]);
    free(build->jobs.items);
    free(build->folders.items);
    free(build->flags.items);
    free(build->libraries.data);
    pool_destroy(&build->pool);
}

const char *build_find(const Build *build, Pool *pool, const char *name) {
    for (size_t i = 0; i < build->folders.count; i++) {
        const char *path = path_resolve(pool, build->folders.items[i], name);
        if (is_file(path))
            return path;
    }
    return NULL;
}

static void depend_on_source(Build *build, const char *name, Map *told) {
    const MtlcHost *host = build->host;
    const void *key = map_key_of(hash_bytes(0, name, strlen(name)));
    if (map_get(told, key) != MAP_ABSENT)
        return;
    map_put(told, key, 0);
    for (size_t i = 0; i < build->folders.count; i++) {
        const char *path = path_resolve(&build->pool, build->folders.items[i], name);
        host->depend(host, path);
        if (is_file(path))
            return;
    }
}

void build_depend(Build *build, const Job *job, Map *told) {
    build->host->depend(build->host, job->unit.source);
    for (size_t i = 0; i < job->read.count; i++) {
        const char *name = job->read.items[i];
        depend_on_source(build, name, told);
        /* A body may appear for a spec, and a file of pragmas is named from the current folder. */
        if (text_ends_with(name, ".ads"))
            depend_on_source(build, pool_printf(&build->pool, "%.*sb", (int)strlen(name) - 1, name),
                             told);
        else if (!text_ends_with(name, ".adb"))
            build->host->depend(build->host, name);
    }
    for (size_t i = 0; i < build->flags.count; i++) {
        const char *flag = build->flags.items[i];
        if (text_starts_with(flag, "-gnatec"))
            build->host->depend(build->host,
                                flag + strlen("-gnatec") + (flag[strlen("-gnatec")] == '='));
    }
}
