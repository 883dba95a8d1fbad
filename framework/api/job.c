/* One call of the API: its messages, and its runs of pipelines through the host.
 *
 * Reading and checking a pipeline takes longer than compiling a small module. So the library's own
 * pipelines stay planned, for the whole process, and each plan is lent to one job at a time. */
#include "api.h"
#include "cleanup.h"
#include "guard.h"

#include <stdio.h>
#include <string.h>

#define MAX_IDLE_PLANS 64
#define MODULE_NAME "module"

/* ---- Messages ------------------------------------------------------------------------------- */

static void take_message(DiagScope *scope, Severity severity, const char *text) {
    VEC_PUSH(((Job *)scope)->messages, (Message){severity, text_copy(text)});
}

void job_begin(Job *job, MtlcContext *context) {
    static const MtlcContext defaults = {0};
    *job =
        (Job){.scope = {take_message}, .caller = context, .context = context ? context : &defaults};
    job->outer = diag_enter(&job->scope);
}

int job_end(Job *job, bool ok) {
    static const MtlcDiagSeverity severities[] = {[SEVERITY_ERROR] = MTLC_DIAG_ERROR,
                                                  [SEVERITY_WARNING] = MTLC_DIAG_WARNING,
                                                  [SEVERITY_NOTE] = MTLC_DIAG_NOTE};
    cleanup_remove_scratch();
    diag_enter(job->outer);
    Buffer all = {0};
    for (size_t i = 0; i < job->messages.count; i++) {
        char *text = job->messages.items[i].text;
        for (size_t length = strlen(text); length && text[length - 1] == '\n';)
            text[--length] = '\0';
        buffer_printf(&all, "%s%s", i ? "\n" : "", text);
        if (job->context->handler)
            job->context->handler(job->context->user_data,
                                  severities[job->messages.items[i].severity], text);
        else
            fprintf(stderr, "%s\n", text);
        free(text);
    }
    if (!ok && job->caller) {
        free(job->caller->last_error);
        job->caller->last_error = text_copy(buffer_text(&all));
    }
    free(all.data);
    free(job->messages.items);
    counts_destroy(&job->counts);
    pool_destroy(&job->pool);
    return ok;
}

/* ---- Plans ---------------------------------------------------------------------------------- */

typedef struct {
    Buffer key; /* all that the plan was made from; the request's strings point into it */
    Request request;
    Run run;
} Plan;

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(Plan *) idle;

static size_t thread_limit(const Job *job) {
    return job->context->jobs > 0 ? (size_t)job->context->jobs : thread_core_count();
}

void job_request_destroy(Request *request) {
    free(request->inputs.items);
    free(request->flags.items);
    free(request->params.items);
}

static bool prepare(Run *run, const Request *request) {
    run_init(run, request);
    if (!pipeline_read(run) || !plan_check(run))
        return false;
    guard_run(run);
    return true;
}

static void key_add(Buffer *key, const char *text) {
    buffer_add(key, text, strlen(text) + 1);
}

/* The pipeline, the form, the cache, each param's name and value, "", and the flags. */
static Buffer plan_key(const Job *job, const Task *task) {
    const MtlcContext *context = job->context;
    Buffer key = {0};
    key_add(&key, task->pipeline);
    key_add(&key, task->form);
    key_add(&key, context->cache ? context->cache : "");
    for (const Pair *param = task->params; param && param->key; param++) {
        key_add(&key, param->key);
        key_add(&key, param->value);
    }
    key_add(&key, "");
    for (size_t i = 0; task->links && i < context->flags.count; i++)
        key_add(&key, context->flags.items[i]);
    if (task->links)
        key_add(&key, "-lm");
    return key;
}

