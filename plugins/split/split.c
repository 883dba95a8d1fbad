/* split: cuts a module into parts that can be optimized and compiled in parallel. The parts depend
 * on the module and the options alone. graph.h describes the steps. */
#include "flags.h"
#include "graph.h"

#include <string.h>

#define SETTING_ONE_SOURCE "one-source"

#define FEW_PARTS 8
/* Nobody asks for parts this small for the sake of speed. */
#define SMALL_ON_PURPOSE 1000

/* Tells this module's promoted symbols from any other's: in this run by its id, and in another by
 * its name and a symbol that only one object in a program can define. */
static uint64_t module_tag(const MtlcHost *host, MtlcModule *module, const Graph *graph) {
    const char *texts[] = {host->module_id(module), host->module_name(module), ""};
    for (size_t i = 0; i < graph->count && !*texts[2]; i++)
        if (graph->symbols[i].is_defined &&
            LLVMGetLinkage(graph->symbols[i].value) == LLVMExternalLinkage)
            texts[2] = ir_name(graph->symbols[i].value);
    uint64_t tag = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        tag = hash_bytes(tag, texts[i], strlen(texts[i]));
    return tag;
}

/* Changes only by factors of two, so that an edit seldom changes it. */
static size_t part_limit(const Graph *graph, size_t part_size) {
    /* With few parts, the last one would keep the other threads waiting. */
    size_t limit = graph->total_weight < FEW_PARTS * part_size ? (part_size + 1) / 2 : part_size;
    /* Each part repeats the debug information for all the types that it reaches. */
    bool has_debug_info =
        LLVMGetModuleFlag(graph->module, "Dwarf Version", strlen("Dwarf Version"));
    while (has_debug_info && part_size > SMALL_ON_PURPOSE &&
           graph->total_weight > FEW_PARTS * limit)
        limit *= 2;
    return limit;
}

static MtlcStatus split_plan(const MtlcHost *host) {
    size_t sources = 0;
    for (const char *const *input = host->inputs(host); *input; input++)
        sources += !path_is_linker_input(*input);
    return sources == 1 ? host->settle(host, SETTING_ONE_SOURCE, "yes") : MTLC_OK;
}

/* A run's only module is cut sooner, since no other keeps the remaining threads busy. */
static bool is_lone_and_large(const MtlcHost *host, const Graph *graph) {
    size_t lone_size = (size_t)host->option_int(host, "lone_size");
    return lone_size && graph->total_weight > lone_size && host->setting(host, SETTING_ONE_SOURCE);
}

static MtlcStatus split_run(const MtlcHost *host, MtlcModule *module) {
    size_t part_size = (size_t)host->option_int(host, "part_size");
    Graph graph;
    graph_build(&graph, host->module_data(module));
    bool is_large = graph.total_weight > part_size;
    if (is_large || is_lone_and_large(host, &graph)) {
        graph_choose_inlinable(&graph, (size_t)host->option_int(host, "inline_size"));
        graph_partition(&graph, is_large ? part_limit(&graph, part_size) : graph.total_weight / 2);
    }
    if (graph.part_count > 1)
        graph_emit_parts(&graph, host, host->module_name(module), module_tag(host, module, &graph));
    graph_destroy(&graph);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "part_size",
     .type = MTLC_OPTION_INT,
     .fallback = "5000",
     .min = 1,
     .max = 1000000000,
     .help = "Cut a module with more instructions than this into parts of about this size."},
    {.name = "lone_size",
     .type = MTLC_OPTION_INT,
     .max = 1000000000,
     .help = "Unless 0, also cut a module of over this many instructions into a few parts if the "
             "run has only one source."},
    {.name = "inline_size",
     .type = MTLC_OPTION_INT,
     .fallback = "80",
     .max = 100000,
     .help = "Functions of up to this many instructions can still be inlined into other parts."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .shape = MTLC_ONE_TO_MANY,
    .name = "split",
    .summary = "Cuts a large module into parts, which later steps take in parallel",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .plan = split_plan,
    .run = split_run,
};
