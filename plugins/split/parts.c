/* Works out each part's contents, makes what the parts share visible, and emits them. */
#include "extract_shim.h"
#include "graph.h"

#include <ctype.h>
#include <inttypes.h>
#include <llvm-c/Comdat.h>
#include <string.h>

typedef struct {
    size_t number, weight;
    VEC(size_t) members; /* owned, copied and borrowed definitions */
} Part;

typedef struct {
    Graph *graph;
    Part *parts;
    size_t *seen_in; /* by symbol: the last part that took it, plus 1 */
    bool *exported, *borrowed;
    Map used[2]; /* the members of each of USED_LISTS */
    Pool pool;
} Plan;

static const char *const used_lists[] = {"llvm.used", "llvm.compiler.used"};

static bool owns(const Part *part, const Symbol *symbol) {
    return symbol->is_defined && !symbol->copied && symbol->part == part->number;
}

static void part_add(Plan *plan, Part *part, size_t index) {
    if (plan->seen_in[index] == part->number + 1)
        return;
    plan->seen_in[index] = part->number + 1;
    VEC_PUSH(part->members, index);
    part->weight += plan->graph->symbols[index].weight;
}

static int compare_indices(const void *a, const void *b) {
    return *(const size_t *)a < *(const size_t *)b ? -1 : 1;
}

/* A borrowed function brings its copies and constants, but borrows no further functions. */
static void part_complete(Plan *plan, Part *part) {
    const Graph *graph = plan->graph;
    for (size_t i = 0; i < part->members.count; i++)
        plan->seen_in[part->members.items[i]] = part->number + 1;
    for (size_t i = 0; i < part->members.count; i++) {
        const Symbol *member = &graph->symbols[part->members.items[i]];
        bool is_borrowed = !owns(part, member) && !member->copied;
        FOR_EACH_EDGE (edge, graph, member) {
            const Symbol *target = &graph->symbols[edge->symbol];
            if (!target->is_defined || owns(part, target))
                continue;
            plan->exported[edge->symbol] |= !target->copied;
            bool wanted = target->is_function ? (edge->calls && !is_borrowed) ||
                                                    ir_has_attribute(target->value, "alwaysinline")
                                              : member->is_function || !is_borrowed;
            if (target->copied || (target->lendable && wanted)) {
                plan->borrowed[edge->symbol] = true;
                part_add(plan, part, edge->symbol);
            }
        }
    }
    if (part->members.count)
        qsort(part->members.items, part->members.count, sizeof(size_t), compare_indices);
}

/* Clang numbers its strings through the file: .str, .str.1 and so on. */
static size_t unnumbered_length(const char *name) {
    const char *dot = strrchr(name, '.');
    bool numbered = dot && dot != name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
    return numbered ? (size_t)(dot - name) : strlen(name);
}

/* A string is named by its text, so that adding one does not rename all the later ones. */
static const char *stable_name(Pool *pool, LLVMValueRef global) {
    const char *name = *ir_name(global) ? ir_name(global) : "unnamed";
    LLVMValueRef data = LLVMIsAGlobalVariable(global) ? LLVMGetInitializer(global) : NULL;
    if (LLVMGetLinkage(global) != LLVMPrivateLinkage || !data ||
        !(LLVMIsAConstantDataSequential(data) || LLVMIsNull(data)))
        return name;
    size_t size = 0;
    const char *bytes = LLVMIsNull(data) ? "" : LLVMGetRawDataValues(data, &size);
    return pool_printf(pool, "%.*s.%" PRIx32, (int)unnumbered_length(name), name,
                       (uint32_t)hash_bytes(0, bytes, size));
}

static void export(Pool *pool, LLVMValueRef global, uint64_t tag) {
    if (ir_is_local(global))
        ir_promote(global, stable_name(pool, global), tag);
    else if (LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage)
        LLVMSetLinkage(global, LLVMWeakODRLinkage);
    else if (LLVMGetLinkage(global) == LLVMLinkOnceAnyLinkage)
        LLVMSetLinkage(global, LLVMWeakAnyLinkage);
}

static void read_used_lists(Plan *plan) {
    for (size_t list = 0; list < COUNT_OF(used_lists); list++) {
        LLVMValueRef variable = LLVMGetNamedGlobal(plan->graph->module, used_lists[list]);
        LLVMValueRef members = variable ? LLVMGetInitializer(variable) : NULL;
        for (int i = 0; members && i < LLVMGetNumOperands(members); i++)
            map_put(&plan->used[list], LLVMGetOperand(members, (unsigned)i), 0);
    }
}

