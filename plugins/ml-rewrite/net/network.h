/* The graph network, which says what each proposal is likely to be worth. Its word only orders the
 * work: no weights can make a rewrite wrong. training/rewrite_network.py is its twin. */
#ifndef MTLC_REWRITE_NETWORK_H
#define MTLC_REWRITE_NETWORK_H

#include "features.h"

typedef struct Network Network;

/* NULL after setting `why`. */
Network *network_read(Pool *pool, const char *path, const char **why);
void network_destroy(Network *network);
/* Sets each proposal's gain, effort and shape, to finite numbers. */
void network_judge(const Network *network, Proposals *proposals);

#endif
