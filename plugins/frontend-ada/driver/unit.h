/* One compiled Ada unit: the plugin's dump, with pointers in place of its numbers. */
#ifndef MTLC_ADA_UNIT_H
#define MTLC_ADA_UNIT_H

#include "base.h"
#include "dump.h"

/* A DumpNode; dump.h says what each kind holds. What is absent is NULL. */
typedef struct Node {
    DumpKind kind;
    unsigned flags, line, column, align, count;
    struct Node *type, **operands;
    const char *name, *file;
    int64_t value, size;
    /* For the lowering: its LLVM counterpart, its debug record or other note, and its uses. */
    void *lowered, *described;
    int reads;
} Node;

#define FOR_EACH_ITEM(item, list)                                                                  \
    for (Node * *(item) = (list)->operands; (item) < (list)->operands + (list)->count; (item)++)

typedef enum {
    ROLE_USER,
    ROLE_BINDER,  /* what gnatbind wrote: main, adainit and adafinal */
    ROLE_RUNTIME, /* a part of libgnat, compiled for a verifier */
} Role;

typedef struct {
    Role role;
    const char *source; /* its path */
    Buffer file;
    Node *nodes, **operands;
    size_t count;
} Unit;

typedef VEC(Unit *) Units;

/* False, with errno set, if the file cannot be read or is cut short. Unload it either way. */
bool unit_load(Unit *unit, const char *path);
void unit_unload(Unit *unit);

/* The NODE_UNIT, whose operands are the definitions. */
static inline const Node *unit_root(const Unit *unit) {
    return &unit->nodes[1];
}

static inline bool node_has(const Node *node, unsigned flags) {
    return (node->flags & flags) != 0;
}

/* Of a declaration that IS_STATIC. GCC marks with a star the names that it must not decorate. */
static inline const char *node_symbol(const Node *declaration) {
    const char *name = declaration->operands[0]->name;
    return name + (*name == '*');
}

#endif
