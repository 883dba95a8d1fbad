/* Does one LLVM function refine another? docs/validation.md says what is modelled.
 *
 * The functions may be in one module or in two, which then name the same globals alike. They are
 * only read, so many threads may check functions of the same modules at once, provided that nothing
 * changes those modules meanwhile. The same functions and options always give the same result. */
#ifndef MTLC_VERIFY_H
#define MTLC_VERIFY_H

#include <llvm-c/Core.h>
#include <mtlc/stage.h>
#include <stdbool.h>
#include <stdint.h>

/* From the strongest claim for the target to the strongest against it. */
typedef enum {
    VERDICT_PROVEN,  /* for every input */
    VERDICT_BOUNDED, /* for every input on which no loop repeats more than `unroll` times */
    VERDICT_TESTED,  /* only for the interpreter's `tests` inputs */
    VERDICT_UNKNOWN,
    VERDICT_REFUTED, /* the interpreter ran both, and they differed */
    VERDICT_COUNT,
} Verdict;

typedef struct {
    /* Z3's units of work, for all questions about the pair. With 0, only what needs no solver is
     * proven, which makes a quick filter. */
    uint64_t budget;
    /* The most repeats of a loop to prove. Large functions get fewer. */
    unsigned unroll;
    /* Edge and random inputs to interpret before the solver is asked. */
    unsigned tests;
    /* The change drew on no callee's body. Otherwise a difference counts only if it survives
     * running the callees. */
    bool ignore_callees;
    /* The change drew on no other use of a private function or variable. Otherwise a private
     * function is never refuted, since its callers may avoid the difference. */
    bool ignore_callers;
    /* What the solver cannot decide is not put to it again in search of a difference. */
    bool give_up_early;
} VerifyOptions;

#define VERIFY_BUDGET 20000000
#define VERIFY_UNROLL 16
#define VERIFY_TESTS 48

typedef struct {
    Verdict verdict;
    char *reason;         /* one line; "" if proven */
    char *counterexample; /* indented lines with the inputs and both results; "" unless refuted */
    unsigned unroll, tests;
    uint64_t work;      /* of the budget */
    bool needs_context; /* it would be refuted if callers and callees could be ignored */
} VerifyResult;

/* Both must be definitions that pass LLVM's verifier. Needs about 4 MB of stack. */
MTLC_EXPORT VerifyResult verify_pair(LLVMValueRef source, LLVMValueRef target,
                                     const VerifyOptions *options);
/* Only interprets the two, and runs every function that they call: for the unchanged caller of a
 * private function that changed. */
MTLC_EXPORT VerifyResult verify_through_calls(LLVMValueRef source, LLVMValueRef target,
                                              const VerifyOptions *options);
MTLC_EXPORT void verify_result_destroy(VerifyResult *result);

MTLC_EXPORT const char *verdict_name(Verdict verdict);
/* Of a struct, an array or a fixed vector; 0 for any other type. */
MTLC_EXPORT uint64_t verify_element_count(LLVMTypeRef type);
/* How many calls in `function` name a callee. */
MTLC_EXPORT size_t verify_count_calls(LLVMValueRef function, const char *name);
/* Equal for two functions, in any contexts, that differ only in local names and debug information.
 * The constants that a function names are part of it. Also takes a global variable. */
MTLC_EXPORT uint64_t verify_fingerprint(LLVMValueRef global);

/* The same for two constants, in which globals count by name alone. */
MTLC_EXPORT bool verify_constants_match(LLVMValueRef a, LLVMValueRef b);

#endif
