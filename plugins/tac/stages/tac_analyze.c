/* tac-analyze: a program's blocks, their edges and their live variables, in one of three formats.
 * Names hold only letters, digits and underscores, so no format needs them escaped. */
#include "flow.h"

#include <string.h>

#define MAX_LIVE_ENTRIES 20000000

/* The sets that are shown for a block. */
enum { PREDECESSORS, SUCCESSORS, LIVE_IN, LIVE_OUT, SET_COUNT };

typedef struct {
    const Flow *flow;
    Lists live;              /* by block; not closed if liveness is left out */
    Numbers sets[SET_COUNT]; /* of the block that is being shown */
    size_t set_count;
    Buffer text;
} Analysis;

static int compare_names(const void *a, const void *b, void *names) {
    return strverscmp(((char **)names)[*(const uint32_t *)a],
                      ((char **)names)[*(const uint32_t *)b]);
}

static int compare_numbers(const void *a, const void *b, void *unused) {
    (void)unused;
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_set(Numbers *set, int (*compare)(const void *, const void *, void *),
                     void *names) {
    if (set->count)
        qsort_r(set->items, set->count, sizeof(*set->items), compare, names);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (!kept || set->items[kept - 1] != set->items[i])
            set->items[kept++] = set->items[i];
    set->count = kept;
}

static void gather_sets(Analysis *analysis, uint32_t b) {
    const Flow *flow = analysis->flow;
    Numbers *sets = analysis->sets;
    for (size_t i = 0; i < SET_COUNT; i++)
        sets[i].count = 0;
    FOR_EACH_LISTED (edge, &flow->entries, b)
        if (edge_source(*edge) != flow->start)
            VEC_PUSH(sets[PREDECESSORS], edge_source(*edge));
    for (Exit exit = 0; exit < EXIT_COUNT; exit++)
        if (flow->blocks[b].successors[exit] != NONE)
            VEC_PUSH(sets[SUCCESSORS], flow->blocks[b].successors[exit]);
    sort_set(&sets[PREDECESSORS], compare_numbers, NULL);
    sort_set(&sets[SUCCESSORS], compare_numbers, NULL);
    if (analysis->set_count <= LIVE_IN)
        return;
    FOR_EACH_LISTED (variable, &analysis->live, b)
        VEC_PUSH(sets[LIVE_IN], *variable);
    for (size_t i = 0; i < sets[SUCCESSORS].count; i++)
        FOR_EACH_LISTED (variable, &analysis->live, sets[SUCCESSORS].items[i])
            VEC_PUSH(sets[LIVE_OUT], *variable);
    if (sets[SUCCESSORS].count > 1)
        sort_set(&sets[LIVE_OUT], compare_names, flow->tac->names);
}

/* Each member stands after `block_prefix`, or between two `quote`s. */
static void add_set(Analysis *analysis, size_t set, const char *separator, const char *block_prefix,
                    const char *quote) {
    for (size_t i = 0; i < analysis->sets[set].count; i++) {
        uint32_t member = analysis->sets[set].items[i];
        if (set < LIVE_IN)
            buffer_printf(&analysis->text, "%s%s%u", i ? separator : "", block_prefix, member);
        else
            buffer_printf(&analysis->text, "%s%s%s%s", i ? separator : "", quote,
                          analysis->flow->tac->names[member], quote);
    }
}

static void add_statements(Analysis *analysis, const Block *block, const char *before,
                           const char *after, const char *separator) {
    const MtlcTac *tac = analysis->flow->tac;
    for (uint32_t i = block->first; i < block->end; i++) {
        buffer_printf(&analysis->text, "%s%s", i > block->first ? separator : "", before);
        tac_print_statement(&analysis->text, tac, &tac->statements[i]);
        buffer_printf(&analysis->text, "%s", after);
    }
}

static void show_as_text(Analysis *analysis, uint32_t b) {
    static const char *const titles[SET_COUNT] = {
        "predecessors:", "successors:", "live in:", "live out:"};
    const Block *block = &analysis->flow->blocks[b];
    buffer_printf(&analysis->text, "%sB%u, line %u, %s\n", b ? "\n" : "", b,
                  analysis->flow->tac->statements[block->first].line,
                  block->reachable ? "reachable" : "unreachable");
    for (size_t set = 0; set < analysis->set_count; set++) {
        buffer_printf(&analysis->text, "  %-14s%s", titles[set],
                      analysis->sets[set].count ? "" : "-");
        add_set(analysis, set, " ", "B", "");
        buffer_printf(&analysis->text, "\n");
    }
    add_statements(analysis, block, "    ", "\n", "");
}

static void show_as_json(Analysis *analysis, uint32_t b) {
    static const char *const keys[SET_COUNT] = {"predecessors", "successors", "live_in",
                                                "live_out"};
    const MtlcTac *tac = analysis->flow->tac;
    const Block *block = &analysis->flow->blocks[b];
    const Statement *first = &tac->statements[block->first];
    buffer_printf(&analysis->text,
                  "%s\n{\"id\":%u,\"line\":%u,\"reachable\":%s,\"label\":", b ? "," : "", b,
                  first->line, block->reachable ? "true" : "false");
    if (first->op == MTLC_TAC_LABEL)
        buffer_add_quoted(&analysis->text, tac->names[first->name]);
    else
        buffer_printf(&analysis->text, "null");
    for (size_t set = 0; set < analysis->set_count; set++) {
        buffer_printf(&analysis->text, ",\"%s\":[", keys[set]);
        add_set(analysis, set, ",", "", "\"");
        buffer_printf(&analysis->text, "]");
    }
    buffer_printf(&analysis->text, ",\"statements\":[");
    add_statements(analysis, block, "\"", "\"", ",");
    buffer_printf(&analysis->text, "]}");
}

static void show_as_graph(Analysis *analysis, uint32_t b) {
    const Block *block = &analysis->flow->blocks[b];
    buffer_printf(&analysis->text, "  B%u [%slabel=\"B%u\\n", b,
                  block->reachable ? "" : "style=dashed, ", b);
    add_statements(analysis, block, "", "\\l", "");
    for (size_t set = LIVE_IN; set < analysis->set_count; set++) {
        buffer_printf(&analysis->text, set == LIVE_IN ? "\\llive in: " : "live out: ");
        add_set(analysis, set, " ", "", "");
        buffer_printf(&analysis->text, "\\l");
    }
    buffer_printf(&analysis->text, "\"];\n");
    bool has_choice = analysis->flow->tac->statements[block->end - 1].op == MTLC_TAC_IF;
    for (Exit exit = 0; exit < EXIT_COUNT; exit++)
        if (block->successors[exit] != NONE)
            buffer_printf(&analysis->text, "  B%u -> B%u%s;\n", b, block->successors[exit],
                          !has_choice         ? ""
                          : exit == EXIT_JUMP ? " [label=true]"
                                              : " [label=false]");
}

static const struct {
    const char *name, *extension, *head, *foot;
    void (*show)(Analysis *analysis, uint32_t block);
} formats[] = {
    {"text", ".txt", "", "", show_as_text},
    {"json", ".json", "{\"blocks\":[", "\n]}\n", show_as_json},
    {"dot", ".dot", "digraph program {\n  node [shape=box, fontname=monospace];\n", "}\n",
     show_as_graph},
};

static size_t chosen_format(const MtlcHost *host) {
    const char *name = host->option_string(host, "format");
    const char *ending = *name ? NULL : host->setting(host, MTLC_SETTING_ENDING);
    size_t index = COUNT_OF(formats) - 1;
    while (index && !text_equals(formats[index].name, name) &&
           !text_equals(formats[index].extension, ending))
        index--;
    return index;
}

static bool find_liveness(const MtlcHost *host, Analysis *analysis) {
    const MtlcTac *tac = analysis->flow->tac;
    Numbers variables = {0};
    for (uint32_t i = 0; i < tac->name_count; i++)
        VEC_PUSH(variables, i);
    sort_set(&variables, compare_names, tac->names);
    bool ok = flow_find_liveness(analysis->flow, &variables, MAX_LIVE_ENTRIES, &analysis->live);
    if (!ok)
        host->error(host,
                    "the blocks' live sets have over %d members in all; set 'liveness' to "
                    "false to leave them out",
                    MAX_LIVE_ENTRIES);
    free(variables.items);
    return ok;
}

static MtlcStatus tac_analyze_run(const MtlcHost *host, MtlcModule *module) {
    Flow flow;
    flow_build(&flow, host->module_data(module));
    bool wants_liveness = host->option_bool(host, "liveness");
    Analysis analysis = {.flow = &flow, .set_count = wants_liveness ? SET_COUNT : LIVE_IN};
    MtlcStatus status = MTLC_FAILED;
    if (!wants_liveness || find_liveness(host, &analysis)) {
        size_t format = chosen_format(host);
        buffer_printf(&analysis.text, "%s", formats[format].head);
        for (uint32_t b = 0; b < flow.start; b++) {
            gather_sets(&analysis, b);
            formats[format].show(&analysis, b);
        }
        buffer_printf(&analysis.text, "%s", formats[format].foot);
        status = tac_emit_text(host, &analysis.text, formats[format].extension);
    }
    for (size_t i = 0; i < SET_COUNT; i++)
        free(analysis.sets[i].items);
    lists_destroy(&analysis.live);
    flow_destroy(&flow);
    return status;
}

static const MtlcOption options[] = {
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "text json dot",
     .help = "'dot' is for Graphviz. The default goes by the output's ending, or is text."},
    {.name = "liveness",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Show the variables that are live into and out of each block."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    TAC_PLUGIN(MtlcStage),
    .name = "tac-analyze",
    .summary = "Shows the blocks, edges, reachability and liveness of three-address code",
    .form_in = "tac",
    .form_out = "text",
    .options = options,
    .pure = true,
    .run = tac_analyze_run,
};
