/* Runs of the pipeline, in place of the driver's jobs. */
#include "cache/cache.h"
#include "cc.h"
#include "ir.h"

#include <string.h>

/* A pipeline that has this param is told the -O level. */
#define LEVEL_PARAM "cc_level"

static Request *request_create(Cc *cc, const char *output) {
    OwnRun *own = pool_alloc(&cc->pool, 1, sizeof(*own));
    own->request = cc->common;
    own->request.output = output;
    own->request.params = (Pairs){0};
    for (size_t i = 0; i < cc->common.params.count; i++)
        VEC_PUSH(own->request.params, cc->common.params.items[i]);
    VEC_PUSH(cc->runs, own);
    return &own->request;
}

/* Starts the run of the latest request. */
static Run *run_start(Cc *cc) {
    OwnRun *own = cc->runs.items[cc->runs.count - 1];
    run_init(&own->run, &own->request);
    signals_install(&own->run, cc->argv);
    jobserver_govern(&own->run);
    return &own->run;
}

typedef struct {
    DiagScope scope; /* first, so that it leads back to the rest */
    Buffer text;
} Held;

static void hold(DiagScope *scope, Severity severity, const char *text) {
    (void)severity;
    buffer_printf(&((Held *)scope)->text, "%s", text);
}

static void add_settings(const Cc *cc, Run *run, bool has_emitter) {
    static const char *const keys[] = {MTLC_SETTING_TARGET, MTLC_SETTING_CPU,
                                       MTLC_SETTING_FEATURES};
    /* A run without the emitter would not know the target. */
    for (size_t i = 0; i < COUNT_OF(keys) && !has_emitter; i++)
        if (pairs_get(&cc->survey->settings, keys[i]))
            VEC_PUSH(run->settings, (Pair){keys[i], pairs_get(&cc->survey->settings, keys[i])});
    /* Nobody is surprised that -O0 turns off passes that they did not ask for. */
    VEC_PUSH(run->settings,
             (Pair){PROPERTY_OPTNONE, cc->user_chose_pipeline ? "source" : "reported"});
    VEC_PUSH(run->settings, (Pair){"flags_checked", "yes"});
}

/* Checks the latest request. Its warnings are dropped, since a real run will give them. */
static bool check_only(Cc *cc, Goal goal) {
    cc->runs.items[cc->runs.count - 1]->request.check_only = true;
    Run *run = run_start(cc);
    Held held = {.scope.take = hold};
    DiagScope *outer = diag_enter(&held.scope);
    add_settings(cc, run, true);
    bool ok = pipeline_read(run) && steps_fit(run, goal, true) && plan_check(run);
    diag_enter(outer);
    if (!ok)
        diag_relay(buffer_text(&held.text));
    free(held.text.data);
    return ok;
}

bool runs_survey(Cc *cc) {
    Request *request = request_create(cc, "/dev/null");
    VEC_PUSH(request->inputs, "survey.o");
    cc->survey = &cc->runs.items[cc->runs.count - 1]->run;
    return check_only(cc, GOAL_LINK);
}

static bool has_level_param(Cc *cc, const Run *run) {
    const Node *root = document_read(&cc->pool, run->pipeline_path, NOWHERE);
    return node_get(node_get(root, "params"), LEVEL_PARAM) &&
           !pairs_get(&cc->common.params, LEVEL_PARAM);
}

/* This run is never planned. It has the pipeline's steps and the command's own words, and so a key
 * that can be had without asking clang what they mean. */
bool runs_recall(Cc *cc, ExitCode *code) {
    if (!cc->common.cache || cc->in_trial)
        return false;
    Request *request = request_create(cc, NULL);
    VEC_PUSH(request->inputs, "");
    VEC_PUSH(request->flags, pool_printf(&cc->pool, "cc %d %d %s", cc->is_cxx,
                                         cc->user_chose_pipeline, request->pipeline));
    for (size_t i = 0; i < cc->words.count; i++)
        VEC_PUSH(request->flags, cc->words.items[i]);
    Run *run = run_start(cc);
    if (!pipeline_read(run))
        return true;
    if (has_level_param(cc, run))
        return false;
    cc->recall = run;
    return process_recall(run, code);
}