static void write_used_list(const Plan *plan, LLVMModuleRef module, const Piece *pieces,
                            size_t count, size_t list) {
    Values members = {0};
    for (size_t i = 0; i < count; i++)
        if (pieces[i].owned && map_get(&plan->used[list], pieces[i].original) != MAP_ABSENT)
            VEC_PUSH(members, pieces[i].clone);
    if (members.count) {
        LLVMValueRef array =
            LLVMConstArray2(LLVMTypeOf(members.items[0]), members.items, members.count);
        LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(array), used_lists[list]);
        LLVMSetInitializer(variable, array);
        LLVMSetLinkage(variable, LLVMAppendingLinkage);
        LLVMSetSection(variable, "llvm.metadata");
    }
    free(members.items);
}

/* Numbers the part's private symbols afresh, for the same reason as stable_name. */
static void renumber_private(Plan *plan, const Piece *pieces, size_t count) {
    for (int naming = 0; naming <= 1; naming++) {
        for (size_t i = 0; i < count; i++) {
            const Symbol *symbol =
                &plan->graph->symbols[map_get(&plan->graph->index, pieces[i].original)];
            const char *name = ir_name(pieces[i].original);
            if (LLVMGetLinkage(pieces[i].clone) == LLVMPrivateLinkage && !symbol->pinned)
                LLVMSetValueName2(pieces[i].clone, name, naming ? unnumbered_length(name) : 0);
        }
    }
}

static LLVMModuleRef part_extract(Plan *plan, Extractor *extractor, const Part *part) {
    const Graph *graph = plan->graph;
    size_t count = part->members.count;
    Piece *pieces = mem_alloc(count, sizeof(*pieces));
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = &graph->symbols[part->members.items[i]];
        pieces[i] = (Piece){
            .original = symbol->value,
            .owned = owns(part, symbol),
            .last_use = !plan->borrowed[part->members.items[i]],
        };
    }
    size_t asm_part = graph->asm_symbol == NO_SYMBOL ? 0 : graph->symbols[graph->asm_symbol].part;
    LLVMModuleRef module = shim_extract(extractor, pieces, count, part->number == asm_part);
    for (size_t i = 0; i < count; i++) {
        if (!pieces[i].owned && !graph->symbols[part->members.items[i]].copied) {
            LLVMSetLinkage(pieces[i].clone, LLVMAvailableExternallyLinkage);
            LLVMSetComdat(pieces[i].clone, NULL);
            LLVMSetDLLStorageClass(pieces[i].clone, LLVMDefaultStorageClass);
        }
    }
    for (size_t list = 0; list < COUNT_OF(used_lists); list++)
        write_used_list(plan, module, pieces, count, list);
    renumber_private(plan, pieces, count);
    free(pieces);
    return module;
}

static int compare_heaviest_first(const void *a, const void *b) {
    const Part *left = a, *right = b;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    return left->number < right->number ? -1 : 1;
}

static void plan_parts(Plan *plan) {
    const Graph *graph = plan->graph;
    plan->parts = pool_alloc(&plan->pool, graph->part_count, sizeof(Part));
    plan->seen_in = pool_alloc(&plan->pool, graph->count, sizeof(size_t));
    plan->exported = pool_alloc(&plan->pool, graph->count, sizeof(bool));
    plan->borrowed = pool_alloc(&plan->pool, graph->count, sizeof(bool));
    for (size_t i = 0; i < graph->part_count; i++)
        plan->parts[i].number = i;
    for (size_t i = 0; i < graph->count; i++) {
        Part *part = &plan->parts[graph->symbols[i].part];
        if (owns(part, &graph->symbols[i]))
            part_add(plan, part, i);
    }
    for (size_t i = 0; i < graph->part_count; i++)
        part_complete(plan, &plan->parts[i]);
    qsort(plan->parts, graph->part_count, sizeof(Part), compare_heaviest_first);
}

void graph_emit_parts(Graph *graph, const MtlcHost *host, const char *name, uint64_t tag) {
    Plan plan = {.graph = graph};
    plan_parts(&plan);
    read_used_lists(&plan);
    for (size_t i = 0; i < graph->count; i++)
        if (plan.exported[i])
            export(&plan.pool, graph->symbols[i].value, tag);

    host->set_property(host, PROPERTY_PART, "yes");
    Extractor *extractor = shim_extractor_create(graph->module);
    for (size_t i = 0; i < graph->part_count; i++) {
        LLVMModuleRef module = part_extract(&plan, extractor, &plan.parts[i]);
        ir_emit_saved(host, pool_printf(&plan.pool, "%s (part %zu)", name, i + 1), module, false);
        LLVMDisposeModule(module);
        free(plan.parts[i].members.items);
    }
    shim_extractor_destroy(extractor);
    for (size_t list = 0; list < COUNT_OF(used_lists); list++)
        free(plan.used[list].slots);
    pool_destroy(&plan.pool);
}
