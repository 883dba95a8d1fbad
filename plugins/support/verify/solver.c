/* From terms to Z3's expressions, and from its models back. A question is put as gates, and one
 * with hard arithmetic also as whole numbers. */
#include "solver.h"

#include "numbers.h"

#include <stdio.h>
#include <string.h>
#include <z3.h>

#define MAX_LAZY_ROUNDS 6
#define GATE_COST 10
/* A unit of Z3's work takes about this much longer on numbers than on gates. */
#define NUMBER_COST 10
#define MAX_FOR_NUMBERS 1000
/* Z3 counts no work for the length of its coefficients, which these make grow without end. */
#define MAX_HUGE_PRODUCTS 2
#define MAX_EASY_PRODUCT 10
#define MAX_EASY_SUMS 16
#define MAX_EDGES 8
/* There are never as many terms as this can count. */
#define MEMORY_BITS 24

struct Model {
    Solver *solver;
    Z3_model z3;
};

struct Solver {
    Z3_context z3;
    uint64_t work, charges;
    VEC(Model *) models;
    VEC(Z3_tactic) tactics;
    /* For the question in hand: from terms to `made`. */
    Map index, charged;
    VEC(Z3_ast) made;
    bool vague_floats;
};

Solver *solver_create(void) {
    return mem_alloc(1, sizeof(Solver));
}

void solver_destroy(Solver *solver) {
    for (size_t i = 0; i < solver->models.count; i++) {
        Z3_model_dec_ref(solver->z3, solver->models.items[i]->z3);
        free(solver->models.items[i]);
    }
    for (size_t i = 0; i < solver->tactics.count; i++)
        Z3_tactic_dec_ref(solver->z3, solver->tactics.items[i]);
    free(solver->tactics.items);
    if (solver->z3)
        Z3_del_context(solver->z3);
    free(solver->models.items);
    free(solver->made.items);
    free(solver->charged.slots);
    free(solver);
}

uint64_t solver_work(const Solver *solver) {
    return solver->work + solver->charges;
}

/* Truth values have Z3's Boolean sort. A state of memory is just a number that tells it apart. */
static Z3_sort sort_of(Z3_context z3, unsigned width) {
    return width == 1 ? Z3_mk_bool_sort(z3) : Z3_mk_bv_sort(z3, width ? width : MEMORY_BITS);
}

static Z3_ast numeral(Z3_context z3, unsigned width, Word value) {
    if (width <= 64)
        return Z3_mk_unsigned_int64(z3, (uint64_t)value, Z3_mk_bv_sort(z3, width));
    return Z3_mk_concat(z3, numeral(z3, width - 64, value >> 64), numeral(z3, 64, value));
}

static Z3_ast constant(Z3_context z3, Term term) {
    if (term->width == 1)
        return term->value ? Z3_mk_true(z3) : Z3_mk_false(z3);
    return numeral(z3, term->width, term->value);
}

static Z3_ast translate(Solver *solver, Term term);

static Z3_ast vector_of(Solver *solver, Term term) {
    Z3_ast ast = translate(solver, term);
    Z3_context z3 = solver->z3;
    return term->width == 1 ? Z3_mk_ite(z3, ast, numeral(z3, 1, 1), numeral(z3, 1, 0)) : ast;
}

static Z3_ast unknown_function(Solver *solver, Term term) {
    Z3_context z3 = solver->z3;
    unsigned count = term->op == OP_CHOICE ? 0 : term->count;
    char name[64];
    snprintf(name, sizeof(name), "%c%llx.%u.%u", 'a' + term->op, (unsigned long long)term->value,
             term->width, term->op == OP_CHOICE ? term->id : 0);
    Z3_sort *sorts = mem_alloc(count, sizeof(Z3_sort));
    Z3_ast *args = mem_alloc(count, sizeof(Z3_ast));
    for (size_t i = 0; i < count; i++) {
        Term arg = term->args[i];
        sorts[i] = sort_of(z3, arg->width);
        args[i] = is_const(arg) ? constant(z3, arg) : translate(solver, arg);
    }
    Z3_func_decl function =
        Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, name), count, sorts, sort_of(z3, term->width));
    Z3_ast result = Z3_mk_app(z3, function, count, args);
    free(sorts);
    free(args);
    return result;
}

static Z3_sort float_sort(Z3_context z3, unsigned format) {
    unsigned fraction = format_fraction(format);
    return Z3_mk_fpa_sort(z3, format_width(format) - fraction - 1, fraction + 1);
}

