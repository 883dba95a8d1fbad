/* The lowering's own small rewrites. */
#include "lower.h"
#include "passes.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/Transform/Interpreter.h>

/* A schedule only ever makes a program faster, and `mlir-opt` has applied it if it was wanted. */
bool rewrite_drop_schedules(Lowering *lowering) {
    MlirOperation op = mlirBlockGetFirstOperation(op_entry_block(lowering->top));
    for (MlirOperation next; !mlirOperationIsNull(op); op = next) {
        next = mlirOperationGetNextInBlock(op);
        if (op_is(op, "transform.") || op_has_attribute(op, "transform.with_named_sequence"))
            mlirOperationDestroy(op);
    }
    return true;
}

bool rewrite_locate_assertions(Lowering *lowering) {
    Operations assertions = op_find(lowering->top, "cf.assert");
    for (size_t i = 0; i < assertions.count; i++) {
        Buffer message = {0};
        mlir_add_place(&message, mlirOperationGetLocation(assertions.items[i]));
        buffer_printf(&message, "assertion failed: %s", op_text(assertions.items[i], "msg"));
        op_set_text(assertions.items[i], "msg", message.data);
        free(message.data);
    }
    free(assertions.items);
    return true;
}

/* ---- Lowerings that upstream offers only through the transform dialect ---------------------- */

#define ANY "!transform.any_op"
#define OP(name) "!transform.op<\"" name "\">"

static const struct {
    const char *name;
    bool on_module;        /* and not on each operation */
    const char *parameter; /* the type of %op */
    const char *script;
} decompositions[] = {
    {"linalg.pack", false, OP("linalg.pack") " {transform.consumed}",
     "%r:3 = transform.structured.lower_pack %op : (" OP("linalg.pack") ") -> (" OP(
         "tensor.pad") "," OP("tensor.expand_shape") "," OP("linalg.transpose") ")"},
    {"linalg.unpack", false, OP("linalg.unpack") " {transform.consumed}",
     "%r:4 = transform.structured.lower_unpack %op : (" OP("linalg.unpack") ") -> (" OP(
         "tensor."
         "empty") "," OP("linalg.transpose") "," OP("tensor.collapse_shape") "," OP("tensor."
                                                                                    "extract_"
                                                                                    "slice") ")"},
    {"linalg.softmax", false, ANY " {transform.consumed}",
     "%r = transform.structured.decompose_interface %op : (" ANY ") -> " ANY},
    {"vector.scan", true, ANY " {transform.readonly}",
     "transform.apply_patterns to %op { transform.apply_patterns.vector.lower_scan } : " ANY},
};

static bool apply_script(MlirModule script, MlirOperation payload) {
    MlirTransformOptions options = mlirTransformOptionsCreate();
    MlirLogicalResult result = mlirTransformApplyNamedSequence(
        payload, mlirBlockGetFirstOperation(mlirModuleGetBody(script)),
        mlirModuleGetOperation(script), options);
    mlirTransformOptionsDestroy(options);
    return mlirLogicalResultIsSuccess(result);
}

/* An operation that its script cannot handle stays, and is refused. */
static bool decompose_all(Lowering *lowering, size_t row, const Operations *found) {
    Buffer text = {0}, why = {0};
    buffer_printf(&text,
                  "module attributes {transform.with_named_sequence} {"
                  "transform.named_sequence @lower(%%op: %s) {\n%s\ntransform.yield }}",
                  decompositions[row].parameter, decompositions[row].script);
    MlirModule script = mlirModuleCreateParse(lowering->context, mlir_ref(text.data));
    free(text.data);
    if (mlirModuleIsNull(script))
        return false;

    bool ok = true, on_module = decompositions[row].on_module;
    for (size_t i = 0; ok && i < (on_module ? 1 : found->count); i++) {
        MlirOperation op = found->items[i];
        MlirLocation location = mlirOperationGetLocation(op);
        uint64_t capture = mlir_capture_begin(lowering->context, &why);
        ok = mlirOperationGetNumResults(op) && apply_script(script, on_module ? lowering->top : op);
        mlir_capture_end(lowering->context, capture);
        if (!ok) {
            why.size = 0;
            buffer_printf(&why,
                          "cannot lower '%s' to LLVM IR: it must be on tensors, with tiles "
                          "of a fixed size",
                          decompositions[row].name);
            mlirEmitError(location, why.data);
        }
    }
    free(why.data);
    mlirModuleDestroy(script);
    return ok;
}

bool rewrite_decompose(Lowering *lowering) {
    bool ok = true;
    for (size_t row = 0; ok && row < COUNT_OF(decompositions); row++) {
        Operations found = op_find(lowering->top, decompositions[row].name);
        ok = !found.count || decompose_all(lowering, row, &found);
        free(found.items);
    }
    return ok;
}

