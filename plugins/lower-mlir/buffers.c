/* Frees the buffers that stand for tensors.
 *
 * Most are used only in the block that makes them, and are freed right after their last use. Only a
 * function whose buffers also flow through loops, branches or selects goes on to ownership.c. */
#include "buffers.h"
#include "passes.h"

#define VIEWS                                                                                      \
    "memref.cast memref.subview memref.view memref.transpose memref.expand_shape "                 \
    "memref.collapse_shape memref.reshape"
#define KEEPERS "memref.dealloc bufferization.dealloc memref.extract_aligned_pointer_as_index " CAST

typedef struct {
    MlirSymbolTable symbols;
    Map taken; /* the arguments that their function may free or keep */
} Module;

bool function_result_was_tensor(MlirOperation function, intptr_t index) {
    if (mlirOperationIsNull(function) || !op_has_attribute(function, TENSOR_TYPE))
        return false;
    MlirType type = mlirTypeAttrGetValue(op_attribute(function, TENSOR_TYPE));
    return mlirTypeIsATensor(mlirFunctionTypeGetResult(type, index));
}

static MlirOperation callee_of(MlirOperation call, MlirSymbolTable symbols) {
    return mlirSymbolTableLookup(symbols, mlir_ref(op_text(call, "callee")));
}

bool call_result_was_tensor(MlirValue result, MlirSymbolTable symbols) {
    MlirOperation call = op_defining(result);
    return op_is(call, "func.call") &&
           function_result_was_tensor(callee_of(call, symbols),
                                      mlirOpResultGetResultNumber(result));
}

/* Whether the value is an allocation of ours that nothing else refers to yet. */
static bool is_fresh(const Module *module, MlirValue value) {
    MlirOperation op = op_defining(value);
    if (op_is(op, "memref.alloc bufferization.clone"))
        return !op_has_attribute(op, MANUAL);
    return call_result_was_tensor(value, module->symbols);
}

/* ---- Where a buffer goes -------------------------------------------------------------------- */

/* In rising order: the later of two holds. */
typedef enum {
    FATE_LOCAL, /* only it and its views refer to it, all within its block */
    FATE_FLOWS, /* it is passed on, to a result or another block */
    FATE_TAKEN, /* the program may free it, or keep it for as long as it likes */
} Fate;

typedef struct {
    const Module *module;
    MlirBlock block;    /* where the trace began */
    MlirOperation last; /* the last operation there that uses the buffer, or holds one that does */
    Map seen;
    Fate fate;
} Trace;

static void trace_value(Trace *trace, MlirValue value, bool is_view);

static void raise_to(Trace *trace, Fate fate) {
    trace->fate = fate > trace->fate ? fate : trace->fate;
}

/* Every memref that the operation gives, or passes to its regions or successors. */
static void trace_outputs(Trace *trace, MlirOperation op) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
        if (!is_fresh(trace->module, mlirOperationGetResult(op, i)))
            trace_value(trace, mlirOperationGetResult(op, i), op_is(op, VIEWS));
    intptr_t regions = mlirOperationGetNumRegions(op);
    for (intptr_t i = 0; i < regions + mlirOperationGetNumSuccessors(op); i++) {
        MlirBlock block = i < regions ? mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i))
                                      : mlirOperationGetSuccessor(op, i - regions);
        for (intptr_t j = 0; !mlirBlockIsNull(block) && j < mlirBlockGetNumArguments(block); j++)
            trace_value(trace, mlirBlockGetArgument(block, j), false);
    }
}

/* A null block unless the operation calls a function that this module defines. */
static MlirBlock callee_body(const Module *module, MlirOperation op) {
    return op_is(op, "func.call") ? op_entry_block(callee_of(op, module->symbols))
                                  : (MlirBlock){NULL};
}

static bool takes_operand(const Module *module, MlirOperation user, unsigned number) {
    if (op_is(user, "func.return"))
        return !function_result_was_tensor(mlirOperationGetParentOperation(user), number);
    MlirBlock body = callee_body(module, user);
    if (!mlirBlockIsNull(body))
        return map_get(&module->taken, mlirBlockGetArgument(body, number).ptr) != MAP_ABSENT;
    if (op_is(user, "func.call_indirect"))
        return module->taken.count > 0;
    return op_is(user, KEEPERS) || (number == 0 && op_is(user, "memref.store affine.store"));
}