/* Whether the command is nothing but the job's run, which reads and writes no scratch file. */
static bool is_whole_command(const Cc *cc, const Job *job) {
    for (size_t i = 0; i < cc->jobs.count; i++)
        if ((&cc->jobs.items[i] != job && !cc->jobs.items[i].deferred) ||
            text_equals(cc->jobs.items[i].input, "-"))
            return false;
    return !arguments_find(cc, "-v") && !arguments_find(cc, "-MJ") && !arguments_instrument(cc);
}

/* A file may be compiled to two outputs, as libtool does, so a job is known by both. */
static bool plan_for_trial(Cc *cc, const Job *job) {
    OwnRun *own = cc->runs.items[cc->runs.count - 1];
    Buffer unit = {0};
    buffer_printf(&unit, "%s %zu", render_absolute(&cc->pool, "."), (size_t)(job - cc->jobs.items));
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role == ROLE_FILE ||
            text_equals(cc->arguments.items[i].name, "-o"))
            buffer_printf(&unit, " %s", cc->arguments.items[i].value);
    bool ok = bisect_plan(&own->run, &own->request, cc->survey, unit.data);
    free(unit.data);
    return ok;
}

/* The job's output replaces the request's once the stages are done. */
static ExitCode perform(Cc *cc, const Job *job, bool has_sources) {
    const Goal goal = job->goal;
    Run *run = run_start(cc);
    bool checked = pipeline_read(run) && steps_fit(run, goal, has_sources);
    add_settings(cc, run, has_sources && goal != GOAL_IR && goal != GOAL_BITCODE);
    checked = checked && (cc->in_trial ? plan_for_trial(cc, job) : plan_check(run));
    if (run->replay.module_id)
        return process_replay(run, checked);
    if (!checked)
        return EXIT_USAGE;
    if (run->cache && cc->recall && cc->recall->cache && is_whole_command(cc, job) &&
        run->request->output == job->output) {
        run->cache->shortcut_key = cc->recall->cache->shortcut_key;
        run->cache->wants_shortcut = cc->recall->cache->wants_shortcut;
    }
    bool ok = plan_check_inputs(run) && process_schedule(run);
    VEC_PUSH(run->settings, (Pair){MTLC_SETTING_OUTPUT, job->output});
    ExitCode code = process_conclude(run, ok);
    run_reset(run);
    return code;
}

/* ---- Compiling ------------------------------------------------------------------------------ */

static void add_level(Cc *cc, Request *request, const Job *job) {
    static const Pair others[] = {{"Og", "O1"}, {"Ofast", "O3"}};
    if (!has_level_param(cc, cc->survey))
        return;
    const char *level = "O2";
    for (size_t i = 0; i < job->words.count; i++)
        if (words_contain("-O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast", job->words.items[i]))
            level = job->words.items[i] + 1;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_equals(level, others[i].key))
            level = others[i].value;
    VEC_PUSH(request->params, (Pair){LEVEL_PARAM, level});
}

/* What -x must say for the front end to read the file as the driver would have, or NULL. */
static const char *language_of(const Job *job) {
    const char *language = job_value(job, "-x"), *ending = path_extension(job->input);
    if (text_equals(language, "ir"))
        return NULL;
    if (job->source->language)
        return job->source->language;
    bool is_cxx = text_starts_with(language, "c++");
    return words_contain(is_cxx ? CXX_ENDINGS : ".c .i", ending) ? NULL : language;
}

/* For `clang -cc1`, or else for the driver, where -Xclang would keep the file out of the cache. */
static void add_prerequisite(Cc *cc, Strings *flags, bool for_driver, const char *path) {
    path = render_absolute(&cc->pool, path);
    const char *prefix = !for_driver ? "" : strchr(path, ',') ? "-Xclang=" : "-Wp,";
    VEC_PUSH(*flags, pool_printf(&cc->pool, "%s-fdepfile-entry=%s", prefix, path));
}