/* ---- Stack space in loops ------------------------------------------------------------------- */

#define SCOPED_LOOPS "scf.for scf.parallel scf.forall"

static bool is_yielded(MlirValue value) {
    for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);
         use = mlirOpOperandGetNextUse(use))
        if (op_is(mlirOpOperandGetOwner(use), "scf.yield"))
            return true;
    return false;
}

/* The function whose entry can hold the alloca's space: it must be given up at the end of a loop's
 * turn, and asked for at most once a turn. */
static MlirOperation hoisting_home(MlirOperation alloca) {
    MlirOperation outer = mlirOperationGetParentOperation(alloca);
    while (op_is(outer, "scf.if scf.index_switch"))
        outer = mlirOperationGetParentOperation(outer);
    if (!op_is(outer, SCOPED_LOOPS) || mlirOperationGetNumOperands(alloca) ||
        is_yielded(mlirOperationGetResult(alloca, 0)))
        return (MlirOperation){NULL};
    while (op_is(outer, "scf. memref.alloca_scope"))
        outer = mlirOperationGetParentOperation(outer);
    return op_is(outer, "func.func llvm.func") ? outer : (MlirOperation){NULL};
}

/* An scf loop frees its body's allocas after each turn, but upstream's lowering forgets that, and a
 * long loop overflows the stack. Vector transfers put such allocas in loops that had none. */
bool rewrite_hoist_allocas(Lowering *lowering) {
    Operations allocas = op_find(lowering->top, "memref.alloca");
    for (size_t i = 0; i < allocas.count; i++) {
        MlirOperation home = hoisting_home(allocas.items[i]);
        if (!mlirOperationIsNull(home))
            mlirOperationMoveBefore(allocas.items[i],
                                    mlirBlockGetFirstOperation(op_entry_block(home)));
    }
    free(allocas.items);
    return true;
}

/* ---- Long blocks ---------------------------------------------------------------------------- */

#define REGIONS_PER_BLOCK 8

/* Ends `block` with a branch to a new one, which it gives. */
static MlirBlock branch_to_new(MlirBlock block, MlirLocation location) {
    MlirBlock next = mlirBlockCreate(0, NULL, NULL);
    mlirRegionInsertOwnedBlockAfter(mlirBlockGetParentRegion(block), block, next);
    MlirOperationState state = mlirOperationStateGet(mlir_ref("cf.br"), location);
    mlirOperationStateAddSuccessors(&state, 1, &next);
    mlirBlockAppendOwnedOperation(block, mlirOperationCreate(&state));
    return next;
}

/* Gives the last of the blocks that this one becomes. */
static MlirBlock split_block(MlirBlock block) {
    Operations moved = {0};
    size_t regions = 0;
    for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);
         op = mlirOperationGetNextInBlock(op)) {
        if (regions >= REGIONS_PER_BLOCK)
            VEC_PUSH(moved, op);
        else
            regions += op_is(op, "scf.");
    }
    for (size_t i = 0; i < moved.count; i++)
        mlirOperationRemoveFromParent(moved.items[i]);
    for (size_t i = 0; i < moved.count; i++) {
        if (regions == REGIONS_PER_BLOCK) {
            block = branch_to_new(block, mlirOperationGetLocation(moved.items[i]));
            regions = 0;
        }
        mlirBlockAppendOwnedOperation(block, moved.items[i]);
        regions += op_is(moved.items[i], "scf.");
    }
    free(moved.items);
    return block;
}

/* Lowering a loop moves all that follows it in its block, which takes quadratic time in a model
 * that is one long function. */
bool rewrite_split_blocks(Lowering *lowering) {
    mlirContextGetOrLoadDialect(lowering->context, mlir_ref("cf"));
    Operations functions = op_find(lowering->top, "func.func");
    for (size_t i = 0; i < functions.count; i++)
        for (MlirBlock block = op_entry_block(functions.items[i]); !mlirBlockIsNull(block);)
            block = mlirBlockGetNextInRegion(split_block(block));
    free(functions.items);
    return true;
}

/* ---- Loads and stores of vectors with several dimensions ------------------------------------ */