static void trace_use(Trace *trace, MlirOpOperand use) {
    MlirOperation user = mlirOpOperandGetOwner(use), outer = user;
    if (takes_operand(trace->module, user, mlirOpOperandGetOperandNumber(use)))
        raise_to(trace, FATE_TAKEN);
    while (!mlirOperationIsNull(outer) &&
           !mlirBlockEqual(mlirOperationGetBlock(outer), trace->block))
        outer = mlirOperationGetParentOperation(outer);
    if (mlirOperationIsNull(outer) || mlirOperationIsNull(mlirOperationGetNextInBlock(outer)))
        raise_to(trace, FATE_FLOWS);
    else if (mlirOperationIsNull(trace->last) || mlirOperationIsBeforeInBlock(trace->last, outer))
        trace->last = outer;

    if (mlirBlockIsNull(callee_body(trace->module, user)))
        trace_outputs(trace, user);
    bool yields = mlirOperationIsNull(mlirOperationGetNextInBlock(user));
    if (yields && !op_is(user, "func.return cf."))
        trace_outputs(trace, mlirOperationGetParentOperation(user));
}

static void trace_value(Trace *trace, MlirValue value, bool is_view) {
    if (!is_memref(mlirValueGetType(value)) || map_get(&trace->seen, value.ptr) != MAP_ABSENT)
        return;
    map_put(&trace->seen, value.ptr, 0);
    raise_to(trace, is_view ? FATE_LOCAL : FATE_FLOWS);
    for (MlirOpOperand use = mlirValueGetFirstUse(value);
         trace->fate != FATE_TAKEN && !mlirOpOperandIsNull(use); use = mlirOpOperandGetNextUse(use))
        trace_use(trace, use);
}

static Trace trace_buffer(const Module *module, MlirValue buffer) {
    MlirOperation maker = op_defining(buffer);
    Trace trace = {
        .module = module,
        .block = maker.ptr ? mlirOperationGetBlock(maker) : mlirBlockArgumentGetOwner(buffer),
        .last = maker,
    };
    trace_value(&trace, buffer, true);
    free(trace.seen.slots);
    trace.seen = (Map){0};
    return trace;
}

static void note_taken_arguments(Module *module, MlirBlock entry) {
    for (intptr_t i = 0; !mlirBlockIsNull(entry) && i < mlirBlockGetNumArguments(entry); i++) {
        MlirValue argument = mlirBlockGetArgument(entry, i);
        if (map_get(&module->taken, argument.ptr) == MAP_ABSENT &&
            trace_buffer(module, argument).fate == FATE_TAKEN)
            map_put(&module->taken, argument.ptr, 0);
    }
}

/* A function that is only declared is taken to borrow. Callees tend to stand on one side of their
 * callers, so the rounds go in alternate directions and few are needed. */
static void find_taken_arguments(Module *module, const Operations *functions) {
    for (size_t round = 0, known = SIZE_MAX; known != module->taken.count; round++) {
        known = module->taken.count;
        for (size_t i = 0; i < functions->count; i++) {
            size_t at = round % 2 ? functions->count - 1 - i : i;
            note_taken_arguments(module, op_entry_block(functions->items[at]));
        }
    }
}

/* ---- Results -------------------------------------------------------------------------------- */

/* The fresh buffer that this is all of, or a null value. */
static MlirValue fresh_origin(const Module *module, MlirValue buffer) {
    while (op_is(op_defining(buffer), "memref.cast memref.expand_shape memref.collapse_shape"))
        buffer = mlirOperationGetOperand(op_defining(buffer), 0);
    return is_fresh(module, buffer) ? buffer : (MlirValue){NULL};
}

/* A caller writes to its results in place and frees them, so each must be a buffer of its own.
 * With `checked`, ownership.c sees to the first of them. */
static void copy_results(const Module *module, MlirOperation function, bool checked) {
    Map given = {0}; /* the return that last gave each buffer */
    Operations returns = op_find(function, "func.return");
    for (size_t i = 0; i < returns.count; i++) {
        MlirOperation leave = returns.items[i];
        bool first = true, any_unknown = false;
        for (intptr_t j = 0; j < mlirOperationGetNumOperands(leave); j++) {
            if (!function_result_was_tensor(function, j))
                continue;
            MlirValue buffer = mlirOperationGetOperand(leave, j);
            MlirValue origin = fresh_origin(module, buffer);
            bool keep = first && checked;
            any_unknown |= keep && !origin.ptr;
            if (origin.ptr && !any_unknown && map_get(&given, origin.ptr) != i)
                keep = checked || trace_buffer(module, origin).fate != FATE_TAKEN;
            if (!keep) {
                origin =
                    op_insert(leave, "bufferization.clone", &buffer, 1, mlirValueGetType(buffer));
                mlirOperationSetOperand(leave, j, origin);
            }
            if (origin.ptr)
                map_put(&given, origin.ptr, i);
            first = false;
        }
    }
    free(given.slots);
    free(returns.items);
}

