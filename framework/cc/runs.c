/* Runs of the pipeline, in place of the driver's jobs. */
#include "cc.h"
#include "flags.h"

#include <string.h>

/* A pipeline that has this param is told the -O level. */
#define LEVEL_PARAM "cc_level"

static Run *survey_of(const Cc *cc) {
    return &cc->runs.items[0]->run;
}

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

bool runs_survey(Cc *cc) {
    Request *request = request_create(cc, "/dev/null");
    request->check_only = true;
    VEC_PUSH(request->inputs, "survey.o");
    Run *run = run_start(cc);
    return pipeline_read(run) && steps_fit(run, GOAL_LINK, true) && plan_check(run);
}

/* A run without the emitter would not know the target. */
static void inherit_settings(const Cc *cc, Run *run, bool has_emitter) {
    static const char *const keys[] = {MTLC_SETTING_TARGET, MTLC_SETTING_CPU,
                                       MTLC_SETTING_FEATURES};
    for (size_t i = 0; i < COUNT_OF(keys) && !has_emitter; i++)
        if (pairs_get(&survey_of(cc)->settings, keys[i]))
            VEC_PUSH(run->settings, (Pair){keys[i], pairs_get(&survey_of(cc)->settings, keys[i])});
    /* Nobody is surprised that -O0 turns off passes that they did not ask for. */
    if (!cc->user_chose_pipeline)
        VEC_PUSH(run->settings, (Pair){"optnone_expected", "yes"});
}

/* `output` replaces the request's once the stages are done. */
static ExitCode perform(Cc *cc, Goal goal, bool has_sources, const char *output) {
    Run *run = run_start(cc);
    bool checked = pipeline_read(run) && steps_fit(run, goal, has_sources);
    inherit_settings(cc, run, has_sources && goal != GOAL_IR && goal != GOAL_BITCODE);
    checked = checked && plan_check(run);
    if (run->replay.module_id)
        return process_replay(run, checked);
    if (!checked)
        return EXIT_USAGE;
    bool ok = plan_check_inputs(run) && process_schedule(run);
    VEC_PUSH(run->settings, (Pair){MTLC_SETTING_OUTPUT, output});
    ExitCode code = process_conclude(run, ok);
    run_reset(run);
    return code;
}

/* ---- Compiling ------------------------------------------------------------------------------ */

static void add_level(Cc *cc, Request *request, const Job *job) {
    static const Pair others[] = {{"Og", "O1"}, {"Ofast", "O3"}};
    const Node *root = document_read(&cc->pool, survey_of(cc)->pipeline_path, NOWHERE);
    if (!node_get(node_get(root, "params"), LEVEL_PARAM) ||
        pairs_get(&request->params, LEVEL_PARAM))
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

static void add_prerequisite(Cc *cc, Strings *flags, const char *path) {
    if (path && *path)
        VEC_PUSH(*flags, pool_printf(&cc->pool, "-Xclang=-fdepfile-entry=%s",
                                     render_absolute(&cc->pool, path)));
}

/* With the user's pipeline and plugins among an object's prerequisites, make sees them change. */
static void add_pipeline_prerequisites(Cc *cc, Strings *flags) {
    const Run *survey = survey_of(cc);
    const char *native = loader_find_pipeline(&cc->pool, "native");
    const char *shipped = native ? path_directory(&cc->pool, native) : "";
    for (size_t i = 0; i <= survey->steps.count; i++) {
        const Step *step = i ? survey->steps.items[i - 1] : NULL;
        const char *file = step ? step->where.file : survey->pipeline_path;
        if (file && !text_equals(path_directory(&cc->pool, file), shipped))
            add_prerequisite(cc, flags, file);
        if (!step)
            continue;
        if (!step->plugin->shipped)
            add_prerequisite(cc, flags, step->plugin->path);
        const MtlcOption *options = step->plugin->stage.options;
        for (size_t j = 0; options && options[j].name; j++)
            for (const char *const *path = step->options[j].list;
                 options[j].type == MTLC_OPTION_PATHS && *path; path++)
                add_prerequisite(cc, flags, *path);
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
    add_pipeline_prerequisites(cc, flags);
}

/* The driver has printed its own share of -v. */
static void add_verbosity(const Cc *cc, Strings *flags) {
    if (arguments_find(cc, "-v"))
        VEC_PUSH(*flags, "-Xclang=-v");
}

ExitCode runs_compile(Cc *cc, const Job *job) {
    const char *input = job_input_file(cc, job);
    if (!input)
        return EXIT_FAILED;
    Request *request = request_create(cc, job->output);
    Strings *flags = &request->flags;
    VEC_PUSH(request->inputs, input);
    /* Quoted includes start from the folder of the file, and a copy lies elsewhere. */
    if (input != job->input)
        VEC_PUSH(*flags, "-iquote.");
    for (size_t i = 0; i < cc->arguments.count; i++)
        if (cc->arguments.items[i].role == ROLE_FLAG)
            arguments_add_words(cc, &cc->arguments.items[i], flags);
    VEC_PUSH(*flags, "-c");
    if (language_of(job))
        VEC_PUSH(*flags, pool_printf(&cc->pool, "-x%s", language_of(job)));
    add_dependency_flags(cc, flags, job);
    add_verbosity(cc, flags);
    add_level(cc, request, job);
    return perform(cc, job->goal, true, job->output);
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
    if (cc->jobs.count == 0 || cc->jobs.items[cc->jobs.count - 1].goal != GOAL_LINK)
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

ExitCode runs_link(Cc *cc, const Job *job) {
    static const char empty_archive[] = "!<arch>\n";
    /* `link` would take a name such as probe.o for the wish to make an object. */
    bool misleading = path_is_linker_input(job->output) && !arguments_find(cc, "-shared");
    Request *request = request_create(cc, misleading ? pool_printf(&cc->pool, "%s.out", job->output)
                                                     : job->output);
    Strings *flags = &request->flags;
    if (cc->is_cxx)
        VEC_PUSH(*flags, "--driver-mode=g++");
    /* Projects are written for GNU ld, which is more lenient than lld in these two things. */
    if (text_ends_with(job->words.items[0], "ld.lld") && job_value(job, "--eh-frame-hdr"))
        VEC_PUSH(*flags, "-Wl,--undefined-version,-z,nostart-stop-gc");
    for (size_t i = 0; i < cc->arguments.count; i++) {
        const Argument *argument = &cc->arguments.items[i];
        if (argument->role == ROLE_FILE)
            add_file(cc, request, argument);
        else if (argument->role == ROLE_FLAG || argument->role == ROLE_LINKER)
            arguments_add_words(cc, argument, flags);
    }
    add_verbosity(cc, flags);

    /* Order matters among objects, archives and flags, so they are all flags, and a run needs an
     * input. */
    bool has_sources = request->inputs.count > 0;
    if (!has_sources)
        VEC_PUSH(request->inputs,
                 scratch_create(cc, "empty.a", (MtlcBytes){empty_archive, strlen(empty_archive)}));
    ExitCode code = EXIT_FAILED;
    if (request->inputs.items[0])
        code = perform(cc, GOAL_LINK, has_sources, job->output);
    return code;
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
