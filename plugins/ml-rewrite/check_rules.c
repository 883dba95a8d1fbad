/* check-rules: proves each rule of a rules file, at each of its widths. */
#include "session.h"

typedef struct {
    const Rules *rules;
    uint64_t budget;
    VerifyResult *results;
} Job;

static void prove_rule(void *context, size_t index) {
    const Job *job = context;
    job->results[index] = expr_prove(&job->rules->all.items[index].expr, job->budget, NULL);
}

static MtlcStatus check_rules_check(const MtlcHost *host) {
    return source_check_endings(host, "", "rewrite rules");
}

static MtlcStatus check_rules_run(const MtlcHost *host, MtlcModule *module) {
    Rules rules = {0};
    if (!rules_read(host, &rules, host->module_name(module))) {
        rules_destroy(&rules);
        return MTLC_FAILED;
    }
    Job job = {&rules, (uint64_t)host->option_int(host, "budget"),
               mem_alloc(rules.all.count + 1, sizeof(VerifyResult))};
    host->parallel(host, rules.all.count, prove_rule, &job);
    Verdict worst = VERDICT_PROVEN;
    for (size_t i = 0; i < rules.all.count; i++)
        worst = job.results[i].verdict > worst ? job.results[i].verdict : worst;
    Buffer text = {0};
    buffer_printf(&text, "%s\n", verdict_name(worst));
    for (size_t i = 0; i < rules.all.count; i++) {
        VerifyResult *result = &job.results[i];
        buffer_printf(&text, "%s [%s]: %s\n", rules.all.items[i].name, rules.all.items[i].widths,
                      verdict_name(result->verdict));
        if (*result->reason)
            buffer_printf(&text, "  %s\n%s", result->reason, result->counterexample);
        verify_result_destroy(result);
    }
    if (worst == VERDICT_REFUTED && host->option_bool(host, "strict"))
        host->refute(host);
    host->emit_saved(host, NULL, (MtlcBytes){text.data, text.size});
    free(text.data);
    free(job.results);
    rules_destroy(&rules);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "budget",
     .type = MTLC_OPTION_INT,
     .fallback = "20000000",
     .min = 0,
     .max = INT32_MAX,
     .help = "Units of solver work for each rule at each width."},
    {.name = "strict",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "End the run with exit code 3 if a rule is refuted."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "check-rules",
    .summary =
        "Proves each rule of a rules file for ml-rewrite, or shows an input on which it fails",
    .form_in = "source",
    .form_out = "text",
    .options = options,
    .check = check_rules_check,
    .run = check_rules_run,
};
