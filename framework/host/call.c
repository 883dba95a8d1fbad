#include "call.h"

#include "cleanup.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local Call *current;
/* The calls of third parties' stages that are going on, as many as fit. */
static _Atomic(Call *) suspects[64];
static atomic_bool suspects_held;

const Call *call_current(void) {
    return current;
}

const Call *call_suspect(void) {
    suspects_held = true;
    Call *found = NULL;
    for (size_t i = 0; i < COUNT_OF(suspects) && !found; i++)
        found = suspects[i];
    return found;
}

static void suspects_replace(Call *old, Call *replacement) {
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        Call *expected = old;
        if (atomic_compare_exchange_strong(&suspects[i], &expected, replacement))
            return;
    }
}

static Call *call_of(const MtlcHost *host) {
    return (Call *)host;
}

static void note_asked(const MtlcHost *host, Asked asked) {
    if (call_of(host)->trace)
        call_of(host)->trace->asked |= asked;
}

/* ---- Diagnostics ---------------------------------------------------------------------------- */

/* A module's name while one is being worked on, and otherwise the step's place in its file. Neither
 * is to blame when objects do not link. */
static Location call_place(const Call *call) {
    if (call->module_count && call->step->plugin->stage.shape == MTLC_MANY_TO_ONE &&
        words_contain(call->step->plugin->stage.form_in, "object"))
        return NOWHERE;
    return call->module_count == 1 ? (Location){.file = call->module_name} : call->step->where;
}

static void call_say(Call *call, Location where, bool is_error, const char *format, va_list args) {
    Buffer text = {0};
    buffer_printf(&text, "%s: %s", call->step->plugin->stage.name, call->blame ? call->blame : "");
    buffer_vprintf(&text, format, args);
    if (is_error)
        diag_error(where, "%s", text.data);
    else
        diag_warning(where, "%s", text.data);
    if (!is_error && call->trace)
        trace_warning(call->trace, where, text.data);
    call->failed |= is_error;
    free(text.data);
}

PRINTF_LIKE(2) static void host_error(const MtlcHost *host, const char *format, ...) {
    va_list args;
    va_start(args, format);
    call_say(call_of(host), call_place(call_of(host)), true, format, args);
    va_end(args);
}

PRINTF_LIKE(2) static void host_warning(const MtlcHost *host, const char *format, ...) {
    va_list args;
    va_start(args, format);
    call_say(call_of(host), call_place(call_of(host)), false, format, args);
    va_end(args);
}

static const OptionValue *option_value(const MtlcHost *host, const char *name) {
    static const char *const no_items[] = {NULL};
    static const OptionValue absent = {.text = "", .list = no_items};
    const OptionValue *value = options_find(call_of(host)->step, name);
    if (!value)
        host_error(host, "the stage asked for an option '%s' that it does not declare", name);
    return value ? value : &absent;
}

PRINTF_LIKE(3)
static void host_option_error(const MtlcHost *host, const char *option, const char *format, ...) {
    va_list args;
    va_start(args, format);
    call_say(call_of(host), option_value(host, option)->where, true, format, args);
    va_end(args);
}

static void host_relay(const MtlcHost *host, const char *text, bool failed) {
    if (*text)
        diag_relay(text);
    if (*text && call_of(host)->trace)
        trace_relay(call_of(host)->trace, text);
    call_of(host)->failed |= failed;
}

PRINTF_LIKE(2) static void host_report(const MtlcHost *host, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(&call_of(host)->report, format, args);
    va_end(args);
}

static bool allowed(const MtlcHost *host, bool condition, const char *function) {
    if (!condition)
        host_error(host, "the stage called '%s' from a callback that may not", function);
    return condition;
}

/* ---- Options and settings ------------------------------------------------------------------- */

static const char *host_option_string(const MtlcHost *host, const char *name) {
    return option_value(host, name)->text;
}

static bool host_option_bool(const MtlcHost *host, const char *name) {
    return option_value(host, name)->number != 0;
}

static int64_t host_option_int(const MtlcHost *host, const char *name) {
    return option_value(host, name)->number;
}

static const char *const *host_option_list(const MtlcHost *host, const char *name) {
    return option_value(host, name)->list;
}

static const char *const *host_inputs(const MtlcHost *host) {
    note_asked(host, ASKED_INPUTS);
    return call_of(host)->run->inputs;
}

static const char *const *host_flags(const MtlcHost *host) {
    return call_of(host)->run->flags;
}

static const char *host_setting(const MtlcHost *host, const char *key) {
    const Pairs *settings = &call_of(host)->run->settings;
    if (text_equals(key, MTLC_SETTING_ENDING)) {
        const char *output = pairs_get(settings, MTLC_SETTING_OUTPUT);
        return output ? path_ending(output) : NULL;
    }
    if (text_equals(key, MTLC_SETTING_OUTPUT))
        note_asked(host, ASKED_OUTPUT);
    return pairs_get(settings, key);
}