static Z3_ast float_result(Solver *solver, Term term, FloatOp op, Z3_ast mode) {
    Z3_context z3 = solver->z3;
    Z3_sort to = float_sort(z3, op.to);
    if (op.action == FLOAT_FROM_SIGNED || op.action == FLOAT_FROM_UNSIGNED) {
        /* Z3 mishandles integers of a few bits, so they go in wider. */
        bool is_signed = op.action == FLOAT_FROM_SIGNED;
        unsigned width = term->args[0]->width;
        Z3_ast wide = (is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(
            z3, width < 16 ? 16 - width : 0, vector_of(solver, term->args[0]));
        return (is_signed ? Z3_mk_fpa_to_fp_signed : Z3_mk_fpa_to_fp_unsigned)(z3, mode, wide, to);
    }
    Z3_ast x[3] = {0};
    for (size_t i = 0; i < term->count; i++)
        x[i] = Z3_mk_fpa_to_fp_bv(z3, vector_of(solver, term->args[i]), float_sort(z3, op.from));
    switch (op.action) {
    case FLOAT_ADD:
        return Z3_mk_fpa_add(z3, mode, x[0], x[1]);
    case FLOAT_MUL:
        return Z3_mk_fpa_mul(z3, mode, x[0], x[1]);
    case FLOAT_DIV:
        return Z3_mk_fpa_div(z3, mode, x[0], x[1]);
    case FLOAT_SQRT:
        return Z3_mk_fpa_sqrt(z3, mode, x[0]);
    case FLOAT_ROUND:
        return Z3_mk_fpa_round_to_integral(z3, mode, x[0]);
    case FLOAT_CONVERT:
        return Z3_mk_fpa_to_fp_float(z3, mode, x[0], to);
    case FLOAT_TO_SIGNED:
        return Z3_mk_fpa_to_sbv(z3, mode, x[0], term->width);
    default:
        return Z3_mk_fpa_to_ubv(z3, mode, x[0], term->width);
    }
}

static Z3_ast float_operation(Solver *solver, Term term) {
    static Z3_ast (*const modes[])(Z3_context) = {Z3_mk_fpa_rtz, Z3_mk_fpa_rne, Z3_mk_fpa_rtp,
                                                  Z3_mk_fpa_rtn, Z3_mk_fpa_rna};
    Z3_context z3 = solver->z3;
    FloatOp op = {.packed = (uint32_t)term->value};
    Z3_ast result = float_result(solver, term, op, modes[op.rounding](z3));
    if (op.action >= FLOAT_TO_SIGNED)
        return result;
    Z3_ast nan = numeral(z3, term->width, format_infinity(op.to) | format_quiet_bit(op.to));
    return Z3_mk_ite(z3, Z3_mk_fpa_is_nan(z3, result), nan, Z3_mk_fpa_to_ieee_bv(z3, result));
}

/* Z3's remainder is IEEE's, not C's, and its fused multiply-add misrounds in some versions. */
static bool is_vague(const Solver *solver, Term term) {
    FloatOp op = {.packed = (uint32_t)term->value};
    return solver->vague_floats || op.action == FLOAT_REM || op.action == FLOAT_FMA;
}

static Z3_ast product_wraps(Solver *solver, Term term) {
    Z3_context z3 = solver->z3;
    Z3_ast a = vector_of(solver, term->args[0]), b = vector_of(solver, term->args[1]);
    if (term->op == OP_UMUL_WRAPS)
        return Z3_mk_not(z3, Z3_mk_bvmul_no_overflow(z3, a, b, false));
    unsigned width = term->args[0]->width;
    Z3_ast wide_a = Z3_mk_sign_ext(z3, width, a), wide_b = Z3_mk_sign_ext(z3, width, b);
    Z3_ast wide = Z3_mk_bvmul(z3, wide_a, wide_b);
    return Z3_mk_not(z3, Z3_mk_eq(z3, wide, Z3_mk_sign_ext(z3, width, Z3_mk_bvmul(z3, a, b))));
}

static Z3_ast (*const binary[])(Z3_context, Z3_ast, Z3_ast) = {
    [OP_MUL] = Z3_mk_bvmul,   [OP_UDIV] = Z3_mk_bvudiv, [OP_UREM] = Z3_mk_bvurem,
    [OP_SDIV] = Z3_mk_bvsdiv, [OP_SREM] = Z3_mk_bvsrem, [OP_AND] = Z3_mk_bvand,
    [OP_OR] = Z3_mk_bvor,     [OP_XOR] = Z3_mk_bvxor,   [OP_SHL] = Z3_mk_bvshl,
    [OP_LSHR] = Z3_mk_bvlshr, [OP_ASHR] = Z3_mk_bvashr, [OP_EQ] = Z3_mk_eq,
    [OP_ULT] = Z3_mk_bvult,   [OP_SLT] = Z3_mk_bvslt,
};

static Z3_ast vector_operation(Solver *solver, Term term) {
    Z3_context z3 = solver->z3;
    if (term->op == OP_FLOAT)
        return float_operation(solver, term);
    Z3_ast result = vector_of(solver, term->args[0]);
    switch (term->op) {
    case OP_SUM:
        for (size_t i = 1; i < term->count; i++)
            result = Z3_mk_bvadd(z3, result, vector_of(solver, term->args[i]));
        return term->value ? Z3_mk_bvadd(z3, result, numeral(z3, term->width, term->value))
                           : result;
    case OP_CONCAT:
        for (size_t i = 1; i < term->count; i++)
            result = Z3_mk_concat(z3, vector_of(solver, term->args[i]), result);
        return result;
    case OP_EXTRACT:
        return Z3_mk_extract(z3, (unsigned)term->value + term->width - 1, (unsigned)term->value,
                             result);
    case OP_SEXT:
        return Z3_mk_sign_ext(z3, term->width - term->args[0]->width, result);
    default:
        return binary[term->op](z3, result, vector_of(solver, term->args[1]));
    }
}

static Z3_ast translate_new(Solver *solver, Term term) {
    Z3_context z3 = solver->z3;
    if (term->op == OP_CONST)
        return constant(z3, term);
    if (term->op <= OP_CHOICE || (term->op == OP_FLOAT && is_vague(solver, term)))
        return unknown_function(solver, term);
    if (term->op == OP_BRANCH || term->op == OP_ITE) {
        Z3_ast condition = translate(solver, term->args[0]);
        Z3_ast then = translate(solver, term->args[1]);
        return Z3_mk_ite(z3, condition, then, translate(solver, term->args[2]));
    }
    if (term->op == OP_UMUL_WRAPS || term->op == OP_SMUL_WRAPS)
        return product_wraps(solver, term);
    Z3_ast result = vector_operation(solver, term);
    bool compares = term->op >= OP_EQ && term->op <= OP_SLT;
    return term->width == 1 && !compares ? Z3_mk_eq(z3, result, numeral(z3, 1, 1)) : result;
}

static Z3_ast translate(Solver *solver, Term term) {
    size_t at = map_get(&solver->index, term);
    if (at != MAP_ABSENT)
        return solver->made.items[at];
    Z3_ast ast = translate_new(solver, term);
    map_put(&solver->index, term, solver->made.count);
    VEC_PUSH(solver->made, ast);
    return ast;
}

static Z3_ast evaluate(Z3_context z3, Z3_model model, Z3_ast ast) {
    Z3_ast value = ast;
    return Z3_model_eval(z3, model, ast, true, &value) ? value : ast;
}

Word model_value(void *context, Term leaf) {
    const Model *model = context;
    Z3_context z3 = model->solver->z3;
    return numeral_value(z3, evaluate(z3, model->z3, unknown_function(model->solver, leaf)));
}

/* Z3's count runs on over the life of the context. */
static void count_work(Solver *solver, Z3_solver engine) {
    Z3_context z3 = solver->z3;
    Z3_stats stats = Z3_solver_get_statistics(z3, engine);
    Z3_stats_inc_ref(z3, stats);
    for (unsigned i = 0; i < Z3_stats_size(z3, stats); i++)
        if (text_equals(Z3_stats_get_key(z3, stats, i), "rlimit count"))
            solver->work = Z3_stats_is_uint(z3, stats, i)
                               ? Z3_stats_get_uint_value(z3, stats, i)
                               : (uint64_t)Z3_stats_get_double_value(z3, stats, i);
    Z3_stats_dec_ref(z3, stats);
}

/* Z3 keeps only its latest object alive, so each tactic is held until the solver is destroyed. */
static Z3_tactic held(Solver *solver, Z3_tactic tactic) {
    Z3_tactic_inc_ref(solver->z3, tactic);
    VEC_PUSH(solver->tactics, tactic);
    return tactic;
}

static Z3_tactic in_turn(Solver *solver, const char *names, Z3_tactic last) {
    Pool pool = {0};
    Strings steps = pool_split_strings(&pool, names, " ");
    for (size_t i = steps.count; i-- > 0;) {
        Z3_tactic step = held(solver, Z3_mk_tactic(solver->z3, steps.items[i]));
        last = last ? held(solver, Z3_tactic_and_then(solver->z3, step, last)) : step;
    }
    pool_destroy(&pool);
    return last;
}

/* Plain SAT is much the quicker on addresses, wherever the functions can be compiled away. */
static Z3_solver engine_for(Solver *solver, const Question *question, bool floats) {
    Z3_context z3 = solver->z3;
    Z3_tactic tactic =
        in_turn(solver, question->universal_count ? "simplify qe-light simplify smt" : "smt", NULL);
    if (!question->universal_count) {
        Z3_tactic sat = in_turn(solver, "max-bv-sharing bit-blast sat", NULL);
        Z3_probe probe = Z3_mk_probe(z3, "is-qfbv");
        Z3_probe_inc_ref(z3, probe);
        tactic = held(solver, Z3_tactic_cond(z3, probe, sat, tactic));
        Z3_probe_dec_ref(z3, probe);
        tactic =
            in_turn(solver, "simplify propagate-values solve-eqs simplify ackermannize_bv simplify",
                    tactic);
        tactic = floats ? in_turn(solver, "simplify fpa2bv", tactic) : tactic;
    }
    Z3_solver engine = Z3_mk_solver_from_tactic(z3, tactic);
    Z3_solver_inc_ref(z3, engine);
    return engine;
}

static Answer check(Solver *solver, Z3_solver engine, uint64_t end) {
    Z3_context z3 = solver->z3;
    if (solver_work(solver) >= end)
        return ANSWER_UNKNOWN;
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    uint64_t left = end - solver_work(solver);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "rlimit"),
                       left < UINT32_MAX ? (unsigned)left : UINT32_MAX);
    /* Z3 would replace the host's handler for the length of the check. */
    Z3_params_set_bool(z3, params, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, engine, params);
    Z3_params_dec_ref(z3, params);
    Z3_lbool result = Z3_solver_check(z3, engine);
    count_work(solver, engine);
    return result == Z3_L_FALSE ? ANSWER_NO : result == Z3_L_TRUE ? ANSWER_YES : ANSWER_UNKNOWN;
}