/* With the user's pipeline and plugins among an object's prerequisites, make sees them change. */
static void add_pipeline_prerequisites(Cc *cc, Strings *flags, bool for_driver) {
    const Run *survey = cc->survey;
    const char *native = loader_find_pipeline(&cc->pool, "native");
    const char *shipped = native ? path_directory(&cc->pool, native) : "";
    for (size_t i = 0; i <= survey->steps.count; i++) {
        const Step *step = i ? survey->steps.items[i - 1] : NULL;
        const char *file = step ? step->where.file : survey->pipeline_path;
        if (file && !text_equals(path_directory(&cc->pool, file), shipped))
            add_prerequisite(cc, flags, for_driver, file);
        if (!step)
            continue;
        if (!step->plugin->shipped)
            add_prerequisite(cc, flags, for_driver, step->plugin->path);
        const MtlcOption *options = step->plugin->stage.options;
        for (size_t j = 0; options && options[j].name; j++)
            for (const char *const *path = step->options[j].list;
                 options[j].type == MTLC_OPTION_PATHS && *path; path++)
                add_prerequisite(cc, flags, for_driver, *path);
    }
}

/* The driver has worked out the names, which the front end could not from its own output's. */
static void add_dependency_flags(Cc *cc, Strings *flags, const Job *job) {
    if (!job_value(job, "-dependency-file"))
        return;
    VEC_PUSH(*flags, "-MF");
    VEC_PUSH(*flags, job_value(job, "-dependency-file"));
    for (size_t i = 0; i + 1 < job->words.count; i++) {
        if (text_equals(job->words.items[i], "-MT")) {
            VEC_PUSH(*flags, "-MT");
            VEC_PUSH(*flags, job->words.items[i + 1]);
        }
    }
    add_pipeline_prerequisites(cc, flags, true);
}

/* The driver has printed its own share of -v. */
static void add_verbosity(const Cc *cc, Strings *flags) {
    if (arguments_find(cc, "-v"))
        VEC_PUSH(*flags, "-Xclang=-v");
}

static Request *compile_request(Cc *cc, const Job *job, const char *input) {
    Request *request = request_create(cc, job->output);
    VEC_PUSH(request->inputs, input);
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role == ROLE_FLAG)
            arguments_add_words(cc, &cc->arguments.items[i], &request->flags);
    VEC_PUSH(request->flags, "-c");
    add_level(cc, request, job);
    return request;
}

/* The front end stage cannot add instrumentation, so clang makes the IR and the pipeline takes it
 * from there. The stage still gets to refuse the other flags. */
static ExitCode compile_instrumented(Cc *cc, const Job *job) {
    compile_request(cc, job,
                    pool_printf(&cc->pool, "sample%s",
                                text_starts_with(job_value(job, "-x"), "c++") ? ".cpp" : ".c"));
    if (!check_only(cc, job->goal))
        return EXIT_USAGE;
    Strings prerequisites = {0};
    add_pipeline_prerequisites(cc, &prerequisites, false);
    const char *bitcode = job_instrument(cc, job, &prerequisites);
    free(prerequisites.items);
    if (!bitcode)
        return EXIT_FAILED;
    compile_request(cc, job, bitcode);
    return perform(cc, job, true);
}

ExitCode runs_compile(Cc *cc, const Job *job) {
    if (arguments_instrument(cc))
        return compile_instrumented(cc, job);
    const char *input = job_input_file(cc, job);
    if (!input)
        return EXIT_FAILED;
    Strings *flags = &compile_request(cc, job, input)->flags;
    /* Quoted includes start from the folder of the file, and a copy lies elsewhere. */
    if (input != job->input)
        VEC_PUSH(*flags, "-iquote.");
    if (language_of(job))
        VEC_PUSH(*flags, pool_printf(&cc->pool, "-x%s", language_of(job)));
    add_dependency_flags(cc, flags, job);
    add_verbosity(cc, flags);
    return perform(cc, job, true);
}

/* ---- Linking -------------------------------------------------------------------------------- */

/* The last job that works on a file, or NULL if it goes to the linker as it is. */
static Job *last_job_of(const Cc *cc, const Argument *file) {
    for (size_t i = cc->jobs.count; i-- > 0;)
        if (cc->jobs.items[i].source == file)
            return &cc->jobs.items[i];
    return NULL;
}

