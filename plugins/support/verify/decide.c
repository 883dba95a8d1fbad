/* Whether a run's goals can be violated.
 *
 * The source needs only one way to match the target, so its own choices are quantified the other
 * way from all else. Each round fixes them one way, preferably as terms of the target's, and asks
 * for a world that beats every way so far. If no way answers that world, it is a counterexample. */
#include "machine.h"

#define MAX_ROUNDS 24
#define MAX_WIDE_GUESSES 3
#define MAX_CANDIDATES 12
#define NARROW 4
#define EDGE_ROUNDS 8
#define SAMPLES 4

typedef struct {
    Run *run;
    uint64_t end;
    Wishes wishes;
    Term formula; /* with the source's own choices */
    TermList claims, facts, choices;
    Model *witness;
    Answer answer;
    bool vague_floats;
} Decision;

/* Large conjunctions go to the solver as they are, since their diagrams would be larger still. */
static Term all_of(Terms *terms, const Term *parts, size_t count) {
    if (count < 2)
        return count ? parts[0] : terms->yes;
    Term a = all_of(terms, parts, count / 2),
         b = all_of(terms, parts + count / 2, count - count / 2);
    if (is_const(a) || is_const(b) || a->depth + b->depth < 12)
        return bool_and(a, b);
    return term_node(terms, OP_ITE, 1, 0, TERMS(a, b, terms->no));
}

static Term some_violation(Run *run) {
    Term *fine = terms_alloc(run->terms, run->goals.count, sizeof(Term));
    for (size_t i = 0; i < run->goals.count; i++)
        fine[i] = bool_not(run->goals.items[i].violation);
    return bool_not(all_of(run->terms, fine, run->goals.count));
}

static void add_fact(Decision *decision, Term fact, TermList *own) {
    if (fact->has & HAS_OWN_CHOICE || decision->run->mode.concrete)
        VEC_PUSH(*own, fact);
    else if (!is_true(fact))
        VEC_PUSH(decision->facts, fact);
}

static int compare_oldest_first(const void *a, const void *b) {
    Term left = *(const Term *)a, right = *(const Term *)b;
    return (left->id > right->id) - (left->id < right->id);
}

static void gather(Decision *decision, Term claim) {
    Run *run = decision->run;
    TermList *own = &decision->claims;
    VEC_PUSH(*own, claim);
    for (size_t i = 0; i < run->excuses.count; i++)
        add_fact(decision, bool_not(run->excuses.items[i]), own);
    for (size_t i = 0; i < run->axioms.count; i++)
        add_fact(decision, run->axioms.items[i], own);
    for (size_t i = 0; decision->wishes >= WISH_TAME && i < run->wishes.count; i++)
        add_fact(decision, run->wishes.items[i], own);
    for (size_t i = 0; decision->wishes == WISH_NICE && i < run->niceties.count; i++)
        add_fact(decision, run->niceties.items[i], own);
    decision->formula = all_of(run->terms, own->items, own->count);
    own->count = 0;
    term_collect(&decision->formula, 1, OP_CHOICE, HAS_CHOICE, &decision->choices);
    if (decision->choices.count)
        qsort(decision->choices.items, decision->choices.count, sizeof(Term), compare_oldest_first);
}

static Answer ask(Decision *decision, Question question, Model **model) {
    const Run *run = decision->run;
    uint64_t done = solver_work(run->pair->solver);
    question.budget = decision->end > done ? decision->end - done : 0;
    question.vague_floats = decision->vague_floats;
    return solver_ask(run->pair->solver, &question, model);
}

static Answer ask_with_facts(Decision *decision, const Term *claims, size_t count,
                             const TermList *universal) {
    return ask(decision,
               (Question){claims, count, decision->facts.items, decision->facts.count,
                          universal ? universal->items : NULL, universal ? universal->count : 0,
                          false, 0},
               &decision->witness);
}

typedef struct {
    Model *model;
    bool own_choices;
    Word fallback;
} Valuation;

static Term value_of_leaf(void *context, Term leaf) {
    const Valuation *valuation = context;
    if (leaf->op == OP_CHOICE && leaf->has & HAS_OWN_CHOICE)
        return valuation->own_choices ? bv_like(leaf, valuation->fallback) : leaf;
    for (size_t i = 0; leaf->op == OP_INPUT && i < leaf->count; i++)
        if (!is_const(leaf->args[i]))
            return leaf;
    return bv_like(leaf,
                   valuation->model ? model_value(valuation->model, leaf) : valuation->fallback);
}

