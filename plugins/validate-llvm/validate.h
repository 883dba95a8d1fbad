/* What the validator's files share. */
#ifndef MTLC_VALIDATE_H
#define MTLC_VALIDATE_H

#include "splice.h"
#include "verify.h"

/* A function that a step changed. */
typedef struct {
    LLVMValueRef before, after;
    size_t size;
    bool by_variable; /* only a variable that it names changed */
    VerifyOptions options;
    VerifyResult result;
    const char *caller; /* through which it was refuted, or NULL */
    char *pass;         /* the first guilty one, or NULL */
    char *pair;         /* the text of a file for check-pair, if the guilty pass left one */
} Change;

typedef VEC(Change) Changes;

/* Reports each public variable whose initial value plainly changed, and returns how many. For any
 * other change, adds the functions that name the variable to `users`. */
size_t variables_check(const MtlcHost *host, const MtlcValidation *validation, Map *users);

/* Runs the step again to find the first pass that breaks each refuted function. A pass over one
 * function can also be convicted of a difference that needed more context than the step gave. */
void blame_passes(const MtlcHost *host, MtlcValidation *validation, Changes *changes);
/* Looks for the differences in private functions by running their callers. */
void blame_through_callers(Changes *changes);

/* A module with the two as @src and @tgt, as text to free(). NULL after an error. */
char *splice_pair(const MtlcHost *host, LLVMValueRef before, LLVMValueRef after);
/* Puts the old body of each refuted function back. False, with nothing done, if those bodies would
 * not fit what the step did to the rest of the module. The changes' `after` is stale afterwards. */
bool splice_revert(const MtlcHost *host, const MtlcValidation *validation, const Changes *changes);

#endif
