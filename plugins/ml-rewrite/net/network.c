/* Inference. Each output is summed in one fixed order and with no fused operation, so vectors of
 * any width give the very same bits. */
#include "network.h"

#include "weights.h"

#include <string.h>

#define WIDTH 32
#define ROUNDS 3
/* An instruction hears from itself, from each operand, and from the mean of its users. */
#define SOURCES (OPERAND_EDGES + 2)
#define LEAST_SEARCH_GAIN 0.5F

enum { OUT_GAIN, OUT_SHARE, OUT_CHANCE, OUT_EFFORT, OUT_SHAPES };

typedef float Row __attribute__((vector_size(WIDTH * sizeof(float)), aligned(sizeof(float))));

struct Network {
    Weights *weights;
    const Row *node_table, *proposal_table;
    /* A matrix has a row for each of its inputs, and its bias as the last. */
    const Row *rounds[ROUNDS], *head, *hidden, *output;
};

Network *network_read(Pool *pool, const char *path, const char **why) {
    Network *network = mem_alloc(1, sizeof(Network));
    const struct {
        const char *name;
        size_t rows;
        const Row **place;
    } tensors[] = {
        {"node_table", NODE_ROWS, &network->node_table},
        {"proposal_table", PROPOSAL_ROWS, &network->proposal_table},
        {"round0", SOURCES * WIDTH + 1, &network->rounds[0]},
        {"round1", SOURCES * WIDTH + 1, &network->rounds[1]},
        {"round2", SOURCES * WIDTH + 1, &network->rounds[2]},
        {"head", 2 * WIDTH + 1, &network->head},
        {"hidden", WIDTH + 1, &network->hidden},
        {"output", WIDTH + 1, &network->output},
    };
    network->weights = weights_read(pool, path, "ml-rewrite", NETWORK_VERSION, why);
    for (size_t i = 0; !*why && i < COUNT_OF(tensors); i++)
        *tensors[i].place = (const Row *)weights_tensor(pool, network->weights, tensors[i].name,
                                                        tensors[i].rows, WIDTH, why);
    if (!*why)
        return network;
    network_destroy(network);
    return NULL;
}

void network_destroy(Network *network) {
    if (network)
        weights_destroy(network->weights);
    free(network);
}

/* Adds the product of a vector and the matrix that starts at `rows`. */
__attribute__((always_inline)) static inline void add_product(Row *sum, const Row *vector,
                                                              const Row *rows) {
    const float *numbers = (const float *)vector;
    Row even = *sum, odd = {0};
    for (unsigned i = 0; i < WIDTH; i += 2) {
        even += numbers[i] * rows[i];
        odd += numbers[i + 1] * rows[i + 1];
    }
    *sum = even + odd;
}

__attribute__((always_inline)) static inline void rectify(Row *row) {
    float *numbers = (float *)row;
    for (unsigned i = 0; i < WIDTH; i++)
        numbers[i] = numbers[i] > 0 ? numbers[i] : 0;
}

