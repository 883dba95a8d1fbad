/* tune: optimizes for size, searching for what to inline and how to compile each function.
 *
 * The result is never larger than that of -Oz. Where the module holds a fallback, `link` sees to
 * that on the finished file. Otherwise both are compiled here, and the smaller goes on. */
#include "fallback.h"
#include "search.h"
#include "size.h"
#include "weights.h"

#include <string.h>

#define SHIPPED_MODEL "tune.safetensors"

/* Clang's time also goes into starting and into code that comes to nothing, so the budget counts
 * this much work beside the module's own, and this share of the instructions before any pass. */
#define LEAST_WORK 500
#define INPUT_SHARE 8
#define INLINING_PERCENT 25

float search_random(Search *search) {
    search->random = hash_bytes(search->random, "next", strlen("next"));
    return (float)(search->random >> 40) / (float)(1 << 24);
}

/* Leaves `model` NULL for 'none'. False after an error. */
static bool read_model(const MtlcHost *host, Model **model) {
    const char *path = host->option_string(host, "model"), *why = NULL;
    if (text_equals(path_base(path), "none"))
        return true;
    Pool pool = {0};
    path = *path ? path : model_shipped(&pool, SHIPPED_MODEL);
    host->depend(host, path);
    *model = model_read(&pool, path, &why);
    if (!*model)
        host->option_error(host, "model", "cannot use the model '%s': %s", path, why);
    pool_destroy(&pool);
    return *model != NULL;
}

static MtlcStatus tune_plan(const MtlcHost *host) {
    const char *save = host->option_string(host, "save");
    if (*save && !words_contain(".yaml .yml", path_extension(save))) {
        host->option_error(host, "save", "'%s' is to be a pipeline, so end it in .yaml", save);
        return MTLC_FAILED;
    }
    Model *model = NULL;
    bool ok = read_model(host, &model);
    model_destroy(model);
    return ok ? tuning_plan(host) : MTLC_FAILED;
}

static int64_t module_work(LLVMModuleRef ir) {
    size_t work = 0;
    FOR_EACH_FUNCTION (function, ir)
        if (function_is_tunable(function))
            work += work_of(function_instructions(function));
    return (int64_t)work;
}

static void search_all(Search *search, bool merged) {
    const MtlcHost *host = search->host;
    int64_t input_work = module_work(search->tuning.ir);
    tuning_begin(&search->tuning, merged);
    search->budget = host->option_int(host, "budget") *
                     (LEAST_WORK + module_work(search->tuning.ir) + input_work / INPUT_SHARE);
    int64_t budget = search->budget;
    search_inlining(search, budget * (search->samples ? 2 : 1) * INLINING_PERCENT / 100);
    tuning_end_inlining(&search->tuning);
    search_recipes(search);
    tuning_end(&search->tuning);
    host->count(host, "work", budget - search->budget);
}

/* What code generation has to say is for the emitter to report. */
static bool measure(const MtlcHost *host, const Tuning *tuning, Sizes *sizes) {
    Buffer why = {0};
    ir_note_included_files(host, tuning->ir);
    fallback_catch_errors(LLVMGetModuleContext(tuning->ir), &why);
    bool ok = sizes_of_module(tuning->machine, tuning->ir, sizes) && !why.size;
    ir_context_attach(LLVMGetModuleContext(tuning->ir), host);
    free(why.data);
    return ok;
}

/* Takes `plain`, which is the module before the search, to -Oz. */
static bool beats_oz(const Search *search, LLVMModuleRef plain) {
    Tuning rival = search->tuning;
    rival.ir = plain;
    tuning_run_oz(&rival);
    Sizes ours, theirs;
    bool wins = measure(search->host, &search->tuning, &ours);
    wins &= !measure(search->host, &rival, &theirs) || sizes_no_larger(&ours, &theirs);
    sizes_destroy(&ours);
    sizes_destroy(&theirs);
    return wins;
}

/* Frees the text. */
static bool write_file(const MtlcHost *host, const char *path, Buffer text) {
    bool ok = host->write(host, path, (MtlcBytes){text.data, text.size}) == MTLC_OK;
    free(text.data);
    return ok;
}

static MtlcStatus tune_run(const MtlcHost *host, MtlcModule *module) {
    const char *save = host->option_string(host, "save");
    const char *samples_path = host->option_string(host, "samples");
    LLVMModuleRef ir = host->module_data(module);
    Model *model = NULL;
    Buffer samples = {0};
    Search search = {.host = host, .samples = *samples_path ? &samples : NULL};
    if (!read_model(host, &model) || !tuning_open(host, ir, &search.tuning)) {
        model_destroy(model);
        return MTLC_FAILED;
    }
    search.model = model;
    if (search.samples)
        samples_begin(search.samples);

    LLVMModuleRef plain = fallback_is_held(host, &module, 1) ? NULL : LLVMCloneModule(ir);
    search_all(&search, host->module_property(module, PROPERTY_MERGED) != NULL);
    bool wins = !plain || beats_oz(&search, plain);
    bool ok = !search.samples || write_file(host, samples_path, samples);
    ok = ok && (!*save || write_file(host, save, saved_pipeline(&search, save, !wins)));
    tuning_close(&search.tuning);
    if (!wins) {
        host->count(host, "fell back", 1);
        LLVMDisposeModule(host->module_take(module));
        host->emit(host, NULL, plain);
    } else if (plain) {
        LLVMDisposeModule(plain);
    }
    model_destroy(model);
    free(search.inlined.data);
    free(search.recipes.data);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "budget",
     .type = MTLC_OPTION_INT,
     .fallback = "6",
     .max = 1000,
     .help = "About how many times the search may compile the module. With 0 the model decides."},
    {.name = "model",
     .type = MTLC_OPTION_PATH,
     .help = "A weights file instead of the shipped one, or 'none' to try choices at random."},
    {.name = "save",
     .type = MTLC_OPTION_PATH,
     .help = "Write the choices to this pipeline file, which gives the same bytes with no search."},
    {.name = "samples",
     .type = MTLC_OPTION_PATH,
     .help = "For training: wander instead of searching, and write what each trial showed here."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "tune",
    .summary = "Searches for the inlining and the passes that give the smallest code",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = tune_plan,
    .run = tune_run,
};
