/* The way of a module through the steps, and where it is saved on that way. */
#ifndef MTLC_ROUTE_H
#define MTLC_ROUTE_H

#include "run.h"

/* Whether its stage is pure, and did not take that back while it planned. */
bool step_is_pure(const Step *step);

/* The first step from `from` on that takes such a module, or the number of steps. */
size_t route_next(const Run *run, const MtlcForm *form, size_t input, size_t from);
/* Whether a module that leaves this step is saved, and loaded again by the next. The cache can
 * resume only there. The places that could change a result are the same with and without it. */
bool route_saves_after(const Run *run, size_t step, size_t input);

#endif