VECTORIZED static void run_round(const Row *matrix, const NodeFeatures *nodes, size_t count,
                                 const Row *before, Row *after, float *users) {
    memset(after, 0, count * sizeof(Row));
    memset(users, 0, count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        for (unsigned j = 0; j < OPERAND_EDGES; j++) {
            if (nodes[i].operands[j] >= 0) {
                after[nodes[i].operands[j]] += before[i];
                users[nodes[i].operands[j]]++;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        Row sum = matrix[SOURCES * WIDTH];
        add_product(&sum, &before[i], matrix);
        for (unsigned j = 0; j < OPERAND_EDGES; j++)
            if (nodes[i].operands[j] >= 0)
                add_product(&sum, &before[nodes[i].operands[j]], matrix + (j + 1) * WIDTH);
        if (users[i] > 0) {
            after[i] *= 1 / users[i];
            add_product(&sum, &after[i], matrix + (SOURCES - 1) * WIDTH);
        }
        rectify(&sum);
        after[i] = before[i] + sum;
    }
}

VECTORIZED static void look_up(const Row *table, const uint16_t *rows, size_t count, Row *sum) {
    for (size_t i = 0; i < count; i++)
        *sum += table[rows[i]];
}

/* `row` comes in as what the tables and the whole function add to the first layer. */
VECTORIZED static void run_head(const Network *network, const Row *anchor, Row *row) {
    Row hidden = network->hidden[WIDTH];
    add_product(row, anchor, network->head);
    rectify(row);
    add_product(&hidden, row, network->hidden);
    rectify(&hidden);
    *row = network->output[WIDTH];
    add_product(row, &hidden, network->output);
}

/* NaN becomes `low`. */
static float clamp(float value, float low, float high) {
    return value > high ? high : value > low ? value : low;
}

/* Near enough, and unlike the library's the same on every machine. */
static float exponential(float power) {
    enum { SQUARINGS = 10 };
    float result = 1 + clamp(power, -20, 20) / (1 << SQUARINGS);
    for (int i = 0; i < SQUARINGS; i++)
        result *= result;
    return result;
}

static void read_outputs(const float *out, Proposal *proposal) {
    enum { NANOSECONDS_PER_UNIT = 1000000, MOST_BYTES = 1000000 };
    proposal->gain =
        clamp(out[OUT_GAIN] + out[OUT_SHARE] * (float)proposal->estimate, -MOST_BYTES, MOST_BYTES);
    if (proposal->kind != KIND_SEARCH)
        return;
    proposal->gain =
        clamp(proposal->gain, LEAST_SEARCH_GAIN, MOST_BYTES) / (1 + exponential(-out[OUT_CHANCE]));
    proposal->effort = exponential(out[OUT_EFFORT]) * NANOSECONDS_PER_UNIT;
    /* The smallest shape that is likely enough to hold what there is to find. */
    const float likely_enough = 0.65F;
    float odds[SHAPE_COUNT], total = 0, sum = 0;
    for (Shape shape = SHAPE_SMALL; shape < SHAPE_COUNT; shape++)
        total += odds[shape] = exponential(out[OUT_SHAPES + shape]);
    proposal->shape = SHAPE_SMALL;
    while (proposal->shape < SHAPE_LARGE && (sum += odds[proposal->shape]) < likely_enough * total)
        proposal->shape++;
}

void network_judge(const Network *network, Proposals *proposals) {
    const Graph *graph = proposals->graph;
    size_t count = graph->nodes.count;
    if (!proposals->all.count)
        return;
    Features features = features_of_graph(graph);
    Row *rows = mem_alloc(2 * count, sizeof(Row)), *states = rows, *spare = rows + count;
    float *users = mem_alloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        look_up(network->node_table, features.nodes[i].rows, NODE_FEATURES, &states[i]);
    for (unsigned round = 0; round < ROUNDS; round++) {
        Row *before = states;
        run_round(network->rounds[round], features.nodes, count, before, spare, users);
        states = spare;
        spare = before;
    }
    Row mean = {0}, whole = network->head[2 * WIDTH];
    for (size_t i = 0; i < count; i++)
        mean += states[i];
    mean /= (float)count;
    add_product(&whole, &mean, network->head + WIDTH);

    for (size_t i = 0; i < proposals->all.count; i++) {
        Proposal *proposal = &proposals->all.items[i];
        uint16_t picked[PROPOSAL_FEATURES];
        Row row = whole;
        features_of_proposal(graph, &features, proposal, picked);
        look_up(network->proposal_table, picked, PROPOSAL_FEATURES, &row);
        run_head(network, &states[map_get(&graph->numbers, proposal->anchor)], &row);
        read_outputs((const float *)&row, proposal);
    }
    free(users);
    free(rows);
    free(features.nodes);
}
