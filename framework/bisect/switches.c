/* The build of a trial. Every stage is wrapped, so the host runs the pipeline as it always does,
 * and the wrapper decides how much of each call happens. */
#include "cleanup.h"
#include "reproducer.h"
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Plugin plugin; /* first, so that a step's plugin leads back to the rest */
    const MtlcStage *real;
    size_t rank;      /* the step's index in the pipeline that is being bisected */
    const char *unit; /* goes before the ids of its modules */
} Wrapper;

/* A trial is a process. */
static Order order;
static Cut cut;
static int log_fd = -1;
static atomic_bool focus_done;

static void log_event(EventKind kind, size_t step, const char *name, const char *detail) {
    Buffer record = {0};
    buffer_printf(&record, "%c%zu%c%s%c%s%c", kind, step, 0, name, 0, detail ? detail : "", 0);
    fd_write_all(log_fd, record.data, record.size);
    free(record.data);
}

static _Noreturn void end_trial(ExitCode code) {
    cleanup_all();
    _exit(code);
}

static bool keeps_form(const Step *step) {
    const MtlcStage *stage = &step->plugin->stage;
    return !step->observer && words_contain(stage->form_in, step->form_out->name) &&
           (stage->shape == MTLC_ONE_TO_ONE || stage->shape == MTLC_ONE_TO_MANY);
}

/* A step that must run is switched off by giving it those of these choices that it offers. */
static const Pair plainest[] = {{"level", "O0"}, {"backend", "llvm"}};

static bool can_switch(const Step *step, Pair choice) {
    const OptionValue *value = options_find(step, choice.key);
    if (!value || step->plugin->stage.shape != MTLC_ONE_TO_ONE ||
        text_equals(value->text, choice.value))
        return false;
    const char *choices = step->plugin->stage.options[value - step->options].choices;
    return choices && words_contain(choices, choice.value);
}

bool step_is_optional(const Step *step) {
    bool optional = keeps_form(step);
    for (size_t i = 0; i < COUNT_OF(plainest); i++)
        optional |= can_switch(step, plainest[i]);
    return optional;
}

/* Gives the step options of its own, in which one is different. */
static void override_option(Pool *pool, Step *step, const char *name, const char *value) {
    size_t count = 0;
    while (step->plugin->stage.options[count].name)
        count++;
    size_t index = (size_t)(options_find(step, name) - step->options);
    step->options = memcpy(pool_alloc(pool, count, sizeof(OptionValue)), step->options,
                           count * sizeof(OptionValue));
    step->options[index].text = value;
    step->options[index].list = pool_split(pool, value, "");
}

static const Wrapper *wrapper_of(const Call *call) {
    return (const Wrapper *)call->step->plugin;
}

static MtlcStatus run_real(Call *call, MtlcModule *module) {
    return wrapper_of(call)->real->run(&call->host, module);
}

static MtlcStatus run_switched_off(Call *call, MtlcModule *module) {
    Step *step = call->step;
    if (step->observer || (keeps_form(step) && module->form == step->form_out))
        return MTLC_OK;
    Step lowered = *step;
    for (size_t i = 0; i < COUNT_OF(plainest); i++)
        if (can_switch(step, plainest[i]))
            override_option(&call->pool, &lowered, plainest[i].key, plainest[i].value);
    call->step = &lowered;
    MtlcStatus status = run_real(call, module);
    call->step = step;
    return status;
}

/* ---- The module in focus -------------------------------------------------------------------- */

/* Passes cannot all be skipped, so they all run, and a copy from the cut goes on instead. */
typedef struct {
    MtlcWatcher watcher;
    Call *call;
    size_t position;
    MtlcModule *before, *after; /* the copies from either side of the last stretch */
    MtlcModule *emitted;
} Focus;

static void reach(Focus *focus, void *data) {
    const MtlcHost *host = &focus->call->host;
    const MtlcForm *form = focus->before->form;
    if (focus->position == cut.position && cut.verify_only)
        end_trial(!form->verify || form->verify(host, data) == MTLC_OK ? EXIT_DONE : EXIT_FAILED);
    if (focus->position == cut.position)
        focus->after->data = form->clone(host, data);
    /* For a cut at the end, the last stretch is the whole step. */
    if ((cut.functions != ALL || *cut.folder) && !cut.verify_only &&
        focus->position == (cut.position == ALL ? 0 : cut.position - 1))
        focus->before->data = form->clone(host, data);
    focus->position++;
}