static bool host_is_last(const MtlcHost *host) {
    const Run *run = call_of(host)->run;
    return call_of(host)->step == run->steps.items[run->steps.count - 1];
}

static MtlcStatus host_settle(const MtlcHost *host, const char *key, const char *value) {
    Run *run = call_of(host)->run;
    if (!allowed(host, call_of(host)->kind <= CALL_CHECK, "settle"))
        return MTLC_FAILED;
    const char *settled = host_setting(host, key);
    if (settled && !text_equals(settled, value)) {
        host_error(host, "needs the %s '%s', but this pipeline's %s is already '%s'", key, value,
                   key, settled);
        return MTLC_FAILED;
    }
    if (!settled)
        VEC_PUSH(run->settings, (Pair){pool_adopt(&run->pool, text_copy(key)),
                                       pool_adopt(&run->pool, text_copy(value))});
    return MTLC_OK;
}

static bool host_require(const MtlcHost *host, const char *stage, size_t input) {
    Call *call = call_of(host);
    return allowed(host, call->kind == CALL_PLAN, "require") &&
           plan_require(call->run, call->step, stage, input);
}

static void host_set_form_out(const MtlcHost *host, const char *form) {
    Call *call = call_of(host);
    if (allowed(host, call->kind == CALL_PLAN, "set_form_out"))
        call->step->form_out_name = pool_adopt(&call->run->pool, text_copy(form));
}

/* ---- Modules -------------------------------------------------------------------------------- */

static void *host_module_data(MtlcModule *module) {
    return module->data;
}

static void *host_module_take(MtlcModule *module) {
    void *data = module->data;
    module->data = NULL;
    return data;
}

static const char *host_module_form(const MtlcModule *module) {
    return module->form->name;
}

static const char *host_module_name(const MtlcModule *module) {
    ((MtlcModule *)module)->asked |= ASKED_NAME;
    return module->name;
}

static const char *host_module_id(const MtlcModule *module) {
    ((MtlcModule *)module)->asked |= ASKED_ID;
    return module->id;
}

static const char *host_module_property(const MtlcModule *module, const char *key) {
    return pairs_get(&module->properties, key);
}

static void host_set_property(const MtlcHost *host, const char *key, const char *value) {
    Call *call = call_of(host);
    if (allowed(host, call->kind == CALL_RUN, "set_property"))
        for (size_t i = 0; i < call->module_count; i++)
            module_set_property(call->modules[i], key, value);
}

/* A module that descends from the call's own, or NULL if the stage may not emit one. */
static MtlcModule *descendant_create(Call *call, const char *name) {
    bool many = call->step->plugin->stage.shape == MTLC_ONE_TO_MANY;
    if (!allowed(&call->host, call->kind == CALL_RUN, "emit"))
        return NULL;
    if (!many && call->emitted) {
        host_error(&call->host, "the stage emitted two modules, but is not MTLC_ONE_TO_MANY");
        return NULL;
    }
    const MtlcModule *first = call->modules[0];
    const char *id =
        many ? pool_printf(&call->pool, "%s.%zu", first->id, call->emitted) : first->id;
    MtlcModule *module =
        module_create(call->step->form_out, name ? name : first->name, id, first->input);
    for (size_t i = 0; i < call->module_count; i++) {
        const Pairs *properties = &call->modules[i]->properties;
        for (size_t j = 0; j < properties->count; j++)
            module_set_property(module, properties->items[j].key, properties->items[j].value);
    }
    call->emitted++;
    return module;
}

static void host_emit(const MtlcHost *host, const char *name, void *data) {
    Call *call = call_of(host);
    if (call->kind == CALL_RUN && (!data || form_is_bytes(call->step->form_out))) {
        host_error(host, data ? "the stage must emit bytes with 'emit_saved', not 'emit'"
                              : "the stage emitted NULL");
        return;
    }
    /* Emitting the data that it was lent is a plain enough way to pass it on. */
    for (size_t i = 0; i < call->module_count; i++)
        if (call->modules[i]->data == data)
            call->modules[i]->data = NULL;
    MtlcModule *module = descendant_create(call, name);
    if (module) {
        module->data = data;
        call->deliver(call, module);
    }
}

static void host_emit_saved(const MtlcHost *host, const char *name, MtlcBytes bytes) {
    MtlcModule *module = descendant_create(call_of(host), name);
    if (module) {
        buffer_add(&module->saved, bytes.data, bytes.size);
        call_of(host)->deliver(call_of(host), module);
    }
}

/* ---- Files and processes -------------------------------------------------------------------- */

static const char *host_scratch_path(const MtlcHost *host, const char *name) {
    Pool *pool = &call_of(host)->pool;
    const char *folder = cleanup_scratch_folder(pool);
    if (!folder)
        host_error(host, "cannot create a temporary folder in '%s': %s", cleanup_temp_root(),
                   strerror(errno));
    if (folder)
        VEC_PUSH(call_of(host)->scratch_folders, pool_printf(pool, "%s/", folder));
    return folder ? path_resolve(pool, folder, path_base(name)) : NULL;
}

