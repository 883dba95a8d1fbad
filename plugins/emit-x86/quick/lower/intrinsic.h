/* The rows that say how each intrinsic is lowered. */
#ifndef MTLC_QUICK_INTRINSIC_H
#define MTLC_QUICK_INTRINSIC_H

#include "lowering.h"

#define MAX_INTRINSIC_ARGUMENTS 4

typedef struct Intrinsic Intrinsic;

typedef struct {
    const Intrinsic *row;
    LLVMValueRef call;
    const Shape *result;
    Value arguments[MAX_INTRINSIC_ARGUMENTS];
    unsigned count;
} Use;

typedef enum {
    TAKES_VALUES,
    TAKES_SCALARS, /* vectors are taken apart for it, unless `packed` has an operation for them */
    TAKES_CALL,    /* it reads what it needs from the call */
} Taking;

struct Intrinsic {
    const char *name;
    Value (*lower)(Lowering *l, const Use *use); /* NULL if there is nothing to do */
    Taking taking;
    int variant; /* for `lower` to tell its rows apart */
    const char *library[4];
    Op packed[2]; /* for lanes of 8 and of 16 bits */
};

/* Each ends with a row without a name. */
extern const Intrinsic integer_intrinsics[], float_intrinsics[], sse_intrinsics[];

/* Lowers a use whose arguments are filled in. */
Value intrinsic_apply(Lowering *l, const Use *use);
/* The row with this name, which must be there. */
const Intrinsic *intrinsic_named(const char *name);

#endif
