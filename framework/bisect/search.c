/* The search: one bisection for each level of the order that trial.h describes, and the report. */
#include "reproducer.h"
#include "trial.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* How many cuts in a row may be impossible to judge before the search settles for a range. */
#define MAX_UNKNOWN 8
/* A build is taken to be endless at this many times the processor time of the plainest one, and
 * some seconds more. Proofs and searches bear no relation to that time. */
#define BUILD_SLOWDOWN 100
#define SPARE_BUILD_SECONDS 20
#define LONG_BUILD_SECONDS 600

/* One level of the search. Cut number 0 is good, and cut number `count` is bad. */
typedef struct Level {
    const char *unit;
    size_t count;
    void (*place)(const struct Level *level, size_t number, Cut *cut);
    const size_t *steps;
    const char *const *modules;
} Level;

/* Moves the culprit's cut to the first bad one of the level, and returns its number. */
static size_t bisect(Bisector *bisector, Culprit *culprit, const Level *level) {
    size_t good = 0, bad = level->count, misses = 0;
    Cut cut = culprit->cut;
    while (good + 1 + misses < bad && misses < MAX_UNKNOWN && !bisector->broken) {
        size_t inside = bad - good - 1, stride = inside > MAX_UNKNOWN ? inside / MAX_UNKNOWN : 1;
        size_t number = good + 1 + (inside / 2 + misses * stride) % inside;
        trial_progress(pool_printf(&bisector->pool, "[trial %zu] the culprit is one of %zu %s",
                                   bisector->trials + 1, bad - good, level->unit));
        level->place(level, number, &cut);
        Outcome outcome = trial_judge(bisector, &cut);
        misses = outcome == UNKNOWN ? misses + 1 : 0;
        good = outcome == GOOD ? number : good;
        bad = outcome == BAD ? number : bad;
    }
    if (bad - good > 1)
        buffer_printf(
            &culprit->notes,
            "note: some trials could not be built or judged, so the culprit may be any of "
            "the %zu %s up to this one\n",
            bad - good, level->unit);
    level->place(level, bad, &culprit->cut);
    return bad;
}

/* A cut between steps lies before the first module of the later one. */
static void place_step(const Level *level, size_t number, Cut *cut) {
    cut->step = number < level->count ? level->steps[number] : ALL;
}

static void place_module(const Level *level, size_t number, Cut *cut) {
    SET_FIELD(cut->module, level->modules[number - 1]);
}

static void place_position(const Level *level, size_t number, Cut *cut) {
    cut->position = number < level->count ? number : ALL;
}

static void place_function(const Level *level, size_t number, Cut *cut) {
    (void)level;
    cut->functions = number;
}

static const char *keep_text(Bisector *bisector, const char *text) {
    return *text ? pool_printf(&bisector->pool, "%s", text) : NULL;
}

/* The names in the latest trial's events of one kind, at the culprit's step. */
static Strings names_logged(Bisector *bisector, const Culprit *culprit, EventKind kind) {
    Strings names = {0};
    for (size_t i = 0; i < bisector->events.count; i++) {
        const Event *event = &bisector->events.items[i];
        if (event->kind == kind && event->step == culprit->cut.step)
            VEC_PUSH(names, keep_text(bisector, event->name));
    }
    pool_adopt(&bisector->pool, names.items);
    return names;
}

