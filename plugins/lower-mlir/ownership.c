/* Upstream's ownership-based deallocation, for buffers whose owner is known only at run time.
 *
 * That pass takes every memref to stand for a tensor: it frees what a call returns, and copies what
 * a function returns without owning. So the other memrefs hide behind casts while it runs.
 *
 * Its usual companions, buffer-deallocation-simplification and optimize-allocation-liveness, crash
 * on some nests of loops in LLVM 22. buffers.c has already done what they would. */
#include "buffers.h"
#include "passes.h"

#define HIDING "mtlc.hiding"

static bool is_freed_early(MlirValue buffer) {
    for (MlirOpOperand use = mlirValueGetFirstUse(buffer); !mlirOpOperandIsNull(use);
         use = mlirOpOperandGetNextUse(use))
        if (op_has_attribute(mlirOpOperandGetOwner(use), EARLY))
            return true;
    return false;
}

static void hide_results(MlirOperation call, MlirSymbolTable symbols, MlirType opaque) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(call); i++) {
        MlirValue result = mlirOperationGetResult(call, i);
        if (!is_memref(mlirValueGetType(result)) ||
            (call_result_was_tensor(result, symbols) && !is_freed_early(result)))
            continue;
        MlirValue shown = op_insert(mlirOperationGetNextInBlock(call), CAST, &result, 1,
                                    mlirValueGetType(result));
        MlirOperation cast = op_defining(shown);
        op_set_unit(cast, HIDING);
        mlirValueReplaceAllUsesExcept(result, shown, 1, &cast);
        mlirValueSetType(result, opaque);
    }
}

static void hide_operands(MlirOperation leave, MlirOperation function, MlirType opaque) {
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(leave); i++) {
        MlirValue operand = mlirOperationGetOperand(leave, i);
        if (!is_memref(mlirValueGetType(operand)) || function_result_was_tensor(function, i))
            continue;
        MlirValue hidden = op_insert(leave, CAST, &operand, 1, opaque);
        op_set_unit(op_defining(hidden), HIDING);
        mlirOperationSetOperand(leave, i, hidden);
    }
}

static void hide(MlirOperation function, MlirSymbolTable symbols) {
    MlirType opaque = mlirNoneTypeGet(mlirOperationGetContext(function));
    Operations found = op_find(function, "func.call func.call_indirect func.return");
    for (size_t i = 0; i < found.count; i++) {
        if (op_is(found.items[i], "func.return"))
            hide_operands(found.items[i], function, opaque);
        else
            hide_results(found.items[i], symbols, opaque);
    }
    free(found.items);
}

static void reveal(MlirOperation root) {
    Operations casts = op_find(root, CAST);
    for (size_t i = 0; i < casts.count; i++) {
        MlirOperation cast = casts.items[i];
        if (!op_has_attribute(cast, HIDING))
            continue;
        MlirValue from = mlirOperationGetOperand(cast, 0), to = mlirOperationGetResult(cast, 0);
        if (is_memref(mlirValueGetType(to)))
            mlirValueSetType(from, mlirValueGetType(to));
        op_replace(cast, from);
    }
    free(casts.items);
}

/* The pass works on every function that has a body, so the bodies are kept aside and lent to it. */
typedef struct {
    MlirOperation function;
    MlirRegion body;
} Shelved;

static MlirRegion body_of(MlirOperation function) {
    return mlirOperationGetRegion(function, 0);
}

/* The pass stops halfway at a function that it cannot handle. Halving finds that function, which
 * then keeps its buffers. */
static void free_buffers_in(Lowering *lowering, const Shelved *shelf, size_t count,
                            Operations *failed) {
    MlirOperation *backups = mem_alloc(count, sizeof(*backups));
    for (size_t i = 0; i < count; i++) {
        mlirRegionTakeBody(body_of(shelf[i].function), shelf[i].body);
        backups[i] = mlirOperationClone(shelf[i].function);
    }
    Buffer why = {0};
    uint64_t capture = mlir_capture_begin(lowering->context, &why);
    bool ok = mlir_passes_run(lowering->top, "ownership-based-buffer-deallocation", false);
    mlir_capture_end(lowering->context, capture);

    for (size_t i = 0; i < count; i++) {
        mlirRegionTakeBody(shelf[i].body, body_of(shelf[i].function));
        if (!ok)
            mlirRegionTakeBody(shelf[i].body, body_of(backups[i]));
        /* The pass took the function's type from its returns, where memrefs are hiding. */
        op_set(shelf[i].function, "function_type", op_attribute(backups[i], "function_type"));
        mlirOperationDestroy(backups[i]);
    }
    if (!ok && count > 1) {
        free_buffers_in(lowering, shelf, count / 2, failed);
        free_buffers_in(lowering, shelf + count / 2, count - count / 2, failed);
    } else if (!ok) {
        mlir_warning(lowering->host, shelf->function, "some tensors of '%s' are never freed: %s",
                     op_text(shelf->function, "sym_name"), buffer_text(&why));
        VEC_PUSH(*failed, shelf->function);
    }
    free(why.data);
    free(backups);
}

void ownership_free(Lowering *lowering, const Operations *functions, const Map *wanted,
                    MlirSymbolTable symbols, Operations *failed) {
    /* The functions to work on fill the shelf from the front, and the others from the back. */
    Shelved *shelf = mem_alloc(functions->count, sizeof(*shelf));
    size_t front = 0, back = functions->count;
    for (size_t i = 0; i < functions->count; i++) {
        MlirOperation function = functions->items[i];
        bool is_wanted = map_get(wanted, function.ptr) != MAP_ABSENT;
        if (is_wanted)
            hide(function, symbols);
        Shelved *place = &shelf[is_wanted ? front++ : --back];
        *place = (Shelved){function, mlirRegionCreate()};
        mlirRegionTakeBody(place->body, body_of(function));
    }
    free_buffers_in(lowering, shelf, front, failed);
    for (size_t i = 0; i < functions->count; i++) {
        mlirRegionTakeBody(body_of(shelf[i].function), shelf[i].body);
        mlirRegionDestroy(shelf[i].body);
    }
    reveal(lowering->top);
    free(shelf);
}
