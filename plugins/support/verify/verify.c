/* The order of attack, cheapest first:
 *
 *   1. Encode both with hard reads and float arithmetic left as unknown functions. If every goal is
 *      excused on sight, that is a proof.
 *   2. Interpret edge and random inputs.
 *   3. Ask the solver about the goals that are left.
 *   4. Encode exactly and ask again. Interpret any world that the solver finds.
 *
 * Then the same for any undef inputs that the proof does not cover, and for more repeats of each
 * loop. */
#include "machine.h"

#define FIRST_UNROLL 2
/* An encoding that took no more work than this is tried with twice the repeats. */
#define CHEAP_ENCODING 40000
#define SMALL_ENCODING 20000
/* Real undef multiplies the terms, so it is tried only on an encoding that took no more than this.
 */
#define MAX_FOR_REAL_UNDEF 60000
#define WORK_BETWEEN_PURGES 40000000
/* Tests stop early once they have taken this much work. */
#define MAX_INTERPRETED 3000000
/* Tests that turn out to need the solver, because of a choice, are limited to these. */
#define MAX_SOLVED_TESTS 3
#define MORE_TESTS 64

typedef struct {
    Pair pair;
    VerifyResult result;
    Buffer reason, counterexample;
    bool tested, refuted, suspected, through_calls;
    uint64_t undef; /* the origins that give undef in the interpreter */
    uint64_t budget_end;
    size_t interpreted, encoded;
} Check;

typedef struct {
    bool holds, cut, cheap, tangled;
    uint64_t blamed; /* the origins whose undef is not covered */
    size_t work;
} Outcome;

static void note(Check *check, const char *first, const char *second) {
    check->reason.size = 0;
    buffer_printf(&check->reason, "%s%s", first, second);
}

static uint64_t work_until(const Check *check, uint64_t end) {
    uint64_t done = solver_work(check->pair.solver);
    return end > done ? end - done : 0;
}

static uint64_t budget_left(const Check *check) {
    return work_until(check, check->budget_end);
}

/* ---- The interpreter ------------------------------------------------------------------------ */

typedef struct {
    Check *check;
    Run *run;
    Model *witness;
    const char *objection;
    const Goal *goal;
    Buffer text;
} Finding;

static void examine(void *context) {
    Finding *finding = context;
    Run *run = finding->run;
    finding->objection = run->doubt ? run->doubt : world_flaw(run);
    finding->goal = goal_violated(run, finding->witness);
    if (!finding->objection && finding->check)
        report_write(run, finding->witness, finding->goal, &finding->text);
}

static const char *objection_to(Check *check, const Run *run) {
    const Pair *pair = &check->pair;
    if (run->skipped_callee && !pair->options.ignore_callees)
        return "the change may rest on what a callee's body shows";
    if (ir_is_local(pair->functions[SOURCE]) && !pair->options.ignore_callers)
        return "the function's callers may never pass such inputs";
    return NULL;
}

typedef enum { TRIAL_VOID, TRIAL_PASSED, TRIAL_SUSPECT, TRIAL_REFUTED } Trial;

static Trial judge(Check *check, Run *run, Model *model) {
    Finding finding = {check, run, .witness = NULL};
    if (!model && !run_is_suspect(run))
        return run->derailed ? TRIAL_VOID : TRIAL_PASSED;
    Answer answer =
        run_decide(run, check->pair.options.budget / 16, WISH_NOTHING, &finding.witness);
    if (answer != ANSWER_YES)
        return answer == ANSWER_NO && !run->derailed ? TRIAL_PASSED : TRIAL_VOID;
    if (!terms_try(run->terms, examine, &finding)) {
        free(finding.text.data);
        return TRIAL_VOID;
    }
    const char *objection = finding.objection ? finding.objection : objection_to(check, run);
    if (objection) {
        note(check, goal_summary(finding.goal), ", but ");
        buffer_printf(&check->reason, "%s", objection);
        free(finding.text.data);
        check->result.needs_context |= !finding.objection;
        return finding.objection ? TRIAL_VOID : TRIAL_SUSPECT;
    }
    note(check, goal_summary(finding.goal), "");
    check->counterexample = finding.text;
    check->refuted = true;
    return TRIAL_REFUTED;
}

static Trial interpret_once(Check *check, Model *model, uint64_t seed, bool run_callees,
                            bool *solved) {
    Mode mode = {.unroll = VERIFY_UNROLL,
                 .concrete = true,
                 .exact = true,
                 .own_choices = true,
                 .undef = check->undef,
                 .enter_inlined = true,
                 .run_callees = run_callees};
    Run run;
    uint64_t before = solver_work(check->pair.solver);
    bool ran = run_execute(&run, &check->pair, mode, model, seed) && run_is_meaningful(&run);
    Trial trial = ran ? judge(check, &run, model) : TRIAL_VOID;
    *solved |= solver_work(check->pair.solver) != before;
    check->interpreted += run.terms->work;
    run_destroy(&run);
    return trial;
}

