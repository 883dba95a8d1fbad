/* The steps by which a module becomes small, and the choices that they leave open. `tune` searches
 * the choices and `apply-tuning` reads them from a pipeline file. Both take these steps in this
 * order and change the module in no other way, so both give the same bytes:
 *
 *     tuning_begin
 *     for each wave: tuning_inline for each choice, then tuning_end_wave
 *     tuning_end_inlining
 *     recipe_apply for each function
 *     tuning_end
 *
 * Any choice keeps the module's meaning, as far as LLVM's passes do. */
#ifndef MTLC_SUPPORT_TUNING_H
#define MTLC_SUPPORT_TUNING_H

#include "ir.h"
#include "passes_shim.h"

#define MAX_WAVES 8

/* Settled if emit-small is not to outline, which a saved pipeline must repeat. */
#define SETTING_NO_OUTLINING "no-outlining"

/* For pass lists. Turning branches into selects cannot be undone, so TIDY does not. */
#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp;no-speculate-blocks>"

typedef struct {
    LLVMModuleRef ir;
    LLVMTargetMachineRef machine;
    Passes *passes;
    Values changed;   /* callers that this wave has inlined into */
    Strings weakened; /* names of the definitions that pass for weak until the end */
    Pool pool;
} Tuning;

/* For a stage's `plan`: choices are made for one module, so all are merged first. */
MtlcStatus tuning_plan(const MtlcHost *host);

/* Takes up a module without changing what it does. False after an error, and then there is nothing
 * to close. */
bool tuning_open(const MtlcHost *host, LLVMModuleRef ir, Tuning *tuning);
void tuning_close(Tuning *tuning);

/* Instead of the steps: what clang -Oz does. */
void tuning_run_oz(Tuning *tuning);

/* Simplifies in the ways that nearly always pay. Afterwards every definition has a name. */
void tuning_begin(Tuning *tuning, bool merged);
/* Inlines the calls that may be inlined: those in `caller`, or with NULL all of them. */
void tuning_inline(Tuning *tuning, LLVMValueRef callee, LLVMValueRef caller);
/* May delete functions, as may the next. */
void tuning_end_wave(Tuning *tuning);
void tuning_end_inlining(Tuning *tuning);
void tuning_end(Tuning *tuning);

/* ---- Functions and calls -------------------------------------------------------------------- */

/* Whether passes may work on it. */
bool function_is_tunable(LLVMValueRef function);
size_t function_instructions(LLVMValueRef function);
/* The value of a string attribute, or NULL. */
const char *function_attribute(Pool *pool, LLVMValueRef function, const char *key);
bool function_has_assembly(LLVMValueRef function);
/* Whether it and all that it calls use the registers as C does. */
bool function_keeps_to_c_convention(LLVMValueRef function);
/* Whether nothing takes its address. */
bool function_is_only_called(LLVMValueRef function);
/* The direct calls to `callee`: those in `caller`, or with NULL all. free() the items. */
Values calls_to(LLVMValueRef callee, LLVMValueRef caller);

/* ---- Recipes -------------------------------------------------------------------------------- */

/* How one function is optimized and compiled. Bit N is set if switch N is not at its default. */
typedef uint64_t Recipe;

enum { MAX_SWITCHES = 64 };

size_t switch_count(void);
const char *switch_name(size_t index);
void recipe_apply(Passes *passes, LLVMValueRef function, Recipe recipe);

/* ---- Choices as text ------------------------------------------------------------------------ */

/* Adds " +on" or " -off" for each switch that is not at its default. */
void recipe_print(Buffer *text, Recipe recipe);
/* Reads such words, up to a NULL. Gives NULL, or what is wrong with them. */
const char *recipe_parse(Pool *pool, const char *const *words, Recipe *recipe);

/* Adds a function's name as one word of printable ASCII, with %XX for any other byte. */
void name_print(Buffer *text, LLVMValueRef function);
/* The definition that such a word names, or NULL. */
LLVMValueRef name_find(LLVMModuleRef ir, const char *word);

#endif
