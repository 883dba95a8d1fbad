/* Reads a module's references, and ties together what cannot be in different object files:
 *
 *   - the members of a comdat, and the users of its private members
 *   - an alias or ifunc and its target
 *   - a function and whatever holds the addresses of its blocks
 *   - assembly, and every symbol that it names or may define
 *   - symbols in one named section, whose order a program may rely on
 *   - the constructor list and the comdats that key it, which keeps the constructors in order */
#include "graph.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/Target.h>
#include <string.h>

/* Writing this much data costs about as much as compiling one instruction. */
#define BYTES_PER_WEIGHT 512

typedef struct {
    Graph *graph;
    size_t from;
    size_t *latest_edge; /* by symbol, to find an edge that `from` has already */
    bool has_top_level_asm;
    Map groups; /* from comdat or section name to its first symbol */
} Scan;

size_t graph_cluster(Graph *graph, size_t symbol) {
    Symbol *symbols = graph->symbols;
    while (symbols[symbol].cluster != symbol)
        symbol = symbols[symbol].cluster = symbols[symbols[symbol].cluster].cluster;
    return symbol;
}

/* The earliest symbol stands for its cluster. */
void graph_unite(Graph *graph, size_t a, size_t b) {
    a = graph_cluster(graph, a);
    b = graph_cluster(graph, b);
    if (a == b)
        return;
    Symbol *first = &graph->symbols[a < b ? a : b], *second = &graph->symbols[a < b ? b : a];
    second->cluster = first->cluster;
    first->cluster_weight += second->cluster_weight;
}

bool symbol_is_discardable(const Symbol *symbol) {
    LLVMLinkage linkage = LLVMGetLinkage(symbol->value);
    return ir_is_local(symbol->value) || linkage == LLVMLinkOnceODRLinkage ||
           linkage == LLVMAvailableExternallyLinkage;
}

static void tie(Graph *graph, size_t a, size_t b) {
    graph->symbols[a].tied = graph->symbols[b].tied = true;
    graph_unite(graph, a, b);
}

static size_t symbol_of(const Graph *graph, LLVMValueRef global) {
    return map_get(&graph->index, global);
}

static void add_edge(Scan *scan, LLVMValueRef global, bool is_call) {
    Graph *graph = scan->graph;
    size_t to = symbol_of(graph, global);
    Symbol *from = &graph->symbols[scan->from], *target = &graph->symbols[to];
    target->address_taken |= !is_call;
    size_t *latest = &scan->latest_edge[to];
    if (*latest <= from->first_edge) {
        VEC_PUSH(graph->edges, (Edge){.symbol = to});
        *latest = graph->edges.count;
        from->edge_count++;
        if (to != scan->from && target->user_count++ == 0)
            target->first_user = scan->from;
    }
    graph->edges.items[*latest - 1].calls += is_call;
}

static void scan_constant(Scan *scan, LLVMValueRef constant) {
    Graph *graph = scan->graph;
    if (LLVMIsAGlobalValue(constant)) {
        add_edge(scan, constant, false);
    } else if (LLVMIsABlockAddress(constant)) {
        size_t owner = symbol_of(graph, LLVMGetBlockAddressFunction(constant));
        tie(graph, scan->from, owner);
        graph->symbols[scan->from].unique = graph->symbols[owner].unique = true;
        add_edge(scan, graph->symbols[owner].value, false);
    } else {
        for (int i = 0, count = LLVMGetNumOperands(constant); i < count; i++)
            scan_constant(scan, LLVMGetOperand(constant, (unsigned)i));
    }
}

static void tie_to_asm(Graph *graph, size_t symbol) {
    if (graph->asm_symbol == NO_SYMBOL)
        graph->asm_symbol = symbol;
    tie(graph, graph->asm_symbol, symbol);
}

/* True if the text names any symbol. A declaration is pinned too: the text may define it, locally.
 */
