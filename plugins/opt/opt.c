/* opt: LLVM's optimizer, at one of its levels or with a list of passes. */
#include "opt.h"

#include "flags.h"
#include "target.h"

#include <ctype.h>
#include <string.h>

#define MAX_NESTING 64

/* Parts of the names of passes that print, or read or write files. */
#define PASSES_WITH_EFFECTS                                                                        \
    "print dot- view- lint debugify helloworld filename= aa-eval pa-eval kernel-info "             \
    "pgo-instr-use sample-profile insert-gcov-profiling function-import"

static const char *level_of(const MtlcHost *host) {
    const char *level = host->option_string(host, "level");
    if (words_contain("speed size", level))
        return text_equals(level, "size") ? "Oz" : "O2";
    return *level || *host->option_list(host, "passes") ? level : "O2";
}

/* Named in text, instcombine ends the process if one round does not reach a fixed point, which is a
 * check for LLVM's own tests. It is turned off here unless a later parameter asks for it. */
static Buffer without_fixpoint_checks(Buffer text) {
    Buffer result = {0};
    for (const char *at = buffer_text(&text); *at;) {
        size_t length = strcspn(at, ",()<");
        bool is_instcombine =
            length == strlen("instcombine") && text_starts_with(at, "instcombine");
        buffer_add(&result, at, length);
        at += length;
        if (is_instcombine)
            buffer_printf(&result, "<no-verify-fixpoint%s", *at == '<' ? ";" : ">");
        if (*at && !(is_instcombine && *at == '<'))
            buffer_add(&result, at, 1);
        at += *at != '\0';
    }
    free(text.data);
    return result;
}

/* The pipeline as LLVM wants it: with commas between the list's items, and no white space. An item
 * may open a bracket that a later one closes. */
static Buffer pipeline_text(const MtlcHost *host) {
    Buffer text = {0};
    for (const char *const *item = host->option_list(host, "passes"); *item; item++) {
        bool separate = text.size && !strchr("(,", text.data[text.size - 1]);
        for (const char *at = *item; *at; at++) {
            if (isspace((unsigned char)*at))
                continue;
            if (separate && !strchr("),", *at))
                buffer_add(&text, ",", 1);
            separate = false;
            buffer_add(&text, at, 1);
        }
    }
    return without_fixpoint_checks(text);
}

/* LLVM recurses on brackets, with no limit of its own. */
static bool nests_too_deep(const char *text) {
    int depth = 0;
    for (; *text && depth <= MAX_NESTING; text++)
        depth += (*text == '(') - (*text == ')');
    return depth > MAX_NESTING;
}

/* Says which name in the text is no pass, and which is nearest; NULL if all are passes. A plugin
 * does not list its passes, so with plugins the name must also be in LLVM's `complaint`. */
static const char *find_misspelling(Pool *pool, const char *text, const char *complaint) {
    Strings known = pool_split_strings(pool,
                                       "module cgscc function loop loop-mssa devirt repeat "
                                       "require invalidate default no-rerun",
                                       " ");
    Strings names = {0};
    for (size_t i = 0; i < known.count; i++)
        VEC_PUSH(names, known.items[i]);
    for (const char **line = pool_split(pool, pool_adopt(pool, shim_pass_names()), "\n"); *line;
         line++)
        if (text_starts_with(*line, "  "))
            VEC_PUSH(names, pool_printf(pool, "%.*s", (int)strcspn(*line + 2, "<"), *line + 2));
    VEC_PUSH(names, NULL);
    names.count--;
    pool_adopt(pool, names.items);

    for (const char **word = pool_split(pool, text, ",()"); *word; word++) {
        const char *name = pool_printf(pool, "%.*s", (int)strcspn(*word, "<"), *word);
        if (!list_contains(names.items, name) &&
            (!complaint || strstr(complaint, pool_printf(pool, "'%s'", name))))
            return text_unknown(pool, "pass", name, &names);
    }
    return NULL;
}

static bool check_pipeline(const MtlcHost *host, const char *text, const PassOptions *options) {
    if (nests_too_deep(text)) {
        host->option_error(host, "passes", "passes are nested more than %d deep", MAX_NESTING);
        return false;
    }
    LLVMErrorRef error = shim_run_passes(NULL, text, NULL, options);
    if (!error)
        return true;
    Pool pool = {0};
    char *why = LLVMGetErrorMessage(error);
    const char *misspelling = find_misspelling(&pool, text, *options->plugins ? why : NULL);
    host->option_error(host, "passes", "%s", misspelling ? misspelling : why);
    LLVMDisposeErrorMessage(why);
    pool_destroy(&pool);
    return false;
}

static bool has_effects(const char *text) {
    Pool pool = {0};
    bool found = false;
    for (const char **part = pool_split(&pool, PASSES_WITH_EFFECTS, " "); *part; part++)
        found |= strstr(text, *part) != NULL;
    pool_destroy(&pool);
    return found;
}