void terms_evaluate(Term *terms, size_t count, Model *witness, bool own_choices) {
    term_replace(terms, count, HAS_INPUT | HAS_CHOICE, value_of_leaf,
                 &(Valuation){witness, own_choices, 0});
}

/* Terms that a choice of the source's might well be equal to, likeliest first. */
static size_t candidates_for(const Decision *decision, Term choice, Term *found) {
    size_t count = 0;
    const TermList *choices = &decision->choices, *observed = &decision->run->observed;
    for (int round = 0; round < 4; round++) {
        const TermList *list = round == 2 ? observed : choices;
        for (size_t i = 0; i < list->count && count < MAX_CANDIDATES; i++) {
            Term term = list->items[i];
            bool kin = round != 2 && term->args[0] == choice->note;
            bool twin = kin && term->value >> 8 == choice->value >> 8;
            bool wanted = round == 0 ? twin : round == 1 ? kin && !twin : round == 2 || !kin;
            if (wanted && term->width == choice->width && !(term->has & HAS_OWN_CHOICE))
                found[count++] = term;
        }
    }
    return count;
}

static Term linked(void *context, Term choice) {
    (void)context;
    return choice->link ? choice->link : choice;
}

static void add_way(Decision *decision) {
    Term instance = decision->formula;
    term_replace(&instance, 1, HAS_OWN_CHOICE, linked, NULL);
    VEC_PUSH(decision->claims, instance);
}

static bool has_twin(Term choice, Term first_candidate) {
    return first_candidate && first_candidate->op == OP_CHOICE &&
           first_candidate->args[0] == choice->note;
}

/* Looks for a way that differs from the last only in single bits, such as signs. */
static Answer flip_bits(Decision *decision, const TermList *own, Term claim, Model **way) {
    Term *claims = terms_alloc(decision->run->terms, own->count + 1, sizeof(Term));
    size_t count = 0;
    claims[count++] = claim;
    for (size_t i = 0; i < own->count; i++)
        if (own->items[i]->width > 1)
            claims[count++] = bv_eq(own->items[i], own->items[i]->link);
    if (count == 1 || count > own->count)
        return ANSWER_NO;
    terms_evaluate(claims + 1, count - 1, decision->witness, false);
    return ask(decision, (Question){.claims = claims, .claim_count = count}, way);
}

/* Looks for choices that answer the witness, and links each to a term with that value. */
static Answer find_way(Decision *decision, const TermList *own, unsigned *wide_guesses) {
    Terms *terms = decision->run->terms;
    Term *all = terms_alloc(terms, 2 * own->count * MAX_CANDIDATES + 1, sizeof(Term));
    Term *values = all + own->count * MAX_CANDIDATES,
         *claims = terms_alloc(terms, own->count + 1, sizeof(Term));
    for (size_t i = 0; i < own->count; i++)
        candidates_for(decision, own->items[i], all + i * MAX_CANDIDATES);
    for (size_t i = 0; i < own->count * MAX_CANDIDATES; i++)
        values[i] = all[i];
    values[own->count * MAX_CANDIDATES] = decision->formula;
    terms_evaluate(values, own->count * MAX_CANDIDATES + 1, decision->witness, false);
    claims[0] = bool_not(values[own->count * MAX_CANDIDATES]);
    for (size_t i = 0; i < own->count; i++) {
        Term choice = own->items[i], *options = values + i * MAX_CANDIDATES;
        claims[i + 1] = term_const(terms, 1, choice->width <= NARROW || !options[0]);
        for (size_t k = 0; k < MAX_CANDIDATES && options[k]; k++)
            claims[i + 1] = bool_or(claims[i + 1], bv_eq(choice, options[k]));
    }
    Model *way = NULL;
    Answer answer = flip_bits(decision, own, claims[0], &way);
    if (answer != ANSWER_YES)
        answer = ask(decision, (Question){.claims = claims, .claim_count = own->count + 1}, &way);
    if (answer == ANSWER_NO) {
        answer = ask(decision, (Question){.claims = claims, .claim_count = 1}, &way);
        ++*wide_guesses;
    }
    for (size_t i = 0; answer == ANSWER_YES && i < own->count; i++) {
        Term choice = own->items[i], value = bv_like(choice, model_value(way, choice));
        const Term *options = all + i * MAX_CANDIDATES;
        bool opposes =
            choice->width == 1 && has_twin(choice, options[0]) && choice->args[0]->width > 1;
        choice->link = opposes ? bool_not(options[0]) : value;
        for (size_t k = opposes ? 1 : MAX_CANDIDATES; k-- > 0;)
            if (values[i * MAX_CANDIDATES + k] == value)
                choice->link = options[k];
    }
    return answer;
}