/* A difference with the callees unknown counts if it survives running them. */
static Trial interpret(Check *check, Model *model, uint64_t seed, bool *solved) {
    Trial trial = interpret_once(check, model, seed, check->through_calls, solved);
    if (trial == TRIAL_SUSPECT && !check->through_calls &&
        interpret_once(check, model, seed, true, solved) == TRIAL_REFUTED)
        return TRIAL_REFUTED;
    return trial;
}

static void run_seeds(Check *check, unsigned first, uint64_t end, size_t most_work) {
    unsigned solved_tests = 0;
    for (uint64_t seed = first; seed < end && !check->refuted && solved_tests < MAX_SOLVED_TESTS &&
                                check->interpreted < most_work;
         seed++) {
        bool solved = false;
        Trial trial = interpret(check, NULL, seed, &solved);
        check->result.tests += trial == TRIAL_PASSED;
        check->suspected |= trial == TRIAL_SUSPECT;
        solved_tests += solved;
    }
}

static void run_tests(Check *check) {
    if (!check->tested)
        run_seeds(check, 0, check->pair.options.tests, MAX_INTERPRETED);
    check->tested = true;
}

/* Where there is no full proof, tests are all that is left, and they may take a share of the
 * budget. */
static void run_more_tests(Check *check) {
    const VerifyOptions *options = &check->pair.options;
    run_seeds(check, options->tests, (uint64_t)options->tests * MORE_TESTS,
              check->interpreted + options->budget / 16);
}

/* ---- The solver ----------------------------------------------------------------------------- */

static void name_difference(void *context) {
    Finding *finding = context;
    finding->goal = goal_violated(finding->run, finding->witness);
}

static void replay(Check *check, Run *run, Model *witness) {
    Finding finding = {.run = run, .witness = witness};
    if (terms_try(run->terms, name_difference, &finding))
        note(check, goal_summary(finding.goal),
             ", says the solver, but the interpreter cannot show it");
    bool solved = false;
    check->suspected = true;
    Model *nicer = NULL;
    if (run->niceties.count &&
        run_decide(run, budget_left(check) / 16, WISH_NICE, &nicer) == ANSWER_YES &&
        interpret(check, nicer, 0, &solved) == TRIAL_REFUTED)
        return;
    if (interpret(check, witness, 0, &solved) != TRIAL_REFUTED && !nicer && run->wishes.count &&
        run_decide(run, budget_left(check) / 2, WISH_TAME, &nicer) == ANSWER_YES)
        interpret(check, nicer, 0, &solved);
}

/* Whether some call of the source's has no likely partner at all. */
static bool changes_calls(const Run *run) {
    for (size_t i = 0; i < run->events.count; i++)
        if (is_false(run->events.items[i]->matched))
            return true;
    return run->goals.count && run->pure_calls.count;
}

/* ANSWER_NO means that no goal can be violated. */
static Answer attempt(Check *check, Mode mode, uint64_t budget, Outcome *outcome, Run *run) {
    bool ran = run_execute(run, &check->pair, mode, NULL, 0);
    check->encoded += run->terms->work;
    if (!ran) {
        note(check, run->terms->why, "");
        return ANSWER_UNKNOWN;
    }
    run->finished = true;
    if (run->skipped_inlined && !mode.enter_inlined && changes_calls(run)) {
        check->pair.inlines = mode.enter_inlined = true;
        run_destroy(run);
        return attempt(check, mode, budget, outcome, run);
    }
    uint64_t before = solver_work(check->pair.solver);
    if (run->goals.count)
        run_tests(check);
    if (check->refuted)
        return ANSWER_YES;
    Model *witness = NULL;
    Answer answer = run_decide(run, budget, WISH_NOTHING, &witness);
    if (answer == ANSWER_YES && mode.exact)
        replay(check, run, witness);
    if (answer == ANSWER_UNKNOWN && !check->suspected)
        note(check, "the solver's budget ran out", "");
    if (answer != ANSWER_NO)
        return answer;
    if (run->gap || is_true(run->machines[SOURCE].cut) || is_true(run->machines[TARGET].cut)) {
        note(check, run->gap ? run->gap : "no input ends within the unrolling", "");
        return ANSWER_NO;
    }
    *outcome =
        (Outcome){true, run_may_be_cut(run, 0) != ANSWER_NO,
                  run->terms->work < CHEAP_ENCODING &&
                      solver_work(check->pair.solver) - before < check->pair.options.budget / 32,
                  .work = run->terms->work};
    if (outcome->cut && outcome->cheap && mode.unroll >= check->pair.options.unroll / 2)
        outcome->cut = run_may_be_cut(run, budget / 32) != ANSWER_NO;
    outcome->blamed = undef_review(run, budget / 2, &outcome->tangled);
    return ANSWER_NO;
}