static void mark_as_plain_transfer(MlirOperation transfer, MlirType memory, MlirType vector) {
    MlirContext context = mlirOperationGetContext(transfer);
    intptr_t indices = mlirShapedTypeGetRank(memory), rank = mlirShapedTypeGetRank(vector);
    MlirAttribute *inside = mem_alloc((size_t)rank, sizeof(*inside));
    for (intptr_t i = 0; i < rank; i++)
        inside[i] = mlirBoolAttrGet(context, true);
    op_set(transfer, "in_bounds", mlirArrayAttrGet(context, rank, inside));
    free(inside);
    op_set(transfer, "permutation_map",
           mlirAffineMapAttrGet(mlirAffineMapMinorIdentityGet(context, indices, rank)));
    /* A read has a memref, indices, padding and no mask; a write a vector, a memref and indices. */
    int32_t read[] = {1, (int32_t)indices, 1, 0}, write[] = {1, 1, (int32_t)indices, 0};
    op_set(transfer, "operandSegmentSizes",
           mlirDenseI32ArrayGet(context, 4, mlirOperationGetNumResults(transfer) ? read : write));
}

static void replace_by_transfer(MlirOperation op) {
    bool loads = op_is(op, "vector.load");
    MlirType memory = mlirValueGetType(mlirOperationGetOperand(op, loads ? 0 : 1));
    MlirType vector =
        mlirValueGetType(loads ? mlirOperationGetResult(op, 0) : mlirOperationGetOperand(op, 0));
    MlirType element = mlirShapedTypeGetElementType(memory);
    if (mlirShapedTypeGetRank(vector) < 2 || mlirTypeIsAVector(element))
        return;

    VEC(MlirValue) operands = {0};
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
        VEC_PUSH(operands, mlirOperationGetOperand(op, i));
    MlirOperation transfer;
    if (loads) {
        MlirValue padding = op_insert(op, "ub.poison", NULL, 0, element);
        VEC_PUSH(operands, padding);
        MlirValue read =
            op_insert(op, "vector.transfer_read", operands.items, operands.count, vector);
        op_replace(op, read);
        transfer = op_defining(read);
    } else {
        transfer = op_insert_statement(op, "vector.transfer_write", operands.items, operands.count);
        mlirOperationDestroy(op);
    }
    mark_as_plain_transfer(transfer, memory, vector);
    free(operands.items);
}

/* Upstream lowers only the transfers that mean the same. */
bool rewrite_tile_accesses(Lowering *lowering) {
    Operations accesses = op_find(lowering->top, "vector.load vector.store");
    for (size_t i = 0; i < accesses.count; i++)
        replace_by_transfer(accesses.items[i]);
    free(accesses.items);
    return true;
}

/* ---- Math ----------------------------------------------------------------------------------- */

#define DISGUISED "mtlc.disguised"

bool rewrite_float_classes(Lowering *lowering) {
    enum { INFINITE = 0x204, NORMAL = 0x108 }; /* of either sign, as llvm.is.fpclass has them */
    Operations tests = op_find(lowering->top, "math.isinf math.isnormal");
    for (size_t i = 0; i < tests.count; i++) {
        MlirOperation op = tests.items[i];
        MlirValue operand = mlirOperationGetOperand(op, 0);
        MlirType type = mlirValueGetType(mlirOperationGetResult(op, 0));
        if (mlirTypeIsAVector(type) && mlirShapedTypeGetRank(type) != 1)
            continue;
        MlirValue test = op_insert(op, "llvm.intr.is.fpclass", &operand, 1, type);
        op_set(op_defining(test), "bit",
               mlirIntegerAttrGet(mlirIntegerTypeGet(lowering->context, 32),
                                  op_is(op, "math.isinf") ? INFINITE : NORMAL));
        op_replace(op, test);
    }
    free(tests.items);
    return true;
}

static MlirOperation replace_unary(MlirOperation op, const char *name) {
    MlirValue operand = mlirOperationGetOperand(op, 0);
    MlirValue other = op_insert(op, name, &operand, 1, mlirValueGetType(operand));
    op_replace(op, other);
    return op_defining(other);
}

/* LLVM's intrinsics where it has them, and libm for the rest. MLIR's first pass would compute
 * expm1(x) as exp(x) - 1, which loses every digit near 0, so expm1 goes by it as a cbrt. */
bool rewrite_math(Lowering *lowering) {
    Operations found = op_find(lowering->top, "math.expm1");
    for (size_t i = 0; i < found.count; i++)
        op_set_unit(replace_unary(found.items[i], "math.cbrt"), DISGUISED);
    free(found.items);
    if (!mlir_passes_run(lowering->top, "convert-math-to-llvm{approximate-log1p=false}", false))
        return false;

    found = op_find(lowering->top, "math.");
    for (size_t i = 0; i < found.count; i++)
        if (op_has_attribute(found.items[i], DISGUISED))
            replace_unary(found.items[i], "math.expm1");
    free(found.items);
    return !found.count || mlir_passes_run(lowering->top, "convert-math-to-libm", false);
}
