/* LLVM pass plugins, as `opt -load-pass-plugin` takes them.
 *
 * They were written for a process that has one module and one set of options. So they get one
 * module at a time, unless `parallel_plugins` vouches for them, and their options are set only for
 * as long as a step holds the lock. */
#include "opt.h"
#include "plugins_shim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

/* A plugin seldom links LLVM, and expects the program that loads it to export LLVM's symbols. */
static void export_llvm(void) {
    Dl_info library;
    if (dladdr((void *)LLVMContextCreate, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

/* The plugin's entry point, or NULL after an error. */
static void *plugin_open(const MtlcHost *host, Pool *pool, const char *path) {
    /* Without a slash, dlopen would search the system's folders. */
    void *library = dlopen(strchr(path, '/') ? path : pool_printf(pool, "./%s", path), RTLD_NOW);
    if (!library) {
        const char *why = dlerror();
        host->option_error(host, "plugins", "cannot load the pass plugin %s%s", why,
                           why && strstr(why, "llvm") ? "; was it built against LLVM 22?" : "");
        return NULL;
    }
    void *entry = dlsym(library, "llvmGetPassPluginInfo");
    if (!entry) {
        host->option_error(host, "plugins", "'%s' has no llvmGetPassPluginInfo; %s", path,
                           dlsym(library, "mtlc_stage_entry")
                               ? "it is an mtlc stage, so give it a step of its own"
                               : "only plugins for LLVM's new pass manager can be loaded");
        return NULL;
    }
    PluginFacts facts = shim_plugin_facts(entry);
    if (facts.version != facts.wanted_version)
        host->option_error(host, "plugins",
                           "'%s' has plugin API version %u, but LLVM %d has %u; rebuild it", path,
                           facts.version, LLVM_VERSION_MAJOR, facts.wanted_version);
    else if (facts.generates_code)
        host->option_error(host, "plugins",
                           "'%s' has a PreCodeGenCallback, which mtlc's emitters would not call",
                           path);
    else
        return entry;
    return NULL;
}

typedef struct {
    Plugins *plugins;
    Strings names;
    VEC(void *) options;
} Offer;

/* LLVM's own options are left out, since they would change every other step too. */
static void offer_option(void *context, const char *name, void *option) {
    Offer *offer = context;
    Dl_info owner, plugin;
    bool found = dladdr(option, &owner);
    for (void **entry = offer->plugins->entries; found && *entry; entry++) {
        if (dladdr(*entry, &plugin) && plugin.dli_fbase == owner.dli_fbase) {
            VEC_PUSH(offer->names, pool_printf(&offer->plugins->pool, "%s", name));
            VEC_PUSH(offer->options, option);
            return;
        }
    }
}

static bool set_option(const MtlcHost *host, Offer *offer, const char *word) {
    Plugins *plugins = offer->plugins;
    word += strspn(word, "-");
    const char *value = strchr(word, '=');
    const char *name = pool_printf(&plugins->pool, "%.*s", (int)strcspn(word, "="), word);
    for (size_t i = 0; i < offer->names.count; i++) {
        if (!text_equals(offer->names.items[i], name))
            continue;
        VEC_PUSH(plugins->set, offer->options.items[i]);
        if (shim_option_set(offer->options.items[i], value ? value + 1 : NULL))
            return true;
        host->option_error(host, "plugin_options", "the plugin does not accept '%s'", word);
        return false;
    }
    host->option_error(host, "plugin_options", "%s",
                       text_unknown(&plugins->pool, "plugin option", name, &offer->names));
    return false;
}

static bool set_options(const MtlcHost *host, Plugins *plugins, const char *const *words) {
    Offer offer = {.plugins = plugins};
    shim_each_option(offer_option, &offer);
    bool ok = true;
    for (; ok && *words; words++)
        ok = set_option(host, &offer, *words);
    free(offer.names.items);
    free(offer.options.items);
    return ok;
}

bool plugins_begin(const MtlcHost *host, Plugins *plugins) {
    const char *const *paths = host->option_list(host, "plugins");
    const char *const *words = host->option_list(host, "plugin_options");
    *plugins = (Plugins){0};
    while (paths[plugins->count])
        plugins->count++;
    plugins->entries = pool_alloc(&plugins->pool, plugins->count + 1, sizeof(void *));
    if (!*paths && *words)
        host->option_error(host, "plugin_options", "there are no 'plugins' to take these options");
    if (!*paths)
        return !*words;

    if (host->option_bool(host, "parallel_plugins") && !*words)
        pthread_rwlock_rdlock(&lock);
    else
        pthread_rwlock_wrlock(&lock);
    export_llvm();
    for (size_t i = 0; paths[i]; i++)
        if (!(plugins->entries[i] = plugin_open(host, &plugins->pool, paths[i])))
            return false;
    return !*words || set_options(host, plugins, words);
}

void plugins_end(Plugins *plugins) {
    for (size_t i = 0; i < plugins->set.count; i++)
        shim_option_reset(plugins->set.items[i]);
    if (plugins->count) {
        shim_flush_output();
        pthread_rwlock_unlock(&lock);
    }
    free(plugins->set.items);
    pool_destroy(&plugins->pool);
}

void plugins_warn_of_idle(const MtlcHost *host, const Plugins *plugins, const char *passes,
                          PassOptions options) {
    char *all = shim_spell_passes(passes, &options);
    void **others = mem_alloc(plugins->count, sizeof(void *));
    options.plugins = others;
    for (size_t i = 0; i < plugins->count; i++) {
        for (size_t j = 0; j + 1 < plugins->count; j++)
            others[j] = plugins->entries[j + (j >= i)];
        char *without = shim_spell_passes(passes, &options);
        if (text_equals(all, without))
            host->warning(host,
                          "'%s' adds no pass to this step; name one in 'passes', or use a level "
                          "at which it extends LLVM's pipeline",
                          host->option_list(host, "plugins")[i]);
        free(without);
    }
    free(others);
    free(all);
}
