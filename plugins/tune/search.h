/* The search for the choices that tuning.h leaves open.
 *
 * A trial compiles one function in one way and counts its bytes. The model forecasts what each
 * possible trial would gain, the budget goes to those that promise most for their work, and the
 * forecast alone decides what is not tried. Work is counted in instructions compiled, never in
 * time, so the result is the same on every run and for every -j. */
#ifndef MTLC_TUNE_SEARCH_H
#define MTLC_TUNE_SEARCH_H

#include "tuning.h"

/* Costs are bytes of data and unwind tables, plus this many times the bytes of code. */
#define CODE_WEIGHT 4

typedef struct Model Model;

typedef struct {
    const MtlcHost *host;
    Tuning tuning;
    const Model *model; /* NULL to choose at random */
    uint64_t random;
    int64_t budget;          /* the work that is left; it may fall below 0 by a round's overhead */
    Buffer *samples;         /* NULL unless the search is exploring, for training */
    Buffer inlined, recipes; /* the choices, one to a line, as apply-tuning takes them */
} Search;

/* From 0 up to 1. */
float search_random(Search *search);

void search_inlining(Search *search, int64_t budget);
void search_recipes(Search *search);

/* ---- Trials --------------------------------------------------------------------------------- */

#define COST_UNKNOWN INT32_MAX

typedef struct {
    LLVMValueRef function;
    LLVMValueRef callee; /* inlined first, unless it is NULL */
    Recipe recipe;
    size_t work;
    int64_t cost; /* set by trials_run; COST_UNKNOWN if no code came of it */
} Trial;

typedef VEC(Trial) Trials;

size_t work_of(size_t instructions);
/* The module as trials see it. Dispose of it with LLVMDisposeMemoryBuffer. */
LLVMMemoryBufferRef trials_snapshot(LLVMModuleRef ir);
/* Runs them in parallel and takes their work off the budget. No function may be in two trials
 * that have no callee. */
void trials_run(Search *search, LLVMMemoryBufferRef snapshot, Trials *trials);

/* ---- Features ------------------------------------------------------------------------------- */

enum { CODE_FEATURES = 40, CALL_FEATURES = 20 };
enum { INLINE_FEATURES = CODE_FEATURES + CALL_FEATURES };

typedef struct {
    size_t instructions;
    uint64_t stack; /* bytes of fixed allocas */
    bool has_assembly, has_labels;
    float features[CODE_FEATURES];
} Profile;

Profile profile_of(LLVMValueRef function);

/* Some calls of one function. */
typedef struct {
    LLVMValueRef callee;
    const Profile *profile;
    const LLVMValueRef *calls;
    size_t count;
    bool all; /* the function would then be deleted */
    size_t callers, caller_instructions;
    int64_t estimate; /* LLVM's, summed */
} Calls;

void features_of_calls(const Calls *calls, float features[INLINE_FEATURES]);

/* ---- The model ------------------------------------------------------------------------------ */

/* The means of a change's gain where it gains and of its loss where it loses, counting the other
 * cases as 0. Their difference is the mean gain. */
typedef struct {
    float gain, loss;
} Forecast;

/* NULL, with a `why`, if the file is no model for these features and switches. */
Model *model_read(Pool *pool, const char *path, const char **why);
void model_destroy(Model *model);

Forecast model_inline(const Model *model, const Calls *calls);
/* For turning each switch over. */
void model_switches(const Model *model, const Profile *profile, Recipe recipe,
                    Forecast forecasts[MAX_SWITCHES]);

/* Lines for training/tune.py. */
void samples_begin(Buffer *samples);
void samples_add_inline(Buffer *samples, const Calls *calls, int64_t gain);
void samples_add_switch(Buffer *samples, const Profile *profile, Recipe recipe, size_t index,
                        int64_t gain);

/* ---- Results -------------------------------------------------------------------------------- */

/* A pipeline that is `size` with the search's choices written in, or with -Oz if `plain`. */
Buffer saved_pipeline(const Search *search, const char *path, bool plain);

#endif
