/* Test inputs for an expression. Random ones seldom meet the edge of a condition, which is where
 * a wrong constant shows, so inputs on either side of each edge are found by bisection. */
#include "search.h"

#define TRIES_PER_SAMPLE 6
/* The first lanes are plain random numbers, on which a wrong term fails soonest. */
#define PLAIN_LANES 4
#define MAX_EDGES 14
#define EFFORT_PER_NODE 5

typedef struct {
    const Expr *expr;
    Nodes needed;
    uint64_t seed, runs;
    uint64_t constants[MAX_NODES];
    unsigned constant_count;
    Samples *samples;
    Nodes outcomes[MAX_SAMPLES];
} Drawer;

/* SplitMix64. */
static uint64_t next_random(Drawer *drawer) {
    uint64_t bits = drawer->seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

void sample_load(const Sample *sample, const Expr *expr, State *state) {
    state->poison = 0;
    for (unsigned i = 0; i < expr->count; i++)
        if (expr->nodes[i].op == OP_INPUT)
            state->values[i] = sample->inputs[expr->nodes[i].value];
}

static bool is_allowed(const Knowledge *known, unsigned width, uint64_t value) {
    return !(value & known->zeros) && (value & known->ones) == known->ones &&
           ((value - known->low) & width_mask(width)) <= known->span;
}

/* Whether the source has a value. `outcome` gets the way that each choice went. */
static bool run_source(const Expr *expr, Nodes needed, const Sample *sample, uint64_t *result,
                       Nodes *outcome) {
    State state;
    sample_load(sample, expr, &state);
    if (!expr_run(expr, needed, &state) || state.poison & (expr->facts | NODE(expr->source)))
        return false;
    *outcome = 0;
    FOR_EACH_ITEM (i, needed) {
        const Node *node = &expr->nodes[i];
        uint64_t value = state.values[i];
        if ((expr->facts & NODE(i) && !value) ||
            (node->op == OP_INPUT && !is_allowed(&expr->known[node->value], node->width, value)))
            return false;
        if (node->width == 1)
            *outcome |= value << i;
        else if (node->op >= OP_UMIN && node->op <= OP_SMAX)
            *outcome |= (Nodes)(value == state.values[node->args[0]]) << i;
        else if (node->op == OP_USUBSAT || node->op == OP_UADDSAT || i == expr->source)
            *outcome |= (Nodes)(!value || value == width_mask(node->width)) << i;
    }
    *result = state.values[expr->source];
    return true;
}

static Nodes needed_nodes(const Expr *expr) {
    return expr_cone(expr, expr->facts | NODE(expr->source)) |
           expr_inputs(expr, width_mask(expr->count));
}

static void keep(Drawer *drawer, const Sample *sample) {
    Samples *samples = drawer->samples;
    drawer->runs++;
    if (samples->count < MAX_SAMPLES &&
        run_source(drawer->expr, drawer->needed, sample, &samples->results[samples->count],
                   &drawer->outcomes[samples->count]))
        samples->items[samples->count++] = *sample;
}

static uint64_t draw_number(Drawer *drawer, const Sample *sample, unsigned before, unsigned width) {
    uint64_t dice = next_random(drawer), bits = next_random(drawer);
    uint64_t nudge = (dice >> 8) % 4 == 3 ? 0 : (dice >> 8) % 4 - 1;
    uint64_t constant = drawer->constants[(dice >> 16) % drawer->constant_count];
    uint64_t other = before ? sample->inputs[(dice >> 32) % before] : constant;
    uint64_t some_bits = bits & width_mask(1 + (unsigned)(dice >> 48) % width);
    const uint64_t choices[] = {
        bits,
        bits,
        some_bits,
        some_bits,
        -some_bits,
        bits % 9,
        bits % width,
        nudge,
        nudge,
        other + nudge,
        other + nudge,
        other + constant,
        -other + nudge,
        constant + nudge,
        constant + nudge,
        nudge - constant,
        NODE(bits % width) + nudge,
        NODE(width - 1) + nudge,
        bits << (dice >> 48) % width,
        bits & constant,
        bits | constant,
        bits & ~constant,
    };
    return choices[(dice & 0xff) % COUNT_OF(choices)];
}

static void draw_sample(Drawer *drawer, bool plain) {
    const Expr *expr = drawer->expr;
    Sample sample = {0};
    FOR_EACH_ITEM (i, expr_inputs(expr, drawer->needed)) {
        const Node *node = &expr->nodes[i];
        const Knowledge *known = &expr->known[node->value];
        unsigned width = node->width > 64 ? 64 : node->width;
        uint64_t value = plain || node->width == WIDTH_OPAQUE || width == 1
                             ? next_random(drawer)
                             : draw_number(drawer, &sample, (unsigned)node->value, width);
        value &= width_mask(width) & ~known->zeros;
        if (((value - known->low) & width_mask(width)) > known->span)
            value = known->low + value % (known->span + 1);
        sample.inputs[node->value] = (value & width_mask(width) & ~known->zeros) | known->ones;
    }
    keep(drawer, &sample);
}

/* Moves whichever end agrees with `middle` there. False if the source has no value at it. */
static bool narrow(Drawer *drawer, Sample ends[2], const Sample *middle, unsigned choice) {
    uint64_t result = 0;
    Nodes outcome = 0;
    drawer->runs++;
    bool valid = run_source(drawer->expr, drawer->needed, middle, &result, &outcome);
    if (valid)
        ends[outcome >> choice & 1] = *middle;
    return valid;
}

/* From two inputs on which a choice goes different ways, to two such that are neighbours. */
static void find_edge(Drawer *drawer, Sample ends[2], unsigned choice) {
    for (unsigned i = 0; i < drawer->expr->input_count; i++) {
        Sample middle = ends[0];
        middle.inputs[i] = ends[1].inputs[i];
        narrow(drawer, ends, &middle, choice);
    }
    for (unsigned i = 0; i < drawer->expr->input_count; i++) {
        Sample middle;
        do {
            uint64_t a = ends[0].inputs[i], b = ends[1].inputs[i];
            middle = ends[0];
            middle.inputs[i] = (a & b) + ((a ^ b) >> 1);
            if (middle.inputs[i] == a || middle.inputs[i] == b)
                break;
        } while (narrow(drawer, ends, &middle, choice));
    }
    keep(drawer, &ends[0]);
    keep(drawer, &ends[1]);
}

static void move_sample(Drawer *drawer, unsigned from, unsigned to) {
    Samples *samples = drawer->samples;
    Sample sample = samples->items[from];
    uint64_t result = samples->results[from];
    Nodes outcome = drawer->outcomes[from];
    samples->items[from] = samples->items[to];
    samples->results[from] = samples->results[to];
    drawer->outcomes[from] = drawer->outcomes[to];
    samples->items[to] = sample;
    samples->results[to] = result;
    drawer->outcomes[to] = outcome;
}

static void add_edges(Drawer *drawer) {
    Samples *samples = drawer->samples;
    unsigned drawn = samples->count, edges = 0;
    for (unsigned turn = 0; turn < 3; turn++) {
        for (unsigned choice = drawer->expr->count; choice-- > 0 && edges < MAX_EDGES;) {
            if (!op_info[drawer->expr->nodes[choice].op].arity ||
                (turn && choice != drawer->expr->source))
                continue;
            unsigned a = (unsigned)(next_random(drawer) % drawn), b = a;
            do
                b = (b + 1) % drawn;
            while (b != a && !((drawer->outcomes[a] ^ drawer->outcomes[b]) & NODE(choice)));
            if (b == a)
                continue;
            bool swap = drawer->outcomes[a] & NODE(choice);
            Sample ends[2] = {samples->items[swap ? b : a], samples->items[swap ? a : b]};
            find_edge(drawer, ends, choice);
            edges++;
        }
    }
}

/* After the plain lanes come inputs on which the choices go a new way, and then the edges. */
static void choose_lanes(Drawer *drawer, unsigned drawn) {
    Samples *samples = drawer->samples;
    unsigned lane = PLAIN_LANES;
    for (unsigned i = lane; i < drawn && lane < LANES / 3; i++) {
        unsigned same = 0;
        while (same < lane && drawer->outcomes[same] != drawer->outcomes[i])
            same++;
        if (same == lane)
            move_sample(drawer, i, lane++);
    }
    for (unsigned i = drawn; i < samples->count && lane < LANES; i++)
        move_sample(drawer, i, lane++);
}

static bool draw(Samples *samples, const Expr *expr, Nodes needed, uint64_t seed, unsigned wanted,
                 uint64_t *effort) {
    Drawer drawer = {expr, needed, seed, .constant_count = 1, .samples = samples};
    for (unsigned i = 0; i < expr->count; i++)
        if (expr->nodes[i].op == OP_CONST)
            drawer.constants[drawer.constant_count++] =
                (uint64_t)as_signed(expr->nodes[i].value, expr->nodes[i].width);
    samples->count = samples->promoted = 0;
    for (unsigned try = 0; samples->count < wanted && try < wanted * TRIES_PER_SAMPLE; try++)
        draw_sample(&drawer, samples->count < PLAIN_LANES && try < 4 * PLAIN_LANES);
    unsigned drawn = samples->count;
    if (drawn) {
        add_edges(&drawer);
        choose_lanes(&drawer, drawn);
        for (unsigned i = 0; samples->count < LANES; i++)
            keep(&drawer, &samples->items[i]);
    }
    *effort += drawer.runs * expr->count * EFFORT_PER_NODE;
    return drawn;
}

bool samples_draw(Samples *samples, const Expr *expr, unsigned wanted, uint64_t *effort) {
    return draw(samples, expr, needed_nodes(expr), 0, wanted, effort);
}

bool samples_find_difference(const Expr *expr, Sample *witness, uint64_t *effort) {
    enum { TURNS = 3 };
    Samples *samples = mem_alloc(1, sizeof(Samples));
    Nodes target = expr_cone(expr, NODE(expr->target));
    bool differs = false;
    for (uint64_t turn = 1; turn <= TURNS && !differs; turn++) {
        draw(samples, expr, needed_nodes(expr) | target, turn, MAX_SAMPLES - LANES, effort);
        for (unsigned i = 0; i < samples->count && !differs; i++) {
            State state;
            *witness = samples->items[i];
            sample_load(witness, expr, &state);
            differs = !expr_run(expr, target, &state) ||
                      state.values[expr->target] != samples->results[i];
        }
    }
    free(samples);
    return differs;
}

bool samples_promote(Samples *samples, const Expr *expr, Sample sample) {
    uint64_t result = 0;
    Nodes outcome = 0;
    if (!run_source(expr, needed_nodes(expr), &sample, &result, &outcome))
        return false;
    unsigned lane = LANES - 1 - samples->promoted++ % (LANES / 2);
    if (samples->count < MAX_SAMPLES) {
        samples->items[samples->count] = samples->items[lane];
        samples->results[samples->count++] = samples->results[lane];
    }
    samples->items[lane] = sample;
    samples->results[lane] = result;
    return true;
}
