/* Terms as statements about whole numbers, for solver.c. */
#ifndef MTLC_VERIFY_NUMBERS_H
#define MTLC_VERIFY_NUMBERS_H

#include "term.h"

#include <z3.h>

typedef struct Numbers Numbers;

Numbers *numbers_create(Z3_context z3, bool prefers_signed);
void numbers_destroy(Numbers *numbers);
/* Asserts a formula that can hold if the truth value can. The converse need not be so. */
void numbers_assert(Numbers *numbers, Z3_solver engine, Term truth);
typedef void ValueVisitor(void *context, Term leaf, Word value);
/* Offers the model's value for each input and choice. */
void numbers_each_value(const Numbers *numbers, Z3_model model, ValueVisitor *visit, void *context);
/* The value of a numeral or truth value, and 0 for anything else. */
Word numeral_value(Z3_context z3, Z3_ast numeral);

#endif