static bool pin_named(Graph *graph, const char *text, size_t length) {
    Values named = {0};
    ir_add_named_in_asm(graph->module, text, length, &named);
    for (size_t i = 0; i < named.count; i++) {
        size_t symbol = symbol_of(graph, named.items[i]);
        tie_to_asm(graph, symbol);
        graph->symbols[symbol].pinned =
            ir_is_local(named.items[i]) || LLVMIsDeclaration(named.items[i]);
    }
    free(named.items);
    return named.count > 0;
}

/* Plain instructions can go anywhere. A directive or a label may matter to other assembly. */
static void scan_inline_asm(Scan *scan, LLVMValueRef assembly) {
    size_t length = 0;
    const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
    bool names = pin_named(scan->graph, text, length);
    if (names || (length && scan->has_top_level_asm) || memchr(text, '.', length) ||
        memchr(text, ':', length) || memchr(text, '=', length)) {
        tie_to_asm(scan->graph, scan->from);
        scan->graph->symbols[scan->from].unique = true;
    }
}

static void scan_instruction(Scan *scan, LLVMValueRef instruction) {
    int count = LLVMGetNumOperands(instruction);
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        if (LLVMIsAFunction(operand))
            add_edge(scan, operand, i == count - 1 && ir_is_call(instruction));
        else if (LLVMIsAConstant(operand))
            scan_constant(scan, operand);
        else if (i == count - 1 && LLVMIsAInlineAsm(operand))
            scan_inline_asm(scan, operand);
    }
}

static void scan_function(Scan *scan, Symbol *symbol) {
    /* Its operands are its personality, prefix and prologue. */
    for (int i = 0, count = LLVMGetNumOperands(symbol->value); i < count; i++)
        scan_constant(scan, LLVMGetOperand(symbol->value, (unsigned)i));
    FOR_EACH_BLOCK (block, symbol->value) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            symbol->weight++;
            scan_instruction(scan, instruction);
        }
    }
}

static void tie_to_targets(Scan *scan, const Symbol *symbol) {
    FOR_EACH_EDGE (edge, scan->graph, symbol)
        tie(scan->graph, scan->from, edge->symbol);
}

/* An entry is {priority, function, key}, and is dropped where its key is not defined. */
static void tie_constructor_keys(Scan *scan, LLVMValueRef list) {
    for (int i = 0, count = LLVMGetNumOperands(list); i < count; i++) {
        LLVMValueRef entry = LLVMGetOperand(list, (unsigned)i);
        LLVMValueRef key = LLVMGetNumOperands(entry) > 2 ? LLVMGetOperand(entry, 2) : NULL;
        if (key && LLVMIsAGlobalValue(key))
            tie(scan->graph, scan->from, symbol_of(scan->graph, key));
    }
}

static void scan_variable(Scan *scan, Symbol *symbol) {
    LLVMValueRef initializer = LLVMGetInitializer(symbol->value);
    if (words_contain(USED_LISTS, ir_name(symbol->value))) {
        /* Each part lists its own members, so this list is not a user. */
        symbol->is_defined = false;
        for (int i = 0, count = LLVMGetNumOperands(initializer); i < count; i++) {
            LLVMValueRef member = LLVMGetOperand(initializer, (unsigned)i);
            if (LLVMIsAGlobalValue(member))
                scan->graph->symbols[symbol_of(scan->graph, member)].tied = true;
        }
        return;
    }
    scan_constant(scan, initializer);
    if (!LLVMIsNull(initializer))
        symbol->weight = LLVMABISizeOfType(LLVMGetModuleDataLayout(scan->graph->module),
                                           LLVMTypeOf(initializer)) /
                         BYTES_PER_WEIGHT;
    if (words_contain("llvm.global_ctors llvm.global_dtors", ir_name(symbol->value)))
        tie_constructor_keys(scan, initializer);
}

static void tie_group(Scan *scan, const void *group) {
    size_t first = map_get(&scan->groups, group);
    if (first == MAP_ABSENT)
        map_put(&scan->groups, group, scan->from);
    else
        tie(scan->graph, first, scan->from);
}

