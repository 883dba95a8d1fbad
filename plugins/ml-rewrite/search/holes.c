/* The places that a term could fill, and the test of a candidate that fills one. */
#include "terms.h"

#include <string.h>

#define EFFORT_PER_LANES 25
#define EFFORT_PER_OFFER 400
#define EFFORT_PER_RUN 40
/* Holes that are this deep in the source belong to the search for a later root as well. */
#define MAX_INNER_HOLES 24

/* ---- Finding them --------------------------------------------------------------------------- */

static Nodes users_above(const Search *search, uint8_t node) {
    Nodes users = 0;
    FOR_EACH_ITEM (i, search->cones[search->expr->source])
        users |= i != node && search->cones[i] & NODE(node) ? NODE(i) : 0;
    return users;
}

/* The nodes that are made anew around the hole. */
static Nodes rebuilt_nodes(const Search *search, const Hole *hole) {
    return hole->user == NO_NODE ? users_above(search, hole->node)
                                 : users_above(search, hole->user) | NODE(hole->user);
}

static void add_hole(Search *search, Hole *hole) {
    if (search->hole_count == MAX_HOLES || hole->cost >= search->limit)
        return;
    hole->cared = hole->truth = 0;
    for (unsigned i = 0; i < LANES; i++) {
        hole->want[i] &= hole->care[i];
        hole->cared |= (uint64_t)(hole->care[i] != 0) << i;
        hole->truth |= (hole->want[i] & 1) << i;
    }
    search->holes[search->hole_count++] = *hole;
}

/* The hole for a term that reaches this one through a cast. False if none can. */
static bool peel_cast(const Hole *outer, Op cast, unsigned width, Hole *inner) {
    *inner = *outer;
    inner->cast = cast;
    inner->width = (uint8_t)width;
    uint64_t low = width_mask(width), sign = NODE(width - 1);
    for (unsigned i = 0; cast != OP_TRUNC && i < LANES; i++) {
        uint64_t high = cast == OP_ZEXT ? ~low : ~(low >> 1);
        uint64_t want = outer->want[i] & high, care = outer->care[i] & high;
        if (want && (cast == OP_ZEXT || want != care))
            return false;
        inner->want[i] = (outer->want[i] & ~high) | (want ? sign : 0);
        inner->care[i] = (outer->care[i] & ~high) | (care && cast == OP_SEXT ? sign : 0);
    }
    return true;
}

static void add_hole_and_casts(Search *search, Hole *hole) {
    add_hole(search, hole);
    for (unsigned i = 0; hole->width != WIDTH_OPAQUE && i < search->width_count; i++) {
        unsigned width = search->widths[i];
        for (Op cast = OP_ZEXT; cast <= OP_TRUNC; cast++) {
            Hole inner;
            if (width == hole->width || width == WIDTH_OPAQUE ||
                (cast == OP_TRUNC) != (width > hole->width) ||
                !peel_cast(hole, cast, width, &inner))
                continue;
            Node operand = {.width = (uint8_t)width}, node = {.op = cast, .width = hole->width};
            inner.cost += op_cost(search->question->goal, &node, (const Node *[3]){&operand});
            add_hole(search, &inner);
        }
    }
}

/* A bit matters in a lane if flipping it alone changes the result. */
static void find_care(Search *search, Hole *hole, Nodes rebuilt) {
    Expr changed = *search->expr;
    Lanes lanes[MAX_NODES];
    uint8_t spare = changed.count;
    changed.nodes[spare] = changed.nodes[hole->node];
    FOR_EACH_ITEM (i, hole->user == NO_NODE ? rebuilt : NODE(hole->user))
        for (unsigned j = 0; j < op_info[changed.nodes[i].op].arity; j++)
            if (changed.nodes[i].args[j] == hole->node)
                changed.nodes[i].args[j] = spare;
    memcpy(lanes, search->lanes, spare * sizeof(Lanes));
    memset(hole->care, 0, sizeof(hole->care));
    unsigned flips = hole->width == WIDTH_OPAQUE ? 1 : hole->width;
    for (unsigned bit = 0; bit < flips; bit++) {
        uint64_t flip = hole->width == WIDTH_OPAQUE ? ~(uint64_t)0 : NODE(bit);
        for (unsigned i = 0; i < LANES; i++)
            lanes[spare][i] = hole->want[i] ^ flip;
        FOR_EACH_ITEM (i, rebuilt)
            lanes_run(&changed, (unsigned)i, lanes);
        for (unsigned i = 0; i < LANES; i++)
            hole->care[i] |=
                lanes[changed.source][i] != search->lanes[changed.source][i] ? flip : 0;
    }
    search->answer->effort += flips * (2U + __builtin_popcountll(rebuilt)) * EFFORT_PER_LANES;
}