static void on_start(MtlcWatcher *watcher, void *data, const char *pass, const char *function) {
    log_event(EVENT_START, cut.step, pass, function);
    reach((Focus *)watcher, data);
}

static void on_end(MtlcWatcher *watcher, void *data, const char *pass, const char *function) {
    log_event(EVENT_END, cut.step, pass, function);
    reach((Focus *)watcher, data);
}

static void limit_functions(Call *call, MtlcModule *module, const char *action,
                            const char *before) {
    const char *keep = pool_printf(&call->pool, "%zu", cut.functions);
    const Pair options[] = {{"action", action}, {"keep", keep}, {"before", before}, {0}};
    const char *names = assist(call, module, "bisect", options);
    if (!names)
        end_trial(EXIT_USAGE);
    for (const char **name = pool_split(&call->pool, names, "\n"); *name; name++)
        log_event(EVENT_FUNCTION, cut.step, *name, NULL);
}

static void hold(Call *call, MtlcModule *module) {
    ((Focus *)call->deliver_context)->emitted = module;
}

/* Winds the stage's result back to the cut. */
static bool wind_back(Focus *focus, MtlcModule *result) {
    Call *call = focus->call;
    if (!module_load(&call->host, result))
        return false;
    if (focus->after->data) {
        module_drop_data(result);
        result->data = call->host.module_take(focus->after);
    }
    if (*cut.folder && focus->before->data &&
        !(assist_print(call, focus->before, cut.folder, "before") &&
          assist_print(call, result, cut.folder, "after")))
        return false;
    if (cut.functions == ALL || cut.direct)
        return true;
    const char *path = call->host.scratch_path(&call->host, "before");
    if (!path || !assist_save(call, focus->before, path))
        return false;
    limit_functions(call, result, "revert", path);
    return true;
}

static MtlcStatus run_watched(Call *call, MtlcModule *module) {
    Focus focus = {.watcher = {.passed = on_end, .starting = on_start},
                   .call = call,
                   .before = module_create(module->form, module->name, module->id, module->input),
                   .after = module_create(module->form, module->name, module->id, module->input)};
    void (*deliver)(Call *, MtlcModule *) = call->deliver;
    void *deliver_context = call->deliver_context;
    call->deliver = hold;
    call->deliver_context = &focus;
    call->host.watcher = call->step->plugin->stage.watchable ? &focus.watcher : NULL;
    reach(&focus, module->data);
    bool ok = call_check(call, run_real(call, module));
    call->host.watcher = NULL;
    call->deliver = deliver;
    call->deliver_context = deliver_context;

    ok = ok && wind_back(&focus, focus.emitted ? focus.emitted : module);
    if (focus.emitted)
        deliver(call, focus.emitted);
    module_destroy(focus.before);
    module_destroy(focus.after);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static void save_reproducer(Call *call) {
    if (*cut.folder && !reproducer_save(call, cut.folder, call->modules, call->module_count)) {
        diag_error(NOWHERE, "cannot write a reproducer in '%s': %s", cut.folder, strerror(errno));
        end_trial(EXIT_USAGE);
    }
    if (*cut.folder && order.symptom.endless)
        end_trial(EXIT_DONE);
}

static MtlcStatus run_in_focus(Call *call, MtlcModule *module) {
    const Step *step = call->step;
    bool in_place = step->plugin->stage.shape == MTLC_ONE_TO_ONE && module->form == step->form_out;
    if (*cut.replacement && !(assist_load(call, module, cut.replacement) &&
                              (!call->before || assist_load(call, call->before, cut.replacement))))
        end_trial(EXIT_USAGE);
    save_reproducer(call);
    if (cut.position == 0)
        return run_switched_off(call, module);
    if (cut.functions != ALL && (cut.direct || !in_place))
        limit_functions(call, module, cut.direct ? "strip" : "unoptimize", "");
    return in_place ? run_watched(call, module) : run_real(call, module);
}

/* ---- The wrappers --------------------------------------------------------------------------- */

/* Where the call lies in the order of all work: before the focus, at it, or after it. */
static int enter(Call *call) {
    if (cut.direct && focus_done)
        end_trial(EXIT_DONE);
    size_t rank = wrapper_of(call)->rank;
    const char *id = pool_printf(&call->pool, "%s%s", wrapper_of(call)->unit, call->module_id);
    log_event(EVENT_ENTER, rank, id, call->module_name);
    int side = rank == cut.step ? strverscmp(id, cut.module) : rank < cut.step ? -1 : 1;
    focus_done = side == 0;
    return cut.direct && side ? -1 : side;
}

static MtlcStatus leave(Call *call, MtlcStatus status) {
    if (status == MTLC_OK && !call->failed)
        log_event(EVENT_RETURN, wrapper_of(call)->rank,
                  pool_printf(&call->pool, "%s%s", wrapper_of(call)->unit, call->module_id), NULL);
    return status;
}

static MtlcStatus wrapped_run(const MtlcHost *host, MtlcModule *module) {
    Call *call = (Call *)host;
    /* A validator is running the stage again. */
    if (host->watcher)
        return run_real(call, module);
    int side = enter(call);
    return leave(call, side == 0  ? run_in_focus(call, module)
                       : side < 0 ? run_real(call, module)
                                  : run_switched_off(call, module));
}

static MtlcStatus wrapped_join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    Call *call = (Call *)host;
    if (enter(call) == 0)
        save_reproducer(call);
    return leave(call, wrapper_of(call)->real->join(host, modules, count));
}