static bool plan_passes(const MtlcHost *host) {
    Buffer buffer = pipeline_text(host);
    const char *text = buffer_text(&buffer);
    Plugins plugins;
    bool ok = plugins_begin(host, &plugins);
    PassOptions options = {.level = level_of(host), .plugins = plugins.entries};
    ok = ok && (*options.level || check_pipeline(host, text, &options));
    if (ok && plugins.count) {
        plugins_warn_of_idle(host, &plugins, text, options);
        host->settle(host, MTLC_SETTING_FOREIGN, "yes");
    }
    if (plugins.count || has_effects(text))
        host->impure(host);
    plugins_end(&plugins);
    free(buffer.data);
    return ok;
}

static bool wants_explanation(const MtlcHost *host) {
    return host->option_bool(host, "explain") || *host->option_string(host, "focus_file");
}

static MtlcStatus opt_plan(const MtlcHost *host) {
    if (*host->option_list(host, "passes") && *host->option_string(host, "level")) {
        host->option_error(host, "level",
                           "give either 'level' or 'passes'; a list of passes "
                           "can hold a level, as in default<O2>");
        return MTLC_FAILED;
    }
    if (!plan_passes(host))
        return MTLC_FAILED;
    if (host->option_bool(host, "whole_program") &&
        !host->require(host, "merge", MTLC_EVERY_INPUT)) {
        host->option_error(host, "whole_program", "the 'merge' stage is missing");
        return MTLC_FAILED;
    }
    /* Headers and clang itself give other code when they know that it is to be small. */
    if (text_equals(host->option_string(host, "level"), "size") &&
        host->settle(host, SETTING_LEVEL_FLAG, "-Oz") != MTLC_OK)
        return MTLC_FAILED;
    return wants_explanation(host) ? host->settle(host, MTLC_SETTING_LOCATIONS, "yes") : MTLC_OK;
}

/* Most of what -Os and -Oz do hangs on attributes, which a front end at -O2 has not added. */
static void mark_for_size(LLVMModuleRef ir, bool smallest) {
    FOR_EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function) || ir_has_attribute(function, "optnone"))
            continue;
        ir_set_attribute(function, "optsize", true);
        if (smallest)
            ir_set_attribute(function, "minsize", true);
    }
}

static MtlcStatus opt_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    const char *level = level_of(host);
    if (!target_adopt(host, ir) ||
        (host->option_bool(host, "whole_program") && !whole_program_internalize(host, ir)))
        return MTLC_FAILED;
    if (!text_equals(level, "O0"))
        optnone_resolve(host, module);
    if (words_contain("Os Oz", level))
        mark_for_size(ir, text_equals(level, "Oz"));

    /* The defaults are clang's at each level. */
    PassOptions options = {
        .level = level,
        .watcher = host->watcher,
        .vectorize_loops =
            flags_switch(host, "-fvectorize -ftree-vectorize", "-fno-vectorize -fno-tree-vectorize",
                         !words_contain("O0 O1 Oz", level)),
        .vectorize_slp = flags_switch(host, "-fslp-vectorize -ftree-slp-vectorize",
                                      "-fno-slp-vectorize -fno-tree-slp-vectorize",
                                      !words_contain("O0 O1", level)),
    };
    if (wants_explanation(host))
        explain_listen(host, &options);

    Buffer text = pipeline_text(host);
    LLVMTargetMachineRef machine = target_machine_acquire(host, ir, LLVMCodeGenLevelDefault);
    Plugins plugins;
    bool ok = plugins_begin(host, &plugins);
    options.plugins = plugins.entries;
    ok = ok && ir_succeeded(host, shim_run_passes(ir, buffer_text(&text), machine, &options), "");
    plugins_end(&plugins);
    if (ok && plugins.count)
        ok = ir_verify(host, ir, "the passes left the module malformed: ");
    target_machine_release(machine);
    free(text.data);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "level",
     .type = MTLC_OPTION_CHOICE,
     .choices = "O0 O1 O2 O3 Os Oz speed size",
     .help = "One of LLVM's own pipelines; speed is O2 and size is Oz. The default is O2, unless "
             "there are passes."},
    {.name = "passes",
     .type = MTLC_OPTION_LIST,
     .help = "An LLVM pass pipeline, as one string or as a list."},
    {.name = "plugins",
     .type = MTLC_OPTION_PATHS,
     .help = "LLVM pass plugins, whose passes can be named and which may extend a level."},
    {.name = "plugin_options",
     .type = MTLC_OPTION_LIST,
     .help = "The plugins' own command line options, each as NAME or NAME=VALUE."},
    {.name = "parallel_plugins",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "The plugins have no global state, so modules need not take turns."},
    {.name = "whole_program",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Merge all modules first, and make every symbol private but main and 'keep'."},
    {.name = "keep",
     .type = MTLC_OPTION_LIST,
     .help = "Symbols that 'whole_program' leaves public."},
    {.name = "explain",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Report each inlining and vectorization decision, with its reason."},
    {.name = "focus_file", .help = "Explain only the decisions in this source file."},
    {.name = "optnone",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto strip keep",
     .fallback = "auto",
     .help = "'auto' strips optnone from -O0 IR files, and otherwise keeps it with a warning."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "opt",
    .summary = "Runs LLVM's optimizer: a level, or any list of passes",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = opt_plan,
    .run = opt_run,
    .watchable = true,
};
