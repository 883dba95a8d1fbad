/* Groups the symbols into clusters, and cuts the row of clusters into parts.
 *
 * Where to cut is chosen by hashing names, not by counting from the start. An edit to one function
 * therefore leaves the other cuts where they were, unless it moves a range across the limit. */
#include "graph.h"

#include <string.h>

typedef struct {
    size_t symbol;
    size_t start; /* the weight of all the clusters before it */
    uint64_t hash;
} Cluster;

static bool is_owned(const Symbol *symbol) {
    return symbol->is_defined && !symbol->copied;
}

/* A function with one caller is inlined whatever its size, if it stays private. */
static void join_single_callers(Graph *graph, size_t limit) {
    for (size_t i = 0; i < graph->count; i++) {
        const Symbol *symbol = &graph->symbols[i];
        if (!is_owned(symbol) || !symbol->is_function || symbol->user_count != 1 ||
            symbol->address_taken || !symbol_is_discardable(symbol) ||
            !is_owned(&graph->symbols[symbol->first_user]))
            continue;
        size_t weight = graph->symbols[graph_cluster(graph, i)].cluster_weight +
                        graph->symbols[graph_cluster(graph, symbol->first_user)].cluster_weight;
        if (weight <= limit || symbol->lendable)
            graph_unite(graph, i, symbol->first_user);
    }
}

/* Data goes with its first user, so that what only one part uses stays private. */
static void join_data(Graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        const Symbol *symbol = &graph->symbols[i];
        if (!is_owned(symbol) || symbol->is_function || symbol->tied)
            continue;
        const Symbol *used = symbol;
        for (int steps = 0;
             steps < 8 && used->user_count && graph->symbols[used->first_user].copied; steps++)
            used = &graph->symbols[used->first_user];
        if (used->user_count && is_owned(&graph->symbols[used->first_user]))
            graph_unite(graph, i, used->first_user);
    }
}

/* Clusters `first` up to `end`; `clusters[end]` exists and gives their total weight. */
static void cut(Graph *graph, const Cluster *clusters, size_t first, size_t end, size_t limit) {
    size_t base = clusters[first].start, weight = clusters[end].start - base;
    if (weight <= limit || end - first == 1) {
        for (size_t i = first; i < end; i++)
            graph->symbols[clusters[i].symbol].part = graph->part_count;
        graph->part_count++;
        return;
    }
    /* The least hash in the middle half; failing that, beside the cluster that covers the middle.
     */
    size_t best = end, beside = first + 1;
    for (size_t i = first + 1; i < end; i++) {
        size_t before = clusters[i].start - base;
        if (4 * before >= weight && 4 * before <= 3 * weight &&
            (best == end || clusters[i].hash < clusters[best].hash))
            best = i;
        if (2 * before <= weight)
            beside = i;
    }
    best = best == end ? beside : best;
    cut(graph, clusters, first, best, limit);
    cut(graph, clusters, best, end, limit);
}

void graph_partition(Graph *graph, size_t limit) {
    for (size_t i = 0; i < graph->count; i++)
        if (is_owned(&graph->symbols[i]))
            graph->symbols[graph_cluster(graph, i)].cluster_weight += graph->symbols[i].copy_weight;
    join_single_callers(graph, limit);
    join_data(graph);

    VEC(Cluster) clusters = {0};
    size_t total = 0;
    for (size_t i = 0; i < graph->count; i++) {
        const Symbol *symbol = &graph->symbols[i];
        if (symbol->cluster != i || !symbol->cluster_weight)
            continue;
        const char *name = ir_name(symbol->value);
        VEC_PUSH(clusters, (Cluster){i, total, hash_bytes(0, name, strlen(name))});
        total += symbol->cluster_weight;
    }
    VEC_PUSH(clusters, (Cluster){.start = total});
    cut(graph, clusters.items, 0, clusters.count - 1, limit);
    for (size_t i = 0; i < graph->count; i++)
        graph->symbols[i].part = graph->symbols[graph_cluster(graph, i)].part;
    free(clusters.items);
}
