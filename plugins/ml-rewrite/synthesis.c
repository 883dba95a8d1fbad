/* Search and proof in turn. An input that refutes a candidate joins the samples of the next search.
 */
#include "session.h"

#include <string.h>

#define EFFORT_TO_ENRICH (8 * MICROSECONDS)
#define EFFORT_TO_ENCODE (250 * MICROSECONDS)
#define EFFORT_TO_START_SOLVER (6 * MILLISECONDS)
#define EFFORT_PER_SOLVER_UNIT 100

struct Finding {
    struct Asked {
        Expr expr;
        Nodes usable;
        Demand demand;
    } asked;
    unsigned count;
    struct Target {
        Expr expr;
        Shape shape;
    } *targets;
};

Demand usual_demand(Goal goal) {
    return (Demand){{goal, SHAPE_LARGE, .slack = -1, .effort = 10 * MILLISECONDS},
                    .proof_budget = 200000,
                    .samples = 3 * LANES,
                    .wanted = 1,
                    .proofs = 2};
}

static uint64_t effort_of_proof(const VerifyResult *result) {
    return EFFORT_TO_ENCODE + (result->work ? EFFORT_TO_START_SOLVER : 0) +
           result->work * EFFORT_PER_SOLVER_UNIT;
}

typedef struct {
    Session *session;
    LLVMValueRef root;
    Finding *finding;
    Samples samples;
    Answer answer;
    Spent spent;
    unsigned proofs, restarts;
    VEC(uint64_t) tried;
} Attempt;

static bool is_new(Attempt *attempt, const Expr *candidate) {
    uint64_t hash = expr_hash(candidate, candidate->target);
    for (size_t i = 0; i < attempt->tried.count; i++)
        if (attempt->tried.items[i] == hash)
            return false;
    VEC_PUSH(attempt->tried, hash);
    return true;
}

/* Whether a refutation has left a new sample, so that searching again may give something else. */
static bool prove_candidates(Attempt *attempt) {
    Finding *finding = attempt->finding;
    const Demand *demand = &finding->asked.demand;
    const Answer *answer = &attempt->answer;
    for (unsigned i = 0;
         i < answer->count && finding->count < demand->wanted && attempt->proofs < demand->proofs;
         i++) {
        const Expr *candidate = &answer->candidates[i];
        if (!is_new(attempt, candidate))
            continue;
        Sample witness = {0};
        if (samples_find_difference(candidate, &witness, &attempt->spent.searching) &&
            samples_promote(&attempt->samples, &finding->asked.expr, witness)) {
            if (attempt->restarts++ < demand->proofs)
                return true;
            continue;
        }
        VerifyResult result = expr_prove(candidate, demand->proof_budget, &witness);
        Verdict verdict = result.verdict;
        attempt->proofs++;
        attempt->spent.proving += effort_of_proof(&result);
        attempt->spent.solver_work += result.work;
        session_note_proof(attempt->session, attempt->root, candidate, &result);
        verify_result_destroy(&result);
        if (verdict == VERDICT_PROVEN)
            finding->targets[finding->count++] = (struct Target){*candidate, answer->shapes[i]};
        if (verdict == VERDICT_REFUTED &&
            samples_promote(&attempt->samples, &finding->asked.expr, witness))
            return attempt->proofs < demand->proofs;
        /* The rest are likely to be as hard. */
        if (verdict != VERDICT_PROVEN && verdict != VERDICT_REFUTED)
            attempt->proofs += (demand->proofs + 2) / 3;
    }
    return false;
}

static Spent find(Session *session, LLVMValueRef root, Finding *finding) {
    const struct Asked *asked = &finding->asked;
    struct Target targets[MAX_CANDIDATES];
    Attempt *attempt = mem_alloc(1, sizeof(Attempt));
    attempt->session = session;
    attempt->root = root;
    attempt->finding = finding;
    finding->targets = targets;
    Question question = asked->demand.question;
    bool goes_on = samples_draw(&attempt->samples, &asked->expr, asked->demand.samples,
                                &attempt->spent.searching);
    while (goes_on) {
        search_run(&asked->expr, asked->usable, &attempt->samples, &question, &attempt->answer);
        attempt->spent.searching += attempt->answer.effort;
        goes_on = prove_candidates(attempt);
        question.effort -= attempt->answer.effort < question.effort / 2 ? attempt->answer.effort
                                                                        : question.effort / 2;
    }
    finding->targets = memcpy(pool_alloc(&session->pool, finding->count, sizeof(*targets)), targets,
                              finding->count * sizeof(*targets));
    Spent spent = attempt->spent;
    free(attempt->tried.items);
    free(attempt);
    return spent;
}

static bool same_question(const struct Asked *a, const struct Asked *b) {
    return memcmp(&a->expr, &b->expr, sizeof(Expr)) == 0 && a->usable == b->usable &&
           a->demand.question.shape >= b->demand.question.shape &&
           a->demand.wanted >= b->demand.wanted;
}

Spent synthesize(Session *session, Proposals *proposals, LLVMValueRef root, const Demand *demand) {
    Spent spent = {0};
    Slice slice;
    if (!slice_take(&slice, proposals->graph, root, demand->deep))
        return spent;
    slice_enrich(&slice, proposals->graph);
    struct Asked asked = {slice.expr, slice_usable(&slice), *demand};
    const void *key = map_key_of(hash_bytes(0, &asked.expr, sizeof(Expr)));
    size_t known = map_get(&session->findings, key);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    Finding *finding = known == MAP_ABSENT ? NULL : (Finding *)known;
    if (!finding || !same_question(&finding->asked, &asked)) {
        finding = pool_alloc(&session->pool, 1, sizeof(Finding));
        finding->asked = asked;
        spent = find(session, root, finding);
        map_put(&session->findings, key, (size_t)finding);
    }
    for (unsigned i = 0; i < finding->count; i++) {
        slice.expr = finding->targets[i].expr;
        if (propose_target(proposals, &slice, session->goal, NULL))
            proposals->all.items[proposals->all.count - 1].shape = finding->targets[i].shape;
    }
    spent.searching += EFFORT_TO_ENRICH;
    return spent;
}
