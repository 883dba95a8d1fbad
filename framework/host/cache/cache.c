#include "cache.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Entries of another format have other keys, and so are never read. */
#define FORMAT "mtlc cache 1"

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *folder_from_environment(Pool *pool) {
    const char *xdg = variable("XDG_CACHE_HOME"), *home = variable("HOME");
    if (variable("MTLC_CACHE_DIR"))
        return variable("MTLC_CACHE_DIR");
    if (xdg && *xdg == '/')
        return path_resolve(pool, xdg, "mtlc");
    return home ? path_resolve(pool, home, ".cache/mtlc") : NULL;
}

const char *cache_default_folder(Pool *pool) {
    const char *off = variable("MTLC_NO_CACHE");
    return off && !text_equals(off, "0") ? NULL : folder_from_environment(pool);
}

const char *cache_folder(Pool *pool) {
    const char *folder = folder_from_environment(pool);
    if (!folder)
        diag_error(NOWHERE, "there is no cache, since neither MTLC_CACHE_DIR nor HOME is set");
    return folder;
}

bool cache_describe(Buffer *text, const char *folder) {
    uint64_t limit = 0;
    if (!store_limit(&limit))
        return false;
    StoreUse use = store_measure(folder);
    buffer_printf(text, "folder:  %s\nentries: %" PRIu64 "\nsize:    %.1f MiB\nlimit:   %.1f MiB\n",
                  folder, use.entries, (double)use.bytes / (1 << 20), (double)limit / (1 << 20));
    return true;
}

bool cache_open(Run *run) {
    const Request *request = run->request;
    /* A dump, and the second run after a crash, need each step to happen. */
    if (run->cache || !(request->cache || request->shared) || request->check_only ||
        request->dump_after.count || run->replay.module_id)
        return true;
    run->cache = pool_alloc(&run->pool, 1, sizeof(Cache));
    *run->cache = (Cache){
        .folder = request->cache, .shared = request->shared, .lock = PTHREAD_MUTEX_INITIALIZER};
    return store_limit(&run->cache->limit);
}

void cache_close(Run *run) {
    for (size_t i = 0; i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        trace_destroy(&step->trace);
        if (step->validator)
            trace_destroy(&step->validator->trace);
    }
    if (run->cache) {
        identities_destroy(&run->cache->identities);
        trace_destroy(&run->cache->whole);
    }
}

/* ---- Keys ----------------------------------------------------------------------------------- */

void cache_put_basis(Buffer *fields) {
    fields_put_text(fields, FORMAT);
    fields_put_digest(fields, identity_of_processor());
}

void cache_put_working_folder(Buffer *fields) {
    char *folder = get_current_dir_name();
    fields_put_text(fields, folder);
    free(folder);
}

void cache_put_asked(Buffer *fields, const Run *run, unsigned asked) {
    if (asked & ASKED_OUTPUT)
        fields_put_text(fields, pairs_get(&run->settings, MTLC_SETTING_OUTPUT));
    if (asked & ASKED_INPUTS)
        fields_put_texts(fields, run->inputs);
    if (asked & ASKED_PLACE)
        fields_put_text(fields, pairs_get(&run->settings, MTLC_SETTING_COLOR));
}

void cache_watch_options(Run *run, Step *step) {
    const MtlcOption *options = step->plugin->stage.options;
    for (size_t i = 0; run->cache && options && options[i].name; i++) {
        const OptionValue *value = &step->options[i];
        if (options[i].type == MTLC_OPTION_PATH && *value->text)
            trace_depend_on_tree(&step->trace, value->text);
        for (size_t j = 0; options[i].type == MTLC_OPTION_PATHS && value->list[j]; j++)
            trace_depend_on_tree(&step->trace, value->list[j]);
    }
}

static void put_form(Buffer *fields, Cache *cache, const MtlcForm *form) {
    fields_put_text(fields, form->name);
    if (!form_builtin(form->name))
        fields_put_digest(fields, identity_of(&cache->identities, (const void *)form->load));
}

