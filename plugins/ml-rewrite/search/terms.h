/* What the parts of the search share.
 *
 * Terms are built from the bottom up, and only one is kept of those that agree in every lane. A
 * hole is a place in the source that a term could fill. The last operation between a term and a
 * hole is never enumerated: it is matched, and its constant is solved for. */
#ifndef MTLC_REWRITE_TERMS_H
#define MTLC_REWRITE_TERMS_H

#include "search.h"

#define MAX_HOLES 96
#define MAX_MISSES 6

typedef struct Term {
    Node node; /* without operands */
    const struct Term *args[3];
    const uint64_t *lanes; /* NULL in one that is only offered */
    Nodes kept;            /* the nodes that it saves from dying */
    unsigned cost;         /* of those too */
    uint8_t existing;      /* the node that it is, or NO_NODE */
} Term;

typedef struct {
    Lanes want, care; /* only the bits in `care` matter, and `want` has no others */
    uint64_t cared;   /* the lanes in which any do */
    uint64_t truth;   /* with one bit: the lanes in which it is set */
    uint8_t width;
    uint8_t cast;  /* between the term and its place, or OP_INPUT */
    uint8_t node;  /* what it replaces */
    uint8_t user;  /* in this node alone, or with NO_NODE in all */
    unsigned cost; /* of what stays around it */
    Nodes kept;
} Hole;

typedef VEC(const Term *) Terms;

typedef struct {
    const Expr *expr;
    Samples *samples;
    const Question *question;
    Answer *answer;
    Shape shape;    /* how far it has come */
    unsigned limit; /* a candidate must cost less */
    unsigned node_costs[MAX_NODES];
    Nodes cones[MAX_NODES];
    Lanes lanes[MAX_NODES];
    Hole holes[MAX_HOLES];
    unsigned hole_count;
    /* Samples that told a candidate from the source, though no lane did. */
    Sample misses[MAX_MISSES];
    unsigned miss_count;
    /* By width. `first` terms exist already, or are casts of those; `all` includes them. */
    Terms constants[WIDTH_OPAQUE + 1], first[WIDTH_OPAQUE + 1], all[WIDTH_OPAQUE + 1];
    uint8_t widths[8];
    unsigned width_count;
} Search;

static inline unsigned nodes_cost(const Search *search, Nodes nodes) {
    unsigned cost = 0;
    FOR_EACH_ITEM (i, nodes)
        cost += search->node_costs[i];
    return cost;
}

/* The least that a candidate with this term in this hole can cost. */
static inline unsigned cost_in_hole(const Search *search, const Hole *hole, const Term *term) {
    return hole->cost + term->cost - nodes_cost(search, hole->kept & term->kept);
}

static inline bool search_is_spent(const Search *search) {
    return search->answer->effort > search->question->effort;
}

Term term_constant(unsigned width, uint64_t value);
/* Without lanes. Missing operands are NULL. */
Term term_make(const Search *search, Op op, unsigned width, const Term *a, const Term *b,
               const Term *c);

/* holes.c */
void holes_find(Search *search);
/* Tries the term in the hole on every sample, and keeps the candidate if it passes. */
void hole_offer(Search *search, const Hole *hole, const Term *term);

/* finish.c. Each offers what fits the hole: the term itself; */
void finish_as_is(Search *search, const Hole *hole, const Term *term);
/* the term and a constant; */
void finish_with_constant(Search *search, const Hole *hole, const Term *term);
/* the term and one of the `others`, which are sorted by cost; */
void finish_with_terms(Search *search, const Hole *hole, const Term *term, const Terms *others);
/* a constant, or a choice between terms or constants. */
void finish_with_choice(Search *search, const Hole *hole);

#endif
