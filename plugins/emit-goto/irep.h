/* Ireps, CBMC's one kind of tree node, and their JSON. Nodes are constant once made, may be shared,
 * and last until ireps_recycle unless they are kept. */
#ifndef MTLC_EMIT_GOTO_IREP_H
#define MTLC_EMIT_GOTO_IREP_H

#include "base.h"
#include "shapes.h"

#include <mtlc/stage.h>

typedef enum {
#define X(name, ...) IREP_##name,
    SHAPES(X)
#undef X
} Shape;

#define MAX_FIELDS 5

typedef const struct Irep Irep;
struct Irep {
    Shape shape;
    uint32_t count;   /* of operands */
    uint32_t weight;  /* how many nodes it has; saturates */
    uint32_t bits;    /* of a scalar type */
    bool has_effects; /* it or an operand is an EFFECT */
    bool is_kept;
    Irep *type, *location;
    MtlcBytes json; /* if it is already written out */
    Irep *parts[];  /* the operands, then one for each of the shape's fields, or NULL */
};

typedef struct {
    Pool pool;
    char *spare;
    size_t spare_size;
} Arena;

/* Start it at {0}. */
typedef struct {
    Arena passing, lasting;
    Map kept; /* from a hash of the JSON to the node */
    Buffer scratch;
    /* Asked for the location of each LOCATED node. It may give NULL. */
    Irep *(*locate)(void *context);
    void *context;
} Ireps;

/* `parts` holds `count` operands, and then up to `field_count` fields. */
struct Irep *irep_make(Ireps *ireps, Shape shape, Irep *type, Irep *const *parts, size_t count,
                       size_t field_count);
/* For a shape with a fixed number of operands: the operands, and then any fields. */
struct Irep *irep_fixed(Ireps *ireps, Shape shape, Irep *type, Irep *const *parts, size_t count);
Irep *irep_text(Ireps *ireps, const char *text);
Irep *irep_decimal(Ireps *ireps, uint64_t number);
/* A copy that lasts to the end, and whose JSON is written once. Equal ireps give the same copy. Its
 * type must be kept already. */
Irep *irep_keep(Ireps *ireps, Irep *irep);
void irep_write(Buffer *out, Irep *irep);
/* Adds `text` as a JSON string. Text that is not UTF-8 gets '?' for each byte beyond ASCII. */
void json_add_text(Buffer *out, const char *text);

void ireps_recycle(Ireps *ireps);
void ireps_destroy(Ireps *ireps);

#endif