static int compare_ids(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void find_module(Bisector *bisector, Culprit *culprit) {
    Cut listing = culprit->cut;
    listing.listing = true;
    trial_build(bisector, &listing);
    Strings ids = names_logged(bisector, culprit, EVENT_ENTER);
    if (ids.count == 0)
        return;
    qsort(ids.items, ids.count, sizeof(*ids.items), compare_ids);
    bisect(bisector, culprit, &(Level){"modules", ids.count, place_module, .modules = ids.items});
}

/* Runs the focus once more, for its name and its passes. Returns how often one started or ended. */
static size_t watch_focus(Bisector *bisector, Culprit *culprit) {
    size_t positions = 0;
    trial_build(bisector, &culprit->cut);
    for (size_t i = 0; i < bisector->events.count; i++) {
        const Event *event = &bisector->events.items[i];
        positions += event->kind == EVENT_START || event->kind == EVENT_END;
        if (event->kind == EVENT_ENTER && event->step == culprit->cut.step &&
            text_equals(event->name, culprit->cut.module))
            culprit->module_name = keep_text(bisector, event->detail);
    }
    return positions;
}

static void name_pass(Bisector *bisector, Culprit *culprit, size_t position) {
    const Event *pass = trial_pass_at(bisector, position);
    culprit->pass = pass ? keep_text(bisector, pass->name) : NULL;
    culprit->function = pass ? keep_text(bisector, pass->detail) : NULL;
}

static void find_pass(Bisector *bisector, Culprit *culprit, size_t positions) {
    size_t bad = bisect(bisector, culprit,
                        &(Level){"points between passes", positions + 1, .place = place_position});
    trial_build(bisector, &culprit->cut);
    name_pass(bisector, culprit, bad - 1);
}

static void find_function(Bisector *bisector, Culprit *culprit) {
    const Step *step = bisector->run->steps.items[culprit->cut.step];
    const MtlcShape shape = step->plugin->stage.shape;
    if (culprit->function || shape == MTLC_MANY_TO_ONE ||
        (shape != MTLC_ONE_TO_ONE && !culprit->cut.direct))
        return;
    Culprit narrowed = *culprit;
    narrowed.cut.functions = 0;
    narrowed.cut.position = culprit->cut.direct ? ALL : culprit->cut.position;
    narrowed.cut.verify_only = false;
    Outcome without_any = trial_judge(bisector, &narrowed.cut);
    Strings names = names_logged(bisector, culprit, EVENT_FUNCTION);
    if (without_any == BAD)
        buffer_printf(&culprit->notes,
                      "note: the failure does not follow any one function's body\n");
    if (without_any != GOOD || names.count == 0)
        return;
    size_t bad =
        bisect(bisector, &narrowed, &(Level){"functions", names.count, .place = place_function});
    culprit->function = names.items[bad - 1];
    culprit->notes = narrowed.notes;
}

/* ---- A wrong result ------------------------------------------------------------------------- */

static Level optional_steps(Bisector *bisector) {
    const Run *run = bisector->run;
    size_t *steps = pool_alloc(&bisector->pool, run->steps.count, sizeof(size_t)), count = 0;
    for (size_t i = 0; i < run->steps.count; i++)
        if (step_is_optional(run->steps.items[i]))
            steps[count++] = i;
    return (Level){"steps", count, place_step, .steps = steps};
}

static const Cut *all_off(void) {
    static const Cut cut = {.position = ALL, .functions = ALL};
    return &cut;
}

static bool blame_the_rest(Bisector *bisector, const char *finding) {
    Buffer rest = {0};
    for (size_t i = 0; i < bisector->run->steps.count; i++) {
        const Step *step = bisector->run->steps.items[i];
        const char *id = step->plugin->stage.shape == MTLC_ROUTER ? NULL : step->id;
        if (id && !step->observer &&
            !words_contain(step->plugin->stage.form_in, step->form_out->name))
            buffer_printf(&rest, "%s%s", rest.size ? ", " : "", id);
    }
    diag_error(NOWHERE,
               "%s\nnote: that leaves the program, the test, and the steps that must run: %s",
               finding, buffer_text(&rest));
    free(rest.data);
    return false;
}

/* From the latest trial, which had everything off. */
static void derive_build_limit(Bisector *bisector) {
    double spare = SPARE_BUILD_SECONDS;
    for (size_t i = 0; i < bisector->run->steps.count; i++) {
        const Step *step = bisector->run->steps.items[i];
        if (step->validator || options_find(step, "budget"))
            spare = LONG_BUILD_SECONDS;
    }
    bisector->order.build_limit = BUILD_SLOWDOWN * bisector->seconds + spare;
}

static bool stream_differs(const Bisector *bisector, size_t stream) {
    return bisector->ending.printed[stream] != bisector->order.symptom.reference.printed[stream];
}

/* Chooses the streams that tell a bad program from the plain one, which has just run. Standard
 * error often has timings that vary only now and then, so it counts only if nothing else differs.
 */
static bool compare_with_itself(Bisector *bisector) {
    static const char varies[] =
        "the program does something else each time it runs; say what matters by --test COMMAND";
    Symptom *symptom = &bisector->order.symptom;
    symptom->reference = bisector->ending;
    if (trial_judge(bisector, all_off()) == BAD)
        return diag_error(NOWHERE, "%s", varies);
    symptom->compared[0] = !stream_differs(bisector, 0);
    bool errors_repeat = !stream_differs(bisector, 1);
    if (trial_judge(bisector, &WHOLE_PIPELINE) == BAD || bisector->broken)
        return !bisector->broken;
    symptom->compared[1] = errors_repeat && stream_differs(bisector, 1);
    if (symptom->compared[1])
        return true;
    if (!symptom->compared[0])
        return diag_error(NOWHERE, "%s", varies);
    return blame_the_rest(bisector, "the program prints and returns the same with every optional "
                                    "step switched off");
}

/* Learns what is good from the build with everything off, and makes sure that the whole is bad. */
static bool find_reference(Bisector *bisector) {
    const char *test = bisector->request->test;
    if (!test && bisector->run->output_form != form_builtin("program"))
        return diag_error(NOWHERE, "the pipeline succeeds; say what is wrong with its result by "
                                   "--test COMMAND");
    /* The limits follow from this trial's time, so it may not come from the cache. */
    Cut plainest = *all_off();
    plainest.listing = true;
    trial_build(bisector, &plainest);
    if (bisector->order.project && bisector->request->timeout == 0)
        derive_build_limit(bisector);
    if (bisector->code != EXIT_DONE && !test) {
        diag_relay(buffer_text(&bisector->printed));
        return diag_error(NOWHERE, "the program cannot be built without optimization, so there is "
                                   "nothing to compare it with; give --test COMMAND");
    }
    if (bisector->code == EXIT_DONE) {
        trial_test(bisector);
        bisector->order.symptom.seconds = bisector->seconds + 0.001;
        if (!test)
            return compare_with_itself(bisector);
        if (!bisector->broken && bisector->ending.status != 0)
            return blame_the_rest(bisector,
                                  "the test fails even with every optional step switched off");
    }
    if (trial_judge(bisector, &WHOLE_PIPELINE) == BAD || bisector->broken)
        return !bisector->broken;
    return diag_error(NOWHERE, "the test does not fail, so there is nothing to bisect");
}

/* A test that fails by chance sends a bisection anywhere. */
static bool confirm(Bisector *bisector, const Culprit *culprit) {
    Cut before = culprit->cut;
    before.position = before.position == ALL ? 0 : before.position - 1;
    return (trial_judge(bisector, &culprit->cut) != GOOD &&
            trial_judge(bisector, &before) != BAD) ||
           diag_error(NOWHERE,
                      "the same build both passed and failed, so the failure comes and goes");
}

static bool focus_returned(const Bisector *bisector, const Culprit *culprit) {
    for (size_t i = 0; i < bisector->events.count; i++) {
        const Event *event = &bisector->events.items[i];
        if (event->kind == EVENT_RETURN && event->step == culprit->cut.step &&
            text_equals(event->name, culprit->cut.module))
            return true;
    }
    return false;
}

static bool search_by_result(Bisector *bisector, Culprit *culprit) {
    Level steps = optional_steps(bisector);
    if (steps.count == 0)
        return blame_the_rest(bisector, "no step can be switched off");
    culprit->cut = WHOLE_PIPELINE;
    size_t bad = bisect(bisector, culprit, &steps);
    culprit->cut.step = steps.steps[bad - 1];
    find_module(bisector, culprit);
    size_t positions = watch_focus(bisector, culprit);
    /* In a project, a crash is just another way for the test to fail. */
    if (bisector->order.project && !focus_returned(bisector, culprit)) {
        name_pass(bisector, culprit, ALL);
        buffer_printf(&culprit->notes,
                      "note: the step itself fails; bisect the reproducer for more\n");
        return true;
    }
    if (positions)
        find_pass(bisector, culprit, positions);
    if (!confirm(bisector, culprit))
        return false;
    find_function(bisector, culprit);
    return true;
}

/* ---- A failing build ------------------------------------------------------------------------ */

/* A pass that leaves the module malformed is the culprit, whatever trips over that later. */
static void find_failing_pass(Bisector *bisector, Culprit *culprit) {
    size_t positions = watch_focus(bisector, culprit);
    name_pass(bisector, culprit, ALL);
    if (positions == 0 || bisector->order.symptom.endless)
        return;
    Cut last = culprit->cut;
    last.position = positions;
    last.verify_only = bisector->order.symptom.code != EXIT_REFUTED;
    if (trial_judge(bisector, &last) != BAD)
        return;
    culprit->cut.verify_only = last.verify_only;
    find_pass(bisector, culprit, positions);
    if (last.verify_only)
        buffer_printf(&culprit->notes, "note: the pass leaves the module malformed\n");
}

static bool search_by_failure(Bisector *bisector, Culprit *culprit) {
    diag_relay(buffer_text(&bisector->printed));
    bisector->order.symptom.code = bisector->code;
    bisector->order.symptom.endless = bisector->endless;
    if (bisector->endless)
        diag_error(NOWHERE, "the build did not end within the limit of %.0f s (--timeout)",
                   ceil(bisector->order.build_limit));
    culprit->cut = WHOLE_PIPELINE;
    culprit->cut.direct = true;
    const Event *call =
        trial_judge(bisector, &culprit->cut) == BAD ? trial_last(bisector, EVENT_ENTER) : NULL;
    if (!call)
        return diag_error(NOWHERE, "no step fails in that way with -j1; look for state that a "
                                   "stage's threads share, or at the output");
    culprit->cut.step = call->step;
    SET_FIELD(culprit->cut.module, call->name);

    /* A linker's complaint is about what some earlier step did. */
    if (bisector->run->steps.items[call->step]->plugin->stage.shape == MTLC_MANY_TO_ONE &&
        bisector->order.symptom.code == EXIT_FAILED && trial_judge(bisector, all_off()) == GOOD)
        return search_by_result(bisector, culprit);
    find_failing_pass(bisector, culprit);
    find_function(bisector, culprit);
    return true;
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* A test that does not ask for the result's path finds it where the user had it put. */
static bool tests_real_output(const Bisector *bisector) {
    return bisector->request->test && !strstr(bisector->request->test, "{}");
}

/* With no inputs, the test builds a project, and its mtlc-cc must use the same pipeline. */
static bool choose_project(Bisector *bisector) {
    Run *run = bisector->run;
    bisector->order.project = run->input_count == 0 && tests_real_output(bisector);
    if (!bisector->order.project)
        return true;
    if (run->request->flags.count)
        return diag_error(NOWHERE, "a project's build chooses its own flags; give none after '--'");
    Request *request = pool_alloc(&run->pool, 1, sizeof(*request));
    *request = *run->request;
    request->check_only = true;
    run->request = request;
    const char *params = "";
    for (size_t i = 0; i < request->params.count; i++) {
        const Pair *param = &request->params.items[i];
        if (strpbrk(param->value, " \n"))
            return diag_error(NOWHERE, "MTLC_SET cannot pass on the space in '%s'", param->value);
        params = pool_printf(&run->pool, "%s %s=%s", params, param->key, param->value);
    }
    setenv("MTLC_SET", params, true);
    setenv("MTLC_PIPELINE", render_absolute(&run->pool, run->pipeline_path), true);
    return true;
}

static bool choose_output(Bisector *bisector) {
    Pool *pool = &bisector->pool;
    const char *output = pairs_get(&bisector->run->settings, MTLC_SETTING_OUTPUT);
    bool is_file = output && !text_equals(output, "-");
    if (tests_real_output(bisector) && !is_file)
        return diag_error(NOWHERE, "the test cannot find the result; name it as {}, or give -o");
    if (!tests_real_output(bisector)) {
        const char *folder = pool_printf(pool, "%s.output/", bisector->order.log);
        if (!output_make_folder(folder))
            return false;
        output = pool_printf(pool, "%s%s", folder, is_file ? path_base(output) : "result");
    }
    SET_FIELD(bisector->order.output, render_absolute(pool, output));
    return command_save_recipe(bisector);
}

static void choose_build_limit(Bisector *bisector) {
    Order *order = &bisector->order;
    double given = bisector->request->timeout;
    order->build_limit = given > 0 ? given : LONG_BUILD_SECONDS;
    if (given > 0 || order->project)
        return;
    /* The user's output is not to be replaced for this. */
    const char *output = keep_text(bisector, order->output);
    SET_FIELD(order->output, "/dev/null");
    trial_build(bisector, all_off());
    SET_FIELD(order->output, output);
    if (!bisector->endless)
        derive_build_limit(bisector);
}

static bool report(Bisector *bisector, Culprit *culprit, Buffer *text) {
    const Step *step = bisector->run->steps.items[culprit->cut.step];
    const char *stage = step->plugin->stage.name;
    buffer_printf(text, "stage:    %s\n", stage);
    buffer_printf(text, "step:     %s, at %s:%zu\n", step->id, step->where.file, step->where.line);
    if (culprit->module_name)
        buffer_printf(text, "module:   %s\n", culprit->module_name);
    if (culprit->pass)
        buffer_printf(text, "pass:     %s\n", culprit->pass);
    if (culprit->function) {
        /* Less the tag that `split` gives to a static function. */
        const char *tag = strstr(culprit->function, ".mtlc.");
        buffer_printf(text, "function: %.*s\n", tag ? (int)(tag - culprit->function) : INT_MAX,
                      culprit->function);
    }
    buffer_printf(text, "%s", buffer_text(&culprit->notes));

    const char *folder = reproducer_create_folder(&bisector->pool, "bisect");
    if (!folder)
        return diag_error(NOWHERE, "cannot create a folder for the reproducer: %s",
                          strerror(errno));
    folder = render_absolute(&bisector->pool, folder);
    Cut saving = culprit->cut;
    SET_FIELD(saving.folder, folder);
    trial_build(bisector, &saving);
    if (bisector->code == EXIT_USAGE) {
        diag_relay(buffer_text(&bisector->printed));
        return false;
    }
    buffer_printf(text, "rerun:    mtlc-run %s/pipeline.yaml\n", folder);
    if (!bisector->request->reduce)
        return true;
    /* The findings need not wait for the reduction, which may take long. */
    trial_progress("");
    bool shown = output_to_stdout((MtlcBytes){text->data, text->size});
    text->size = 0;
    const char *reduced = shown ? reduce_culprit(bisector, culprit, folder) : NULL;
    if (reduced)
        buffer_printf(text, "reduced:  %s\n", reduced);
    return reduced != NULL;
}

static ExitCode search(Bisector *bisector, Buffer *text) {
    Run *run = bisector->run;
    const char *test = bisector->request->test;
    if ((test && !command_split(&bisector->pool, test, "")) || !pipeline_read(run) ||
        !choose_project(bisector) || !plan_check(run))
        return EXIT_USAGE;
    if (!plan_check_inputs(run) || !trial_prepare(bisector))
        return EXIT_FAILED;
    if (!bisector->order.project && !choose_output(bisector))
        return EXIT_USAGE;

    Culprit culprit = {0};
    choose_build_limit(bisector);
    if (!bisector->order.project)
        trial_build(bisector, &WHOLE_PIPELINE);
    bool builds = bisector->code == EXIT_DONE;
    bool ok = builds ? find_reference(bisector) && search_by_result(bisector, &culprit)
                     : search_by_failure(bisector, &culprit);
    ok = ok && !bisector->broken && report(bisector, &culprit, text);
    if (builds && tests_real_output(bisector))
        trial_build(bisector, &WHOLE_PIPELINE);
    trial_progress("");
    free(culprit.notes.data);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static ExitCode do_part(Bisector *bisector) {
    const Order *order = &bisector->order;
    const char *test = bisector->request->test;
    if (order->part == PART_BUILD)
        return switches_build(bisector->run, order);
    if (order->part == PART_JUDGE)
        return reduce_judge(bisector) ? EXIT_DONE : EXIT_FAILED;
    _exit(command_supervise(&bisector->pool, test, order));
}

ExitCode bisect_run(Run *run, const BisectRequest *request, char **argv, Buffer *text) {
    Bisector *bisector = pool_alloc(&run->pool, 1, sizeof(*bisector));
    *bisector = (Bisector){.run = run, .request = request, .argv = argv};
    signals_install(run, NULL);
    ExitCode code = trial_take_order(&bisector->order) ? do_part(bisector) : search(bisector, text);
    free(bisector->printed.data);
    free(bisector->log.data);
    free(bisector->events.items);
    pool_destroy(&bisector->pool);
    return code;
}