static const char *key_next(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static Request request_from_key(const Buffer *key) {
    const char *at = key->data;
    Request request = {.output = "-"};
    request.pipeline = key_next(&at);
    request.input_form = key_next(&at);
    const char *cache = key_next(&at);
    request.cache = *cache ? cache : NULL;
    for (const char *name; *(name = key_next(&at));)
        VEC_PUSH(request.params, (Pair){name, key_next(&at)});
    while (at < key->data + key->size)
        VEC_PUSH(request.flags, key_next(&at));
    VEC_PUSH(request.inputs, MODULE_NAME);
    return request;
}

static void plan_destroy(Plan *plan) {
    run_destroy(&plan->run);
    job_request_destroy(&plan->request);
    free(plan->key.data);
    free(plan);
}

static Plan *plan_acquire(const Job *job, const Task *task) {
    Buffer key = plan_key(job, task);
    Plan *plan = NULL;
    pthread_mutex_lock(&idle_lock);
    for (size_t i = 0; i < idle.count && !plan; i++) {
        const Buffer *other = &idle.items[i]->key;
        if (other->size == key.size && memcmp(other->data, key.data, key.size) == 0) {
            plan = idle.items[i];
            idle.items[i] = idle.items[--idle.count];
        }
    }
    pthread_mutex_unlock(&idle_lock);
    if (plan) {
        free(key.data);
        return plan;
    }
    plan = mem_alloc(1, sizeof(*plan));
    plan->key = key;
    plan->request = request_from_key(&key);
    plan->request.jobs = thread_limit(job);
    if (prepare(&plan->run, &plan->request))
        return plan;
    plan_destroy(plan);
    return NULL;
}

static void plan_release(Plan *plan) {
    run_reset(&plan->run);
    pthread_mutex_lock(&idle_lock);
    bool kept = idle.count < MAX_IDLE_PLANS;
    if (kept)
        VEC_PUSH(idle, plan);
    pthread_mutex_unlock(&idle_lock);
    if (!kept)
        plan_destroy(plan);
}

/* ---- Runs ----------------------------------------------------------------------------------- */

static bool conclude(Job *job, Run *run, bool ok) {
    ok &= reports_write(run);
    validate_summarize(run);
    for (size_t i = 0; i < run->records.count; i++) {
        const Counts *counts = &run->records.items[i].counts;
        for (size_t j = 0; j < counts->count; j++)
            counts_add(&job->counts, counts->items[j].name, counts->items[j].amount);
    }
    return ok;
}

void *job_run(Job *job, Task *task) {
    Plan *plan = plan_acquire(job, task);
    if (!plan) {
        if (!task->lent)
            unit_dispose_ir(task->data);
        return NULL;
    }
    plan->request.jobs = thread_limit(job);
    plan->run.caller_works = task->shallow;
    bool ok = conclude(job, &plan->run, schedule_run_on(&plan->run, &task->data, task->lent));
    void *result = ok && !plan->run.refuted ? run_take_result(&plan->run, 0) : NULL;
    plan_release(plan);
    return result;
}

bool job_run_request(Job *job, Request *request, LLVMModuleRef ir, LLVMModuleRef *result) {
    request->jobs = thread_limit(job);
    request->cache = job->context->cache;
    for (size_t i = 0; i < job->context->flags.count; i++)
        VEC_PUSH(request->flags, job->context->flags.items[i]);
    if (ir) {
        request->input_form = "llvm";
        VEC_PUSH(request->inputs, MODULE_NAME);
    }
    Run run;
    void *data = ir;
    bool ok = prepare(&run, request) && (ir || plan_check_inputs(&run));
    if (ok)
        ok = conclude(job, &run, ir ? schedule_run_on(&run, &data, false) : schedule_run(&run));
    else
        unit_dispose_ir(ir);
    if (ok && ir && !pairs_get(&run.settings, MTLC_SETTING_OUTPUT) &&
        text_equals(run.output_form->name, "llvm"))
        ok = !run.refuted && (*result = run_take_result(&run, 0));
    else
        ok = ok && output_write(&run) && !run.refuted;
    run_destroy(&run);
    return ok;
}
