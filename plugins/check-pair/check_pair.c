/* check-pair: does @tgt refine @src? A module may hold more pairs, such as @src_add and @tgt_add.
 */
#include "ir.h"
#include "options.h"

#include <string.h>

typedef struct {
    LLVMValueRef source, target;
    VerifyOptions options;
    VerifyResult result;
} Job;

typedef VEC(Job) Jobs;

static void run_job(void *jobs, size_t index) {
    Job *job = (Job *)jobs + index;
    job->result = verify_pair(job->source, job->target, &job->options);
}

static LLVMValueRef partner_of(LLVMValueRef function, const char *prefix) {
    Pool pool = {0};
    const char *name = pool_printf(&pool, "%s%s", prefix, ir_name(function) + strlen(prefix));
    LLVMValueRef partner = LLVMGetNamedFunction(LLVMGetGlobalParent(function), name);
    pool_destroy(&pool);
    return partner && !LLVMIsDeclaration(partner) ? partner : NULL;
}

static bool find_pairs(const MtlcHost *host, LLVMModuleRef ir, Jobs *jobs) {
    VerifyOptions options = verify_options(host);
    options.ignore_callers = true;
    FOR_EACH_FUNCTION (function, ir) {
        const char *name = ir_name(function);
        bool is_source = text_starts_with(name, "src");
        if (LLVMIsDeclaration(function) || (!is_source && !text_starts_with(name, "tgt")))
            continue;
        LLVMValueRef partner = partner_of(function, is_source ? "tgt" : "src");
        /* One that is called is a helper that happens to have such a name. */
        if (!partner && !LLVMGetFirstUse(function)) {
            host->error(host, "'@%s' is defined, but '@%s%s' is not", name,
                        is_source ? "tgt" : "src", name + strlen("src"));
            return false;
        }
        if (partner && is_source)
            VEC_PUSH(*jobs, (Job){function, partner, .options = options});
    }
    if (!jobs->count)
        host->error(host, "there is no pair to check: define '@src' and '@tgt'");
    return jobs->count;
}

static MtlcStatus check_pair_run(const MtlcHost *host, MtlcModule *module) {
    Jobs jobs = {0};
    if (!find_pairs(host, host->module_data(module), &jobs)) {
        free(jobs.items);
        return MTLC_FAILED;
    }
    host->parallel(host, jobs.count, run_job, jobs.items);

    Verdict worst = VERDICT_PROVEN;
    for (size_t i = 0; i < jobs.count; i++)
        worst = jobs.items[i].result.verdict > worst ? jobs.items[i].result.verdict : worst;
    Buffer text = {0};
    buffer_printf(&text, "%s\n", verdict_name(worst));
    for (size_t i = 0; i < jobs.count; i++) {
        VerifyResult *result = &jobs.items[i].result;
        if (jobs.count > 1)
            buffer_printf(&text, "@%s: %s\n", ir_name(jobs.items[i].source),
                          verdict_name(result->verdict));
        if (*result->reason)
            buffer_printf(&text, "  %s\n%s", result->reason, result->counterexample);
        verify_result_destroy(result);
    }
    if (worst == VERDICT_REFUTED)
        host->refute(host);
    host->emit_saved(host, NULL, (MtlcBytes){text.data, text.size});
    free(text.data);
    free(jobs.items);
    return MTLC_OK;
}

static const MtlcOption options[] = {VERIFY_OPTIONS(VERIFY_BUDGET), {0}};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "check-pair",
    .summary = "Proves that @tgt refines @src, or shows an input on which it does not",
    .form_in = "llvm",
    .form_out = "text",
    .options = options,
    .pure = true,
    .run = check_pair_run,
};
