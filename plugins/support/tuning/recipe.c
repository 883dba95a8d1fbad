/* The schedule that each function goes through, and the switches that vary it.
 *
 * A switch adds or leaves out passes that only optimize, so every recipe gives right code. Passes
 * with a history of wrong code, such as newgvn and gvn-sink, are not on offer. The shipped model
 * knows the switches by name and position: after changing them, train it again. */
#include "skip_shim.h"
#include "tuning.h"

#include <string.h>

#define LATE "switch-range-to-icmp;switch-to-arithmetic;no-keep-loops"

typedef enum {
    RUN,       /* `text` is a list of passes */
    GENERATOR, /* `text` names passes of the code generator, which run unless the switch is off */
    ATTRIBUTE, /* `text` is a function attribute and its value, on x86-64 only */
} Effect;

typedef struct {
    const char *name; /* NULL for a step that is no switch */
    bool on;
    Effect effect;
    const char *text;
} Step;

// clang-format off
static const Step schedule[] = {
    {NULL,             true,  RUN, "sroa<modify-cfg>,early-cse<memssa>,jump-threading,correlated-propagation"},
    {NULL,             true,  RUN, TIDY "," COMBINE ",aggressive-instcombine,constraint-elimination"},
    {"early-hoist",    true,  RUN, "simplifycfg<hoist-common-insts;no-speculate-blocks>"},
    {"early-sink",     true,  RUN, "simplifycfg<sink-common-insts;no-speculate-blocks>"},
    {"early-select",   false, RUN, "simplifycfg<switch-range-to-icmp>"},
    {"reassociate",    true,  RUN, "reassociate"},
    {"licm",           true,  RUN, "loop-mssa(licm<allowspeculation>)"},
    {"rotate",         false, RUN, "loop(rotate-any)," TIDY "," COMBINE},
    {"rotate-entered", false, RUN, "loop(rotate-entered)," TIDY "," COMBINE},
    {"idiom",          true,  RUN, "loop(loop-idiom)"},
    {"widen",          false, RUN, "loop(indvars)"},
    {"indvars",        true,  RUN, "loop(narrow-indvars,loop-deletion)"},
    {"unroll",         true,  RUN, "loop(loop-unroll-full),sroa<modify-cfg>"},
    {"pre",            true,  RUN, "mldst-motion,gvn"},
    {NULL,             true,  RUN, "sccp,bdce," COMBINE ",jump-threading,correlated-propagation"},
    {NULL,             true,  RUN, "adce,memcpyopt,dse,float2int,lower-constant-intrinsics"},
    {"lookup",         true,  RUN, "simplifycfg<" LATE ";forward-switch-cond;switch-to-lookup;no-speculate-blocks>"},
    {"hoist",          true,  RUN, "simplifycfg<" LATE ";hoist-common-insts;no-speculate-blocks>"},
    {"sink",           true,  RUN, "simplifycfg<" LATE ";sink-common-insts;no-speculate-blocks>"},
    {"select",         true,  RUN, "simplifycfg<" LATE ">"},
    {"slp",            true,  RUN, "slp-vectorizer,vector-combine"},
    {NULL,             true,  RUN, "infer-alignment," COMBINE},
    {"late-rotate",    true,  RUN, "loop(rotate-entered)"},
    {"late-cse",       true,  RUN, "early-cse<memssa>"},
    {"move-to-uses",   false, RUN, "sink"},
    {NULL,             true,  RUN, "div-rem-pairs,tailcallelim,simplifycfg<" LATE ";no-speculate-blocks>"},

    {"lsr",            false, GENERATOR, "loop-reduce"},
    {"prepare",        true,  GENERATOR, "codegenprepare"},
    {"machine-licm",   false, GENERATOR, "early-machinelicm"},
    {"machine-cse",    true,  GENERATOR, "machine-cse"},
    {"machine-sink",   true,  GENERATOR, "machine-sink"},
    {"share-leas",     true,  GENERATOR, "x86-optimize-leas"},
    {"commute",        true,  GENERATOR, "twoaddressinstruction"},
    {"schedule",       true,  GENERATOR, "machine-scheduler"},
    {"placement",      true,  GENERATOR, "block-placement"},

    {"frame-pointer",  false, ATTRIBUTE, "frame-pointer=all"},
    {"no-jump-tables", false, ATTRIBUTE, "no-jump-tables=true"},
    /* One writes the fewest instructions, and the other orders them to need the fewest registers. */
    {"as-zen",         true,  ATTRIBUTE, "tune-cpu=znver2"},
    {"as-k8",          false, ATTRIBUTE, "tune-cpu=k8"},
};
// clang-format on