static bool multiplies(Term term) {
    if (term->op >= OP_MUL && term->op <= OP_SREM)
        return !is_value(term->args[1], word_mask(term->width));
    return term->op == OP_UMUL_WRAPS || term->op == OP_SMUL_WRAPS;
}

/* Z3 counts little of what it takes to turn a formula into gates, so that is charged beforehand. */
static void charge(Solver *solver, Term term) {
    if (is_const(term) || map_get(&solver->charged, term) != MAP_ABSENT)
        return;
    map_put(&solver->charged, term, 0);
    unsigned width = term->count ? term->args[term->count - 1]->width : 0;
    if (term->op == OP_FLOAT && !is_vague(solver, term))
        solver->charges += 100 * width * width;
    else if (term->op != OP_CONCAT && term->op != OP_EXTRACT)
        solver->charges += GATE_COST * (multiplies(term) ? width * width : width + term->width + 1);
    for (size_t i = 0; i < term->count && term->op != OP_CHOICE; i++)
        charge(solver, term->args[i]);
}

static Z3_ast claims_of(Solver *solver, const Question *question) {
    Z3_context z3 = solver->z3;
    Z3_ast all = Z3_mk_true(z3);
    for (size_t i = 0; i < question->claim_count; i++)
        all = Z3_mk_and(z3, 2, (Z3_ast[]){all, translate(solver, question->claims[i])});
    if (!question->universal_count)
        return all;
    Z3_app *bound = mem_alloc(question->universal_count, sizeof(Z3_app));
    for (size_t i = 0; i < question->universal_count; i++)
        bound[i] = Z3_to_app(z3, translate(solver, question->universal[i]));
    all = Z3_mk_forall_const(z3, 0, (unsigned)question->universal_count, bound, 0, NULL, all);
    free(bound);
    return all;
}

