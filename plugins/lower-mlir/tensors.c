/* Tensors become buffers, through upstream's one-shot bufferization. buffers.c then frees them. */
#include "buffers.h"
#include "passes.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Func.h>

#define BUFFERIZE                                                                                  \
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "             \
    "function-boundary-type-conversion=identity-layout-map}"

static MlirType type_in(MlirOperation function, const char *attribute) {
    return mlirTypeAttrGetValue(op_attribute(function, attribute));
}

static MlirWalkResult look_for_tensor(MlirOperation op, void *found) {
    bool any = false;
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
        any |= mlirTypeIsATensor(mlirValueGetType(mlirOperationGetResult(op, i)));
    if (mlirOperationGetNumRegions(op) && op_is(op, "func.func")) {
        MlirType type = type_in(op, "function_type");
        for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
            any |= mlirTypeIsATensor(mlirFunctionTypeGetInput(type, i));
        for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
            any |= mlirTypeIsATensor(mlirFunctionTypeGetResult(type, i));
    }
    *(bool *)found |= any;
    return any ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static bool has_tensors(MlirOperation root) {
    bool found = false;
    mlirOperationWalk(root, look_for_tensor, &found, MlirWalkPreOrder);
    return found;
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* Gives each tensor argument an attribute, unless the program has. */
static void mark_arguments(MlirOperation function, const char *name, MlirAttribute value) {
    MlirType type = type_in(function, "function_type");
    MlirAttribute given = op_attribute(function, "arg_attrs");
    for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++) {
        if (mlirTypeIsATensor(mlirFunctionTypeGetInput(type, i)) &&
            (mlirAttributeIsNull(given) || mlirAttributeIsNull(mlirDictionaryAttrGetElementByName(
                                               mlirArrayAttrGetElement(given, i), mlir_ref(name)))))
            mlirFuncSetArgAttr(function, i, mlir_ref(name), value);
    }
}

/* A tensor is a value, so a caller in another module expects to find its arguments unchanged. And
 * an unknown callee gets a copy of each, which the runtime's functions can do without. */
static void describe_arguments(MlirOperation function) {
    MlirContext context = mlirOperationGetContext(function);
    const char *name = op_text(function, "sym_name");
    if (mlirBlockIsNull(op_entry_block(function))) {
        if (text_starts_with(name, "printMemref") || text_starts_with(name, "verifyMemRef"))
            mark_arguments(function, "bufferization.access",
                           mlirStringAttrGet(context, mlir_ref("read")));
    } else if (!text_equals(op_text(function, "sym_visibility"), "private") ||
               op_has_attribute(function, "llvm.emit_c_interface")) {
        mark_arguments(function, "bufferization.writable", mlirBoolAttrGet(context, false));
    }
}

/* A poison tensor has no buffer, but an empty one will do for a value that is never read. */
static void replace_poison(MlirOperation poison) {
    MlirType type = mlirValueGetType(mlirOperationGetResult(poison, 0));
    if (!mlirTypeIsARankedTensor(type))
        return;
    MlirType index = mlirIndexTypeGet(mlirTypeGetContext(type));
    VEC(MlirValue) sizes = {0};
    for (intptr_t i = 0; i < mlirShapedTypeGetRank(type); i++) {
        if (!mlirShapedTypeIsDynamicDim(type, i))
            continue;
        MlirValue zero = op_insert(poison, "arith.constant", NULL, 0, index);
        op_set(op_defining(zero), "value", mlirIntegerAttrGet(index, 0));
        VEC_PUSH(sizes, zero);
    }
    op_replace(poison, op_insert(poison, "tensor.empty", sizes.items, sizes.count, type));
    free(sizes.items);
}

/* Neither bufferization nor deallocation can follow a loop that is made of branches. */
static bool structure_branches(MlirOperation function) {
    if (!mlirBlockIsNull(mlirBlockGetNextInRegion(op_entry_block(function))) &&
        !mlir_passes_run(function, "lift-cf-to-scf", false))
        return false;
    Operations poisons = op_find(function, "ub.poison");
    for (size_t i = 0; i < poisons.count; i++)
        replace_poison(poisons.items[i]);
    free(poisons.items);
    return true;
}

/* ---- Tensors that a loop carries ------------------------------------------------------------ */

/* Operations whose result either takes over an operand's buffer or has a new one. */
#define UPDATES_SECOND "tensor.insert tensor.insert_slice vector.transfer_write"
#define UPDATES_LAST "linalg. scf.for scf.forall tensor.cast"
/* And those whose result always has a new one. */
#define CREATES                                                                                    \
    "func.call tensor.empty tensor.splat tensor.pad tensor.concat tensor.generate "                \
    "tensor.from_elements bufferization.alloc_tensor"

static MlirValue first_version(MlirValue tensor, Map *known);

static MlirValue version_before(MlirValue tensor, Map *known) {
    MlirOperation op = op_defining(tensor);
    if (op_is(op, UPDATES_SECOND))
        return mlirOperationGetOperand(op, 1);
    if (op_is(op, UPDATES_LAST))
        return mlirOperationGetOperand(op, mlirOperationGetNumOperands(op) -
                                               mlirOperationGetNumResults(op) +
                                               mlirOpResultGetResultNumber(tensor));
    if (!op_is(op, "scf.if scf.index_switch vector.mask"))
        return tensor;
    MlirValue common = {NULL};
    for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
        MlirBlock branch = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i));
        MlirValue first =
            first_version(mlirOperationGetOperand(mlirBlockGetTerminator(branch),
                                                  mlirOpResultGetResultNumber(tensor)),
                          known);
        if (i && first.ptr != common.ptr)
            return tensor;
        common = first;
    }
    return common;
}