_Static_assert(COUNT_OF(schedule) <= MAX_SWITCHES, "a recipe has a bit for each switch");

static const Step *switch_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(schedule); i++)
        if (schedule[i].name && index-- == 0)
            return &schedule[i];
    return NULL;
}

size_t switch_count(void) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(schedule); i++)
        count += schedule[i].name != NULL;
    return count;
}

const char *switch_name(size_t index) {
    return switch_at(index)->name;
}

static void add_attribute(LLVMValueRef function, const char *text) {
    const char *value = strchr(text, '=') + 1;
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(LLVMGetValueContext(function), text,
                                                      (unsigned)(value - 1 - text), value,
                                                      (unsigned)strlen(value)));
}

/* Assembly and other conventions may claim the frame pointer's register for themselves, and with
 * AVX-512 the tuning decides which vectors fit in a register. */
static bool takes_attributes(LLVMValueRef function) {
    Pool pool = {0};
    const char *features = function_attribute(&pool, function, "target-features");
    const char *tuning = function_attribute(&pool, function, "tune-cpu");
    bool generic = text_equals(tuning, "generic") || (features && !strstr(features, "+avx512"));
    pool_destroy(&pool);
    return generic && text_starts_with(LLVMGetTarget(LLVMGetGlobalParent(function)), "x86_64") &&
           !function_has_assembly(function) && function_keeps_to_c_convention(function);
}

void recipe_apply(Passes *passes, LLVMValueRef function, Recipe recipe) {
    bool plain = takes_attributes(function);
    const char *lists[COUNT_OF(schedule) + 1] = {0};
    size_t count = 0;
    Buffer skipped = {0};
    for (const Step *step = schedule; step < schedule + COUNT_OF(schedule); step++) {
        bool on = step->on;
        if (step->name) {
            on ^= recipe & 1;
            recipe >>= 1;
        }
        if (step->effect == RUN && on)
            lists[count++] = step->text;
        else if (step->effect == GENERATOR && !on)
            buffer_printf(&skipped, "%s%s", skipped.size ? " " : "", step->text);
        else if (step->effect == ATTRIBUTE && on && plain)
            add_attribute(function, step->text);
    }
    shim_run_on_function(passes, function, lists);
    if (skipped.size)
        LLVMAddTargetDependentFunctionAttr(function, ATTRIBUTE_SKIP_PASSES, skipped.data);
    free(skipped.data);
}

void recipe_print(Buffer *text, Recipe recipe) {
    for (size_t i = 0; recipe; i++, recipe >>= 1)
        if (recipe & 1)
            buffer_printf(text, " %c%s", switch_at(i)->on ? '-' : '+', switch_name(i));
}

const char *recipe_parse(Pool *pool, const char *const *words, Recipe *recipe) {
    Strings names = {0};
    for (size_t i = 0; i < switch_count(); i++)
        VEC_PUSH(names, switch_name(i));
    pool_adopt(pool, names.items);
    for (*recipe = 0; *words; words++) {
        if (**words != '+' && **words != '-')
            return pool_printf(pool, "'%s' must start with + or -", *words);
        size_t i = 0;
        while (i < names.count && !text_equals(names.items[i], *words + 1))
            i++;
        if (i == names.count)
            return text_unknown(pool, "switch", *words + 1, &names);
        *recipe &= ~((Recipe)1 << i);
        *recipe |= (Recipe)(switch_at(i)->on != (**words == '+')) << i;
    }
    return NULL;
}