static void add_inner_hole(Search *search, uint8_t node, uint8_t user) {
    const Expr *expr = search->expr;
    Hole hole = {.width = expr->nodes[node].width, .cast = OP_INPUT, .node = node, .user = user};
    Nodes rebuilt = rebuilt_nodes(search, &hole);
    FOR_EACH_ITEM (i, rebuilt) {
        const Node *above = &expr->nodes[i];
        hole.cost += expr_node_cost(expr, search->question->goal, (unsigned)i);
        for (unsigned j = 0; j < op_info[above->op].arity; j++)
            if (!(rebuilt & NODE(above->args[j])) &&
                (above->args[j] != node || (user != NO_NODE && i != user)))
                hole.kept |= search->cones[above->args[j]] & ~expr->alive;
    }
    hole.cost += nodes_cost(search, hole.kept);
    /* What a constant costs is part of its user. */
    if (expr->nodes[node].op == OP_CONST) {
        Expr cheap = *expr;
        cheap.nodes[node].op = OP_INPUT;
        hole.cost += expr_node_cost(&cheap, search->question->goal, user);
        hole.cost -= expr_node_cost(expr, search->question->goal, user);
    }
    if (hole.cost >= search->limit)
        return;
    memcpy(hole.want, search->lanes[node], sizeof(Lanes));
    find_care(search, &hole, rebuilt);
    add_hole_and_casts(search, &hole);
}

void holes_find(Search *search) {
    const Expr *expr = search->expr;
    Hole root = {.width = expr->nodes[expr->source].width,
                 .cast = OP_INPUT,
                 .node = expr->source,
                 .user = NO_NODE};
    for (unsigned i = 0; i < LANES; i++) {
        root.want[i] = search->lanes[expr->source][i];
        root.care[i] = width_mask(root.width);
    }
    search->hole_count = 0;
    add_hole_and_casts(search, &root);

    Nodes seen = 0, repeated = 0;
    unsigned tried = 0;
    for (unsigned user = expr->source + 1U; expr->count < MAX_NODES && user-- > 0;) {
        const Node *node = &expr->nodes[user];
        if (!(search->cones[expr->source] & ~expr->alive & NODE(user)))
            continue;
        if (repeated & NODE(user) && op_info[node->op].arity)
            add_inner_hole(search, (uint8_t)user, NO_NODE);
        for (unsigned j = 0; j < op_info[node->op].arity && tried++ < MAX_INNER_HOLES; j++) {
            repeated |= seen & NODE(node->args[j]);
            seen |= NODE(node->args[j]);
            if (user != expr->source || !op_is_cast(node->op))
                add_inner_hole(search, node->args[j], (uint8_t)user);
        }
    }
}

/* ---- Filling them --------------------------------------------------------------------------- */

static uint8_t add_term(Expr *expr, const Term *term) {
    if (term->existing != NO_NODE)
        return term->existing;
    Node node = term->node;
    for (unsigned i = 0; i < op_info[node.op].arity; i++)
        node.args[i] = add_term(expr, term->args[i]);
    return expr_add(expr, node);
}

static void set_target(const Search *search, const Hole *hole, const Term *term, Expr *expr) {
    uint8_t filling = add_term(expr, term), copies[MAX_NODES];
    if (hole->cast != OP_INPUT)
        filling = expr_add(
            expr,
            (Node){.op = hole->cast, .width = expr->nodes[hole->node].width, .args = {filling}});
    expr->target = filling;
    Nodes rebuilt = rebuilt_nodes(search, hole);
    FOR_EACH_ITEM (i, rebuilt) {
        Node node = expr->nodes[i];
        node.flags = 0;
        for (unsigned j = 0; j < op_info[node.op].arity; j++) {
            if (node.args[j] == hole->node && (hole->user == NO_NODE || hole->user == i))
                node.args[j] = filling;
            else if (rebuilt & NODE(node.args[j]))
                node.args[j] = copies[node.args[j]];
        }
        expr->target = copies[i] = expr_add(expr, node);
    }
}

