/* ml-rewrite: a network proposes, the prover decides, and the code generator has the last word. */
#include "measure.h"
#include "session.h"
#include "target.h"

#include <stdio.h>

static const char *const count_names[COUNT_KINDS] = {"proposals", "validated", "proven",
                                                     "rejected",  "skipped",   "applied"};

static void report_counts(const Session *session, const MtlcModule *module, double saved) {
    const MtlcHost *host = session->host;
    const char *unit = session->goal == GOAL_SIZE ? "bytes" : "cycles";
    Buffer line = {0};
    for (Count count = COUNT_PROPOSALS; count < COUNT_KINDS; count++) {
        char key[32], number[32];
        snprintf(key, sizeof(key), "ml.%s", count_names[count]);
        snprintf(number, sizeof(number), "%zu", session->counts[count]);
        host->set_property(host, key, number);
        host->count(host, count_names[count], (int64_t)session->counts[count]);
        buffer_printf(&line, "%s %s, ", number, count_names[count]);
    }
    host->count(host, unit, (int64_t)saved);
    if (host->option_bool(host, "summary"))
        host->report(host, "ml-rewrite: %s: %s%.0f %s saved\n", host->module_name(module),
                     line.data, saved, unit);
    free(line.data);
}

static MtlcStatus ml_rewrite_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    Session session;
    bool ok = session_open(&session, host, ir) && target_adopt(host, ir);
    session.goal = text_equals(host->option_string(host, "goal"), "size") ? GOAL_SIZE : GOAL_SPEED;
    session.explain = host->option_bool(host, "explain");
    double saved = 0;
    if (ok && session.network && !can_measure(ir))
        host->warning(host,
                      "only code for x86-64 and AArch64 can be measured, so nothing is rewritten");
    else if (ok && session.network)
        saved = improve_module(&session, (uint64_t)host->option_int(host, "budget"));
    if (ok)
        report_counts(&session, module, saved);
    session_close(&session);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static MtlcStatus ml_rewrite_plan(const MtlcHost *host) {
    return host->option_bool(host, "explain") ? host->settle(host, MTLC_SETTING_LOCATIONS, "yes")
                                              : MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "goal",
     .type = MTLC_OPTION_CHOICE,
     .choices = "size speed",
     .fallback = "size",
     .help = "Whether a function's cost is its bytes or its cycles."},
    MODEL_OPTION,
    RULES_OPTION,
    {.name = "budget",
     .type = MTLC_OPTION_INT,
     .fallback = "20",
     .min = 0,
     .max = 100000,
     .help = "The work to spend, in percent of what the module is expected to take to compile."},
    {.name = "explain",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help =
         "Report each rewrite with its source line, and each rejection with its counterexample."},
    {.name = "summary",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Report each module's counts in one line."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "ml-rewrite",
    .summary =
        "Makes code smaller or faster with rewrites that a network proposes and a prover checks",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .isolated = true,
    .plan = ml_rewrite_plan,
    .check = session_check,
    .run = ml_rewrite_run,
};