/* Asserts the facts that the model breaks, or with `all` the rest. False if it breaks none. */
static bool add_broken_facts(Solver *solver, Z3_solver engine, Z3_model model, Z3_ast *facts,
                             const Question *question, bool all) {
    bool broken = false;
    for (size_t i = 0; i < question->fact_count; i++) {
        if (!facts[i])
            continue;
        bool holds =
            Z3_get_bool_value(solver->z3, evaluate(solver->z3, model, facts[i])) == Z3_L_TRUE;
        broken |= !holds;
        if (!holds || all) {
            charge(solver, question->facts[i]);
            Z3_solver_assert(solver->z3, engine, facts[i]);
            facts[i] = NULL;
        }
    }
    return broken;
}

static void start(Solver *solver) {
    Z3_config config = Z3_mk_config();
    solver->z3 = Z3_mk_context(config);
    Z3_del_config(config);
    /* Z3's own handler ends the process. Without one, a check that fails is just undecided. */
    Z3_set_error_handler(solver->z3, NULL);
}

typedef struct {
    Solver *solver;
    Z3_ast all;
} Pins;

/* With `pins`, only about the world that they describe. */
static Answer ask_of_bits(Solver *solver, const Question *question, Z3_ast pins, uint64_t budget,
                          Model **model) {
    unsigned has = 0;
    for (size_t i = 0; i < question->claim_count; i++)
        has |= question->claims[i]->has;
    uint64_t end = solver_work(solver) + budget, charges = solver->charges;

    free(solver->charged.slots);
    solver->charged = (Map){0};
    for (size_t i = 0; i < question->claim_count; i++)
        charge(solver, question->claims[i]);
    if (solver_work(solver) >= end) {
        solver->charges = charges;
        return ANSWER_UNKNOWN;
    }
    if (!solver->z3)
        start(solver);
    Z3_context z3 = solver->z3;
    Z3_ast claims = claims_of(solver, question);
    Z3_ast *facts = mem_alloc(question->fact_count, sizeof(Z3_ast));
    for (size_t i = 0; i < question->fact_count; i++) {
        facts[i] = translate(solver, question->facts[i]);
        has |= question->facts[i]->has;
    }
    Z3_solver engine = engine_for(solver, question, has & HAS_FLOAT && !question->vague_floats);
    Z3_solver_assert(z3, engine, claims);
    if (pins)
        Z3_solver_assert(z3, engine, pins);

    Answer answer;
    for (int round = 1; (answer = check(solver, engine, end)) == ANSWER_YES; round++) {
        Z3_model found = Z3_solver_get_model(z3, engine);
        if (!found) {
            answer = ANSWER_UNKNOWN;
            break;
        }
        Z3_model_inc_ref(z3, found);
        if (!add_broken_facts(solver, engine, found, facts, question, round >= MAX_LAZY_ROUNDS)) {
            *model = mem_alloc(1, sizeof(Model));
            **model = (Model){solver, found};
            VEC_PUSH(solver->models, *model);
            break;
        }
        Z3_model_dec_ref(z3, found);
    }
    Z3_solver_dec_ref(z3, engine);
    free(facts);
    return answer;
}