static Word edge_for(Term choice, unsigned round) {
    const Word edges[] = {
        0, 1, ~(Word)0, word_sign(choice->width), 2, word_sign(choice->width) - 1};
    return edges[hash_with(choice->hash, round) % (round < EDGE_ROUNDS / 2 ? 2 : COUNT_OF(edges))];
}

/* What the source cannot reach with wide picks tends to lie at the edges of the target's. */
static bool edges_beat_all(Decision *decision, const TermList *own) {
    TermList *claims = &decision->claims;
    size_t count = claims->count;
    bool beaten = false;
    Term *links = terms_alloc(decision->run->terms, own->count, sizeof(Term));
    for (size_t i = 0; i < own->count; i++)
        links[i] = own->items[i]->link;
    add_way(decision);
    count++;
    for (unsigned round = 0, guesses = 0; round < EDGE_ROUNDS && !beaten; round++) {
        for (size_t i = 0; i < decision->choices.count; i++) {
            Term choice = decision->choices.items[i];
            if (!(choice->has & HAS_OWN_CHOICE))
                VEC_PUSH(*claims, bv_is(choice, edge_for(choice, round)));
        }
        beaten = claims->count > count &&
                 ask_with_facts(decision, claims->items, claims->count, NULL) == ANSWER_YES &&
                 find_way(decision, own, &guesses) == ANSWER_NO;
        claims->count = count;
    }
    for (size_t i = 0; i < own->count; i++)
        own->items[i]->link = links[i];
    return beaten;
}

static Answer outpick(Decision *decision) {
    TermList own = {terms_alloc(decision->run->terms, decision->choices.count, sizeof(Term)), 0, 0};
    for (size_t i = 0; i < decision->choices.count; i++) {
        Term choice = decision->choices.items[i], candidates[MAX_CANDIDATES];
        if (!(choice->has & HAS_OWN_CHOICE))
            continue;
        own.items[own.count++] = choice;
        /* What it is a choice for, as the target would put it if the earlier ones were as linked.
         */
        Term origin = choice->args[0];
        term_replace(&origin, 1, HAS_OWN_CHOICE, linked, NULL);
        choice->note = origin;
        size_t count = candidates_for(decision, choice, candidates);
        /* A single bit that the target has no like of mostly says whether to use some licence. */
        if (count && choice->width == 1 && choice->args[0]->width > 1)
            count = has_twin(choice, candidates[0]);
        choice->link = count ? candidates[0] : bv_like(choice, 0);
    }
    /* A round over floats is too dear to have many of. */
    bool floats = decision->formula->has & HAS_FLOAT && decision->formula->has & HAS_UNDEF &&
                  !decision->vague_floats;
    if (floats && edges_beat_all(decision, &own))
        return ANSWER_YES;
    unsigned wide_guesses = 0;
    for (unsigned round = 0; round < MAX_ROUNDS && wide_guesses < MAX_WIDE_GUESSES; round++) {
        add_way(decision);
        Answer answer =
            ask_with_facts(decision, decision->claims.items, decision->claims.count, NULL);
        if (answer != ANSWER_YES)
            return answer;
        answer = find_way(decision, &own, &wide_guesses);
        if (answer != ANSWER_YES)
            return answer == ANSWER_NO ? ANSWER_YES : answer;
    }
    if (!floats && !decision->vague_floats && edges_beat_all(decision, &own))
        return ANSWER_YES;
    VEC_PUSH(decision->claims, decision->formula);
    return ask_with_facts(decision, decision->claims.items, decision->claims.count, &own);
}