static void drop_flags(Expr *expr) {
    uint8_t copies[MAX_NODES];
    FOR_EACH_ITEM (i, expr_cone(expr, NODE(expr->target))) {
        Node node = expr->nodes[i];
        node.flags = 0;
        for (unsigned j = 0; j < op_info[node.op].arity; j++)
            node.args[j] = copies[node.args[j]];
        expr->target = copies[i] = expr_add(expr, node);
    }
}

typedef enum { AGREES, DIFFERS, IS_POISON } Outcome;

static Outcome run_on_samples(Search *search, const Expr *expr) {
    const Samples *samples = search->samples;
    Nodes cone = expr_cone(expr, NODE(expr->target));
    for (unsigned i = 0; i < samples->count; i++) {
        State state;
        sample_load(&samples->items[i], expr, &state);
        search->answer->effort += EFFORT_PER_RUN;
        if (!expr_run(expr, cone, &state))
            return DIFFERS;
        if (state.values[expr->target] != samples->results[i]) {
            bool is_new = i >= LANES && search->miss_count < MAX_MISSES;
            for (unsigned j = 0; is_new && j < search->miss_count; j++)
                is_new = memcmp(&search->misses[j], &samples->items[i], sizeof(Sample)) != 0;
            if (is_new)
                search->misses[search->miss_count++] = samples->items[i];
            return DIFFERS;
        }
        if (state.poison & NODE(expr->target))
            return IS_POISON;
    }
    return AGREES;
}

/* Whether the target lets an input's poison through where the source would not. */
static bool spreads_poison(const Search *search, const Expr *expr, unsigned input) {
    Nodes source = search->cones[expr->source], target = expr_cone(expr, NODE(expr->target));
    for (unsigned i = 0; i < LANES; i++) {
        State state;
        sample_load(&search->samples->items[i], expr, &state);
        state.poison = NODE(input);
        if (expr_run(expr, source, &state) && !(state.poison & NODE(expr->source)) &&
            (!expr_run(expr, target, &state) || state.poison & NODE(expr->target)))
            return true;
    }
    return false;
}

static bool is_known(const Search *search, const Expr *expr) {
    uint64_t hash = expr_hash(expr, expr->target);
    for (unsigned i = 0; i < search->answer->count; i++)
        if (expr_hash(&search->answer->candidates[i], search->answer->candidates[i].target) == hash)
            return true;
    return expr_hash(expr, expr->source) == hash;
}

static void keep_candidate(Search *search, const Expr *expr, unsigned cost) {
    Answer *answer = search->answer;
    unsigned at = answer->count < MAX_CANDIDATES ? answer->count++ : MAX_CANDIDATES - 1;
    for (; at && answer->costs[at - 1] > cost; at--) {
        answer->candidates[at] = answer->candidates[at - 1];
        answer->costs[at] = answer->costs[at - 1];
        answer->shapes[at] = answer->shapes[at - 1];
    }
    answer->candidates[at] = *expr;
    answer->costs[at] = cost;
    answer->shapes[at] = search->shape;
    unsigned slack = search->question->slack > 0 ? (unsigned)search->question->slack : 0;
    if (search->limit > cost + slack)
        search->limit = cost + slack;
    if (answer->count == MAX_CANDIDATES && search->limit > answer->costs[MAX_CANDIDATES - 1])
        search->limit = answer->costs[MAX_CANDIDATES - 1];
}

void hole_offer(Search *search, const Hole *hole, const Term *term) {
    if (cost_in_hole(search, hole, term) >= search->limit || search_is_spent(search))
        return;
    search->answer->effort += EFFORT_PER_OFFER;
    Expr expr = *search->expr;
    set_target(search, hole, term, &expr);
    if (expr.target == NO_NODE || expr_cone(&expr, NODE(expr.target)) & NODE(expr.source) ||
        expr_cost(&expr, search->question->goal, expr.target) >= search->limit)
        return;
    Outcome outcome = run_on_samples(search, &expr);
    if (outcome == IS_POISON) {
        drop_flags(&expr);
        outcome = expr.target == NO_NODE ? DIFFERS : run_on_samples(search, &expr);
    }
    if (outcome != AGREES)
        return;
    unsigned cost = expr_cost(&expr, search->question->goal, expr.target);
    if (cost >= search->limit || is_known(search, &expr))
        return;
    FOR_EACH_ITEM (input, expr_inputs(&expr, expr_cone(&expr, NODE(expr.target))) & ~expr.defined)
        expr.frozen |= spreads_poison(search, &expr, (unsigned)input) ? NODE(input) : 0;
    keep_candidate(search, &expr, cost);
}