/* The tensor that this one is an update of, or an update of an update. */
static MlirValue first_version(MlirValue tensor, Map *known) {
    size_t found = map_get(known, tensor.ptr);
    if (found != MAP_ABSENT)
        return (MlirValue){(const void *)found}; // NOLINT(performance-no-int-to-ptr)
    MlirValue before = version_before(tensor, known);
    MlirValue first = before.ptr == tensor.ptr ? tensor : first_version(before, known);
    map_put(known, tensor.ptr, (size_t)first.ptr);
    return first;
}

/* Bufferization writes to a carried tensor in place, even if the turn before gave it a constant or
 * the buffer of another. So each is copied unless it updates the one before, or a new one. */
static void separate_carried(MlirOperation loop, Map *known) {
    MlirBlock body = op_entry_block(loop);
    MlirOperation yield = mlirBlockGetTerminator(body);
    Map given = {0};
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(yield); i++) {
        MlirValue tensor = mlirOperationGetOperand(yield, i);
        if (!mlirTypeIsARankedTensor(mlirValueGetType(tensor)))
            continue;
        MlirValue first = first_version(tensor, known);
        bool is_new = op_is(op_defining(first), CREATES) &&
                      mlirBlockEqual(mlirOperationGetBlock(op_defining(first)), body) &&
                      map_get(&given, first.ptr) == MAP_ABSENT;
        map_put(&given, first.ptr, 0);
        if (is_new || first.ptr == mlirBlockGetArgument(body, i + 1).ptr)
            continue;
        MlirValue copy =
            op_insert(yield, "bufferization.alloc_tensor", &tensor, 1, mlirValueGetType(tensor));
        op_set(op_defining(copy), "operandSegmentSizes",
               mlirDenseI32ArrayGet(mlirOperationGetContext(loop), 3, (const int32_t[]){0, 1, 0}));
        mlirOperationSetOperand(yield, i, copy);
    }
    free(given.slots);
}

/* Affine loops cannot be bufferized, so they become scf loops first. */
static bool prepare_loops(MlirOperation top) {
    Operations loops = op_find(top, "affine.for affine.if affine.parallel");
    free(loops.items);
    if (loops.count && !mlir_passes_run(top, "lower-affine", false))
        return false;
    Map known = {0};
    loops = op_find(top, "scf.for");
    for (size_t i = 0; i < loops.count; i++)
        separate_carried(loops.items[i], &known);
    free(loops.items);
    free(known.slots);
    return true;
}

/* ---- The whole step ------------------------------------------------------------------------- */

/* LLVM has no use for these, and would warn of each. */
static void drop_argument_marks(MlirOperation function) {
    MlirContext context = mlirOperationGetContext(function);
    MlirAttribute all = op_attribute(function, "arg_attrs");
    if (mlirAttributeIsNull(all))
        return;
    intptr_t count = mlirArrayAttrGetNumElements(all);
    MlirAttribute *arguments = mem_alloc((size_t)count, sizeof(*arguments));
    for (intptr_t i = 0; i < count; i++) {
        MlirAttribute marks = mlirArrayAttrGetElement(all, i);
        VEC(MlirNamedAttribute) kept = {0};
        for (intptr_t j = 0; j < mlirDictionaryAttrGetNumElements(marks); j++) {
            MlirNamedAttribute mark = mlirDictionaryAttrGetElement(marks, j);
            if (!text_starts_with(mlirIdentifierStr(mark.name).data, "bufferization."))
                VEC_PUSH(kept, mark);
        }
        arguments[i] = mlirDictionaryAttrGet(context, (intptr_t)kept.count, kept.items);
        free(kept.items);
    }
    op_set(function, "arg_attrs", mlirArrayAttrGet(context, count, arguments));
    free(arguments);
}

static bool prepare(Lowering *lowering, const Operations *functions) {
    Operations own = op_find(lowering->top, "memref.alloc memref.dealloc bufferization.clone");
    for (size_t i = 0; i < own.count; i++)
        op_set_unit(own.items[i], MANUAL);
    free(own.items);

    for (size_t i = 0; i < functions->count; i++) {
        MlirOperation function = functions->items[i];
        if (!op_is(function, "func.func") || !has_tensors(function))
            continue;
        op_set(function, TENSOR_TYPE, op_attribute(function, "function_type"));
        describe_arguments(function);
        if (!mlirBlockIsNull(op_entry_block(function)) && !structure_branches(function))
            return false;
    }
    return true;
}

bool tensors_bufferize(Lowering *lowering) {
    if (!has_tensors(lowering->top))
        return true;
    Operations functions = op_find(lowering->top, "func.func llvm.func");
    bool ok = prepare(lowering, &functions) &&
              mlir_passes_run(lowering->top, "convert-elementwise-to-linalg", false) &&
              prepare_loops(lowering->top) && mlir_passes_run(lowering->top, BUFFERIZE, true);
    for (size_t i = 0; ok && i < functions.count; i++)
        drop_argument_marks(functions.items[i]);
    ok = ok && buffers_free(lowering, &functions);
    free(functions.items);
    return ok;
}