static void pin(void *context, Term leaf, Word value) {
    Pins *pins = context;
    Z3_context z3 = pins->solver->z3;
    Z3_ast same = Z3_mk_eq(z3, vector_of(pins->solver, leaf), numeral(z3, leaf->width, value));
    pins->all = Z3_mk_and(z3, 2, (Z3_ast[]){pins->all, same});
}

/* A world that the numbers suggest counts only if the bits bear it out. */
static Answer ask_of_numbers(Solver *solver, const Question *question, bool is_signed,
                             uint64_t budget, Model **model) {
    if (!solver->z3)
        start(solver);
    Z3_context z3 = solver->z3;
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    Z3_params_set_bool(z3, params, Z3_mk_string_symbol(z3, "som"), true);
    Z3_tactic expand =
        held(solver, Z3_tactic_using_params(z3, in_turn(solver, "simplify", NULL), params));
    Z3_params_dec_ref(z3, params);
    Z3_tactic tactic =
        held(solver, Z3_tactic_and_then(z3, expand, in_turn(solver, "propagate-values smt", NULL)));
    Z3_solver engine = Z3_mk_solver_from_tactic(z3, tactic);
    Z3_solver_inc_ref(z3, engine);
    Numbers *numbers = numbers_create(z3, is_signed);
    for (size_t i = 0; i < question->claim_count; i++)
        numbers_assert(numbers, engine, question->claims[i]);
    for (size_t i = 0; i < question->fact_count; i++)
        numbers_assert(numbers, engine, question->facts[i]);
    uint64_t before = solver_work(solver);
    Answer answer = check(solver, engine, before + budget / NUMBER_COST);
    solver->charges += (NUMBER_COST - 1) * (solver_work(solver) - before);
    Z3_model found = answer == ANSWER_YES ? Z3_solver_get_model(z3, engine) : NULL;
    if (found) {
        Z3_model_inc_ref(z3, found);
        Pins pins = {solver, Z3_mk_true(z3)};
        numbers_each_value(numbers, found, pin, &pins);
        Z3_model_dec_ref(z3, found);
        found = ask_of_bits(solver, question, pins.all, budget, model) == ANSWER_YES ? found : NULL;
    }
    numbers_destroy(numbers);
    Z3_solver_dec_ref(z3, engine);
    return answer == ANSWER_YES && !found ? ANSWER_UNKNOWN : answer;
}

