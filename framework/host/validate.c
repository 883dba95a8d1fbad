#include "validate.h"

/* The verdicts are counted among the step's metrics, apart from the stage's own. */
#define PREFIX "validate."
static const char *const verdict_names[MTLC_VERDICT_COUNT] = {
    PREFIX "proven", PREFIX "bounded", PREFIX "tested", PREFIX "unknown", PREFIX "refuted"};

/* Why the step cannot be validated, or NULL. */
static const char *obstacle(Run *run, const Step *step, const char **path) {
    const MtlcStage *stage = &step->plugin->stage;
    const char *form = step->form_out->name;
    if (stage->shape == MTLC_MANY_TO_ONE)
        return "it joins several modules";
    if (stage->shape == MTLC_ROUTER || !words_contain(stage->form_in, form))
        return pool_printf(&run->pool,
                           "it turns '%s' into '%s', and only like forms can be compared",
                           stage->form_in, form);
    *path = loader_find_plugin(&run->pool, pool_printf(&run->pool, "validate-%s", form));
    return *path ? NULL : pool_printf(&run->pool, "there is no stage 'validate-%s'", form);
}

static bool plan_step(Run *run, Step *step) {
    const char *path = NULL, *why = obstacle(run, step, &path);
    if (why)
        return step->validation.inherited ||
               diag_error(step->where, "'%s' cannot be validated: %s", step->id, why);
    Step *validator = pool_alloc(&run->pool, 1, sizeof(*validator));
    *validator = (Step){.id = step->id, .where = step->where, .with = step->validation.with};
    validator->plugin = loader_open_stage(&run->pool, path, step->where);
    if (!validator->plugin || !options_bind(&run->pool, validator))
        return false;
    if (validator->plugin->stage.shape != MTLC_VALIDATOR)
        return diag_error(step->where, "'%s' is not a validator", path);
    step->validator = validator;
    return true;
}

bool validate_plan(Run *run) {
    for (size_t i = 0; i < run->steps.count; i++) {
        Step *step = run->steps.items[i];
        if (step->plugin->stage.shape == MTLC_VALIDATOR)
            return diag_error(step->where, "'%s' is no step; give another step 'validate: true'",
                              step->plugin->stage.name);
        if (step->validation.wanted && !plan_step(run, step))
            return false;
    }
    return true;
}

static MtlcModule *copy_of(const MtlcHost *host, const MtlcModule *module) {
    void *data = module->form->clone(host, module->data);
    if (!data)
        return NULL;
    MtlcModule *copy = module_create(module->form, module->name, module->id, module->input);
    copy->data = data;
    for (size_t i = 0; i < module->properties.count; i++)
        module_set_property(copy, module->properties.items[i].key,
                            module->properties.items[i].value);
    return copy;
}

bool validate_remember(Call *call) {
    if (!call->step->validator || call->modules[0]->form != call->step->form_out)
        return true;
    call->before = copy_of(&call->host, call->modules[0]);
    return call_check(call, call->before ? MTLC_OK : MTLC_FAILED);
}

typedef struct {
    MtlcValidation validation; /* first, so that it leads back to the rest */
    Call *call;
} Validation;

static void discard(Call *call, MtlcModule *module) {
    (void)call;
    module_destroy(module);
}

static void replay(MtlcValidation *validation, MtlcWatcher *watcher) {
    const Call *first = ((Validation *)validation)->call;
    MtlcModule *module = NULL;
    Call call = {.kind = CALL_RUN,
                 .run = first->run,
                 .step = first->step,
                 .step_index = first->step_index,
                 .module_id = first->module_id,
                 .module_name = first->module_name,
                 .modules = &module,
                 .module_count = 1,
                 .deliver = discard};
    call_begin(&call);
    call.host.watcher = watcher;
    module = copy_of(&call.host, first->before);
    if (module) {
        module_attach(&call.host, module);
        call.step->plugin->stage.run(&call.host, module);
        module_destroy(module);
    }
    call_end(&call);
}

static bool restore(Call *call, MtlcModule *module) {
    if (call->step->plugin->stage.shape == MTLC_ONE_TO_MANY) {
        call->host.error(&call->host, "one part of a module cannot be reverted by itself");
        return false;
    }
    call->host.warning(&call->host, "the whole step is reverted for this module, since the old "
                                    "functions do not fit what it did to the others");
    module->form->destroy(module->data);
    module->data = call->before->data;
    call->before->data = NULL;
    return true;
}

bool validate_module(Call *call, MtlcModule *module) {
    if (!call->before)
        return true;
    if (!call_check(call, module_load(&call->host, module) ? MTLC_OK : MTLC_FAILED))
        return false;
    const Step *step = call->step;
    Validation both = {{.size = sizeof(MtlcValidation),
                        .step = step->id,
                        .before = call->before->data,
                        .after = module->data,
                        .isolated = step->plugin->stage.isolated,
                        .revert = step->validation.revert,
                        .replay = step->plugin->stage.watchable ? replay : NULL},
                       call};
    Call check = {.kind = CALL_FORM,
                  .run = call->run,
                  .step = step->validator,
                  .module_name = call->module_name,
                  .module_count = 1};
    call_begin(&check);
    module_attach(&check.host, call->before);
    module_attach(&check.host, module);
    bool ok = call_check(&check, check.step->plugin->stage.validate(&check.host, &both.validation));
    module_attach(&call->host, call->before);
    module_attach(&call->host, module);
    buffer_add(&call->report, check.report.data, check.report.size);
    call_end(&check);

    for (size_t i = 0; i < MTLC_VERDICT_COUNT; i++)
        counts_add(&call->counts, verdict_names[i], (int64_t)both.validation.verdicts[i]);
    /* What is refuted is written to files, which a hit would not repeat. */
    if (both.validation.verdicts[MTLC_REFUTED])
        call->host.impure(&call->host);
    ok = ok && (!both.validation.restore || restore(call, module));
    if (!ok && both.validation.verdicts[MTLC_REFUTED])
        call->run->refuted = true;
    call->failed |= !ok;
    return ok;
}

const char *validate_verdict_name(MtlcVerdict verdict) {
    return verdict_names[verdict] + sizeof(PREFIX) - 1;
}

size_t validate_count(const Run *run, size_t step, MtlcVerdict verdict) {
    size_t total = 0;
    for (size_t i = 0; i < run->records.count; i++) {
        const Record *record = &run->records.items[i];
        for (size_t j = 0; record->step == step && j < record->counts.count; j++)
            if (text_equals(record->counts.items[j].name, verdict_names[verdict]))
                total += (size_t)record->counts.items[j].amount;
    }
    return total;
}

void validate_summarize(const Run *run) {
    for (size_t i = 0; i < run->steps.count; i++) {
        const Step *step = run->steps.items[i];
        if (!step->validator)
            continue;
        size_t total = 0;
        Buffer counts = {0}, line = {0};
        for (size_t k = 0; k < MTLC_VERDICT_COUNT; k++) {
            size_t count = validate_count(run, i, k);
            total += count;
            buffer_printf(&counts, "%s %zu %s", k ? "," : ":", count, validate_verdict_name(k));
        }
        buffer_printf(&line, "validate: %s changed %zu function%s%s\n", step->id, total,
                      total == 1 ? "" : "s", counts.data);
        diag_relay(line.data);
        free(counts.data);
        free(line.data);
    }
}