/* !associated keeps a section alive with another symbol's, in the same object file. */
static void tie_associated(Scan *scan, LLVMValueRef global) {
    LLVMContextRef context = LLVMGetValueContext(global);
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) !=
            LLVMGetMDKindIDInContext(context, "associated", 10))
            continue;
        LLVMValueRef other = NULL;
        LLVMGetMDNodeOperands(
            LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i)), &other);
        if (other && LLVMIsAGlobalValue(other))
            tie(scan->graph, scan->from, symbol_of(scan->graph, other));
    }
    LLVMDisposeValueMetadataEntries(entries);
}

static void scan_placement(Scan *scan, Symbol *symbol) {
    /* LLVM keeps one copy of each section name, so the pointer identifies it. */
    const char *section = LLVMGetSection(symbol->value);
    if (section && *section && !text_starts_with(section, ".text")) {
        symbol->tied = true;
        tie_group(scan, section);
        tie_associated(scan, symbol->value);
    }
    if (LLVMGetComdat(symbol->value)) {
        tie_group(scan, LLVMGetComdat(symbol->value));
        /* The linker may discard this group for another file's, which would not define the name. */
        symbol->pinned |= ir_is_local(symbol->value);
    }
}

static void scan_symbol(Scan *scan, Symbol *symbol) {
    symbol->first_edge = scan->graph->edges.count;
    if (!symbol->is_defined)
        return;
    if (symbol->is_function) {
        scan_function(scan, symbol);
    } else if (LLVMIsAGlobalVariable(symbol->value)) {
        scan_variable(scan, symbol);
    } else {
        scan_constant(scan, LLVMGetOperand(symbol->value, 0));
        tie_to_targets(scan, symbol);
        /* An ifunc is called through a stub that the code generator makes only where it sees one.
         */
        symbol->pinned |= LLVMIsAGlobalIFunc(symbol->value) && ir_is_local(symbol->value);
        return;
    }
    if (symbol->is_defined)
        scan_placement(scan, symbol);
}

static void tie_users_of_pinned(Graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        FOR_EACH_EDGE (edge, graph, &graph->symbols[i]) {
            if (graph->symbols[edge->symbol].pinned) {
                tie(graph, i, edge->symbol);
                graph->symbols[i].unique = true;
            }
        }
    }
}

void graph_build(Graph *graph, LLVMModuleRef module) {
    Values globals = ir_globals(module);
    *graph = (Graph){.module = module, .count = globals.count, .asm_symbol = NO_SYMBOL};
    graph->symbols = mem_alloc(graph->count, sizeof(Symbol));
    graph->edges.items = mem_reserve(NULL, &graph->edges.capacity, graph->count, sizeof(Edge));
    for (size_t i = 0; i < graph->count; i++) {
        graph->symbols[i] = (Symbol){
            .value = globals.items[i],
            .is_function = LLVMIsAFunction(globals.items[i]) != NULL,
            .is_defined = !LLVMIsDeclaration(globals.items[i]),
            .cluster = i,
        };
        map_put(&graph->index, globals.items[i], i);
    }
    free(globals.items);

    size_t length = 0;
    const char *text = LLVMGetModuleInlineAsm(module, &length);
    Scan scan = {.graph = graph, .has_top_level_asm = length > 0};
    scan.latest_edge = mem_alloc(graph->count, sizeof(size_t));
    pin_named(graph, text, length);
    for (; scan.from < graph->count; scan.from++) {
        scan_symbol(&scan, &graph->symbols[scan.from]);
        graph->total_weight += graph->symbols[scan.from].weight;
    }
    tie_users_of_pinned(graph);
    free(scan.latest_edge);
    free(scan.groups.slots);
}

void graph_destroy(Graph *graph) {
    free(graph->symbols);
    free(graph->index.slots);
    free(graph->edges.items);
}