static Outcome prove_in_mode(Check *check, Mode *mode, uint64_t budget) {
    Outcome outcome = {0};
    uint64_t end = solver_work(check->pair.solver) + budget;
    Run run;
    mode->enter_inlined = check->pair.inlines;
    Answer answer = attempt(check, *mode, budget / 2, &outcome, &run);
    /* An exact encoding is harder still, but on a small function it is what finds a difference. */
    bool finished = run.finished, small = run.terms->work < SMALL_ENCODING;
    run_destroy(&run);
    if (answer == ANSWER_NO || check->refuted || !finished ||
        (answer == ANSWER_UNKNOWN && (!small || check->pair.options.give_up_early)) ||
        mode->untangle)
        return outcome;

    Mode exact = *mode;
    exact.enter_inlined = check->pair.inlines;
    exact.exact = exact.own_choices = true;
    uint64_t done = solver_work(check->pair.solver);
    if (done < end) {
        attempt(check, exact, end - done, &outcome, &run);
        run_destroy(&run);
    }
    return outcome;
}

/* A proof for plain inputs, and then for whichever undef ones that does not cover. */
static Outcome prove(Check *check, const Mode *plain, uint64_t budget) {
    uint64_t end = solver_work(check->pair.solver) + budget;
    Mode mode = *plain;
    Outcome outcome = prove_in_mode(check, &mode, budget);
    while (outcome.holds && outcome.blamed) {
        if (outcome.tangled) {
            Mode untangling = mode;
            untangling.untangle = true;
            Outcome found = prove_in_mode(check, &untangling, work_until(check, end) / 2);
            if (found.holds && !found.blamed)
                return found;
        }
        mode.undef |= outcome.blamed;
        if (~check->undef) {
            check->undef = ~(uint64_t)0;
            check->tested = false;
            run_tests(check);
        }
        bool hopeless = check->refuted || outcome.work > MAX_FOR_REAL_UNDEF;
        outcome = hopeless ? (Outcome){0} : prove_in_mode(check, &mode, work_until(check, end));
        if (!outcome.holds && !check->suspected && !check->refuted)
            note(check, "it holds unless an input is undef, where the solver's budget ran out", "");
    }
    return outcome;
}

/* Doubles the repeats for as long as that stays cheap, from a proof that holds. */
static Outcome deepen(Check *check, Mode *mode, Outcome outcome, unsigned most) {
    while (outcome.cut && outcome.cheap && mode->unroll < most && !check->refuted) {
        Mode deeper = *mode;
        deeper.unroll = mode->unroll && 2 * mode->unroll < most ? 2 * mode->unroll : most;
        Outcome found = prove(check, &deeper, budget_left(check) / 4);
        if (!found.holds)
            break;
        outcome = found;
        *mode = deeper;
    }
    return outcome;
}

static Outcome prove_with_loops(Check *check, Mode *mode, unsigned most) {
    mode->unroll = most < FIRST_UNROLL ? most : FIRST_UNROLL;
    Outcome outcome = prove(check, mode, budget_left(check) * 3 / 4);
    if (!outcome.holds && !check->refuted && !check->suspected && check->pair.has_loops &&
        mode->unroll > 1) {
        mode->unroll = 1;
        outcome = prove(check, mode, budget_left(check));
        outcome.cheap = false;
    }
    if (!outcome.holds || outcome.cut)
        run_tests(check);
    return outcome.holds ? deepen(check, mode, outcome, most) : outcome;
}

static Verdict reach_verdict(Check *check) {
    Mode mode = {0};
    Outcome outcome = {0};
    if (check->through_calls)
        run_tests(check);
    else
        outcome = prove_with_loops(check, &mode, check->pair.options.unroll);
    if (!outcome.holds || outcome.cut)
        run_more_tests(check);
    unsigned unroll = mode.unroll;
    if (check->refuted)
        return VERDICT_REFUTED;
    if (outcome.holds) {
        check->reason.size = 0;
        check->result.needs_context = false;
        check->result.unroll = outcome.cut ? unroll : 0;
        if (outcome.cut)
            buffer_printf(&check->reason, "no difference while each loop repeats at most %u time%s",
                          unroll, unroll == 1 ? "" : "s");
        return outcome.cut ? VERDICT_BOUNDED : VERDICT_PROVEN;
    }
    if (check->suspected || !check->result.tests)
        return VERDICT_UNKNOWN;
    char *why = text_copy(buffer_text(&check->reason));
    check->reason.size = 0;
    buffer_printf(&check->reason, "no difference on %u input%s%s%s", check->result.tests,
                  check->result.tests == 1 ? "" : "s", *why ? "; " : "", why);
    free(why);
    return VERDICT_TESTED;
}