typedef struct {
    Map seen;
    size_t sums, huge_products;
    TermList factors; /* of the products that are hard */
    bool is_signed;
} Census;

static void take_census(Census *census, Term term) {
    if (census->seen.count > MAX_FOR_NUMBERS || is_const(term) ||
        map_get(&census->seen, term) != MAP_ABSENT)
        return;
    map_put(&census->seen, term, 0);
    unsigned width = term->count ? term->args[0]->width : 0;
    for (size_t i = 0; i < 2 && multiplies(term) && width > MAX_EASY_PRODUCT; i++) {
        size_t at = 0;
        while (at < census->factors.count && census->factors.items[at] != term->args[i])
            at++;
        if (at == census->factors.count && !is_const(term->args[i]))
            VEC_PUSH(census->factors, term->args[i]);
    }
    census->is_signed |= term->op == OP_SDIV || term->op == OP_SREM || term->op == OP_SMUL_WRAPS;
    census->huge_products += multiplies(term) && width > 64;
    census->sums += term->op == OP_SUM;
    for (size_t i = 0; i < term->count && term->op > OP_CHOICE; i++)
        take_census(census, term->args[i]);
}

/* With one factor fixed, a product is easy, and many a difference shows at an edge. */
static bool shows_at_edge(Solver *solver, const Question *question, const TermList *factors,
                          uint64_t budget, Model **model) {
    const Word edges[] = {~(Word)0, 2, 1};
    for (size_t i = 0; i < factors->count * COUNT_OF(edges) && i < MAX_EDGES; i++) {
        Term factor = factors->items[i % factors->count];
        Pins pins = {solver, Z3_mk_true(solver->z3)};
        pin(&pins, factor, edges[i / factors->count] & word_mask(factor->width));
        if (ask_of_bits(solver, question, pins.all, budget / MAX_EDGES, model) == ANSWER_YES)
            return true;
    }
    return false;
}

/* For a question that is small, and full of arithmetic that is hard as gates. */
static Answer ask_of_arithmetic(Solver *solver, const Question *question, Model **model) {
    Census census = {0};
    for (size_t i = 0; i < question->claim_count; i++)
        take_census(&census, question->claims[i]);
    bool hard = census.factors.count || census.sums > MAX_EASY_SUMS;
    for (size_t i = 0; hard && i < question->fact_count; i++)
        take_census(&census, question->facts[i]);
    Answer answer = ANSWER_UNKNOWN;
    if (hard && census.seen.count <= MAX_FOR_NUMBERS && census.huge_products <= MAX_HUGE_PRODUCTS) {
        answer = ask_of_bits(solver, question, NULL, question->budget / 32, model);
        if (answer == ANSWER_UNKNOWN)
            answer =
                ask_of_numbers(solver, question, census.is_signed, question->budget / 3, model);
        if (answer == ANSWER_UNKNOWN &&
            shows_at_edge(solver, question, &census.factors, question->budget / 4, model))
            answer = ANSWER_YES;
    }
    free(census.seen.slots);
    free(census.factors.items);
    return answer;
}

Answer solver_ask(Solver *solver, const Question *question, Model **model) {
    for (size_t i = 0; i < question->claim_count; i++)
        if (is_false(question->claims[i]))
            return ANSWER_NO;
    solver->vague_floats = question->vague_floats;
    uint64_t end = solver_work(solver) + question->budget;
    Answer answer = ANSWER_UNKNOWN;
    if (question->budget && !question->universal_count)
        answer = ask_of_arithmetic(solver, question, model);
    if (answer == ANSWER_UNKNOWN && solver_work(solver) < end)
        answer = ask_of_bits(solver, question, NULL, end - solver_work(solver), model);
    free(solver->index.slots);
    solver->index = (Map){0};
    solver->made.count = 0;
    return answer;
}