/* Most picks, such as that of a NaN, can be matched without working out any float. */
static Answer outpick_cheaply(Decision *decision) {
    if (decision->formula->has & HAS_FLOAT && !decision->run->mode.concrete) {
        uint64_t end = decision->end, done = solver_work(decision->run->pair->solver);
        decision->end = done < end ? done + (end - done) / 2 : end;
        decision->vague_floats = true;
        if (outpick(decision) == ANSWER_NO)
            return ANSWER_NO;
        decision->end = end;
        decision->vague_floats = false;
        decision->claims.count = 0;
    }
    return outpick(decision);
}

static void decide(Decision *decision, Term claim) {
    if (is_false(claim)) {
        decision->answer = ANSWER_NO;
        return;
    }
    gather(decision, claim);
    if (is_true(decision->formula) && decision->run->mode.concrete)
        decision->answer = ANSWER_YES;
    else if (decision->formula->has & HAS_INPUT && decision->run->mode.concrete)
        decision->answer = ANSWER_UNKNOWN;
    else if (decision->formula->has & HAS_OWN_CHOICE)
        decision->answer = outpick_cheaply(decision);
    else
        decision->answer = ask_with_facts(decision, &decision->formula, 1, NULL);
}

static Term is_cut(Run *run) {
    Term *uncut = terms_alloc(run->terms, run->cuts.count, sizeof(Term));
    for (size_t i = 0; i < run->cuts.count; i++)
        uncut[i] = bool_not(run->cuts.items[i]);
    return bool_not(all_of(run->terms, uncut, run->cuts.count));
}

static Term uncut_violation(Run *run) {
    Term violation = some_violation(run);
    return is_false(violation) ? violation
                               : all_of(run->terms, TERMS(violation, bool_not(is_cut(run))));
}

static void decide_goals(void *context) {
    Decision *decision = context;
    decide(decision, uncut_violation(decision->run));
    if (decision->answer != ANSWER_YES || !decision->run->mode.concrete)
        return;
    /* The interpreter's own arithmetic has the last word. */
    Term formula = decision->formula;
    terms_evaluate(&formula, 1, decision->witness, true);
    decision->answer = is_true(formula) ? ANSWER_YES : ANSWER_UNKNOWN;
}

static void decide_cut(void *context) {
    Decision *decision = context;
    Term cut = is_cut(decision->run);
    /* That some choice of the source's avoids the cut says nothing of the others. */
    decision->answer = ANSWER_UNKNOWN;
    if (!(cut->has & HAS_OWN_CHOICE))
        decide(decision, cut);
}

/* The source picks as one, and the target at first does too. */
static Term sample_choice(void *context, Term choice) {
    unsigned round = *(unsigned *)context;
    bool alike = round < 2 || choice->has & HAS_OWN_CHOICE;
    return bv_like(choice, alike ? -(Word)(round & 1) : edge_for(choice, round));
}

static void sample(void *context) {
    Decision *decision = context;
    gather(decision, uncut_violation(decision->run));
    decision->answer = ANSWER_NO;
    for (unsigned round = 0; round < (decision->run->mode.undef >> ORIGIN_OUTSIDE ? SAMPLES : 2);
         round++) {
        Term formula = decision->formula;
        term_replace(&formula, 1, HAS_CHOICE, sample_choice, &round);
        if (is_true(formula))
            decision->answer = ANSWER_YES;
    }
}

static Answer decision_run(Run *run, uint64_t budget, Wishes wishes, void (*work)(void *),
                           Model **witness) {
    Decision decision = {run, solver_work(run->pair->solver) + budget, .wishes = wishes,
                         .vague_floats = !run->mode.exact};
    run->terms->work_limit = run->terms->work + run->terms->work_limit / 2;
    if (!terms_try(run->terms, work, &decision))
        decision.answer = ANSWER_UNKNOWN;
    if (witness)
        *witness = decision.witness;
    free(decision.claims.items);
    free(decision.facts.items);
    free(decision.choices.items);
    return decision.answer;
}

Answer run_decide(Run *run, uint64_t budget, Wishes wishes, Model **witness) {
    return decision_run(run, budget, wishes, decide_goals, witness);
}

Answer run_may_be_cut(Run *run, uint64_t budget) {
    if (!run->cuts.count || !budget)
        return run->cuts.count ? ANSWER_UNKNOWN : ANSWER_NO;
    return decision_run(run, budget, WISH_NOTHING, decide_cut, NULL);
}

bool run_is_suspect(Run *run) {
    return run->goals.count && decision_run(run, 0, WISH_NOTHING, sample, NULL) == ANSWER_YES;
}
