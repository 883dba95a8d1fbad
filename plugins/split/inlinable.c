/* Decides which definitions other parts get to see, so that splitting costs no inlining.
 *
 * Lending keeps one owner, which must then compile the function even if every call was inlined.
 * Copying avoids that, but compiles twice what was not inlined. So only functions that are small
 * together with all that they call are copied. */
#include "graph.h"

#include <llvm-c/Target.h>

/* The largest constant that is lent, so that loads from it fold. */
#define LENT_CONSTANT_BYTES 1024

/* Whether the definition that the program ends up with is this one, or does the same. */
static bool is_exact(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return ir_is_local(global) || linkage == LLVMExternalLinkage ||
           linkage == LLVMLinkOnceODRLinkage || linkage == LLVMWeakODRLinkage ||
           linkage == LLVMAvailableExternallyLinkage;
}

static bool is_worth_inlining(const Symbol *symbol, size_t limit) {
    if (!symbol->is_defined || !symbol->is_function || !is_exact(symbol->value))
        return false;
    return ir_has_attribute(symbol->value, "alwaysinline") ||
           (symbol->weight <= limit && !ir_has_attribute(symbol->value, "noinline"));
}

static bool is_foldable(const Graph *graph, const Symbol *symbol) {
    LLVMValueRef value = symbol->value;
    return symbol->is_defined && LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) &&
           is_exact(value) &&
           LLVMABISizeOfType(LLVMGetModuleDataLayout(graph->module),
                             LLVMGlobalGetValueType(value)) <= LENT_CONSTANT_BYTES;
}

/* Copies of a private function would have different addresses. */
static bool may_copy(const Symbol *symbol) {
    return symbol->is_function && symbol->lendable && !symbol->tied &&
           symbol_is_discardable(symbol) && !(symbol->address_taken && ir_is_local(symbol->value));
}

/* Callees first. A recursive call finds its callee not yet copied, and adds nothing. */
static void weigh_copies(Graph *graph, Symbol *symbol, size_t limit) {
    if (symbol->copy_weight || !symbol->is_defined)
        return;
    size_t weight = symbol->copy_weight = symbol->weight + 1;
    FOR_EACH_EDGE (edge, graph, symbol) {
        Symbol *callee = &graph->symbols[edge->symbol];
        if (may_copy(callee))
            weigh_copies(graph, callee, limit);
        if (callee->copied)
            weight += callee->copy_weight;
    }
    symbol->copy_weight = weight;
    symbol->copied = may_copy(symbol) && weight <= limit;
}

void graph_choose_inlinable(Graph *graph, size_t limit) {
    for (size_t i = 0; i < graph->count; i++) {
        Symbol *symbol = &graph->symbols[i];
        symbol->lendable = !symbol->unique && !symbol->pinned &&
                           (is_worth_inlining(symbol, limit) || is_foldable(graph, symbol));
    }
    /* A wrapper around assembly cannot travel to its callers, so they come to it. */
    for (size_t i = 0; i < graph->count; i++) {
        FOR_EACH_EDGE (edge, graph, &graph->symbols[i]) {
            const Symbol *callee = &graph->symbols[edge->symbol];
            if (edge->calls && callee->unique && is_worth_inlining(callee, limit)) {
                graph->symbols[i].tied = true;
                graph_unite(graph, i, edge->symbol);
            }
        }
    }
    for (size_t i = 0; i < graph->count; i++)
        weigh_copies(graph, &graph->symbols[i], limit);
}