static void put_stage(Buffer *fields, const Run *run, const Step *step) {
    const MtlcStage *stage = &step->plugin->stage;
    fields_put_digest(fields, identity_of(&run->cache->identities, stage->name));
    for (size_t i = 0; stage->options && stage->options[i].name; i++) {
        fields_put_text(fields, step->options[i].text);
        fields_put_texts(fields, step->options[i].list);
    }
    trace_put_values(fields, &step->trace);
    cache_put_asked(fields, run, step->trace.asked & ~(unsigned)ASKED_PLACE);
}

/* A step's id and position are no part of its key, so pipelines share what they have in common. */
static Digest step_key(Run *run, Step *step) {
    Buffer fields = {0};
    put_stage(&fields, run, step);
    put_form(&fields, run->cache, step->form_out);
    fields_put_number(&fields, step->verify);
    if (step->validator) {
        cache_watch_options(run, step->validator);
        put_stage(&fields, run, step->validator);
        fields_put_number(&fields, step->validation.revert);
    }
    return digest_finish(&fields);
}

/* Clang reads some of the files that flags name, such as a layout seed, where no stage can watch.
 */
static void put_files_of_flags(Buffer *fields, Cache *cache, const char *const *flags) {
    for (; *flags; flags++) {
        const char *equals = text_starts_with(*flags, "-f") ? strchr(*flags, '=') : NULL;
        struct stat file;
        if (equals && stat(equals + 1, &file) == 0 && S_ISREG(file.st_mode))
            fields_put_digest(fields, trace_depend(&cache->identities.files, DEPEND_CONTENT,
                                                   equals + 1, SIZE_MAX, NULL));
    }
}

void cache_plan(Run *run) {
    Cache *cache = run->cache;
    if (!cache)
        return;
    Buffer fields = {0};
    cache_put_basis(&fields);
    put_form(&fields, cache, run->input_form);
    fields_put_texts(&fields, run->flags);
    put_files_of_flags(&fields, cache, run->flags);
    for (size_t i = 0; i < run->settings.count; i++) {
        const Pair *setting = &run->settings.items[i];
        if (text_equals(setting->key, MTLC_SETTING_COLOR))
            continue;
        /* A stage that asks for the whole of the output's name gets that into its own key. */
        fields_put_text(&fields, setting->key);
        fields_put_text(&fields, text_equals(setting->key, MTLC_SETTING_OUTPUT)
                                     ? path_ending(setting->value)
                                     : setting->value);
    }
    cache->key = digest_finish(&fields);
    for (size_t i = 0; i < run->steps.count; i++)
        run->steps.items[i]->key = step_key(run, run->steps.items[i]);
    if (!identities_are_current(&cache->identities))
        cache->folder = cache->shared = NULL;
}

/* ---- Parts of entries ----------------------------------------------------------------------- */

void cache_put_record(Buffer *fields, const Record *record) {
    fields_put_number(fields, (uint64_t)(record->cost * 1e9));
    fields_put_bytes(fields, record->report.data, record->report.size);
    fields_put_number(fields, record->counts.count);
    for (size_t i = 0; i < record->counts.count; i++) {
        fields_put_text(fields, record->counts.items[i].name);
        fields_put_number(fields, (uint64_t)record->counts.items[i].amount);
    }
}

void cache_get_record(Fields *fields, Record *record) {
    record->cached = true;
    record->cost = (double)fields_get_number(fields) / 1e9;
    MtlcBytes report = fields_get_bytes(fields);
    buffer_add(&record->report, report.data, report.size);
    for (uint64_t left = fields_get_number(fields); left && !fields->bad; left--) {
        const char *name = fields_get_text(fields);
        counts_add(&record->counts, name, (int64_t)fields_get_number(fields));
    }
}

void cache_put_properties(Buffer *fields, const MtlcModule *module) {
    fields_put_number(fields, module->properties.count);
    for (size_t i = 0; i < module->properties.count; i++) {
        fields_put_text(fields, module->properties.items[i].key);
        fields_put_text(fields, module->properties.items[i].value);
    }
}

void cache_get_properties(Fields *fields, MtlcModule *module) {
    for (uint64_t left = fields_get_number(fields); left && !fields->bad; left--) {
        const char *key = fields_get_text(fields);
        module_set_property(module, key, fields_get_text(fields));
    }
}