/* ---- Freeing -------------------------------------------------------------------------------- */

typedef VEC(MlirValue) Buffers;

static Buffers fresh_buffers(const Module *module, MlirOperation function) {
    Buffers buffers = {0};
    Operations makers = op_find(function, "memref.alloc bufferization.clone func.call");
    for (size_t i = 0; i < makers.count; i++)
        for (intptr_t j = 0; j < mlirOperationGetNumResults(makers.items[i]); j++)
            if (is_fresh(module, mlirOperationGetResult(makers.items[i], j)))
                VEC_PUSH(buffers, mlirOperationGetResult(makers.items[i], j));
    free(makers.items);
    return buffers;
}

/* The tracing comes first, since MLIR renumbers a block after insertions into it. */
static void free_local_buffers(const Module *module, MlirOperation function) {
    Buffers buffers = fresh_buffers(module, function);
    Trace *traces = mem_alloc(buffers.count, sizeof(*traces));
    for (size_t i = 0; i < buffers.count; i++)
        traces[i] = trace_buffer(module, buffers.items[i]);
    for (size_t i = 0; i < buffers.count; i++) {
        if (traces[i].fate != FATE_LOCAL)
            continue;
        MlirOperation release = op_insert_statement(mlirOperationGetNextInBlock(traces[i].last),
                                                    "memref.dealloc", &buffers.items[i], 1);
        op_set_unit(release, MANUAL);
        op_set_unit(release, EARLY);
        op_set_unit(op_defining(buffers.items[i]), MANUAL);
    }
    free(traces);
    free(buffers.items);
}

/* Whether the buffer is itself a result of the function's only block. */
static bool is_returned(const Module *module, MlirOperation function, MlirValue buffer) {
    MlirOperation leave = mlirBlockGetTerminator(op_entry_block(function));
    for (intptr_t i = 0; op_is(leave, "func.return") && i < mlirOperationGetNumOperands(leave); i++)
        if (fresh_origin(module, mlirOperationGetOperand(leave, i)).ptr == buffer.ptr)
            return true;
    return false;
}

/* Checks at run time are for buffers that flow, but would also free those that were taken. */
static bool needs_checks(const Module *module, MlirOperation function) {
    Buffers buffers = fresh_buffers(module, function);
    Fate worst = FATE_LOCAL;
    for (size_t i = 0; i < buffers.count && worst != FATE_TAKEN; i++) {
        Fate fate = trace_buffer(module, buffers.items[i]).fate;
        if (fate == FATE_TAKEN ||
            (fate > worst && !is_returned(module, function, buffers.items[i])))
            worst = fate;
    }
    free(buffers.items);
    return worst == FATE_FLOWS;
}

bool buffers_free(Lowering *lowering, const Operations *functions) {
    Module module = {.symbols = mlirSymbolTableCreate(lowering->top)};
    find_taken_arguments(&module, functions);
    Map checked = {0};
    for (size_t i = 0; i < functions->count; i++) {
        MlirOperation function = functions->items[i];
        if (!op_has_attribute(function, TENSOR_TYPE) || mlirBlockIsNull(op_entry_block(function)))
            continue;
        bool wants_checks = needs_checks(&module, function);
        if (wants_checks)
            map_put(&checked, function.ptr, 0);
        copy_results(&module, function, wants_checks);
        free_local_buffers(&module, function);
    }

    Operations failed = {0};
    if (checked.count)
        ownership_free(lowering, functions, &checked, module.symbols, &failed);
    for (size_t i = 0; i < failed.count; i++)
        copy_results(&module, failed.items[i], false);
    free(failed.items);
    free(checked.slots);
    free(module.taken.slots);
    mlirSymbolTableDestroy(module.symbols);
    /* Bufferization leaves copies of a slice onto itself, and checks of constant conditions. */
    return mlir_passes_run(lowering->top, "cse,canonicalize", false);
}
