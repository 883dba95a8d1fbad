/* Access to nested subprograms, for a verifier. GNAT tells a descriptor from code by the lowest bit
 * of an address, which symbolic execution cannot decide, so it would try every subprogram at each
 * indirect call. But where the enclosing subprogram can be active only once at a time, its frame
 * can be kept in a variable, and the access is then an ordinary function that passes that on.
 *
 * The FIELD_DECL that such a descriptor would have filled is `described` by its subprogram. */
#include "lower.h"

#include <string.h>

enum { UNSEEN, ACTIVE, SEEN, REENTRANT };

typedef struct {
    Lower *lower;
    unsigned char *states; /* by definition */
    VEC(const Definition *) reentrant;
} Graph;

typedef void Visitor(Graph *graph, const Definition *caller, const Node *block, const Node *call);

static void each_call(Graph *graph, const Definition *function, Visitor *visit) {
    if (function->node->kind != NODE_FUNCTION_DECL)
        return;
    FOR_EACH_ITEM (block, function->node->operands[1]->operands[3])
        FOR_EACH_ITEM (statement, *block)
            if ((*statement)->kind == NODE_CALL && call_callee(*statement))
                visit(graph, function, *block, *statement);
}

static unsigned char *state_of(const Graph *graph, const Definition *definition) {
    return &graph->states[definition - graph->lower->definitions.items];
}

static void find_cycles(Graph *graph, const Definition *function);

static void follow(Graph *graph, const Definition *caller, const Node *block, const Node *call) {
    (void)caller, (void)block;
    const Definition *callee = symbol_definition(graph->lower, call_callee(call));
    if (callee)
        find_cycles(graph, callee);
}

static void find_cycles(Graph *graph, const Definition *function) {
    unsigned char *state = state_of(graph, function);
    if (*state == ACTIVE)
        VEC_PUSH(graph->reentrant, function);
    if (*state != UNSEEN)
        return;
    *state = ACTIVE;
    each_call(graph, function, follow);
    *state = SEEN;
}

static void spread(Graph *graph, const Definition *caller, const Node *block, const Node *call) {
    (void)caller, (void)block;
    const Definition *callee = symbol_definition(graph->lower, call_callee(call));
    if (callee)
        VEC_PUSH(graph->reentrant, callee);
}

/* The declaration whose address an argument is. It may have been put in a temporary just before. */
static Node *addressed(const Node *block, const Node *call, size_t argument) {
    const Node *value = call->operands[CALL_ARGUMENTS + argument];
    for (size_t i = block->count; i-- > 0 && value->kind != NODE_ADDR_EXPR;)
        if (block->operands[i]->kind == NODE_ASSIGN && block->operands[i]->operands[1] == value)
            value = block->operands[i]->operands[2];
    Node *object = value->kind == NODE_ADDR_EXPR ? value->operands[0] : NULL;
    return object && object->kind == NODE_COMPONENT_REF ? object->operands[1] : object;
}

static uint64_t shape_of(const Node *signature) {
    return UINT64_C(1) << signature->count % 64;
}

static void choose(Graph *graph, const Definition *caller, const Node *block, const Node *call) {
    if (!text_equals(call_callee(call)->name, "__builtin_init_descriptor"))
        return;
    Node *field = addressed(block, call, 0), *function = addressed(block, call, 1);
    if (!field || !function)
        lower_refuse(graph->lower, "a descriptor of an unknown subprogram");
    if (*state_of(graph, caller) == REENTRANT)
        graph->lower->descriptor_shapes |= shape_of(function->operands[3]);
    else
        field->described = function;
}

