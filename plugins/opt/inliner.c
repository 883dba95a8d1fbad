/* `inline-hot`: a bottom-up inliner that is generous only where calls are likely to run often.
 *
 * What is inlined has to be optimized and compiled again, so inlining sets the cost of all later
 * steps. LLVM's cost model judges each call; this file picks the order and the thresholds.
 *
 * It ends: a copied call is one level deeper than the call that brought it, depth is bounded, and
 * so are the rounds over a function. */
#include "ir.h"
#include "own_passes.h"

#include <limits.h>
#include <string.h>

#define COLD_THRESHOLD 45 /* LLVM's own */
/* How many times the budget a callee gets for a hot call, and for being a leaf. */
#define HOT_SHARES 4
#define LEAF_SHARES 16
#define MAX_DEPTH 8
#define MAX_ROUNDS 4
/* In instructions. */
#define TINY_FUNCTION 12
#define LARGE_FUNCTION 300
#define HUGE_FUNCTION 3000

enum { VISITING, VISITED };

typedef struct {
    LLVMValueRef call;
    Heat heat;
    int most, depth; /* `most` caps its threshold */
} Site;

typedef struct {
    const InlinerLimits *limits;
    InlinerTools *tools;
    bool small_module;
    Map states; /* by function */
    Map leaves; /* by function */
    Map uses;   /* by function, from before any inlining */
    Map layers; /* by function: how deep the bodies that were inlined into it nest */
} Inliner;

typedef struct {
    Inliner *inliner;
    LLVMValueRef function;
    size_t size, indirect_calls, layers;
    bool recursive;
    VEC(Site) sites;
} Caller;

/* Old C can call a function with the wrong type, and such a call cannot be inlined. */
static LLVMValueRef defined_callee(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee || LLVMIsDeclaration(callee))
        return NULL;
    return LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) ? callee : NULL;
}

static size_t count_indirect_calls(LLVMValueRef function) {
    size_t count = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            count += ir_is_call(instruction) && !LLVMIsAFunction(LLVMGetCalledValue(instruction));
    return count;
}

static void on_own_call(void *context, LLVMValueRef call, Heat heat) {
    Caller *caller = context;
    caller->indirect_calls += !LLVMIsAFunction(LLVMGetCalledValue(call));
    caller->recursive |= LLVMGetCalledValue(call) == caller->function;
    if (defined_callee(call))
        VEC_PUSH(caller->sites, (Site){.call = call, .heat = heat, .most = INT_MAX});
}

static void on_copied_call(void *context, LLVMValueRef call) {
    Caller *caller = context;
    if (defined_callee(call))
        VEC_PUSH(caller->sites, (Site){.call = call});
}

static size_t count_uses(LLVMValueRef function) {
    size_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        count++;
    return count;
}

static void on_call_in_callee(void *is_leaf, LLVMValueRef call, Heat heat) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call));
    if (heat != HEAT_COLD && !LLVMIsAIntrinsicInst(call) && !LLVMIsAUnreachableInst(end))
        *(bool *)is_leaf = false;
}

/* Whether the function usually calls nothing. Inlining one can free a loop or a caller of calls. */
static bool is_leaf(Inliner *inliner, LLVMValueRef function) {
    if (map_get(&inliner->leaves, function) == MAP_ABSENT) {
        bool leaf = true;
        heat_each_call(function, on_call_in_callee, &leaf);
        map_put(&inliner->leaves, function, leaf);
    }
    return map_get(&inliner->leaves, function);
}

static int threshold_of(const Caller *caller, const Site *site, LLVMValueRef callee) {
    Inliner *inliner = caller->inliner;
    const InlinerLimits *limits = inliner->limits;
    if (site->heat == HEAT_COLD)
        return limits->least < COLD_THRESHOLD ? limits->least : COLD_THRESHOLD;
    /* A long run of calls that each happen once would otherwise become one enormous function. */
    if (site->heat == HEAT_WARM && caller->size > HUGE_FUNCTION)
        return limits->least;
    bool leaf = is_leaf(inliner, callee);
    if (site->heat == HEAT_HOT && caller->size <= LARGE_FUNCTION && (leaf || inliner->small_module))
        return limits->usual + limits->usual / 2;
    if (inliner->small_module)
        return limits->usual;

    /* A callee's budget is shared among its calls, so only a rarely called one may be large. */
    size_t budget = (size_t)limits->budget * (leaf ? LEAF_SHARES : 1) *
                    (site->heat == HEAT_HOT || caller->recursive ? HOT_SHARES : 1);
    size_t share = budget / (map_get(&inliner->uses, callee) + 1);
    if (share > (size_t)limits->usual)
        return limits->usual;
    return share < (size_t)limits->least ? limits->least : (int)share;
}

static void visit(Inliner *inliner, LLVMValueRef function);

static size_t layers_of(const Inliner *inliner, LLVMValueRef function) {
    size_t layers = map_get(&inliner->layers, function);
    return layers == MAP_ABSENT ? 0 : layers;
}

