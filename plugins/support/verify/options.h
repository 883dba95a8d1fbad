/* The options of a stage that checks functions. */
#ifndef MTLC_VERIFY_OPTIONS_H
#define MTLC_VERIFY_OPTIONS_H

#include "verify.h"

#define VERIFY_SPELL(number) #number
#define VERIFY_OPTION(key, number, most, text)                                                     \
    {.name = (key),                                                                                \
     .type = MTLC_OPTION_INT,                                                                      \
     .fallback = VERIFY_SPELL(number),                                                             \
     .max = (most),                                                                                \
     .help = (text)}

/* Rows for the stage's table of options. */
#define VERIFY_OPTIONS(budget)                                                                     \
    VERIFY_OPTION("budget", budget, INT64_MAX / 4, "Units of solver work for each function."),     \
        VERIFY_OPTION("unroll", VERIFY_UNROLL, 1024, "The most repeats of a loop to prove."),      \
        VERIFY_OPTION("tests", VERIFY_TESTS, 1000000, "Inputs to interpret before solving.")

static inline VerifyOptions verify_options(const MtlcHost *host) {
    return (VerifyOptions){.budget = (uint64_t)host->option_int(host, "budget"),
                           .unroll = (unsigned)host->option_int(host, "unroll"),
                           .tests = (unsigned)host->option_int(host, "tests")};
}

#endif
