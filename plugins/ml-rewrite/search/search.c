/* Enumeration. The first terms are what exists already. One operation on those gives the second,
 * which are kept too. The third are too many to keep, so each is tried at once and forgotten. No
 * term is made that already costs as much as the best candidate. */
#include "terms.h"

#include <string.h>

#define MAX_TERMS 12000
#define TERMS_PER_BLOCK 128
#define MAX_RESTARTS 4
#define EFFORT_PER_TERM 70
#define EFFORT_PER_SKIP 12
#define FEW_CONSTANTS 10
#define MANY_CONSTANTS 28
/* Pairs of second terms are tried among this many of the cheapest. */
#define PAIRED_TERMS 1200

typedef struct {
    Term term;
    Lanes lanes;
} Stored;

typedef struct {
    Search search;
    Nodes usable;
    Pool pool;
    Stored *block;
    size_t stored;
    Map seen; /* from the hash of a term's lanes to its cost */
    bool streaming;
} Bank;

Term term_constant(unsigned width, uint64_t value) {
    return (Term){{value & width_mask(width), OP_CONST, .width = (uint8_t)width},
                  .existing = NO_NODE};
}

Term term_make(const Search *search, Op op, unsigned width, const Term *a, const Term *b,
               const Term *c) {
    Term term = {{.op = op, .width = (uint8_t)width}, {a, b, c}, .existing = NO_NODE};
    const Node *operands[3] = {0};
    for (unsigned i = 0; i < COUNT_OF(operands) && term.args[i]; i++) {
        const Term *operand = term.args[i];
        operands[i] = &operand->node;
        term.cost += operand->cost - nodes_cost(search, term.kept & operand->kept);
        term.kept |= operand->kept;
    }
    term.cost += op_cost(search->question->goal, &term.node, operands);
    return term;
}

/* ---- Keeping terms -------------------------------------------------------------------------- */

