/* --reduce. The form's reducer proposes smaller modules, and starts this program to judge each.
 *
 * A step that fails is tried alone, through its reproducer. So is a wrong result that the validator
 * can refute, which keeps undefined behaviour from passing for the bug. For any other, each module
 * must build a good program without the step, and a bad one with it. */
#include "reproducer.h"
#include "trial.h"

#include <string.h>

static bool still_fails(Bisector *bisector, Cut cut, const char *file) {
    SET_FIELD(cut.replacement, file);
    if (!cut.direct) {
        Cut without = cut;
        without.position = 0;
        return trial_judge(bisector, &without) == GOOD && trial_judge(bisector, &cut) == BAD;
    }
    if (trial_judge(bisector, &cut) != BAD)
        return false;
    const Event *pass = trial_pass_at(bisector, ALL);
    return text_equals(bisector->order.pass, pass ? pass->name : "");
}

bool reduce_judge(Bisector *bisector) {
    Strings words = {0};
    for (char *const *word = bisector->argv; *word; word++)
        VEC_PUSH(words, *word);
    pool_adopt(&bisector->pool, words.items);
    if (words.count == 0)
        return false;
    const char *file = words.items[words.count - 1];
    words.items[words.count - 1] = NULL;
    bisector->argv = (char *const *)words.items;
    return trial_prepare(bisector) && still_fails(bisector, bisector->order.cut, file);
}

/* From here on, trials run the reproducer. Returns the cut for that. */
static Cut use_reproducer(Bisector *bisector, const char *folder) {
    char **argv = pool_alloc(&bisector->pool, 4, sizeof(char *));
    argv[0] = bisector->argv[0];
    argv[1] = pool_printf(&bisector->pool, "%s/pipeline.yaml", folder);
    argv[2] = "--bisect";
    bisector->argv = argv;
    bisector->order.project = false;
    return (Cut){
        .step = LAST_STEP, .module = "0", .position = ALL, .functions = ALL, .direct = true};
}

/* Leaves only the guilty function, if that fails too, and saves the reducer most of its work. */
static bool try_alone(Bisector *bisector, Call *call, MtlcModule *module, const Cut *cut,
                      const char *function) {
    const char *file = call->host.scratch_path(&call->host, "alone");
    MtlcModule *alone = module_create(module->form, module->name, module->id, 0);
    alone->data = file && function ? module->form->clone(&call->host, module->data) : NULL;
    const Pair options[] = {{"action", "isolate"}, {"function", function}, {0}};
    bool fails = alone->data && assist(call, alone, "bisect", options) &&
                 assist_save(call, alone, file) && still_fails(bisector, *cut, file);
    module_destroy(alone);
    return fails && assist_load(call, module, file);
}

/* Settles how a module is judged, and cuts the module down where that is quick. */
static Cut choose_trial(Bisector *bisector, const Culprit *culprit, Call *call, MtlcModule *module,
                        const char *folder) {
    char *const *argv = bisector->argv;
    const Order order = bisector->order;
    Cut cut = use_reproducer(bisector, folder);
    if (culprit->cut.direct) {
        trial_build(bisector, &cut);
        const Event *pass = trial_pass_at(bisector, ALL);
        SET_FIELD(bisector->order.pass, pass ? pass->name : "");
        try_alone(bisector, call, module, &cut, culprit->function);
        return cut;
    }
    cut.validate = true;
    bisector->order.symptom.code = EXIT_REFUTED;
    if (try_alone(bisector, call, module, &cut, culprit->function))
        return cut;
    bisector->argv = argv;
    bisector->order = order;
    /* Positions mean nothing in another module. */
    cut = culprit->cut;
    cut.position = ALL;
    return cut;
}

static bool shrink(Bisector *bisector, Call *call, MtlcModule *module, const Cut *cut) {
    VEC(Pair) test = {0};
    VEC_PUSH(test, (Pair){"test", pool_adopt(&call->pool, realpath("/proc/self/exe", NULL))});
    bool has_flags = false;
    for (char *const *word = bisector->argv + 1; *word; word++) {
        has_flags |= text_equals(*word, "--");
        VEC_PUSH(test, (Pair){"test", *word});
    }
    /* The module's file comes last, where it passes for a flag. */
    if (!has_flags)
        VEC_PUSH(test, (Pair){"test", "--"});
    VEC_PUSH(test, (Pair){"cautious", cut->direct ? "false" : "true"});
    VEC_PUSH(test, (Pair){0});
    bisector->order.part = PART_JUDGE;
    bisector->order.cut = *cut;
    trial_progress("reducing the module");
    bool ok = test.items[0].value && trial_post_order(bisector, bisector->order_path) &&
              assist(call, module, "reduce", test.items);
    free(test.items);
    return ok;
}

/* The form of the module that the reproducer holds, if there is a reducer for it. */
static const MtlcForm *reducible_form(const Run *run, const Step *step) {
    for (size_t i = 0; i < run->forms.count && step->plugin->stage.shape != MTLC_MANY_TO_ONE; i++)
        if (words_contain(step->plugin->stage.form_in, run->forms.items[i]->name) &&
            assist_exists("reduce", run->forms.items[i]))
            return run->forms.items[i];
    diag_error(NOWHERE, "there is no reducer for the '%s' modules that step '%s' takes",
               step->plugin->stage.form_in, step->id);
    return NULL;
}

const char *reduce_culprit(Bisector *bisector, const Culprit *culprit, const char *folder) {
    Run *run = bisector->run;
    Call call = {.kind = CALL_FORM, .run = run, .step = run->steps.items[culprit->cut.step]};
    const MtlcForm *form = reducible_form(run, call.step);
    if (!form)
        return NULL;
    char *const *argv = bisector->argv;
    const Order order = bisector->order;
    const char *colon = strchr(culprit->cut.module, ':'),
               *id = colon ? colon + 1 : culprit->cut.module;
    call_begin(&call);
    const char *file =
        path_resolve(&call.pool, folder, reproducer_module_file(&call.pool, id, form));
    MtlcModule *module = module_create(form, file, id, 0);
    const char *reduced = NULL;
    if (assist_load(&call, module, file)) {
        Cut cut = choose_trial(bisector, culprit, &call, module, folder);
        if (shrink(bisector, &call, module, &cut) && assist_save(&call, module, file))
            reduced = assist_print(&call, module, folder, "reduced");
    }
    reduced = reduced ? pool_printf(&bisector->pool, "%s", reduced) : NULL;
    module_destroy(module);
    call_end(&call);
    bisector->argv = argv;
    bisector->order = order;
    return reduced;
}
