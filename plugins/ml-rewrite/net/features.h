/* What the network sees. An instruction or a proposal is a few numbers, each of which picks a row
 * of a learned table. Any change here needs a new NETWORK_VERSION. */
#ifndef MTLC_REWRITE_FEATURES_H
#define MTLC_REWRITE_FEATURES_H

#include "proposal.h"

#define NETWORK_VERSION 1
#define NODE_FEATURES 11
#define NODE_ROWS 384
#define PROPOSAL_FEATURES 8
#define PROPOSAL_ROWS 3072
#define OPERAND_EDGES 3

typedef struct {
    uint16_t rows[NODE_FEATURES];
    int32_t operands[OPERAND_EDGES]; /* the instructions that it reads, or -1 */
} NodeFeatures;

typedef struct {
    NodeFeatures *nodes;
    /* The most values that seem to be alive at once, and across a call. */
    unsigned pressure, call_pressure;
} Features;

/* free() the nodes. */
Features features_of_graph(const Graph *graph);
void features_of_proposal(const Graph *graph, const Features *features, const Proposal *proposal,
                          uint16_t rows[PROPOSAL_FEATURES]);

#endif