static const void *lanes_key(const Term *term) {
    uint64_t sum = term->node.width;
    for (unsigned i = 0; i < LANES; i++)
        sum +=
            (term->lanes[i] ^ term->lanes[i] >> 29) * (0x9e3779b97f4a7c15U * (2 * i + 1) ^ i << 1);
    return (const void *)(uintptr_t)(sum | 1); /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_constant(const Term *term) {
    for (unsigned i = 1; i < LANES; i++)
        if (term->lanes[i] != term->lanes[0])
            return false;
    return true;
}

static const Term *store(Bank *bank, const Term *term, Terms *list) {
    if (bank->stored % TERMS_PER_BLOCK == 0)
        bank->block = pool_alloc(&bank->pool, TERMS_PER_BLOCK, sizeof(Stored));
    Stored *stored = &bank->block[bank->stored++ % TERMS_PER_BLOCK];
    stored->term = *term;
    stored->term.lanes = memcpy(stored->lanes, term->lanes, sizeof(Lanes));
    VEC_PUSH(*list, &stored->term);
    return &stored->term;
}

static void finish(Search *search, const Term *term, bool fully) {
    for (unsigned i = 0; i < search->hole_count; i++) {
        const Hole *hole = &search->holes[i];
        if ((hole->width != term->node.width && hole->width != 1) ||
            cost_in_hole(search, hole, term) >= search->limit)
            continue;
        finish_as_is(search, hole, term);
        if (!fully && hole->node != search->expr->source)
            continue;
        finish_with_constant(search, hole, term);
        finish_with_terms(search, hole, term, &search->first[term->node.width]);
    }
}

static void consider(Bank *bank, Op op, unsigned width, const Term *a, const Term *b,
                     const Term *c) {
    Search *search = &bank->search;
    Term term = term_make(search, op, width, a, b, c);
    search->answer->effort += EFFORT_PER_SKIP;
    if (term.cost >= search->limit || (!bank->streaming && bank->stored >= MAX_TERMS))
        return;
    Lanes lanes;
    const Term *last = c ? c : b ? b : a;
    lanes_apply(&term.node, last->node.width, a->lanes, (b ? b : a)->lanes, last->lanes, lanes);
    term.lanes = lanes;
    search->answer->effort += EFFORT_PER_TERM;
    const void *key = lanes_key(&term);
    if (is_constant(&term) || map_get(&bank->seen, key) <= term.cost)
        return;
    if (bank->streaming) {
        finish(search, &term, false);
        return;
    }
    map_put(&bank->seen, key, term.cost);
    store(bank, &term, &search->all[width]);
    search->answer->effort += EFFORT_PER_TERM;
}

/* A counting sort, which keeps the order of equals. */
static void sort_by_cost(Terms *terms, unsigned limit) {
    const Term **sorted = mem_alloc(terms->count + 1, sizeof(*sorted));
    size_t *starts = mem_alloc(limit + 1, sizeof(*starts)), count = 0;
    for (size_t i = 0; i < terms->count; i++)
        if (terms->items[i]->cost < limit)
            starts[terms->items[i]->cost + 1]++;
    for (unsigned cost = 0; cost < limit; cost++)
        count = starts[cost + 1] += starts[cost];
    for (size_t i = 0; i < terms->count; i++)
        if (terms->items[i]->cost < limit)
            sorted[starts[terms->items[i]->cost]++] = terms->items[i];
    free(terms->items);
    free(starts);
    *terms = (Terms){sorted, count, terms->count + 1};
}

/* ---- Making terms --------------------------------------------------------------------------- */

static void add_constant(Bank *bank, unsigned width, uint64_t value, size_t most) {
    Terms *constants = &bank->search.constants[width];
    Term term = term_constant(width, value);
    for (size_t i = 0; i < constants->count; i++)
        if (constants->items[i]->node.value == term.node.value)
            return;
    Lanes lanes;
    for (unsigned i = 0; i < LANES; i++)
        lanes[i] = term.node.value;
    term.lanes = lanes;
    if (constants->count < most)
        store(bank, &term, constants);
}

/* Constants that cannot be solved for, being deep in a term, come from the source's own. */
static void add_constants(Bank *bank, unsigned width) {
    static const Op blends[] = {OP_ADD, OP_SUB, OP_OR, OP_AND, OP_XOR, OP_SHL, OP_LSHR, OP_MUL};
    const Expr *expr = bank->search.expr;
    size_t most = bank->search.question->shape == SHAPE_LARGE ? MANY_CONSTANTS : FEW_CONSTANTS;
    uint64_t own[MAX_NODES];
    size_t count = 0;
    for (int64_t value = -1; value <= 1; value++)
        add_constant(bank, width, (uint64_t)value, most);
    for (unsigned i = expr->source + 1U; i-- > 0;)
        if (expr->nodes[i].op == OP_CONST && bank->search.cones[expr->source] & NODE(i))
            add_constant(bank, width,
                         own[count++] =
                             (uint64_t)as_signed(expr->nodes[i].value, expr->nodes[i].width),
                         most);
    add_constant(bank, width, width - 1, most);
    for (size_t i = 0; i < count; i++) {
        const uint64_t near[] = {~own[i], -own[i], own[i] + 1, own[i] - 1};
        for (size_t j = 0; j < COUNT_OF(near); j++)
            add_constant(bank, width, near[j], most);
        if (own[i] && own[i] < width) {
            add_constant(bank, width, NODE(own[i]) - 1, most);
            add_constant(bank, width, width - own[i], most);
        }
        if (own[i] && !(own[i] & (own[i] - 1)))
            add_constant(bank, width, (uint64_t)__builtin_ctzll(own[i]), most);
    }
    for (size_t k = 0; k < COUNT_OF(blends); k++)
        for (size_t i = 0; i < count * count; i++)
            if (i / count != i % count && (blends[k] < OP_SHL || own[i % count] < width))
                add_constant(bank, width,
                             op_apply(blends[k], 64, own[i / count], own[i % count], 0), most);
    add_constant(bank, width, 2, most);
    add_constant(bank, width, 3, most);
    add_constant(bank, width, NODE(width - 1), most);
}

static void add_casts(Bank *bank, const Term *term) {
    unsigned from = term->node.width;
    for (unsigned i = 0; from != WIDTH_OPAQUE && i < bank->search.width_count; i++) {
        unsigned to = bank->search.widths[i];
        if (to < from) {
            consider(bank, OP_TRUNC, to, term, NULL, NULL);
        } else if (to > from && to != WIDTH_OPAQUE) {
            consider(bank, OP_ZEXT, to, term, NULL, NULL);
            consider(bank, OP_SEXT, to, term, NULL, NULL);
        }
    }
}

static bool source_has(const Search *search, Op from, Op to) {
    FOR_EACH_ITEM (i, search->cones[search->expr->source])
        if (search->expr->nodes[i].op >= from && search->expr->nodes[i].op <= to)
            return true;
    return false;
}

/* The dear operations are seldom the answer unless the source has one of their family. */
static uint64_t useful_ops(const Search *search) {
    static const Op families[][2] = {{OP_USUBSAT, OP_UADDSAT}, {OP_UDIV, OP_UREM},
                                     {OP_SDIV, OP_SREM},       {OP_SADDSAT, OP_SSUBSAT},
                                     {OP_UADDO, OP_SMULO},     {OP_UCMP, OP_SCMP},
                                     {OP_CTPOP, OP_CTTZ},      {OP_REVERSE, OP_REVERSE}};
    uint64_t ops = ~(uint64_t)0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (!source_has(search, families[i][0], families[i][1]))
            ops &= ~(NODE(families[i][1] + 1) - NODE(families[i][0]));
    return ops;
}

static void add_binary(Bank *bank, uint64_t ops, const Term *a, const Term *b) {
    unsigned width = a->node.width;
    bool is_fixed = b->node.op == OP_CONST;
    uint64_t redundant = is_fixed ? NODE(OP_UGE) | NODE(OP_ULE) | NODE(OP_SGE) | NODE(OP_SLE) : 0;
    uint64_t binary =
        width == 1 ? NODE(OP_AND) | NODE(OP_OR) | NODE(OP_XOR) : NODE(OP_SCMP + 1) - NODE(OP_ADD);
    if (is_fixed && b->node.value >= width)
        redundant |= NODE(OP_SHL) | NODE(OP_LSHR) | NODE(OP_ASHR);
    FOR_EACH_ITEM (op, ops & binary & ~redundant) {
        unsigned result = op_is_test((Op)op) ? 1 : width;
        if (!is_fixed || op != OP_SUB)
            consider(bank, (Op)op, result, a, b, NULL);
        if (op_info[op].swapped == OP_INPUT && (!is_fixed || op <= OP_LSHR))
            consider(bank, (Op)op, result, b, a, NULL);
    }
    if (is_fixed && b->node.value >= width && b->node.value)
        for (Op op = OP_SHL; op <= OP_LSHR; op++)
            consider(bank, op, width, b, a, NULL);
    else if (width >= 8)
        consider(bank, OP_FSHL, width, a, a, b);
}

/* Every operation on the term and one of the leading `count` of the first terms, or a constant. */
static void expand(Bank *bank, uint64_t ops, const Term *term, size_t count) {
    Search *search = &bank->search;
    unsigned width = term->node.width;
    const Terms *first = &search->first[width], *constants = &search->constants[width];
    for (size_t i = 0; i < search->first[1].count && width > 1; i++) {
        for (size_t j = 0; j < count; j++) {
            consider(bank, OP_SELECT, width, search->first[1].items[i], term, first->items[j]);
            consider(bank, OP_SELECT, width, search->first[1].items[i], first->items[j], term);
        }
    }
    if (width == WIDTH_OPAQUE)
        return;
    for (Op op = OP_ABS; op <= OP_REVERSE && width > 1; op++)
        if (ops & NODE(op) && (op != OP_BSWAP || width % 16 == 0))
            consider(bank, op, width, term, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        add_binary(bank, ops, term, first->items[i]);
    for (size_t i = 0; i < constants->count; i++)
        add_binary(bank, ops, term, constants->items[i]);
}

static void add_width(Search *search, unsigned width) {
    for (unsigned i = 0; i < search->width_count; i++)
        if (search->widths[i] == width)
            return;
    if (search->width_count < COUNT_OF(search->widths))
        search->widths[search->width_count++] = (uint8_t)width;
}

static void load_lanes(Search *search) {
    const Expr *expr = search->expr;
    for (unsigned i = 0; i < expr->count; i++) {
        const Node *node = &expr->nodes[i];
        for (unsigned lane = 0; node->op == OP_INPUT && lane < LANES; lane++)
            search->lanes[i][lane] = search->samples->items[lane].inputs[node->value];
        lanes_run(expr, i, search->lanes);
    }
}

static void add_first_terms(Bank *bank) {
    Search *search = &bank->search;
    const Expr *expr = search->expr;
    Terms existing = {0};
    FOR_EACH_ITEM (i, bank->usable) {
        Nodes kept = search->cones[i] & ~expr->alive;
        Term term = {expr->nodes[i], .lanes = search->lanes[i], .kept = kept,
                     nodes_cost(search, kept), .existing = (uint8_t)i};
        if (term.node.op == OP_CONST || search->cones[i] & NODE(expr->source) ||
            !memchr(search->widths, term.node.width, search->width_count))
            continue;
        const Term *stored = store(bank, &term, &search->all[term.node.width]);
        VEC_PUSH(existing, stored);
        if (map_get(&bank->seen, lanes_key(stored)) > term.cost)
            map_put(&bank->seen, lanes_key(stored), term.cost);
    }
    for (size_t i = 0; i < existing.count; i++)
        add_casts(bank, existing.items[i]);
    free(existing.items);
    for (unsigned i = 0; i < search->width_count; i++) {
        Terms *all = &search->all[search->widths[i]];
        sort_by_cost(all, search->limit);
        for (size_t j = 0; j < all->count; j++)
            VEC_PUSH(search->first[search->widths[i]], all->items[j]);
    }
}

static void add_second_terms(Bank *bank) {
    Search *search = &bank->search;
    uint64_t ops = useful_ops(search);
    for (unsigned i = 0; i < search->width_count; i++)
        if (search->widths[i] != WIDTH_OPAQUE)
            add_constants(bank, search->widths[i]);
    /* The cheapest of every width come first, in case there is no room for all. */
    for (size_t rank = 0, any = 1; any && !search_is_spent(search); rank++) {
        any = 0;
        for (unsigned i = 0; i < search->width_count; i++)
            if (rank < search->first[search->widths[i]].count && ++any)
                expand(bank, ops, search->first[search->widths[i]].items[rank], rank);
    }
    for (size_t i = search->first[1].count, count = search->all[1].count; i < count; i++)
        add_casts(bank, search->all[1].items[i]);
    for (unsigned i = 0; i < search->width_count; i++)
        sort_by_cost(&search->all[search->widths[i]], search->limit);
}

static void finish_kept_terms(Search *search) {
    for (unsigned i = 0; i < search->width_count; i++) {
        const Terms *all = &search->all[search->widths[i]];
        for (size_t j = 0; j < all->count && !search_is_spent(search); j++)
            finish(search, all->items[j], true);
    }
    for (unsigned i = 0; i < search->hole_count; i++)
        finish_with_choice(search, &search->holes[i]);
}

static void try_third_terms(Bank *bank) {
    Search *search = &bank->search;
    uint64_t ops = useful_ops(search);
    bank->streaming = true;
    for (size_t rank = 0, any = 1; any && !search_is_spent(search); rank++) {
        any = 0;
        for (unsigned i = 0; i < search->width_count; i++) {
            unsigned width = search->widths[i];
            if (rank >= search->all[width].count)
                continue;
            any = 1;
            const Term *term = search->all[width].items[rank];
            Terms cheaper = {search->all[width].items, .count = rank < PAIRED_TERMS ? rank : 0};
            for (unsigned j = 0; j < search->hole_count; j++)
                if (search->holes[j].node == search->expr->source)
                    finish_with_terms(search, &search->holes[j], term, &cheaper);
            if (term->cost < search->limit) {
                add_casts(bank, term);
                expand(bank, ops, term, search->first[width].count);
            }
        }
        /* The lanes are too weak, and would let ever more through. */
        if (search->miss_count == MAX_MISSES)
            break;
    }
}

static void clear(Bank *bank) {
    Search *search = &bank->search;
    for (unsigned i = 0; i < search->width_count; i++) {
        unsigned width = search->widths[i];
        Terms *lists[] = {&search->constants[width], &search->first[width], &search->all[width]};
        for (size_t j = 0; j < COUNT_OF(lists); j++) {
            free(lists[j]->items);
            *lists[j] = (Terms){0};
        }
    }
    pool_destroy(&bank->pool);
    free(bank->seen.slots);
    bank->pool = (Pool){0};
    bank->seen = (Map){0};
    bank->stored = search->miss_count = 0;
    bank->streaming = false;
}

/* With `may_stop`, gives up early if the lanes prove too weak. */
static void enumerate(Bank *bank, bool may_stop) {
    Search *search = &bank->search;
    search->shape = SHAPE_SMALL;
    load_lanes(search);
    holes_find(search);
    add_first_terms(bank);
    finish_kept_terms(search);
    if (search->question->shape == SHAPE_SMALL || (may_stop && search->miss_count))
        return;
    search->shape = SHAPE_MEDIUM;
    add_second_terms(bank);
    finish_kept_terms(search);
    if (search->question->shape == SHAPE_MEDIUM || (may_stop && search->miss_count > 1))
        return;
    search->miss_count = 0;
    search->shape = SHAPE_LARGE;
    try_third_terms(bank);
}

void search_run(const Expr *expr, Nodes usable, Samples *samples, const Question *question,
                Answer *answer) {
    Bank *bank = mem_alloc(1, sizeof(Bank));
    Search *search = &bank->search;
    bank->usable = usable;
    search->expr = expr;
    search->samples = samples;
    search->question = question;
    search->answer = answer;
    int limit = (int)expr_cost(expr, question->goal, expr->source) + question->slack;
    search->limit = limit > 0 ? (unsigned)limit : 0;
    answer->count = 0;
    answer->effort = 0;
    for (unsigned i = 0; i < expr->count; i++) {
        search->node_costs[i] = expr_node_cost(expr, question->goal, i);
        search->cones[i] = expr_cone(expr, NODE(i));
    }
    add_width(search, 1);
    for (unsigned i = expr->count; i-- > 0;)
        if (search->cones[expr->source] & NODE(i))
            add_width(search, expr->nodes[i].width);
    /* Operations of 32 bits are the shortest. */
    if (memchr(search->widths, 64, search->width_count))
        add_width(search, 32);

    unsigned most = question->shape == SHAPE_LARGE ? 3 * MAX_RESTARTS : MAX_RESTARTS;
    for (unsigned restarts = 0, missed = 1; missed && restarts <= most && !search_is_spent(search);
         restarts++) {
        enumerate(bank, restarts + 2 < most);
        missed = search->miss_count;
        for (unsigned i = 0; i < missed; i++)
            samples_promote(samples, expr, search->misses[i]);
        clear(bank);
    }
    free(bank);
}
