/* ml-survey: tries every proposal on its own, and writes what the network sees beside what came of
 * it. That is what the network learns from, and what it is judged against.
 *
 * The output has one line of JSON for each function. */
#include "measure.h"
#include "session.h"

#include <jansson.h>

/* Each proposal takes a run of the code generator, so cost grows with the square of the length. */
#define MAX_LENGTH 2500
#define MOVES_TIMES_LENGTH 9000
#define LEAST_MOVES 6

static json_t *json_of_rows(const uint16_t *rows, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(rows[i]));
    return list;
}

static json_t *json_of_nodes(const Graph *graph, const Features *features) {
    json_t *nodes = json_array();
    for (size_t i = 0; i < graph->nodes.count; i++) {
        json_t *node = json_of_rows(features->nodes[i].rows, NODE_FEATURES);
        for (unsigned j = 0; j < OPERAND_EDGES; j++)
            json_array_append_new(node, json_integer(features->nodes[i].operands[j]));
        json_array_append_new(nodes, node);
    }
    return nodes;
}

/* The rewrite as text, and the greatest value of each input. */
static void add_rewrite(json_t *record, const Proposal *found) {
    const Expr *expr = &found->slice->expr;
    Buffer text = {0};
    expr_print(&text, expr);
    json_t *bits = json_array();
    for (unsigned i = 0; i < expr->count; i++) {
        if (expr->nodes[i].op != OP_INPUT)
            continue;
        uint64_t most = knowledge_ceiling(&expr->known[expr->nodes[i].value], expr->nodes[i].width);
        json_array_append_new(bits, json_integer(most ? 64 - __builtin_clzll(most) : 0));
    }
    json_object_set_new(record, "rewrite", json_string(text.data));
    json_object_set_new(record, "input_bits", bits);
    json_object_set_new(record, "shape", json_integer(found->shape));
    free(text.data);
}

/* What a search finds, or NULL. */
static const Proposal *follow_up(Session *session, Proposals *proposals, size_t index,
                                 json_t *record) {
    size_t known = proposals->all.count;
    Demand demand = usual_demand(GOAL_SIZE);
    if (session->network)
        demand.question.shape = proposals->all.items[index].shape;
    Spent spent = synthesize(session, proposals, proposals->all.items[index].anchor, &demand);
    json_object_set_new(record, "searching", json_integer((json_int_t)spent.searching));
    json_object_set_new(record, "proving", json_integer((json_int_t)spent.proving));
    json_object_set_new(record, "solver_work", json_integer((json_int_t)spent.solver_work));
    if (proposals->all.count == known)
        return NULL;
    add_rewrite(record, &proposals->all.items[known]);
    return &proposals->all.items[known];
}

static json_t *describe(const Graph *graph, const Features *features, const Proposal *proposal) {
    uint16_t rows[PROPOSAL_FEATURES];
    features_of_proposal(graph, features, proposal, rows);
    return json_pack("{ss ss* sI so si si sf sf si}", "kind", kind_info[proposal->kind].name,
                     "rule", proposal->rule ? proposal->rule->name : NULL, "anchor",
                     (json_int_t)map_get(&graph->numbers, proposal->anchor), "rows",
                     json_of_rows(rows, PROPOSAL_FEATURES), "estimate", proposal->estimate, "saved",
                     0, "predicted_gain", (double)proposal->gain, "predicted_effort",
                     (double)proposal->effort, "predicted_shape", (int)proposal->shape);
}

/* `measured` gets the record of each copy, and null for the function as it is. */
static json_t *survey_function(Session *session, const Graph *graph, Batch *batch,
                               json_t *measured) {
    bool searches = text_equals(session->host->option_string(session->host, "of"), "search");
    Proposals proposals = {.graph = graph};
    session_propose(session, &proposals);
    Features features = features_of_graph(graph);
    size_t count = proposals.all.count, moves = 0, copies = 0;
    for (size_t i = 0; i < count; i++)
        moves += proposals.all.items[i].kind != KIND_SEARCH;
    size_t stride =
        searches ? 1 : 1 + moves / (LEAST_MOVES + MOVES_TIMES_LENGTH / graph->nodes.count);
    json_t *records = json_array();
    for (size_t i = 0; i < count; i++) {
        const Proposal *original = &proposals.all.items[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list only grows */
        if (searches != (original->kind == KIND_SEARCH) || moves-- % stride)
            continue;
        json_t *record = describe(graph, &features, original);
        json_array_append_new(records, record);
        const Proposal *proposal = searches ? follow_up(session, &proposals, i, record) : original;
        if (proposal && !copies++) {
            batch_add(batch, graph->function, NULL, 0);
            json_array_append_new(measured, json_null());
        }
        if (proposal) {
            batch_add(batch, graph->function, &proposal, 1);
            json_array_append(measured, record);
        }
    }
    json_t *function =
        json_pack("{so so}", "nodes", json_of_nodes(graph, &features), "proposals", records);
    free(features.nodes);
    proposals_destroy(&proposals);
    return function;
}

static void note_savings(const Batch *batch, const json_t *measured) {
    const Cost *before = batch->costs.items;
    for (size_t i = 0; i < batch->costs.count; i++) {
        const Cost *cost = &batch->costs.items[i];
        json_t *record = json_array_get(measured, i);
        if (json_is_null(record))
            before = cost;
        json_object_set_new(record, "saved", json_integer(before->code - cost->code));
        json_object_set_new(record, "unwind_saved", json_integer(before->unwind - cost->unwind));
    }
}

static int add_text(const char *text, size_t size, void *buffer) {
    buffer_add(buffer, text, size);
    return 0;
}

static void survey_module(Session *session) {
    Batch batch = {session->host, session->module, .goal = GOAL_SIZE};
    json_t *functions = json_array(), *measured = json_array();
    FOR_EACH_FUNCTION (function, session->module) {
        Graph graph;
        if (graph_create(&graph, function) && graph.nodes.count <= MAX_LENGTH)
            json_array_append_new(functions, survey_function(session, &graph, &batch, measured));
        graph_destroy(&graph);
    }
    batch_run(&batch);
    note_savings(&batch, measured);
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(functions); i++) {
        json_dump_callback(json_array_get(functions, i), add_text, &text,
                           JSON_COMPACT | JSON_REAL_PRECISION(9));
        buffer_add(&text, "\n", 1);
    }
    session->host->emit_saved(session->host, NULL, (MtlcBytes){buffer_text(&text), text.size});
    free(text.data);
    free(batch.costs.items);
    json_decref(functions);
    json_decref(measured);
}

static MtlcStatus ml_survey_run(const MtlcHost *host, MtlcModule *module) {
    Session session;
    bool ok = session_open(&session, host, host->module_data(module));
    if (ok && !(ok = can_measure(session.module)))
        host->error(host, "only code for x86-64 and AArch64 can be measured");
    if (ok)
        survey_module(&session);
    session_close(&session);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "of",
     .type = MTLC_OPTION_CHOICE,
     .choices = "search moves",
     .fallback = "search",
     .help = "Search at every place, or try the moves and the rules."},
    {.name = "model",
     .type = MTLC_OPTION_PATH,
     .help = "Weights whose predictions are noted, and whose shapes limit the search; or 'none'."},
    {.name = "rules", .type = MTLC_OPTION_PATH, .help = "A rules file, or 'none'."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "ml-survey",
    .summary = "Tries all that ml-rewrite could, and writes the outcomes as JSON lines to train on",
    .form_in = "llvm",
    .form_out = "text",
    .options = options,
    .pure = true,
    .check = session_check,
    .run = ml_survey_run,
};
