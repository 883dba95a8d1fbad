/* Puts an expression to the validator. */
#ifndef MTLC_REWRITE_PROVE_H
#define MTLC_REWRITE_PROVE_H

#include "search/search.h"
#include "verify.h"

/* Does the target refine the source, for every input that the facts and the knowledge allow, poison
 * included? Undef is not covered: the caller must freeze what the target reads twice. If it is
 * refuted, `witness` gets the inputs. */
VerifyResult expr_prove(const Expr *expr, uint64_t budget, Sample *witness);

#endif