void closures_choose(Lower *lower) {
    Graph graph = {lower, pool_alloc(&lower->pool, lower->definitions.count + 1, 1)};
    for (size_t i = 0; i < lower->units->count; i++) {
        const Unit *unit = lower->units->items[i];
        for (const Node *node = unit->nodes + 1; node < unit->nodes + unit->count; node++) {
            unsigned escapes = IS_ADDRESS_TAKEN | (lower->options.weak_main ? IS_PUBLIC : 0);
            if (node->kind == NODE_FUNCTION_DECL && node_has(node, escapes) &&
                symbol_definition(lower, node))
                VEC_PUSH(graph.reentrant, symbol_definition(lower, node));
        }
    }
    for (size_t i = 0; i < lower->definitions.count; i++)
        find_cycles(&graph, &lower->definitions.items[i]);
    while (graph.reentrant.count) {
        const Definition *function = graph.reentrant.items[--graph.reentrant.count];
        if (*state_of(&graph, function) != REENTRANT)
            each_call(&graph, function, spread);
        *state_of(&graph, function) = REENTRANT;
    }
    free(graph.reentrant.items);
    for (size_t i = 0; i < lower->definitions.count; i++)
        each_call(&graph, &lower->definitions.items[i], choose);
}

bool closures_may_describe(const Lower *lower, const Node *signature) {
    return !lower->options.verifying || (lower->descriptor_shapes & shape_of(signature));
}

/* A function like `nested`, but that takes the static chain from `frame`. */
static LLVMValueRef add_closure(Lower *lower, LLVMValueRef nested, unsigned chain,
                                LLVMValueRef frame) {
    LLVMTypeRef whole = LLVMGlobalGetValueType(nested);
    unsigned count = LLVMCountParamTypes(whole);
    LLVMTypeRef *types = pool_alloc(&lower->pool, count, sizeof(LLVMTypeRef));
    LLVMValueRef *arguments = pool_alloc(&lower->pool, count, sizeof(LLVMValueRef));
    LLVMGetParamTypes(whole, types);
    memmove(types + chain, types + chain + 1, (count - chain - 1) * sizeof(LLVMTypeRef));
    LLVMValueRef closure =
        LLVMAddFunction(lower->module, pool_printf(&lower->pool, "%s.access", ir_name(nested)),
                        LLVMFunctionType(LLVMGetReturnType(whole), types, count - 1, false));
    LLVMSetLinkage(closure, LLVMInternalLinkage);
    LLVMSetAlignment(closure, 2);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(lower->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(lower->context, closure, ""));
    for (unsigned i = 0; i < count; i++)
        arguments[i] = i == chain ? LLVMBuildLoad2(builder, lower->ptr, frame, "")
                                  : LLVMGetParam(closure, i - (i > chain));
    LLVMValueRef call = LLVMBuildCall2(builder, whole, nested, arguments, count, "");
    LLVMBuildRet(builder, LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind ? NULL : call);
    LLVMDisposeBuilder(builder);
    for (unsigned i = 0; i < count; i++) {
        unsigned own = LLVMGetAttributeCountAtIndex(nested, i + 1);
        LLVMAttributeRef *attributes = pool_alloc(&lower->pool, own + 1, sizeof(LLVMAttributeRef));
        LLVMGetAttributesAtIndex(nested, i + 1, attributes);
        for (unsigned j = 0; j < own; j++) {
            LLVMAddCallSiteAttribute(call, i + 1, attributes[j]);
            LLVMAddAttributeAtIndex(closure, i + 1 - (i > chain), attributes[j]);
        }
    }
    return closure;
}

const Closure *closure_of(Lower *lower, const Node *call) {
    const Node *field = lower->options.verifying ? addressed(lower->frame.block, call, 0) : NULL;
    if (lower->options.verifying && !field)
        lower_refuse(lower, "a descriptor of an unknown subprogram");
    Node *function = field ? field->described : NULL;
    if (!function || function->described)
        return function ? function->described : NULL;
    Closure *closure = function->described = pool_alloc(&lower->pool, 1, sizeof(Closure));
    LLVMValueRef nested = symbol_address(lower, function);
    closure->frame = LLVMAddGlobal(lower->module, lower->ptr,
                                   pool_printf(&lower->pool, "%s.frame", ir_name(nested)));
    LLVMSetInitializer(closure->frame, LLVMConstNull(lower->ptr));
    LLVMSetLinkage(closure->frame, LLVMInternalLinkage);
    bool has_result_address = node_has(function->operands[3]->operands[0], IS_BY_REFERENCE);
    closure->code = add_closure(lower, nested, has_result_address, closure->frame);
    return closure;
}
