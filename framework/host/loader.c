#include "loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FORM_PREFIX "form-"

static _Thread_local const char *now_opening;
static atomic_bool opened_foreign;

bool loader_opened_foreign(void) {
    return opened_foreign;
}

const char *loader_now_opening(void) {
    return now_opening;
}

/* The program in bin/ or the library in lib/ that holds this code. */
static char own_file[PATH_MAX];

/* A library's name may be relative to the directory in which the process started. */
__attribute__((constructor)) static void find_own_file(void) {
    Dl_info info;
    struct link_map *map = NULL;
    bool is_library = dladdr1(own_file, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    /* Failing that, look nowhere rather than in the current directory. */
    if (!realpath(is_library ? map->l_name : "/proc/self/exe", own_file))
        snprintf(own_file, sizeof(own_file), "/proc/self/exe");
}

/* A folder of the installation, which may have been moved since it was built. */
static const char *installed(Pool *pool, const char *folder) {
    return path_resolve(pool, path_directory(pool, path_directory(pool, own_file)), folder);
}

const char *loader_pipeline_path(Pool *pool, const char *name) {
    return pool_printf(pool, "%s/%s.yaml", installed(pool, MTLC_PIPELINE_DIR), name);
}

/* MTLC_PLUGIN_PATH, then the installation. An empty entry does not mean the current directory. */
static const char **plugin_folders(Pool *pool) {
    const char *path = getenv("MTLC_PLUGIN_PATH");
    const char **entries = pool_split(pool, path ? path : "", ":");
    Strings folders = {0};
    for (; *entries; entries++)
        VEC_PUSH(folders, *entries);
    VEC_PUSH(folders, installed(pool, MTLC_PLUGIN_DIR));
    VEC_PUSH(folders, NULL);
    return pool_adopt(pool, folders.items);
}

static const char *find_in(Pool *pool, const char *folder, const char *name, const char *suffix) {
    const char *path = pool_printf(pool, "%s/%s%s", folder, name, suffix);
    return !strchr(name, '/') && access(path, F_OK) == 0 ? path : NULL;
}

bool loader_is_path(const char *name) {
    return strchr(name, '/') || text_ends_with(name, ".so");
}

const char *loader_find_plugin(Pool *pool, const char *name) {
    const char *path = NULL;
    for (const char **folder = plugin_folders(pool); *folder && !path; folder++)
        path = find_in(pool, *folder, name, ".so");
    return path;
}

const char *loader_find_pipeline(Pool *pool, const char *name) {
    return find_in(pool, installed(pool, MTLC_PIPELINE_DIR), name, ".yaml");
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void loader_list_folder(Pool *pool, const char *folder, const char *suffix, Strings *names) {
    DIR *directory = opendir(folder);
    if (!directory)
        return;
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        if (!text_ends_with(entry->d_name, suffix) || text_starts_with(entry->d_name, FORM_PREFIX))
            continue;
        int length = (int)(strlen(entry->d_name) - strlen(suffix));
        const char *name = pool_printf(pool, "%.*s", length, entry->d_name);
        bool seen = false;
        for (size_t i = 0; i < names->count; i++)
            seen |= text_equals(names->items[i], name);
        if (!seen)
            VEC_PUSH(*names, name);
    }
    closedir(directory);
    if (names->count)
        qsort(names->items, names->count, sizeof(*names->items), compare_names);
}

void loader_list_stages(Pool *pool, Strings *names) {
    for (const char **folder = plugin_folders(pool); *folder; folder++)
        loader_list_folder(pool, *folder, ".so", names);
}

void loader_list_pipelines(Pool *pool, Strings *names) {
    loader_list_folder(pool, installed(pool, MTLC_PIPELINE_DIR), ".yaml", names);
}

bool loader_refuse_name(Pool *pool, const char *name, Location where) {
    Strings known = {0};
    loader_list_stages(pool, &known);
    loader_list_pipelines(pool, &known);
    pool_adopt(pool, known.items);
    return diag_unknown(where, "stage", name, &known);
}

/* Every descriptor of every ABI major starts with these. */
typedef struct {
    uint32_t abi_major, size, llvm_major;
} Handshake;

/* Copies the descriptor called `symbol`, if the plugin has one that this host can use. */
static bool descriptor_read(void *library, const char *symbol, void *copy, size_t size,
                            const char *path, Location where) {
    const void *entry = dlsym(library, symbol);
    if (!entry)
        return true;
    Handshake theirs;
    memcpy(&theirs, entry, sizeof(theirs));
    if (theirs.abi_major != MTLC_ABI_MAJOR)
        return diag_error(where,
                          "plugin '%s' was built for mtlc ABI %u, but this mtlc has ABI %d; "
                          "rebuild it against this installation",
                          path, theirs.abi_major, MTLC_ABI_MAJOR);
    if (theirs.llvm_major && theirs.llvm_major != MTLC_LLVM_MAJOR)
        return diag_error(where,
                          "plugin '%s' was built against LLVM %u, but this mtlc uses LLVM %d; "
                          "rebuild it against LLVM %d",
                          path, theirs.llvm_major, MTLC_LLVM_MAJOR, MTLC_LLVM_MAJOR);
    if (theirs.size <= sizeof(theirs))
        return diag_error(where, "plugin '%s' is malformed: %s.size is %u, not the struct's size",
                          path, symbol, theirs.size);
    memcpy(copy, entry, theirs.size < size ? theirs.size : size);
    return true;
}

static const char *stage_fault(const MtlcStage *stage) {
    if (!stage->name || !stage->form_in || !stage->form_out)
        return "its stage needs a name, a form_in and a form_out";
    for (const MtlcOption *option = stage->options; option && option->name; option++) {
        if (option->type > MTLC_OPTION_PATHS)
            return "an option has a type that this mtlc does not know";
        if (option->type == MTLC_OPTION_CHOICE && !option->choices)
            return "a choice option has no choices";
    }
    switch (stage->shape) {
    case MTLC_ONE_TO_ONE:
    case MTLC_ONE_TO_MANY:
        return stage->run ? NULL : "its stage has no run function";
    case MTLC_MANY_TO_ONE:
        return stage->join ? NULL : "its stage has no join function";
    case MTLC_VALIDATOR:
        return stage->validate ? NULL : "its stage has no validate function";
    case MTLC_ROUTER:
        return stage->plan ? NULL : "its stage has no plan function";
    }
    return "its stage has a shape that this mtlc does not know";
}

static const char *form_fault(const MtlcForm *form) {
    if (form->name && form->extension && form->clone && form->save && form->load && form->destroy)
        return NULL;
    return "its form needs a name, an extension, and clone, save, load and destroy functions";
}

const Plugin *loader_open(Pool *pool, const char *path, Location where) {
    /* An absolute path keeps dlopen from searching, and serves a reproducer run elsewhere. */
    char *absolute = pool_adopt(pool, realpath(path, NULL));
    if (!absolute) {
        diag_error(where, "cannot load plugin '%s': %s", path, strerror(errno));
        return NULL;
    }
    Plugin *plugin = pool_alloc(pool, 1, sizeof(*plugin));
    plugin->path = absolute;
    plugin->shipped = text_equals(path_directory(pool, absolute), installed(pool, MTLC_PLUGIN_DIR));
    if (!plugin->shipped)
        opened_foreign = true;

    /* Binding now turns a third party's missing symbol into a message. For ours it would only spend
     * milliseconds on all that LLVM and its libraries import. */
    now_opening = path;
    void *library = dlopen(absolute, (plugin->shipped ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL);
    now_opening = NULL;
    if (!library) {
        diag_error(where, "cannot load plugin '%s': %s", path, dlerror());
        return NULL;
    }

    if (!descriptor_read(library, "mtlc_stage_entry", &plugin->stage, sizeof(MtlcStage), path,
                         where) ||
        !descriptor_read(library, "mtlc_form_entry", &plugin->form, sizeof(MtlcForm), path, where))
        return NULL;

    const char *fault = plugin->stage.size ? stage_fault(&plugin->stage) : NULL;
    if (!fault && plugin->form.size)
        fault = form_fault(&plugin->form);
    if (fault) {
        diag_error(where, "plugin '%s' is malformed: %s", path, fault);
        return NULL;
    }
    return plugin;
}

const Plugin *loader_open_stage(Pool *pool, const char *path, Location where) {
    const Plugin *plugin = loader_open(pool, path, where);
    if (plugin && !plugin->stage.name) {
        diag_error(where, "'%s' is not an mtlc stage: it has no entry symbol 'mtlc_stage_entry'",
                   path);
        return NULL;
    }
    return plugin;
}
