/* An elementwise linalg operation on contiguous buffers becomes one loop, in place of a nest.
 *
 * The elements are visited in the same order. LLVM then has fewer loops to work on, and does not
 * unroll each short row and give it a scalar remainder. */
#include "lower.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define ELEMENTWISE                                                                                \
    "linalg.generic linalg.elementwise linalg.map linalg.fill linalg.copy linalg.add linalg.sub "  \
    "linalg.mul linalg.div linalg.max linalg.min linalg.select linalg.exp linalg.log linalg.tanh " \
    "linalg.abs linalg.negf linalg.sqrt linalg.rsqrt linalg.square linalg.reciprocal linalg.erf"

/* linalg.fill starts with its value. */
static intptr_t first_buffer(MlirOperation op) {
    return op_is(op, "linalg.fill") ? 1 : 0;
}

static bool can_flatten(MlirOperation op) {
    bool ok = mlirOperationGetNumOperands(op) > first_buffer(op);
    for (intptr_t i = first_buffer(op); ok && i < mlirOperationGetNumOperands(op); i++) {
        MlirType type = mlirValueGetType(mlirOperationGetOperand(op, i));
        ok = mlirTypeIsAMemRef(type) && mlirShapedTypeGetRank(type) > 1 &&
             mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) &&
             mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type));
    }
    MlirAttribute maps = op_attribute(op, "indexing_maps");
    for (intptr_t i = 0; ok && maps.ptr && i < mlirArrayAttrGetNumElements(maps); i++)
        ok = mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i)));
    Operations indices = op_find(op, "linalg.index");
    free(indices.items);
    return ok && !indices.count;
}

static MlirValue collapse(MlirOperation next, MlirValue buffer) {
    MlirType type = mlirValueGetType(buffer);
    MlirContext context = mlirTypeGetContext(type);
    intptr_t rank = mlirShapedTypeGetRank(type);
    MlirAttribute *dimensions = mem_alloc((size_t)rank, sizeof(*dimensions));
    int64_t size = 1;
    bool known = mlirShapedTypeHasStaticShape(type);
    for (intptr_t i = 0; i < rank; i++) {
        dimensions[i] = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), i);
        known = known && !__builtin_mul_overflow(size, mlirShapedTypeGetDimSize(type, i), &size);
    }
    size = known ? size : mlirShapedTypeGetDynamicSize();
    MlirValue flat =
        op_insert(next, "memref.collapse_shape", &buffer, 1,
                  mlirMemRefTypeContiguousGet(mlirShapedTypeGetElementType(type), 1, &size,
                                              mlirMemRefTypeGetMemorySpace(type)));
    MlirAttribute group = mlirArrayAttrGet(context, rank, dimensions);
    op_set(op_defining(flat), "reassociation", mlirArrayAttrGet(context, 1, &group));
    free(dimensions);
    return flat;
}

static void flatten(MlirOperation op) {
    MlirContext context = mlirOperationGetContext(op);
    intptr_t count = mlirOperationGetNumOperands(op);
    MlirAttribute *maps = mem_alloc((size_t)count, sizeof(*maps));
    for (intptr_t i = first_buffer(op); i < count; i++) {
        mlirOperationSetOperand(op, i, collapse(op, mlirOperationGetOperand(op, i)));
        maps[i] = mlirAffineMapAttrGet(mlirAffineMapMultiDimIdentityGet(context, 1));
    }
    if (op_has_attribute(op, "indexing_maps"))
        op_set(op, "indexing_maps", mlirArrayAttrGet(context, count, maps));
    if (op_is(op, "linalg.generic")) {
        MlirAttribute kind = mlirArrayAttrGetElement(op_attribute(op, "iterator_types"), 0);
        op_set(op, "iterator_types", mlirArrayAttrGet(context, 1, &kind));
    }
    mlirOperationRemoveAttributeByName(op, mlir_ref("linalg.memoized_indexing_maps"));
    free(maps);
}

bool flatten_elementwise(Lowering *lowering) {
    Operations found = op_find(lowering->top, ELEMENTWISE);
    for (size_t i = 0; i < found.count; i++)
        if (can_flatten(found.items[i]))
            flatten(found.items[i]);
    free(found.items);
    return true;
}
