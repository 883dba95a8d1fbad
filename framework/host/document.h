/* A YAML file as a tree whose nodes know their place. */
#ifndef MTLC_DOCUMENT_H
#define MTLC_DOCUMENT_H

#include "diag.h"

#define DOCUMENT_MAX_BYTES (4 << 20)
#define DOCUMENT_MAX_DEPTH 32

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

/* Aliases share nodes, so the tree is no larger than its file. A key with no value is empty text.
 */
typedef struct Node {
    NodeKind kind;
    Location where;
    const char *text;
    const struct Node **items; /* a list's items, or a map's values */
    const struct Node **keys;  /* a map's keys: all text, all different */
    size_t count;
} Node;

/* NULL after an error. `from` is the place that named the file. */
const Node *document_read(Pool *pool, const char *path, Location from);

const Node *node_create_text(Pool *pool, const char *text, Location where);
/* `node` may be NULL. */
bool node_is_empty(const Node *node);
/* Reports a node of another kind, calling it `what`. */
bool node_expect(const Node *node, NodeKind kind, const char *what);
/* A map's value, or NULL. `map` may be NULL. */
const Node *node_get(const Node *map, const char *key);
/* A list's items, or a text as a list of one, or of none if it is empty. Ends with NULL. */
const char **node_texts(Pool *pool, const Node *node);

#endif