/* ---- Setting up ----------------------------------------------------------------------------- */

static const char *refusal(const Pair *pair) {
    if (shim_type_hash(LLVMGlobalGetValueType(pair->functions[SOURCE])) !=
        shim_type_hash(LLVMGlobalGetValueType(pair->functions[TARGET])))
        return "the functions have different types";
    if (!text_equals(LLVMGetDataLayoutStr(pair->modules[SOURCE]),
                     LLVMGetDataLayoutStr(pair->modules[TARGET])))
        return "the modules have different data layouts";
    if (pair->pointer_width < 16 || pair->pointer_width > 64 ||
        shim_index_width(pair->layout) != pair->pointer_width)
        return "pointers of this kind are not modelled";
    return NULL;
}

/* jemalloc's, where the program has it. mtlc-run tells it never to hand pages back unasked, and the
 * large tables of one hard function are of little use to the next. */
extern int mallctl(const char *name, void *old, size_t *old_size, void *value, size_t size)
    __attribute__((weak));

static void release_pages(uint64_t work) {
    static _Atomic uint64_t total;
    uint64_t before = (total += work) - work;
    if (mallctl && before / WORK_BETWEEN_PURGES != (before + work) / WORK_BETWEEN_PURGES)
        mallctl("arena.4096.purge", NULL, NULL, NULL, 0); /* 4096 stands for every arena */
}

static VerifyResult check_pair(LLVMValueRef source, LLVMValueRef target,
                               const VerifyOptions *options, bool through_calls) {
    Check check = {.through_calls = through_calls,
                   .undef = ~((uint64_t)1 << ORIGIN_OUTSIDE),
                   .budget_end = options->budget};
    Pair *pair = &check.pair;
    *pair = (Pair){.functions = {source, target},
                   .modules = {LLVMGetGlobalParent(source), LLVMGetGlobalParent(target)},
                   .options = *options,
                   .solver = solver_create()};
    /* A module's own layout fills a cache as it is asked, which threads could not share. */
    pair->layout = LLVMCreateTargetData(LLVMGetDataLayoutStr(pair->modules[SOURCE]));
    pair->pointer_width = 8 * LLVMPointerSize(pair->layout);
    pair->big_endian = LLVMByteOrder(pair->layout) == LLVMBigEndian;
    pair->null_is_valid = signature_of(pair, source)->whole.oddities & ODD_NULL;
    survey_function(pair, SOURCE);
    survey_function(pair, TARGET);

    const char *refused = refusal(pair);
    if (refused)
        note(&check, refused, "");
    check.result.verdict = refused ? VERDICT_UNKNOWN : reach_verdict(&check);
    check.result.work = solver_work(pair->solver);
    check.result.reason = text_copy(check.reason.size ? check.reason.data : "");
    check.result.counterexample = text_copy(buffer_text(&check.counterexample));

    void *owned[] = {check.reason.data,    check.counterexample.data, pair->cache.slots,
                     pair->flows.slots,    pair->globals.slots,       pair->sites.slots,
                     pair->inlined.slots,  pair->site_objects.slots,  pair->objects.items,
                     pair->constants.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    solver_destroy(pair->solver);
    LLVMDisposeTargetData(pair->layout);
    pool_destroy(&pair->pool);
    release_pages(check.encoded + check.result.work);
    return check.result;
}

VerifyResult verify_pair(LLVMValueRef source, LLVMValueRef target, const VerifyOptions *options) {
    return check_pair(source, target, options, false);
}

VerifyResult verify_through_calls(LLVMValueRef source, LLVMValueRef target,
                                  const VerifyOptions *options) {
    return check_pair(source, target, options, true);
}

void verify_result_destroy(VerifyResult *result) {
    free(result->reason);
    free(result->counterexample);
    *result = (VerifyResult){.verdict = VERDICT_UNKNOWN};
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"proven", "bounded", "tested", "unknown", "refuted"};
    return names[verdict];
}

uint64_t verify_fingerprint(LLVMValueRef global) {
    return shim_global_hash(global);
}

bool verify_constants_match(LLVMValueRef a, LLVMValueRef b) {
    return shim_constant_hash(a) == shim_constant_hash(b);
}