/* `link` puts a run's inputs before all its flags, and one set of flags serves them all. So sources
 * can share its run, and its threads, only while they come first and need no flags of their own. */
void runs_defer_to_link(Cc *cc) {
    if (cc->jobs.count == 0 || cc->jobs.items[cc->jobs.count - 1].goal != GOAL_LINK ||
        arguments_instrument(cc))
        return;
    for (size_t i = 0; i < cc->arguments.count; i++) {
        const Argument *argument = &cc->arguments.items[i];
        if (argument->role != ROLE_FILE && argument->role != ROLE_LINKER)
            continue;
        Job *job = last_job_of(cc, argument);
        if (!job || job->goal != GOAL_OBJECT || language_of(job) || text_equals(job->input, "-") ||
            job_value(job, "-dependency-file"))
            return;
        job->deferred = true;
    }
}

static void add_file(Cc *cc, Request *request, const Argument *file) {
    const Job *job = last_job_of(cc, file);
    const char *path = job ? job->output : file->value;
    if (job && job->deferred) {
        if (request->inputs.count == 0)
            add_level(cc, request, job);
        VEC_PUSH(request->inputs, job->input);
    } else if (!job || list_contains(cc->jobs.items[cc->jobs.count - 1].words.items, path)) {
        VEC_PUSH(request->flags, strchr("-@", *path) ? pool_printf(&cc->pool, "./%s", path) : path);
    }
}

/* Projects are written for GNU ld, which allows two things that lld by default does not. */
static void add_leniency(const Job *job, Strings *flags) {
    if (!text_ends_with(job->words.items[0], "ld.lld") || !job_value(job, "--eh-frame-hdr"))
        return;
    for (size_t i = 0; i < job->words.count; i++) {
        if (strstr(job->words.items[i], "-version-script"))
            VEC_PUSH(*flags, "-Wl,--undefined-version");
        if (text_ends_with(job->words.items[i], "-gc-sections"))
            VEC_PUSH(*flags, "-Wl,-z,nostart-stop-gc");
    }
}

static const char *empty_archive(Pool *pool) {
    const char *self = pool_adopt(pool, realpath("/proc/self/exe", NULL));
    const char *root = self ? path_directory(pool, path_directory(pool, self)) : ".";
    return path_resolve(pool, root, MTLC_LIBRARY_DIR "/empty.a");
}

ExitCode runs_link(Cc *cc, const Job *job) {
    /* `link` would take a name such as probe.o for the wish to make an object. */
    bool misleading = cc->tools.path_is_linker_input(job->output) && !arguments_find(cc, "-shared");
    Request *request = request_create(cc, misleading ? pool_printf(&cc->pool, "%s.out", job->output)
                                                     : job->output);
    Strings *flags = &request->flags;
    if (cc->is_cxx)
        VEC_PUSH(*flags, "--driver-mode=g++");
    add_leniency(job, flags);
    for (size_t i = 0; i < cc->arguments.count; i++) {
        const Argument *argument = &cc->arguments.items[i];
        if (argument->role == ROLE_FILE)
            add_file(cc, request, argument);
        else if (argument->role != ROLE_DRIVER && argument->role != ROLE_OURS)
            arguments_add_words(cc, argument, flags);
    }
    add_verbosity(cc, flags);

    /* Order matters among objects, archives and flags, so they are all flags, and a run needs an
     * input. */
    bool has_sources = request->inputs.count > 0;
    if (!has_sources)
        VEC_PUSH(request->inputs, empty_archive(&cc->pool));
    /* No later command would have the same scratch files. */
    if (!is_whole_command(cc, job))
        request->cache = NULL;
    return perform(cc, job, has_sources);
}

void runs_destroy(Cc *cc) {
    for (size_t i = 0; i < cc->runs.count; i++) {
        OwnRun *own = cc->runs.items[i];
        run_destroy(&own->run);
        free(own->request.inputs.items);
        free(own->request.flags.items);
        free(own->request.params.items);
    }
    free(cc->runs.items);
}