static const char *refusal(const Caller *caller, const Site *site, LLVMValueRef callee,
                           size_t size) {
    if (callee == caller->function)
        return "it is recursive";
    if (ir_has_attribute(callee, "alwaysinline"))
        return site->depth > 4 * MAX_DEPTH ? "inlining is nested too deep" : NULL;
    if (site->depth > MAX_DEPTH)
        return "inlining is nested too deep";
    /* LLVM would inline a private function into its only caller whatever their sizes. That gains
     * nothing here, and makes a function that is slow to compile and that one thread must take. */
    if (size > TINY_FUNCTION &&
        caller->size > (size_t)(site->heat == HEAT_HOT ? 8 : 1) * HUGE_FUNCTION)
        return "the caller is too large";
    /* In a long chain of calls, each link would simplify all the links below it again. */
    if (size > LARGE_FUNCTION && layers_of(caller->inliner, callee) > MAX_DEPTH)
        return "the callee is large, and inlining is nested too deep";
    return NULL;
}

static void consider(Caller *caller, Site site) {
    Inliner *inliner = caller->inliner;
    LLVMValueRef callee = defined_callee(site.call);
    if (!callee)
        return;
    visit(inliner, callee);
    size_t size = function_size(callee, LARGE_FUNCTION);
    const char *reason = refusal(caller, &site, callee, size);
    if (reason) {
        shim_remark_not_inlined(site.call, reason);
        return;
    }
    size_t first_copied = caller->sites.count;
    int cost = 0, threshold = threshold_of(caller, &site, callee);
    if (threshold > site.most && !(site.heat == HEAT_HOT && is_leaf(inliner, callee)))
        threshold = site.most;
    if (!shim_inline(inliner->tools, site.call, threshold, &cost, on_copied_call, caller))
        return;
    caller->indirect_calls += count_indirect_calls(callee);
    if (layers_of(inliner, callee) >= caller->layers)
        caller->layers = layers_of(inliner, callee) + 1;
    caller->size += size > LARGE_FUNCTION ? function_size(callee, HUGE_FUNCTION) : size;

    /* The copied calls share what is left of the threshold, as if they had been inlined first.
     * A leaf in a loop is exempt, since it brings no further calls. */
    int left = threshold - (cost > 0 ? cost : 0);
    for (size_t i = first_copied; i < caller->sites.count; i++) {
        caller->sites.items[i].heat = site.heat;
        caller->sites.items[i].most = left;
        caller->sites.items[i].depth = site.depth + 1;
    }
    if (map_get(&inliner->states, callee) == VISITED)
        shim_delete_if_dead(inliner->tools, callee);
}

/* In a cycle of calls, a function that is still being visited is inlined as it stands. */
static void visit(Inliner *inliner, LLVMValueRef function) {
    if (map_get(&inliner->states, function) != MAP_ABSENT)
        return;
    map_put(&inliner->states, function, VISITING);
    Caller caller = {.inliner = inliner, .function = function};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        caller.size = function_size(function, HUGE_FUNCTION);
        caller.sites.count = caller.indirect_calls = 0;
        heat_each_call(function, on_own_call, &caller);
        for (size_t i = 0; i < caller.sites.count; i++)
            consider(&caller, caller.sites.items[i]);
        shim_simplify(inliner->tools, function);
        /* Simplifying may have shown where an indirect call goes. */
        if (!caller.indirect_calls || count_indirect_calls(function) >= caller.indirect_calls)
            break;
    }
    free(caller.sites.items);
    map_put(&inliner->states, function, VISITED);
    map_put(&inliner->layers, function, caller.layers);
}

void inliner_run(LLVMModuleRef module, const InlinerLimits *limits, InlinerTools *tools) {
    Values functions = {0};
    FOR_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            VEC_PUSH(functions, function);
    /* A function that gets deleted has been visited, so its stale entry is never followed. */
    Inliner inliner = {.limits = limits, .tools = tools, .small_module = module_is_small(module)};
    for (size_t i = 0; i < functions.count; i++)
        map_put(&inliner.uses, functions.items[i], count_uses(functions.items[i]));
    for (size_t i = 0; i < functions.count; i++)
        visit(&inliner, functions.items[i]);
    free(inliner.states.slots);
    free(inliner.leaves.slots);
    free(inliner.uses.slots);
    free(inliner.layers.slots);
    free(functions.items);
}

bool inliner_parse(const char *text, InlinerLimits *limits) {
    *limits = (InlinerLimits){.least = 60, .usual = 225, .budget = 750};
    const struct {
        const char *prefix;
        int *value;
    } fields[] = {
        {"least=", &limits->least}, {"usual=", &limits->usual}, {"budget=", &limits->budget}};

    Pool pool = {0};
    bool ok = !*text || (*text == '<' && text_ends_with(text, ">"));
    for (const char **item = pool_split(&pool, text, "<;>"); ok && *item; item++) {
        ok = false;
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            if (!text_starts_with(*item, fields[i].prefix))
                continue;
            const char *digits = *item + strlen(fields[i].prefix);
            size_t length = strspn(digits, "0123456789");
            ok = length >= 1 && length <= 6 && !digits[length];
            *fields[i].value = (int)strtol(digits, NULL, 10);
        }
    }
    pool_destroy(&pool);
    return ok;
}
