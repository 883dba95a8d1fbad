/* A module as `split` sees it: its globals, what each refers to, and where each goes.
 *
 * Every definition is in exactly one part, its owner, unless it is `copied`. The passes run in the
 * order of the functions below. */
#ifndef MTLC_SPLIT_GRAPH_H
#define MTLC_SPLIT_GRAPH_H

#include "ir.h"

#define NO_SYMBOL SIZE_MAX

typedef struct {
    size_t symbol;
    size_t calls; /* direct calls; 0 if the address is only used */
} Edge;

typedef struct {
    LLVMValueRef value;
    bool is_function, is_defined;
    size_t weight; /* about its number of instructions */
    size_t first_edge, edge_count;
    size_t user_count, first_user;
    bool address_taken;

    /* It shares a part with other symbols for the sake of correctness. */
    bool tied;
    /* It cannot be named from another part, so all its users are tied to it. */
    bool pinned;
    /* Its definition must exist only once, even for inlining. */
    bool unique;
    size_t cluster; /* a union-find parent; a cluster is never cut */
    size_t cluster_weight;

    /* A small function with no owner: each part that uses it gets its own. */
    bool copied;
    size_t copy_weight; /* with all the copies that it brings along */
    /* Other parts may see its definition, to inline or fold it, but refer to the owner's. */
    bool lendable;
    size_t part;
} Symbol;

typedef struct {
    LLVMModuleRef module;
    Symbol *symbols;
    size_t count;
    Map index; /* from value to symbol */
    VEC(Edge) edges;
    size_t asm_symbol; /* one that is tied to the top-level assembly, or NO_SYMBOL */
    size_t total_weight, part_count;
} Graph;

/* The lists that keep symbols from being dropped. Each part gets its own. */
#define USED_LISTS "llvm.used llvm.compiler.used"

/* Finds the edges and the ties. */
void graph_build(Graph *graph, LLVMModuleRef module);
/* Decides which definitions are copied or lent, given the largest weight worth inlining. */
void graph_choose_inlinable(Graph *graph, size_t limit);
/* Assigns parts of at most about `limit` weight. */
void graph_partition(Graph *graph, size_t limit);
/* Promotes what the parts share, and emits them. Leaves the module in ruins. */
void graph_emit_parts(Graph *graph, const MtlcHost *host, const char *name, uint64_t tag);
void graph_destroy(Graph *graph);

size_t graph_cluster(Graph *graph, size_t symbol);
void graph_unite(Graph *graph, size_t a, size_t b);
/* Whether a definition may be dropped when nothing refers to it. */
bool symbol_is_discardable(const Symbol *symbol);

#define FOR_EACH_EDGE(edge, graph, from)                                                           \
    for (const Edge *(edge) = (graph)->edges.items + (from)->first_edge;                           \
         (edge) < (graph)->edges.items + (from)->first_edge + (from)->edge_count; (edge)++)

#endif