static void wrap_step(Run *run, Step *step, size_t rank, const char *unit) {
    Wrapper *wrapper = pool_alloc(&run->pool, 1, sizeof(*wrapper));
    *wrapper = (Wrapper){*step->plugin, &step->plugin->stage, rank, unit};
    wrapper->plugin.stage.run = wrapped_run;
    wrapper->plugin.stage.join = wrapped_join;
    step->plugin = &wrapper->plugin;
    step->dump = false;
    if (step->validator && options_find(step->validator, "pairs"))
        override_option(&run->pool, step->validator, "pairs",
                        path_directory(&run->pool, order.log));
}

static bool begin(void) {
    cut = order.cut;
    log_fd = open(order.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return log_fd >= 0;
}

ExitCode switches_build(Run *run, const Order *given) {
    order = *given;
    if (!begin())
        return EXIT_USAGE;
    command_limit_build(&order);
    Request *request = pool_alloc(&run->pool, 1, sizeof(*request));
    *request = *run->request;
    request->cache = NULL;
    /* With one thread, the last call in the log is the one that failed. */
    request->jobs = cut.direct ? 1 : request->jobs;
    /* A reproducer has no step before the focus, so its own module need not even be read. */
    if (cut.step == LAST_STEP && *cut.replacement) {
        request->inputs = (Strings){pool_alloc(&run->pool, 1, sizeof(char *)), 1, 1};
        request->inputs.items[0] = order.cut.replacement;
        *cut.replacement = '\0';
    }
    run->request = request;
    process_embed_linker();
    if (!pipeline_read(run))
        return EXIT_USAGE;
    if (cut.validate && run->steps.count)
        run->steps.items[run->steps.count - 1]->validation.wanted = true;
    if (!plan_check(run))
        return EXIT_USAGE;
    cut.step = cut.step == LAST_STEP ? run->steps.count - 1 : cut.step;
    for (size_t i = 0; i < run->steps.count; i++)
        wrap_step(run, run->steps.items[i], i, "");

    bool ok = process_schedule(run);
    if (cut.direct)
        return run->refuted ? EXIT_REFUTED : ok ? EXIT_DONE : EXIT_FAILED;
    VEC_PUSH(run->settings, (Pair){MTLC_SETTING_OUTPUT, order.output});
    return process_conclude(run, ok);
}

/* ---- Projects ------------------------------------------------------------------------------- */

bool bisect_join(void) {
    if (!trial_take_project_order(&order) || !begin())
        return false;
    command_limit_build(&order);
    log_event(EVENT_COMMAND, 0, "", NULL);
    return true;
}

bool bisect_plan(Run *run, Request *request, const Run *survey, const char *unit) {
    unit = pool_printf(&run->pool, "%" PRIu64 ":", hash_bytes(0, unit, strlen(unit)));
    /* Away from the focus, all that a trial changes is which step is the first to be off. With that
     * in its keys, the cache can spare most of the project's build. */
    size_t first_off = cut.step + (cut.step != ALL && strverscmp(unit, cut.module) < 0);
    VEC_PUSH(run->settings, (Pair){"bisect", pool_printf(&run->pool, "%zu", first_off)});
    if (cut.listing || text_starts_with(cut.module, unit))
        request->cache = NULL;
    if (!plan_check(run))
        return false;
    for (size_t i = 0; i < run->steps.count; i++)
        for (size_t rank = 0; rank < survey->steps.count; rank++)
            if (text_equals(run->steps.items[i]->id, survey->steps.items[rank]->id))
                wrap_step(run, run->steps.items[i], rank, unit);
    return true;
}