static int host_spawn(const MtlcHost *host, const char *const *argv, const char **output) {
    Call *call = call_of(host);
    Buffer printed = {0};
    double cpu = 0;
    int status = cleanup_run_child(argv, &printed, &cpu);
    /* The tasks of `parallel` may be here at once. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    call->child_cpu += cpu;
    if (status < 0)
        host_error(host, "cannot run '%s': %s", argv[0], strerror(errno));
    else if (WIFSIGNALED(status))
        host_error(host, "'%s' was killed (%s)%s\n%s", argv[0], strsignal(WTERMSIG(status)),
                   WTERMSIG(status) == SIGBUS ? "; is there space left in TMPDIR?" : "",
                   buffer_text(&printed));
    pool_adopt(&call->pool, printed.data);
    pthread_mutex_unlock(&lock);
    if (output)
        *output = buffer_text(&printed);
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void host_refute(const MtlcHost *host) {
    call_of(host)->run->refuted = true;
    host->impure(host);
}

static void host_count(const MtlcHost *host, const char *name, int64_t amount) {
    counts_add(&call_of(host)->counts, name, amount);
}

/* ---- The cache ------------------------------------------------------------------------------ */

static void depend(Call *call, DependencyKind kind, const char *name) {
    for (size_t i = 0; i < call->scratch_folders.count; i++)
        if (text_starts_with(name, call->scratch_folders.items[i]))
            return;
    if (kind == DEPEND_CONTENT)
        reads_add(call->run->reads, name);
    if (call->trace && call->run->cache)
        trace_depend(call->trace, kind, name, TRACE_CONTENT_LIMIT, &call->began);
}

static void host_depend(const MtlcHost *host, const char *path) {
    depend(call_of(host), DEPEND_CONTENT, path);
}

static void host_depend_on_presence(const MtlcHost *host, const char *path) {
    depend(call_of(host), DEPEND_PRESENCE, path);
}

static const char *host_environment(const MtlcHost *host, const char *name) {
    depend(call_of(host), DEPEND_VARIABLE, name);
    return getenv(name);
}

static void host_wrote(const MtlcHost *host, const char *path) {
    if (allowed(host, call_of(host)->kind >= CALL_RUN, "wrote") && call_of(host)->trace)
        trace_file(call_of(host)->trace, path);
}

static MtlcStatus host_write(const MtlcHost *host, const char *path, MtlcBytes bytes) {
    Call *call = call_of(host);
    if (!output_check_path(call->run, path) || !output_replace(path, bytes, false)) {
        call->failed = true;
        return MTLC_FAILED;
    }
    host_wrote(host, path);
    return MTLC_OK;
}

static void host_impure(const MtlcHost *host) {
    if (call_of(host)->trace)
        call_of(host)->trace->impure = true;
}

static const MtlcHost host_table = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcHost),
    .error = host_error,
    .warning = host_warning,
    .option_error = host_option_error,
    .relay = host_relay,
    .report = host_report,
    .option_string = host_option_string,
    .option_bool = host_option_bool,
    .option_int = host_option_int,
    .option_list = host_option_list,
    .inputs = host_inputs,
    .flags = host_flags,
    .setting = host_setting,
    .settle = host_settle,
    .require = host_require,
    .set_form_out = host_set_form_out,
    .module_data = host_module_data,
    .module_take = host_module_take,
    .module_form = host_module_form,
    .module_name = host_module_name,
    .module_id = host_module_id,
    .module_property = host_module_property,
    .set_property = host_set_property,
    .emit = host_emit,
    .emit_saved = host_emit_saved,
    .scratch_path = host_scratch_path,
    .spawn = host_spawn,
    .parallel = call_parallel,
    .refute = host_refute,
    .count = host_count,
    .write = host_write,
    .is_last = host_is_last,
    .depend = host_depend,
    .depend_on_presence = host_depend_on_presence,
    .environment = host_environment,
    .wrote = host_wrote,
    .impure = host_impure,
};

/* A run that the cache answered whole has loaded no plugin. */
static bool is_foreign(const Call *call) {
    return call->step->plugin && !call->step->plugin->shipped;
}

void call_begin(Call *call) {
    call->host = host_table;
    call->outer = current;
    call->began = dependency_clock();
    if (!call->trace && current && current->run == call->run)
        call->trace = current->trace;
    current = call;
    if (is_foreign(call))
        suspects_replace(NULL, call);
}

void call_assist(Call *call) {
    current = call;
}

bool call_check(Call *call, MtlcStatus status) {
    if (status != MTLC_OK && !call->failed)
        host_error(&call->host, "the stage failed without saying why");
    return !call->failed;
}

void call_end(Call *call) {
    if (call->before)
        module_destroy(call->before);
    if (is_foreign(call))
        suspects_replace(call, NULL);
    /* A crash handler may be reading this call, and will end the process. */
    while (suspects_held)
        pause();
    current = call->outer;
    free(call->report.data);
    counts_destroy(&call->counts);
    free(call->scratch_folders.items);
    pool_destroy(&call->pool);
}
