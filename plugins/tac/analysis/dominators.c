/* Lengauer and Tarjan's algorithm, with path compression. It works on the blocks' numbers in a
 * depth-first walk, and keeps its own stacks, since a path may be as long as the program. */
#include "flow.h"

typedef struct {
    uint32_t block, parent;
    uint32_t semi, dominator;
    uint32_t ancestor, best;      /* in the forest of the nodes done so far */
    uint32_t bucket, bucket_next; /* the nodes whose semidominator this one is */
} Node;

typedef VEC(Node) Nodes;

static Nodes walk_depth_first(const Flow *flow, uint32_t *number_of) {
    Nodes nodes = {0};
    VEC(Node) pending = {0};
    VEC_PUSH(pending, (Node){.block = flow->start, .parent = NONE});
    while (pending.count) {
        Node node = pending.items[--pending.count];
        if (node.block == NONE || number_of[node.block] != NONE)
            continue;
        number_of[node.block] = node.semi = node.best = (uint32_t)nodes.count;
        node.ancestor = node.bucket = NONE;
        VEC_PUSH(nodes, node);
        for (Exit exit = EXIT_COUNT; exit-- > 0;)
            VEC_PUSH(pending,
                     (Node){flow->blocks[node.block].successors[exit], .parent = node.semi});
    }
    free(pending.items);
    return nodes;
}

/* The node with the least semidominator on the way up from `from` to its root in the forest. */
static uint32_t best_above(Node *nodes, uint32_t from, Numbers *path) {
    for (uint32_t at = from;
         nodes[at].ancestor != NONE && nodes[nodes[at].ancestor].ancestor != NONE;
         at = nodes[at].ancestor)
        VEC_PUSH(*path, at);
    while (path->count) {
        Node *node = &nodes[path->items[--path->count]];
        const Node *above = &nodes[node->ancestor];
        if (nodes[above->best].semi < nodes[node->best].semi)
            node->best = above->best;
        node->ancestor = above->ancestor;
    }
    return nodes[from].best;
}

uint32_t *flow_find_dominators(const Flow *flow) {
    uint32_t *number_of = numbers_create(flow->start + 1);
    Nodes walk = walk_depth_first(flow, number_of);
    Node *nodes = walk.items;
    Numbers path = {0};
    for (size_t i = walk.count; i-- > 1;) {
        Node *node = &nodes[i], *parent = &nodes[node->parent];
        FOR_EACH_LISTED (edge, &flow->entries, node->block) {
            uint32_t from = number_of[edge_source(*edge)];
            uint32_t semi = from == NONE ? NONE : nodes[best_above(nodes, from, &path)].semi;
            node->semi = semi < node->semi ? semi : node->semi;
        }
        node->bucket_next = nodes[node->semi].bucket;
        nodes[node->semi].bucket = (uint32_t)i;
        node->ancestor = node->parent;
        for (; parent->bucket != NONE; parent->bucket = nodes[parent->bucket].bucket_next) {
            Node *waiting = &nodes[parent->bucket];
            uint32_t best = best_above(nodes, parent->bucket, &path);
            waiting->dominator = nodes[best].semi < waiting->semi ? best : node->parent;
        }
    }

    uint32_t *dominators = numbers_create(flow->start + 1);
    for (size_t i = 1; i < walk.count; i++) {
        if (nodes[i].dominator != nodes[i].semi)
            nodes[i].dominator = nodes[nodes[i].dominator].dominator;
        dominators[nodes[i].block] = nodes[nodes[i].dominator].block;
    }
    free(path.items);
    free(nodes);
    free(number_of);
    return dominators;
}
